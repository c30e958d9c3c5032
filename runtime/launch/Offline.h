// Compiles for launches that do not happen, with no GPU.
#pragma once

#include "runtime/binding/Binding.h"
#include "runtime/launch/Program.h"

namespace tile::rt {

/// The GPU that is compiled for.
struct OfflineSite {
  Target target;
  Emit emit = Emit::Ptx;
  /// As `Gpu::kind`, to take in the winners stored for it; else empty.
  std::string gpuKind;
  /// An H100's by default. No code depends on it, but the scratch tensors of a `host` may.
  int smCount = 132;
};

/// What such a launch looks up.
struct OfflineResult {
  struct Compiled {
    CodeRequest request;
    const Code *code;
  };

  /// Each call of a `kernel`, in order, in its default configuration.
  std::vector<Compiled> defaults;
  /// Winners, and candidates that were pruned on the way to a default.
  std::vector<Compiled> others;
  std::map<Key, std::string> tunings;
};

/// `frame` comes from `bindAssumed`.
OfflineResult compileOffline(Kernel &kernel, Frame &frame, const OfflineSite &site);

} // namespace tile::rt
