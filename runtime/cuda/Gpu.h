// One CUDA context, with the code that is loaded in it. Neither is ever freed: a captured graph or
// a queued launch may outlive every handle of ours.
#pragma once

#include "runtime/cache/Records.h"
#include "runtime/cuda/Driver.h"
#include "runtime/cuda/Target.h"
#include "runtime/support/Concurrency.h"

#include <atomic>

namespace tile::rt {

struct LoadedKernel {
  CUfunction function = nullptr;
  /// How many clusters, or blocks if it has none, the GPU holds at once.
  int resident = 0;
};

class Gpu {
public:
  /// `context` must be current.
  Gpu(CUcontext context, unsigned long long id);

  /// These two need the context to be current.
  LoadedKernel load(const Code &code);
  CUmemoryPool scratchPool();

  /// GPUs of one kind share tuning results.
  std::string kind() const { return cat(model, ", ", target.machine, ", ", smCount, " SMs"); }

  CUcontext context;
  unsigned long long id;
  CUdevice device = 0;
  std::string model;
  Target target;
  int smCount = 0;
  int l2Bytes = 0;
  int maxSharedBytes = 0;
  /// Held while timing, so that two searches do not disturb each other.
  std::mutex timing;
  Gpu *next = nullptr;

private:
  CUmodule loadModule(const Code &code) const;

  std::mutex mutex;
  KeyedMutex loading;
  std::map<Digest, LoadedKernel> kernels;
  std::atomic<CUmemoryPool> pool = nullptr;
};

/// Makes a context current, and puts the caller's back when it ends.
class CurrentGpu {
public:
  /// The context of `stream`. For a default stream that is the current one if it is on GPU number
  /// `ordinal`, else that GPU's primary context.
  CurrentGpu(int ordinal, CUstream stream);
  explicit CurrentGpu(Gpu &gpu);
  CurrentGpu(const CurrentGpu &) = delete;
  ~CurrentGpu();

  Gpu &operator*() const { return *gpu; }
  Gpu *operator->() const { return gpu; }

private:
  CurrentGpu() = default;
  void enter(CUcontext context, CUcontext current);

  Gpu *gpu = nullptr;
  bool pushed = false;
};

bool isCapturing(CUstream stream);

/// While any thread captures a graph in the global mode, CUDA forbids all threads such calls as a
/// synchronisation, and spoils the capture if one is made. Ours touch no captured work.
class RelaxedCapture {
public:
  RelaxedCapture() { TILE_CUDA_CALL(cuThreadExchangeStreamCaptureMode, &mode); }
  RelaxedCapture(const RelaxedCapture &) = delete;
  ~RelaxedCapture() { driver().cuThreadExchangeStreamCaptureMode(&mode); }

private:
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
};

} // namespace tile::rt
