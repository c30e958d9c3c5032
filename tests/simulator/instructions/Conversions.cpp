#include "tests/simulator/Decoder.h"

#include <algorithm>
#include <cmath>

namespace tile::sim {
namespace {

struct Conversion {
  Type to, from;
  std::optional<Rounding> rounding, toIntegral;
  bool flushes, saturates, satFinite, relu;

  uint64_t largest() const { return to.mask() >> to.isSigned(); }
  int64_t smallest() const { return to.isSigned() ? int64_t(~largest()) : 0; }

  /// `.ftz` concerns only the f32 side of a conversion.
  double read(uint64_t bits) const {
    double value = decodeFloat(from.format, bits);
    if (flushes && from.format == Format::F32)
      value = flushSubnormal(from.format, value);
    if (!toIntegral)
      return value;
    return toIntegral == Rounding::Zero   ? std::trunc(value)
           : toIntegral == Rounding::Down ? std::floor(value)
           : toIntegral == Rounding::Up   ? std::ceil(value)
                                          : std::nearbyint(value);
  }

  uint64_t write(double value) const {
    value = saturates ? saturate(value) : relu && value <= 0 ? 0 : value;
    uint64_t bits =
        encodeFloat(to.format, value, rounding.value_or(Rounding::NearestEven), satFinite);
    if (flushes && to.format == Format::F32)
      return encodeFloat(to.format, flushSubnormal(to.format, asF32(bits)));
    return bits;
  }

  uint64_t integerToInteger(uint64_t bits) const {
    uint64_t value = from.extend(bits);
    if (!saturates)
      return to.extend(value);
    bool negative = from.isSigned() && int64_t(value) < 0;
    return negative ? std::max(int64_t(value), smallest()) : std::min(value, largest());
  }

  uint64_t integerToFloat(uint64_t bits) const {
    uint64_t value = from.extend(bits);
    // Both halves are exact as doubles.
    uint64_t top = value & ~uint64_t(UINT32_MAX);
    double high = from.isSigned() ? double(int64_t(top)) : double(top), low = uint32_t(value);
    if (to.format != Format::F64)
      return write(addRoundToOdd(high, low));
    double nearest = high + low, error = low - (nearest - high);
    bool up = rounding == Rounding::Up || (rounding == Rounding::Zero && nearest < 0);
    if (rounding != Rounding::NearestEven && (up ? error > 0 : error < 0))
      nearest = std::nextafter(nearest, up ? INFINITY : -INFINITY);
    return write(nearest);
  }

  uint64_t floatToInteger(uint64_t bits) const {
    double value = read(bits);
    // NaN gives zero, except with 64 bits on either side, where it gives the top bit alone.
    if (std::isnan(value))
      return to.bits == 64 || from.bits == 64 ? to.extend(uint64_t(1) << (to.bits - 1)) : 0;
    if (value >= double(largest()))
      return largest();
    if (value <= double(smallest()))
      return smallest();
    return value < 0 ? uint64_t(int64_t(value)) : uint64_t(value);
  }
};

std::optional<Rounding> takeIntegralRounding(Decoder &decoder) {
  constexpr std::string_view names[] = {"rni", "rzi", "rmi", "rpi"};
  for (size_t i = 0; i < std::size(names); ++i)
    if (decoder.take(names[i]))
      return Rounding(i);
  return std::nullopt;
}

Action floatToFloat(Decoder &decoder, const Conversion &convert) {
  Type from = convert.from, to = convert.to;
  if (to.format <= Format::E5M2 || from.format <= Format::E5M2)
    decoder.requireArch(89);
  if (to.count == 1)
    return lanewise(decoder, 1, from,
                    [=](uint64_t a, uint64_t, uint64_t) { return convert.write(convert.read(a)); });
  // Of two separate sources, the first goes to the upper half.
  return lanewise(decoder, from.count == 2 ? 1 : 2, from, [=](uint64_t a, uint64_t b, uint64_t) {
    uint64_t high = from.count == 2 ? a >> from.bits : a;
    return convert.write(convert.read(high)) << to.bits | convert.write(convert.read(b));
  });
}

} // namespace

Action decodeConversion(Decoder &decoder) {
  if (!decoder.is("cvt"))
    return nullptr;
  Conversion convert = {decoder.takeType(),        decoder.takeType(),
                        decoder.takeRounding(),    takeIntegralRounding(decoder),
                        decoder.take("ftz"),       decoder.take("sat"),
                        decoder.take("satfinite"), decoder.take("relu")};
  Type from = convert.from;
  if (from.isFloat() && convert.to.isFloat())
    return floatToFloat(decoder, convert);
  if (from.isFloat()) {
    if (!convert.toIntegral)
      decoder.reject("it lacks an integer rounding");
    return lanewise(decoder, 1, from,
                    [=](uint64_t a, uint64_t, uint64_t) { return convert.floatToInteger(a); });
  }
  if (convert.to.isFloat())
    return lanewise(decoder, 1, from,
                    [=](uint64_t a, uint64_t, uint64_t) { return convert.integerToFloat(a); });
  return lanewise(decoder, 1, from,
                  [=](uint64_t a, uint64_t, uint64_t) { return convert.integerToInteger(a); });
}

} // namespace tile::sim
