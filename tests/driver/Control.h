/* What a test can ask of the fake driver beyond the CUDA Driver API. Link libtile-fake-cuda, or
 * look these names up in it. All calls are thread-safe. */
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

typedef struct TileFakeCounters {
  uint64_t calls;             /* of any cu* function */
  uint64_t launches;          /* kernels that reached the device, graph replays included */
  uint64_t dependentLaunches; /* with programmatic stream serialization */
  uint64_t tensorMapsEncoded;
  uint64_t allocations;
  uint64_t synchronizations; /* of a context, a stream or an event */
  uint64_t bytesInUse;
  uint64_t peakBytesInUse;
} TileFakeCounters;

typedef struct TileFakeLaunch {
  const char *kernel;
  const char *ptx;
  uint32_t grid[3], block[3], cluster[3];
  uint32_t dynamicSharedBytes;
  int dependent;
  const void *parameters; /* packed as the kernel declares them */
  uint32_t parameterBytes;
  uint64_t nanoseconds; /* what events will see; the hook may change it */
} TileFakeLaunch;

/* Runs after each kernel, also when TILE_FAKE_EXECUTE is 0, with the driver's lock held. */
typedef void (*TileFakeLaunchHook)(TileFakeLaunch *launch, void *user);

void tileFakeGetCounters(TileFakeCounters *counters);
/* Zeroes all but bytesInUse, which also becomes the peak. */
void tileFakeResetCounters(void);
/* The last simulator fault or the reason for the last refusal; valid until this thread asks again.
 */
const char *tileFakeLastFault(void);
/* Makes every context usable again after a fault, which real CUDA cannot do. */
void tileFakeClearError(void);
/* Reads the TILE_FAKE_* variables again. */
void tileFakeReloadSettings(void);
void tileFakeSetLaunchHook(TileFakeLaunchHook hook, void *user);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif
