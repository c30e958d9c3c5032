#include "runtime/tuner/Comparison.h"

#include "runtime/support/Text.h"

#include <algorithm>
#include <cmath>

namespace tile::rt {
namespace {

/// On each side of an element.
constexpr size_t neighbours = 16;

Scalar element(const Sample &sample, size_t offset) {
  return Scalar::load(sample.type, &sample.bytes[offset]);
}

/// The median magnitude of some elements that are not zero, among those up to `reach` bytes from
/// `centre`. One that cancelled to almost nothing still carries the rounding errors of that size.
double typicalMagnitude(const Sample &sample, size_t centre, size_t reach) {
  size_t width = byteWidth(sample.type);
  size_t begin = centre - std::min(centre, reach);
  size_t end = std::min(centre + reach, sample.bytes.size());
  size_t step = ((end - begin) / width / 4096 | 1) * width;
  std::vector<double> magnitudes;
  for (size_t offset = begin; offset < end; offset += step)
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
    double typical = typicalMagnitude(expected[i], 0, expected[i].bytes.size());
    for (size_t offset = 0; offset < expected[i].bytes.size(); offset += byteWidth(type)) {
      Scalar want = element(expected[i], offset);
      Scalar got = element(found[i], offset);
      auto isWithin = [&](double size) {
        return isFloat(type) && isClose(want.asDouble(), got.asDouble(), tolerance, size);
      };
      // Some rows may be far larger than most, as the first ones of causal attention are.
      if (want != got && !isWithin(typical) &&
          !isWithin(typicalMagnitude(expected[i], offset, neighbours * byteWidth(type))))
        return cat("it gives ", got, " in '", expected[i].name, "' where the default gives ", want);
    }
  }
  return std::nullopt;
}

} // namespace tile::rt
