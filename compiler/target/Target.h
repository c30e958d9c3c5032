// What each GPU architecture offers, as far as the compiler uses it.
#pragma once

#include <cstdint>
#include <string_view>

namespace tile {

constexpr int64_t maxThreadsPerBlock = 1024;
constexpr int64_t registersPerBlock = 65536;
constexpr int64_t maxClusterSize = 8;
constexpr int64_t warpsPerGroup = 4;
/// The widest access by one thread.
constexpr int64_t vectorBytes = 16;

struct Target {
  std::string_view name;
  int ptxVersion; ///< Times ten: the lowest with all that is used, so that old drivers load it.
  int64_t sharedBytes;
  bool fp8 = false;   ///< Conversions and `mma.sync`.
  bool wgmma = false; ///< With `stmatrix` and `setmaxnreg`.
  bool tma = false;   ///< With `elect` and `mbarrier.try_wait`.
  bool clusters = false;
  bool dependentLaunch = false;
};

/// Null for an unknown name.
const Target *findTarget(std::string_view name);

} // namespace tile
