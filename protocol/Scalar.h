// One value of an element type, and the conversions between types.
#pragma once

#include "protocol/DType.h"

#include <string>

namespace tile {

struct Scalar {
  DType type = DType::I64;
  /// The encoding in memory, widened to 64 bits: with the sign for signed integers, else with
  /// zeros. Floats stay encoded so that a NaN's payload survives a copy or a bitcast.
  uint64_t bits = 0;

  /// Keeps the low bits that the type has.
  static Scalar fromBits(DType type, uint64_t bits);
  /// Converts as `convert` does from i64 and f64.
  static Scalar fromInt(DType type, int64_t value);
  static Scalar fromDouble(DType type, double value);
  static Scalar fromBool(bool value) { return {DType::Bool, value}; }
  static Scalar load(DType type, const void *address);

  void store(void *address) const;
  int64_t asInt() const;
  double asDouble() const;
  bool asBool() const;
  /// The shortest text that reads back as the same value.
  std::string str() const;

  bool operator==(const Scalar &) const = default;
};

/// The language's cast. Integers wrap between widths. To a float it rounds once, to nearest even,
/// and fp8 saturates. From a float to an integer it truncates and saturates, and NaN gives 0.
Scalar convert(Scalar value, DType to);

} // namespace tile
