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
  // The compiler's diagnostics say what they are.
  bool needsLabel = level == TILE_LOG_WARNING && message.find(": warning: ") == std::string::npos;
  if (callback)
    callback(user, level, message.c_str());
  else if (level <= printed)
    std::fprintf(stderr, "tilec: %s%s\n", needsLabel ? "warning: " : "", message.c_str());
}

} // namespace tile::rt
