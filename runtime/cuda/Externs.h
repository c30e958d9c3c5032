// The CUDA C++ behind an `extern fn`, compiled by NVRTC.
#pragma once

#include "protocol/Artifact.h"
#include "protocol/Request.h"
#include "runtime/cuda/Target.h"

namespace tile::rt {

/// Compiles the artifact's CUDA C++ files into its PTX.
void linkExterns(Artifact &artifact, const Sources &sources, const Target &target);

} // namespace tile::rt
