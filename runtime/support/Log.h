// Warnings and progress, to the host's callback or to stderr.
#pragma once

#include "runtime/support/Error.h"

#include <mutex>
#include <set>

namespace tile::rt {

class Log {
public:
  /// Without a callback, messages up to `printed` go to stderr.
  Log(tile_log_callback callback, void *user, tile_log_level printed)
      : callback(callback), user(user), printed(printed) {}

  void info(const std::string &message) const { emit(TILE_LOG_INFO, message, "tilec: "); }
  /// Only the first warning on a topic is a warning, so that a lasting fault does not flood.
  void warn(const std::string &topic, const std::string &message);
  /// The same for the compiler's warnings, if there are any. They carry their own labels.
  void relay(const std::string &topic, std::string_view diagnostics);

private:
  tile_log_level levelOf(const std::string &topic);
  void emit(tile_log_level level, const std::string &message, const char *label) const;

  tile_log_callback callback;
  void *user;
  tile_log_level printed;
  std::mutex mutex;
  std::set<std::string> topics;
};

} // namespace tile::rt
