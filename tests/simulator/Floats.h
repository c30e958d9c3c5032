// Exact conversions between double and the narrow float formats.
#pragma once

#include <bit>
#include <cstdint>

namespace tile::sim {

/// TF32 is held as an f32 whose low 13 bits are ignored.
enum class Format : uint8_t { E4M3, E5M2, F16, BF16, TF32, F32, F64 };

enum class Rounding : uint8_t { NearestEven, Zero, Down, Up, NearestAway };

/// Ignores the bits above the format's width.
double decodeFloat(Format format, uint64_t bits);

/// NaN becomes the hardware's canonical one. With `satFinite`, what would round to infinity, and
/// infinity itself, becomes the largest finite value.
uint64_t encodeFloat(Format format, double value, Rounding rounding = Rounding::NearestEven,
                     bool satFinite = false);

/// `a + b` with an inexact result made odd, so that rounding it again, to a narrower format, gives
/// what one rounding of the exact sum would.
double addRoundToOdd(double a, double b);

/// Subnormals become a zero of the same sign.
double flushSubnormal(Format format, double value);

inline float asF32(uint64_t bits) { return std::bit_cast<float>(uint32_t(bits)); }
inline double asF64(uint64_t bits) { return std::bit_cast<double>(bits); }
inline uint64_t bitsOf(float value) {
  return value != value ? 0x7FFFFFFF : std::bit_cast<uint32_t>(value);
}
inline uint64_t bitsOf(double value) { return std::bit_cast<uint64_t>(value); }

/// What `.sat` does: clamps to [0, 1], and turns NaN into 0.
template <typename T>
T saturate(T value) {
  return value > 0 ? (value < 1 ? value : 1) : 0;
}

} // namespace tile::sim
