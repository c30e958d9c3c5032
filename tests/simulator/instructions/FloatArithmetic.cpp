// The `.approx` and `.full` forms give the correctly rounded result, which is within their bounds.
#include "tests/simulator/Decoder.h"

#include <cfenv>
#include <cfloat>
#include <cmath>

namespace tile::sim {
namespace {

struct Modifiers {
  Type type;
  bool flushes, saturates, relu;
  Rounding rounding;

  float read(uint64_t bits) const { return flush(asF32(bits)); }
  float flush(float value) const {
    return flushes && std::fabs(value) < FLT_MIN ? std::copysign(0.0f, value) : value;
  }
  uint64_t write(float value) const { return bitsOf(flush(saturates ? saturate(value) : value)); }
};

using Operation = double (*)(double, double, double);

/// For f64, the narrow formats and pairs.
Action throughDouble(Decoder &decoder, unsigned arity, Modifiers modifiers, Operation operation) {
  return lanewise(decoder, arity, modifiers.type, [=](uint64_t a, uint64_t b, uint64_t c) {
    Type type = modifiers.type;
    auto read = [&](uint64_t bits) {
      double value = decodeFloat(type.format, bits);
      return modifiers.flushes ? flushSubnormal(type.format, value) : value;
    };
    uint64_t result = 0;
    for (unsigned shift = 0; shift < type.count * type.bits; shift += type.bits) {
      double value = operation(read(a >> shift), read(b >> shift), read(c >> shift));
      value = modifiers.saturates ? saturate(value) : modifiers.relu && value <= 0 ? 0 : value;
      uint64_t bits = encodeFloat(type.format, value, modifiers.rounding);
      result |= (modifiers.flushes ? encodeFloat(type.format, read(bits)) : bits) << shift;
    }
    return result;
  });
}

/// `operation` is generic over float and double. Double has more than twice the digits of the
/// narrow formats, so rounding a basic operation through it is the same as rounding once.
template <typename Generic>
Action arithmetic(Decoder &decoder, unsigned arity, Modifiers modifiers, Generic operation) {
  if (!modifiers.type.is(Format::F32) || modifiers.type.count != 1)
    return throughDouble(decoder, arity, modifiers, operation);
  return lanewise(decoder, arity, modifiers.type, [=](uint64_t a, uint64_t b, uint64_t c) {
    return modifiers.write(operation(modifiers.read(a), modifiers.read(b), modifiers.read(c)));
  });
}

Action withRounding(Rounding rounding, Action action) {
  if (rounding == Rounding::NearestEven)
    return action;
  int mode = rounding == Rounding::Zero ? FE_TOWARDZERO
             : rounding == Rounding::Up ? FE_UPWARD
                                        : FE_DOWNWARD;
  return [mode, action = std::move(action)](Warp &warp, Mask mask) {
    std::fesetround(mode);
    action(warp, mask);
    std::fesetround(FE_TONEAREST);
  };
}

/// A NaN loses to a number, and -0 is below +0.
template <typename T>
T minimum(T a, T b) {
  return a < b || std::isnan(b) || (a == b && std::signbit(a)) ? a : b;
}

Action extremum(Decoder &decoder, Modifiers modifiers) {
  bool isMin = decoder.is("min");
  if (decoder.take("NaN"))
    return throughDouble(
        decoder, 2, modifiers,
        isMin ? Operation([](auto a, auto b, auto) {
          return std::isunordered(a, b) ? a + b : minimum(a, b);
        })
              : [](auto a, auto b, auto) {
                  return std::isunordered(a, b) ? a + b : -minimum(-a, -b);
                });
  if (decoder.operandCount() == 4)
    return throughDouble(
        decoder, 3, modifiers,
        isMin ? Operation([](auto a, auto b, auto c) { return minimum(minimum(a, b), c); })
              : [](auto a, auto b, auto c) { return -minimum(minimum(-a, -b), -c); });
  if (isMin)
    return arithmetic(decoder, 2, modifiers, [](auto a, auto b, auto) { return minimum(a, b); });
  return arithmetic(decoder, 2, modifiers, [](auto a, auto b, auto) { return -minimum(-a, -b); });
}

Action fusedMultiplyAdd(Decoder &decoder, Modifiers modifiers) {
  if (modifiers.type.is(Format::F64) || (modifiers.type.bits == 32 && modifiers.type.count == 1))
    return arithmetic(decoder, 3, modifiers,
                      [](auto a, auto b, auto c) { return std::fma(a, b, c); });
  return throughDouble(decoder, 3, modifiers,
                       [](double a, double b, double c) { return addRoundToOdd(a * b, c); });
}

Action divide(Decoder &decoder, Modifiers modifiers) {
  decoder.take("full");
  // div.approx multiplies by a reciprocal, which underflows to zero for the largest divisors.
  if (decoder.take("approx"))
    return throughDouble(decoder, 2, modifiers, [](double a, double b, double) {
      return std::fabs(b) > 0x1p126 ? a * std::copysign(0.0, b) : a / b;
    });
  return arithmetic(decoder, 2, modifiers, [](auto a, auto b, auto) { return a / b; });
}

Operation findFunction(std::string_view name) {
  static const std::unordered_map<std::string_view, Operation> functions = {
      {"rcp", [](double a, double, double) { return 1 / a; }},
      {"sqrt", [](double a, double, double) { return std::sqrt(a); }},
      {"rsqrt", [](double a, double, double) { return 1 / std::sqrt(a); }},
      {"ex2", [](double a, double, double) { return std::exp2(a); }},
      {"lg2", [](double a, double, double) { return std::log2(a); }},
      {"sin", [](double a, double, double) { return std::sin(a); }},
      {"cos", [](double a, double, double) { return std::cos(a); }},
      {"tanh", [](double a, double, double) { return std::tanh(a); }}};
  auto found = functions.find(name);
  return found == functions.end() ? nullptr : found->second;
}

/// add, sub and fma on sm_100 can take narrow floats for all but their last operand.
Action mixedPrecision(Decoder &decoder, Modifiers modifiers) {
  decoder.requireArch(100);
  Format narrow = decoder.takeType().format;
  bool fused = decoder.is("fma"), subtracts = decoder.is("sub");
  if (!fused && !subtracts && !decoder.is("add"))
    decoder.reject("it has one type too many");
  return lanewise(decoder, fused ? 3 : 2, modifiers.type, [=](uint64_t a, uint64_t b, uint64_t c) {
    auto x = float(decodeFloat(narrow, a));
    if (fused)
      return modifiers.write(std::fma(x, float(decodeFloat(narrow, b)), asF32(c)));
    return modifiers.write(subtracts ? x - asF32(b) : x + asF32(b));
  });
}

Action operate(Decoder &decoder, Modifiers modifiers) {
  if (decoder.peekType())
    return mixedPrecision(decoder, modifiers);
  if (decoder.is("add"))
    return arithmetic(decoder, 2, modifiers, [](auto a, auto b, auto) { return a + b; });
  if (decoder.is("sub"))
    return arithmetic(decoder, 2, modifiers, [](auto a, auto b, auto) { return a - b; });
  if (decoder.is("mul"))
    return arithmetic(decoder, 2, modifiers, [](auto a, auto b, auto) { return a * b; });
  if (decoder.is("fma") || decoder.is("mad"))
    return fusedMultiplyAdd(decoder, modifiers);
  if (decoder.is("div"))
    return divide(decoder, modifiers);
  if (decoder.is("min") || decoder.is("max"))
    return extremum(decoder, modifiers);
  if (decoder.is("neg"))
    return arithmetic(decoder, 1, modifiers, [](auto a, auto, auto) { return -a; });
  if (decoder.is("abs"))
    return arithmetic(decoder, 1, modifiers, [](auto a, auto, auto) { return std::fabs(a); });
  if (decoder.is("copysign"))
    return lanewise(decoder, 2, modifiers.type,
                    [rest = modifiers.type.mask() >> 1](uint64_t sign, uint64_t value, uint64_t) {
                      return (sign & ~rest) | (value & rest);
                    });
  decoder.take("approx");
  return throughDouble(decoder, 1, modifiers, findFunction(decoder.statement.opcode));
}

} // namespace

Action decodeFloatArithmetic(Decoder &decoder) {
  bool known = findFunction(decoder.statement.opcode);
  for (const char *name :
       {"add", "sub", "mul", "fma", "mad", "div", "min", "max", "neg", "abs", "copysign"})
    known |= decoder.is(name);
  if (!known || !decoder.peekType().value_or(Type{}).isFloat())
    return nullptr;
  Rounding rounding = decoder.takeRounding().value_or(Rounding::NearestEven);
  Modifiers modifiers = {decoder.takeType(), decoder.take("ftz"), decoder.take("sat"),
                         decoder.take("relu"), rounding};
  return withRounding(rounding, operate(decoder, modifiers));
}

} // namespace tile::sim
