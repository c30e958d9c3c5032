#include "runtime/support/Concurrency.h"

#include <atomic>
#include <sched.h>
#include <thread>
#include <vector>

namespace tile::rt {

size_t coreCount() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
    return CPU_COUNT(&allowed);
  return std::max(1U, std::thread::hardware_concurrency());
}

void parallelFor(size_t count, const std::function<void(size_t)> &work) {
  std::atomic<size_t> next = 0;
  std::atomic_flag failed;
  std::exception_ptr failure;
  auto drain = [&] {
    for (size_t index = next++; index < count; index = next++) {
      try {
        work(index);
      } catch (...) {
        if (!failed.test_and_set())
          failure = std::current_exception();
      }
    }
  };
  size_t width = std::min(count, coreCount());
  std::vector<std::thread> threads;
  threads.reserve(width);
  while (threads.size() + 1 < width) {
    try {
      threads.emplace_back(drain);
    } catch (const std::system_error &) {
      break; // At the limit on threads, those that there are do the work.
    }
  }
  drain();
  for (std::thread &thread : threads)
    thread.join();
  if (failure)
    std::rethrow_exception(failure);
}

KeyedMutex::Lock::Lock(KeyedMutex &owner, Digest key) : owner(owner), key(key) {
  std::unique_lock lock(owner.mutex);
  owner.released.wait(lock, [&] { return owner.held.insert(key).second; });
}

KeyedMutex::Lock::~Lock() {
  std::lock_guard lock(owner.mutex);
  owner.held.erase(key);
  owner.released.notify_all();
}

} // namespace tile::rt
