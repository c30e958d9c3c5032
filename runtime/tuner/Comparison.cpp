#include "runtime/tuner/Comparison.h"

#include "runtime/support/Text.h"

#include <algorithm>
#include <cmath>

namespace tile::rt {
namespace {

Scalar element(const Sample &sample, size_t offset) {
  return Scalar::load(sample.type, &sample.bytes[offset]);
}

/// The median magnitude of some elements that are not zero. An element that cancelled to almost
/// nothing still carries the rounding errors of values of this size.
double typicalMagnitude(const Sample &sample) {
  size_t width = byteWidth(sample.type);
  size_t step = (sample.bytes.size() / width / 4096 | 1) * width;
  std::vector<double> magnitudes;
  for (size_t offset = 0; offset < sample.bytes.size(); offset += step)
    if (double value = element(sample, offset).asDouble(); std::isfinite(value) && value != 0)
      magnitudes.push_back(std::fabs(value));
  if (magnitudes.empty())
    return 0;
  auto middle = magnitudes.begin() + magnitudes.size() / 2;
  std::ranges::nth_element(magnitudes, middle);
  return *middle;
}

bool isClose(double expected, double found, double tolerance, double typical) {
  if (!std::isfinite(expected) || !std::isfinite(found))
    return expected == found || (std::isnan(expected) && std::isnan(found));
  return std::fabs(expected - found) <= tolerance * (std::fabs(expected) + typical);
}

} // namespace

double toleranceOf(DType type) {
  if (isFp8(type))
    return 0.25;
  if (isHalf(type) || type == DType::TF32)
    return 0.05;
  if (type == DType::F32)
    return 0.002;
  return type == DType::F64 ? 1e-9 : 0;
}

std::optional<std::string> firstDifference(const std::vector<Sample> &expected,
                                           const std::vector<Sample> &found, double least) {
  for (size_t i = 0; i < expected.size(); ++i) {
    if (expected[i].bytes == found[i].bytes)
      continue;
    DType type = expected[i].type;
    double tolerance = std::max(toleranceOf(type), least);
    double typical = typicalMagnitude(expected[i]);
    for (size_t offset = 0; offset < expected[i].bytes.size(); offset += byteWidth(type)) {
      Scalar want = element(expected[i], offset);
      Scalar got = element(found[i], offset);
      if (want != got &&
          !(isFloat(type) && isClose(want.asDouble(), got.asDouble(), tolerance, typical)))
        return cat("it gives ", got, " in '", expected[i].name, "' where the default gives ", want);
    }
  }
  return std::nullopt;
}

} // namespace tile::rt
