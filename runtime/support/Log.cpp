#include "runtime/support/Log.h"

#include <cstdio>

namespace tile::rt {

void Log::warn(const std::string &topic, const std::string &message) {
  tile_log_level level = levelOf(topic);
  emit(level, message, level == TILE_LOG_WARNING ? "tilec: warning: " : "tilec: ");
}

void Log::relay(const std::string &topic, std::string_view diagnostics) {
  if (!diagnostics.empty())
    emit(levelOf(topic), std::string(trim(diagnostics)), "");
}

tile_log_level Log::levelOf(const std::string &topic) {
  std::scoped_lock lock(mutex);
  return topics.insert(topic).second ? TILE_LOG_WARNING : TILE_LOG_INFO;
}

void Log::emit(tile_log_level level, const std::string &message, const char *label) const {
  if (callback)
    callback(user, level, message.c_str());
  else if (level <= printed)
    std::fprintf(stderr, "%s%s\n", label, message.c_str());
}

} // namespace tile::rt
