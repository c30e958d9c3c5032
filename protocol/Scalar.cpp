#include "protocol/Scalar.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>

namespace tile {
namespace {

/// A float narrower than f32. The runtime has no LLVM, so APFloat is not to be had here.
struct Format {
  int exponentBits;
  int fractionBits;
  uint32_t largest; ///< Encoding of the largest finite magnitude.
  uint32_t nan;
  bool hasInfinity;
  bool saturates;
  int lowZeros; ///< Unused bits below the fraction in memory.

  int bias() const { return (1 << (exponentBits - 1)) - 1; }
  uint32_t signBit() const { return 1U << (exponentBits + fractionBits); }
};

Format formatOf(DType type) {
  switch (type) {
  case DType::F16:
    return {5, 10, 0x7BFF, 0x7FFF, true, false, 0};
  case DType::BF16:
    return {8, 7, 0x7F7F, 0x7FFF, true, false, 0};
  case DType::TF32:
    return {8, 10, 0x3FBFF, 0x3FFFF, true, false, 13};
  case DType::E4M3:
    return {4, 3, 0x7E, 0x7F, false, true, 0};
  default:
    return {5, 2, 0x7B, 0x7F, true, true, 0};
  }
}

double decode(const Format &format, uint64_t stored) {
  auto bits = static_cast<uint32_t>(stored >> format.lowZeros);
  uint32_t magnitude = bits & (format.signBit() - 1);
  double value = std::numeric_limits<double>::quiet_NaN();
  if (magnitude <= format.largest) {
    int field = std::max<int>(magnitude >> format.fractionBits, 1);
    uint32_t significand = magnitude - ((field - 1) << format.fractionBits);
    uint64_t power = field - format.bias() - format.fractionBits + 1023;
    value = significand * std::bit_cast<double>(power << 52);
  } else if (format.hasInfinity && magnitude == format.largest + 1) {
    value = std::numeric_limits<double>::infinity();
  }
  return (bits & format.signBit()) ? -value : value;
}

uint64_t encode(const Format &format, double value) {
  if (std::isnan(value))
    return uint64_t{format.nan} << format.lowZeros;
  double magnitude = std::min(std::fabs(value), 0x1p200);
  int exponent = std::max(static_cast<int>(std::bit_cast<uint64_t>(magnitude) >> 52) - 1023,
                          1 - format.bias());
  uint64_t power = format.fractionBits - exponent + 1023;
  auto significand =
      static_cast<uint64_t>(std::nearbyint(magnitude * std::bit_cast<double>(power << 52)));
  // A significand that rounded up to two carries into the exponent by itself.
  uint64_t field = exponent + format.bias() - 1;
  uint64_t bits = (field << format.fractionBits) + significand;
  if (bits > format.largest)
    bits = format.saturates ? format.largest : format.largest + 1;
  return (std::signbit(value) ? bits | format.signBit() : bits) << format.lowZeros;
}

/// Rounds to odd, so that a second rounding to a narrower float gives what one rounding would.
double stickyDouble(uint64_t magnitude) {
  int excess = std::max(0, 64 - std::countl_zero(magnitude) - 53);
  uint64_t lost = magnitude & ((uint64_t{1} << excess) - 1);
  return std::ldexp(static_cast<double>((magnitude >> excess) | (lost != 0)), excess);
}

Scalar truncate(DType type, double value) {
  int width = byteWidth(type) * 8;
  int magnitudeBits = isSigned(type) ? width - 1 : width;
  double bound = std::ldexp(1.0, magnitudeBits);
  uint64_t largest = ~uint64_t{0} >> (64 - magnitudeBits);
  if (std::isnan(value) || (isUnsigned(type) && value <= 0))
    return {type, 0};
  if (value >= bound)
    return {type, largest};
  if (value <= -bound)
    return {type, ~largest};
  if (isUnsigned(type))
    return {type, static_cast<uint64_t>(value)};
  return {type, static_cast<uint64_t>(static_cast<int64_t>(value))};
}

} // namespace

Scalar Scalar::fromBits(DType type, uint64_t bits) {
  int unused = 64 - byteWidth(type) * 8;
  uint64_t high = bits << unused;
  if (type == DType::Bool)
    return fromBool(high != 0);
  if (isSigned(type))
    return {type, static_cast<uint64_t>(static_cast<int64_t>(high) >> unused)};
  return {type, high >> unused};
}

Scalar Scalar::fromInt(DType type, int64_t value) {
  return convert({DType::I64, static_cast<uint64_t>(value)}, type);
}

Scalar Scalar::fromDouble(DType type, double value) {
  if (type == DType::Bool)
    return fromBool(value != 0);
  if (isInteger(type))
    return truncate(type, value);
  if (type == DType::F64)
    return {type, std::bit_cast<uint64_t>(value)};
  if (type == DType::F32)
    return {type, std::bit_cast<uint32_t>(static_cast<float>(value))};
  return {type, encode(formatOf(type), value)};
}

Scalar Scalar::load(DType type, const void *address) {
  uint64_t bits = 0;
  std::memcpy(&bits, address, byteWidth(type));
  return fromBits(type, bits);
}

void Scalar::store(void *address) const { std::memcpy(address, &bits, byteWidth(type)); }

int64_t Scalar::asInt() const {
  return static_cast<int64_t>(isFloat(type) ? convert(*this, DType::I64).bits : bits);
}

double Scalar::asDouble() const {
  if (type == DType::F32)
    return std::bit_cast<float>(static_cast<uint32_t>(bits));
  if (type == DType::F64)
    return std::bit_cast<double>(bits);
  if (isFloat(type))
    return decode(formatOf(type), bits);
  return isSigned(type) ? static_cast<double>(static_cast<int64_t>(bits))
                        : static_cast<double>(bits);
}

bool Scalar::asBool() const { return isFloat(type) ? asDouble() != 0 : bits != 0; }

std::string Scalar::str() const {
  if (type == DType::Bool)
    return bits ? "true" : "false";
  if (isInteger(type))
    return isSigned(type) ? std::to_string(asInt()) : std::to_string(bits);
  double value = asDouble();
  if (std::isnan(value))
    return "nan";
  char text[32];
  char *end = type == DType::F64
                  ? std::to_chars(text, std::end(text), value).ptr
                  : std::to_chars(text, std::end(text), static_cast<float>(value)).ptr;
  return {text, end};
}

Scalar convert(Scalar value, DType to) {
  if (value.type == to)
    return value;
  if (to == DType::Bool)
    return Scalar::fromBool(value.asBool());
  if (isFloat(value.type) || to == DType::F64)
    return Scalar::fromDouble(to, value.asDouble());
  if (isInteger(to))
    return Scalar::fromBits(to, value.bits);
  bool negative = isSigned(value.type) && value.asInt() < 0;
  double magnitude = stickyDouble(negative ? -value.bits : value.bits);
  return Scalar::fromDouble(to, negative ? -magnitude : magnitude);
}

} // namespace tile
