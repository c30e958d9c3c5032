// An entry point with its options, and the way of a launch through it.
#pragma once

#include "runtime/launch/ChoiceTable.h"
#include "runtime/launch/HostBody.h"
#include "runtime/tuner/Search.h"

namespace tile::rt {

class Program;

struct KernelOptions {
  Pins pins;
  tile_policy policy = TILE_POLICY_DEFAULT;
  bool check = false;

  auto operator<=>(const KernelOptions &) const = default;
};

/// Where a launch goes, and what it may do there.
struct Site {
  Gpu *gpu = nullptr; ///< Current. None stands for the CPU.
  CUstream stream = nullptr;
  /// False to make the code ready and stop there.
  bool runs = true;
  /// False inside the trial of a `host`, whose kernels take their defaults.
  bool maySearch = true;
  /// Gets the trials of each search, if set.
  std::vector<Trial> *trials = nullptr;
};

class Kernel {
public:
  Kernel(Program &program, const Entry &entry, KernelOptions options);

  /// `frame` has been opened by the interface, and holds the arguments that were passed. Gives the
  /// configuration as pins, which is empty for a launch that does nothing.
  const std::string &launch(Frame &frame, const Site &site);

  /// Launches on a GPU. `frame` is bound, with the choice's tuned names and grid.
  void execute(const Choice &choice, Frame &frame, const Site &site) const;
  /// Compiles and tunes the kernels that a bound `host` calls, and writes nothing of the caller's.
  void prepareBody(Frame &frame, const Site &site) const;

  Config configOf(const Combination &combination) const;

  Program &program;
  Context &context;
  const KernelOptions options;
  const tile_policy policy;

private:
  /// What the interface did not take: knobs, and for a `host` the tuned names of its kernels.
  Pins otherPins;

public:
  const Interface interface;
  std::optional<HostBody> body;
  Knobs knobs;

  const Pins &pinsPassedOn() const { return otherPins; }

private:
  const Choice *choiceFor(Frame &frame, const Site &site);
  const Choice *miss(const LaunchKey &key, Frame &frame, const Site &site);
  const std::string &interpret(Frame &frame, const Site &site);

  ChoiceTable choices;
  /// For each combination, the text that `launch` gives where there is no `Choice`.
  std::vector<std::string> combinationTexts;
};

} // namespace tile::rt
