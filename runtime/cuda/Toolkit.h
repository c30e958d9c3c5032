// Where a CUDA toolkit may be. None is needed, but for NVRTC where there is an `extern fn`.
#pragma once

#include "runtime/cuda/Target.h"

#include <vector>

namespace tile::rt {

/// Each ends in a slash, and may hold bin/, include/ and lib/ or lib64/.
std::vector<std::string> toolkitRoots();

/// A driver loads the cubins of every toolkit of its own major version, and of older ones.
bool suitsDriver(int toolkitMajor, const Target &target);

} // namespace tile::rt
