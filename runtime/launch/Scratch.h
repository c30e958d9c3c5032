// The scratch tensors of one run of a `host`. They are freed with it, on a GPU in stream order.
#pragma once

#include "runtime/binding/Frame.h"
#include "runtime/cuda/Gpu.h"

namespace tile::rt {

class Scratch {
public:
  /// Without a `gpu` the memory is the host's.
  Scratch(Gpu *gpu, CUstream stream) : gpu(gpu), stream(stream) {}
  Scratch(const Scratch &) = delete;
  ~Scratch();

  uint64_t allocate(uint64_t bytes, std::optional<Scalar> fill);

private:
  Gpu *gpu;
  CUstream stream;
  FixedVector<uint64_t, maxTensors> addresses;
  /// Another stream's capture would forbid the allocations and frees, and be spoilt by them.
  std::optional<RelaxedCapture> relaxed;
};

} // namespace tile::rt
