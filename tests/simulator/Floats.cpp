#include "tests/simulator/Floats.h"

#include <algorithm>
#include <cmath>

namespace tile::sim {
namespace {

struct Shape {
  int exponentBits, mantissaBits;
  /// Unused bits below the mantissa.
  int padding = 0;

  int bias() const { return (1 << (exponentBits - 1)) - 1; }
  uint64_t sign() const { return uint64_t(1) << (exponentBits + mantissaBits); }
  uint64_t infinity() const { return sign() - (uint64_t(1) << mantissaBits); }
};

constexpr Shape shapes[] = {{4, 3}, {5, 2}, {5, 10}, {8, 7}, {8, 10, 13}, {8, 23}, {11, 52}};

double powerOfTwo(int exponent) { return asF64(uint64_t(exponent + 1023) << 52); }

/// E4M3 has no infinity, and spends all but one of those codes on finite values.
uint64_t largestFinite(Format format) {
  return format == Format::E4M3 ? 0x7E : shapes[int(format)].infinity() - 1;
}

bool roundsTowardZero(Rounding rounding, bool negative) {
  return rounding == Rounding::Zero || rounding == (negative ? Rounding::Up : Rounding::Down);
}

} // namespace

double decodeFloat(Format format, uint64_t bits) {
  if (format == Format::F64)
    return asF64(bits);
  if (format == Format::F32)
    return asF32(bits);
  if (format == Format::TF32)
    return asF32(bits & ~uint64_t(0x1FFF));
  if (format == Format::BF16)
    return asF32(bits << 16);
  Shape shape = shapes[int(format)];
  uint64_t magnitude = bits & (shape.sign() - 1);
  double value;
  if (magnitude > largestFinite(format)) {
    value = magnitude == shape.infinity() ? INFINITY : NAN;
  } else {
    int exponent = std::max(int(magnitude >> shape.mantissaBits), 1);
    int significand = int(magnitude) - ((exponent - 1) << shape.mantissaBits);
    value = significand * powerOfTwo(exponent - shape.bias() - shape.mantissaBits);
  }
  return bits & shape.sign() ? -value : value;
}

uint64_t encodeFloat(Format format, double value, Rounding rounding, bool satFinite) {
  if (format == Format::F64)
    return bitsOf(value);
  Shape shape = shapes[int(format)];
  if (std::isnan(value))
    return (shape.sign() - 1) << shape.padding;
  bool negative = std::signbit(value);
  uint64_t bits = bitsOf(std::fabs(value));
  int exponent = std::max(int(bits >> 52), 1) - 1023;
  uint64_t significand = bits - (uint64_t(exponent + 1022) << 52);

  int keptExponent = std::max(exponent, 1 - shape.bias());
  int dropped = std::min(52 - shape.mantissaBits + keptExponent - exponent, 63);
  uint64_t kept = significand >> dropped;
  uint64_t rest = significand - (kept << dropped);
  uint64_t half = uint64_t(1) << (dropped - 1);
  if (rounding == Rounding::NearestEven)
    kept += rest + (kept & 1) > half;
  else if (rounding == Rounding::NearestAway)
    kept += rest >= half;
  else
    kept += rest && !roundsTowardZero(rounding, negative);

  // The significand's leading one, or a carry out of it, adds to the exponent field.
  uint64_t magnitude = (uint64_t(keptExponent + shape.bias() - 1) << shape.mantissaBits) + kept;
  if (magnitude > largestFinite(format)) {
    bool clamps = satFinite || (roundsTowardZero(rounding, negative) && !std::isinf(value));
    magnitude = largestFinite(format) + !clamps;
  }
  return (magnitude | (negative ? shape.sign() : 0)) << shape.padding;
}

double addRoundToOdd(double a, double b) {
  double sum = a + b;
  if (!std::isfinite(sum) || bitsOf(sum) & 1)
    return sum;
  double bPart = sum - a;
  double error = (a - (sum - bPart)) + (b - bPart);
  return error == 0 ? sum : std::nextafter(sum, error > 0 ? INFINITY : -INFINITY);
}

double flushSubnormal(Format format, double value) {
  bool subnormal = std::fabs(value) < powerOfTwo(1 - shapes[int(format)].bias());
  return subnormal ? std::copysign(0.0, value) : value;
}

} // namespace tile::sim
