#include "runtime/support/Log.h"

#include <cstdio>

namespace tile::rt {

void Log::warn(const std::string &topic, const std::string &message) {
  std::unique_lock lock(mutex);
  bool first = topics.insert(topic).second;
  lock.unlock();
  emit(first ? TILE_LOG_WARNING : TILE_LOG_INFO, message);
}

void Log::emit(tile_log_level level, const std::string &message) const {
  if (callback)
    callback(user, level, message.c_str());
  else if (level <= printed)
    std::fprintf(stderr, "tilec: %s%s\n", level == TILE_LOG_WARNING ? "warning: " : "",
                 message.c_str());
}

} // namespace tile::rt
