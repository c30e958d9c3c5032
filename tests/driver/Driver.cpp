#include "tests/driver/Driver.h"

#include <atomic>
#include <pthread.h>

using namespace tile::sim;

static std::atomic<bool> forked;

// Never destroyed, because the destructors of a host's globals may still call the driver.
Driver &tile::sim::driver() {
  static auto *state = new Driver;
  return *state;
}

bool tile::sim::forkedAfterInit() { return forked; }

void tile::sim::refuse(CUresult result, std::string reason) {
  throw Refusal{result, std::move(reason)};
}

CUresult cuInit(unsigned flags) {
  return uninitializedApiCall([&](Driver &state) {
    require(flags == 0, "cuInit takes no flags");
    if (!state.settings.architecture)
      refuse(CUDA_ERROR_NO_DEVICE, "TILE_FAKE_ARCH names no known architecture");
    if (!state.initialized)
      pthread_atfork(nullptr, nullptr, [] { forked = true; });
    state.initialized = true;
  });
}

CUresult cuDriverGetVersion(int *version) {
  if (!version)
    return CUDA_ERROR_INVALID_VALUE;
  *version = Settings::fromEnvironment().driverVersion;
  return CUDA_SUCCESS;
}

void tileFakeGetCounters(TileFakeCounters *counters) {
  std::lock_guard lock(driver().mutex);
  *counters = driver().counters;
}

void tileFakeResetCounters() {
  std::lock_guard lock(driver().mutex);
  uint64_t inUse = driver().counters.bytesInUse;
  driver().counters = {.bytesInUse = inUse, .peakBytesInUse = inUse};
}

const char *tileFakeLastFault() {
  std::lock_guard lock(driver().mutex);
  thread_local std::string copy;
  copy = driver().lastFault;
  return copy.c_str();
}

void tileFakeClearError() {
  std::lock_guard lock(driver().mutex);
  driver().lastFault.clear();
  for (auto &[context, owner] : driver().contexts)
    context->stickyError = CUDA_SUCCESS;
}

void tileFakeReloadSettings() {
  std::lock_guard lock(driver().mutex);
  driver().settings = Settings::fromEnvironment();
}

void tileFakeSetLaunchHook(TileFakeLaunchHook hook, void *user) {
  std::lock_guard lock(driver().mutex);
  driver().launchHook = hook;
  driver().launchHookUser = user;
}
