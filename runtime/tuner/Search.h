// Finds the fastest configuration that gives the default's results, in a bounded time.
//
// The combinations of the `tune` clause go first, with the compiler's own knobs. The best few then
// try the other knob settings that the compiler suggests for them. Those that end close to the best
// are timed again, in turns, since a GPU's clock drifts.
#pragma once

#include "runtime/context/Context.h"
#include "runtime/cuda/Gpu.h"
#include "runtime/tuner/Copies.h"

namespace tile::rt {

/// A configuration that is ready to run.
struct Contender {
  Config config;
  /// The same values with other knobs, the most promising first.
  std::vector<Config> alternatives;
  std::function<void(Frame &)> enqueue;
};

/// What became of one configuration.
struct Trial {
  Config config;
  double microseconds = 0;
  std::string rejection; ///< Empty unless it failed to build, to run or to agree.
};

struct SearchSpace {
  std::string name;
  Config defaultConfig;
  /// The other combinations, the most promising first.
  std::vector<Config> others;
  /// Called from several threads at once. Throws for a configuration that cannot be had.
  std::function<Contender(const Config &)> build;
};

/// Gives every trial, the winner first. `gpu` must be current.
std::vector<Trial> search(Context &context, const Interface &interface, const Frame &frame,
                          const SearchSpace &space, Gpu &gpu, CUstream stream);

} // namespace tile::rt
