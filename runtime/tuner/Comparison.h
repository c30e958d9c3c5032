// Decides whether a candidate computes what the default does.
#pragma once

#include "protocol/Scalar.h"

#include <vector>

namespace tile::rt {

/// Elements of one written tensor.
struct Sample {
  std::string name;
  DType type;
  std::vector<char> bytes;
};

/// How far two right results may differ, relative to their size, when sums are reordered and
/// values pass through this type. Zero for integers.
double toleranceOf(DType type);

/// Describes the first difference, if there is one. Integers must be equal. Floats may differ by
/// their own type's tolerance, or by `least`.
std::optional<std::string> firstDifference(const std::vector<Sample> &expected,
                                           const std::vector<Sample> &found, double least);

} // namespace tile::rt
