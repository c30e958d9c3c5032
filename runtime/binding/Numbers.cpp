#include "runtime/binding/Numbers.h"

#include <charconv>
#include <cmath>

namespace tile::rt {
namespace {

template <typename T>
bool parseWhole(std::string_view text, T &value) {
  auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end();
}

bool isNegative(Scalar value) { return isSigned(value.type) && value.asInt() < 0; }

} // namespace

std::optional<Scalar> parseNumber(std::string_view text) {
  if (text == "true" || text == "True" || text == "false" || text == "False")
    return Scalar::fromBool(text.size() == 4);
  if (text.starts_with('+'))
    text.remove_prefix(1);
  if (int64_t value = 0; parseWhole(text, value))
    return Scalar::fromInt(DType::I64, value);
  if (uint64_t value = 0; parseWhole(text, value))
    return Scalar{DType::U64, value};
  if (double value = 0; parseWhole(text, value))
    return Scalar::fromDouble(DType::F64, value);
  return std::nullopt;
}

std::optional<Scalar> fitNumber(Scalar number, DType type) {
  Scalar result = convert(number, type);
  bool fits = false;
  if (isFloat(type))
    fits = std::isfinite(result.asDouble()) || !std::isfinite(number.asDouble());
  else if (isFloat(number.type))
    fits = result.asDouble() == number.asDouble() &&
           number.asDouble() < std::ldexp(1.0, byteWidth(type) * 8 - isSigned(type));
  else
    fits = result.bits == number.bits && isNegative(result) == isNegative(number);
  return fits ? std::optional(result) : std::nullopt;
}

} // namespace tile::rt
