// An entry point's header with its pins, prepared so that binding a launch is a few flat loops.
#pragma once

#include "runtime/binding/Formula.h"

namespace tile::rt {

/// By name, as the caller wrote them: {"BM", "128"}.
using Pins = std::map<std::string, std::string>;

/// Adds "NAME=VALUE", in place of an earlier value.
void addPin(Pins &pins, std::string_view text);

constexpr size_t maxCombinations = 4096;

/// One value for each tuned name.
struct Combination {
  std::vector<Scalar> values;
  /// How far down their lists the values stand, summed. Authors put their best guesses first.
  int rank = 0;
};

struct Interface {
  struct Port {
    const Parameter &declared;
    TypeSlot type;
    std::vector<Formula> shape;
    std::optional<Formula> defaultValue;
    std::optional<Scalar> pinned;
    std::string typeText; ///< "T[M, K]"

    bool isTensor() const { return declared.kind == Parameter::Kind::Tensor; }
    bool isWritten() const { return declared.access != Access::In; }
  };

  struct Condition {
    const Requirement &declared;
    Formula formula;
    SlotSet inputs;
  };

  Interface(const Entry &entry, Pins pins);

  /// With no argument in it yet.
  void open(Frame &frame) const;

  bool isDimension(int slot) const { return slot >= firstDimension && slot < firstTuned; }

  /// Throws an error that starts with the entry point's name.
  template <typename... Parts>
  [[noreturn]] void refuse(const Parts &...parts) const {
    fail(TILE_ERROR_ARGUMENT, entry.name, ": ", parts...);
  }

  const Entry &entry;
  /// The values are the parameters, the dimensions, the tuned names and then SM_COUNT.
  Scope scope;
  int firstDimension = 0;
  int firstTuned = 0;
  int smCountSlot = 0;
  /// The `const` parameters and compiled-in dimensions.
  SlotSet constants;

  std::vector<Port> ports;
  std::vector<Condition> conditions;
  /// Those that name a tuned name. They prune combinations.
  std::vector<Condition> tunedConditions;
  /// Some of those read a run-time value, so that two launches of one bucket may differ in them.
  bool prunesAtLaunch = false;
  std::vector<Formula> grid;
  /// In the order of the `tune` clause, its last name varying fastest. There is at least one.
  std::vector<Combination> combinations;

  std::vector<std::optional<DType>> pinnedTypes;
  std::vector<std::pair<int, int64_t>> pinnedDimensions;
  /// Those that name nothing here: knobs, and for a `host` the tuned names of its kernels.
  Pins otherPins;

private:
  void takePins(std::vector<Tunable> &tunables);
  void combine(const std::vector<Tunable> &tunables);
};

/// The number that a pin gives, in the type that it needs.
Scalar pinnedNumber(const Interface &interface, const Pins::value_type &pin, DType type);

} // namespace tile::rt
