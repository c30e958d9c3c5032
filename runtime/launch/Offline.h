// Compiles for a launch that does not happen, with no GPU.
#pragma once

#include "runtime/launch/Program.h"

namespace tile::rt {

/// One `kernel` of such a launch, in its default configuration.
struct OfflineCode {
  const Kernel &kernel;
  CodeRequest request;
  const Code &code;
};

/// The tensors are taken to be contiguous, aligned and disjoint, and all passed but those that
/// `absent` names. A `kernel` gives one result, and a `host` one for each call.
std::vector<OfflineCode> compileOffline(Kernel &kernel, std::span<const std::string> absent,
                                        const Target &target, Emit emit);

} // namespace tile::rt
