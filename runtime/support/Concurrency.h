// Shares work among threads, and keeps them from doing it twice.
#pragma once

#include "runtime/support/Digest.h"

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <set>

namespace tile::rt {

using Clock = std::chrono::steady_clock;

inline double millisecondsSince(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

/// The cores that this process may run on.
size_t coreCount();

/// Calls `work` for each index below `count`, on threads that have ended when it returns. If any
/// call throws, one such exception is thrown then.
void parallelFor(size_t count, const std::function<void(size_t)> &work);

/// One mutex for each digest.
class KeyedMutex {
public:
  class Lock {
  public:
    Lock(KeyedMutex &owner, Digest key);
    Lock(const Lock &) = delete;
    ~Lock();

  private:
    KeyedMutex &owner;
    Digest key;
  };

private:
  std::mutex mutex;
  std::condition_variable released;
  std::set<Digest> held;
};

} // namespace tile::rt
