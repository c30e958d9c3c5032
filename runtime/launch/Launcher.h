// Follows an artifact's launch plan: from a bound frame to one cuLaunchKernelEx.
#pragma once

#include "runtime/binding/Interface.h"
#include "runtime/cuda/Gpu.h"

namespace tile::rt {

class Launcher {
public:
  /// `artifact` must outlive it. `frame` is a launch of the kind that it was compiled for.
  Launcher(const Interface &interface, const Frame &frame, const Artifact &artifact,
           LoadedKernel kernel, bool allowDependent);

  void launch(const Frame &frame, CUstream stream) const;

  const Artifact &artifact() const { return *plan; }

private:
  const Artifact *plan;
  LoadedKernel kernel;
  bool dependent;
  /// For each of the artifact's arguments, its tensor or value in a frame.
  std::vector<int> slots;
};

} // namespace tile::rt
