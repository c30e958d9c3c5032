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
  /// If set, a miss searches even where a winner is stored, and leaves its trials here.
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
  /// In the order of their slots.
  std::vector<Scalar> tunedValues(const Config &config) const;

  Program &program;
  Context &context;
  const KernelOptions options;
  const tile_policy policy;
  const Interface interface;
  std::optional<HostBody> body;

private:
  const Choice *choiceFor(Frame &frame, const Site &site);
  const Choice *miss(const LaunchKey &key, Frame &frame, const Site &site);
  const std::string &interpret(Frame &frame, const Site &site);

  Knobs knobs;
  ChoiceTable choices;
  /// For each combination, the text that `launch` gives on the CPU.
  std::vector<std::string> combinationTexts;
};

} // namespace tile::rt
