// A context's settings: from the caller's options, else the environment, else the defaults.
#pragma once

#include "tile/tile.h"

#include <chrono>
#include <optional>
#include <string>
#include <vector>

namespace tile::rt {

struct Settings {
  /// Empty where the caller wants no folder, and unset where none could be found.
  std::optional<std::string> cacheFolder;
  std::vector<std::string> readOnlyFolders;
  uint64_t cacheBytes = uint64_t{2} << 30;
  std::string redisUrl;
  std::string serviceSocket;

  tile_policy policy = TILE_POLICY_TUNE;
  std::chrono::milliseconds tuneTime{2000};
  uint64_t tuneBytes = uint64_t{8} << 30;

  tile_log_callback log = nullptr;
  void *logUser = nullptr;
  tile_log_level printedLevel = TILE_LOG_WARNING;

  /// "driver", the path of a ptxas, or empty to look for one.
  std::string assembler;
  bool dependentLaunch = true;
};

Settings resolveSettings(const tile_context_options &options);
/// Refuses a number that is no policy.
tile_policy checkedPolicy(tile_policy policy);
/// "4096", "64K", "512M" or "2G", in powers of 1024. `what` names it in the error.
uint64_t parseByteSize(std::string_view text, std::string_view what);

} // namespace tile::rt
