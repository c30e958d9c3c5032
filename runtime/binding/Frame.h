// The arguments of one launch and all that follows from them, in numbered slots on the stack.
#pragma once

#include "runtime/binding/Tensor.h"
#include "runtime/support/FixedVector.h"

#include <bitset>

namespace tile::rt {

constexpr size_t maxParameters = 64;
/// Parameters, with the views and scratch tensors of a `host`.
constexpr size_t maxTensors = 128;
/// Parameters, dimensions, tuned names and `let`s.
constexpr size_t maxSlots = 256;
constexpr size_t maxTypeVariables = 64;

using SlotSet = std::bitset<maxSlots>;

/// A parameter has the same index in `tensors`, `values` and `present`.
struct Frame {
  Frame() {} // NOLINT(modernize-use-equals-default): a defaulted one would let `Frame()` clear all

  void set(int slot, Scalar value) {
    values[slot] = value;
    known[slot] = true;
  }

  FixedVector<Tensor, maxTensors> tensors;
  std::bitset<maxTensors> present;
  FixedVector<Scalar, maxSlots> values;
  SlotSet known;
  FixedVector<DType, maxTypeVariables> types;
  /// Of each tensor parameter that is present.
  FixedVector<TensorClass, maxParameters> classes;
  /// As in `Specialization`.
  bool narrow = true;
  /// Of the grid, once the tuned names are set.
  int64_t points = 0;
};

} // namespace tile::rt
