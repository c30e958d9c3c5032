#include "tests/simulator/Decoder.h"

#include <cmath>

namespace tile::sim {
namespace {

/// A comparison is the set of outcomes for which it holds.
enum Outcome : unsigned { Less = 1, Equal = 2, Greater = 4, Unordered = 8 };

template <typename T>
unsigned outcome(T a, T b) {
  return a < b ? Less : a == b ? Equal : a > b ? Greater : Unordered;
}

struct Comparison {
  unsigned accepted;
  Type type;
  bool flushes;

  bool operator()(uint64_t a, uint64_t b) const {
    if (!type.isFloat()) {
      uint64_t flip = uint64_t(type.isSigned()) << (type.bits - 1);
      return accepted & outcome((a & type.mask()) ^ flip, (b & type.mask()) ^ flip);
    }
    if (type.format == Format::F32 && !flushes)
      return accepted & outcome(asF32(a), asF32(b));
    double x = decodeFloat(type.format, a), y = decodeFloat(type.format, b);
    if (flushes)
      return accepted & outcome(flushSubnormal(type.format, x), flushSubnormal(type.format, y));
    return accepted & outcome(x, y);
  }
};

/// The optional `.and`, `.or` or `.xor` with a third operand.
struct Combination {
  /// Bit `2 * result + operand` is the combined value.
  unsigned table = 0b1100;
  Predicate operand;

  bool operator()(bool result, uint64_t other) const {
    return table >> (2 * result + ((other & 1) ^ operand.negated)) & 1;
  }
};

unsigned takeAccepted(Decoder &decoder) {
  constexpr unsigned different = Less | Greater;
  constexpr std::pair<std::string_view, unsigned> names[] = {{"eq", Equal},
                                                             {"ne", different},
                                                             {"lt", Less},
                                                             {"le", Less | Equal},
                                                             {"gt", Greater},
                                                             {"ge", Greater | Equal},
                                                             {"lo", Less},
                                                             {"ls", Less | Equal},
                                                             {"hi", Greater},
                                                             {"hs", Greater | Equal},
                                                             {"equ", Equal | Unordered},
                                                             {"neu", different | Unordered},
                                                             {"ltu", Less | Unordered},
                                                             {"leu", Less | Equal | Unordered},
                                                             {"gtu", Greater | Unordered},
                                                             {"geu", Greater | Equal | Unordered},
                                                             {"num", different | Equal},
                                                             {"nan", Unordered}};
  for (auto [name, accepted] : names)
    if (decoder.take(name))
      return accepted;
  decoder.reject("it lacks a comparison");
}

Combination takeCombination(Decoder &decoder) {
  std::string_view name = decoder.takeOneOf({"and", "or", "xor"});
  if (name.empty())
    return {.operand = {decoder.builder.constant(0)}};
  return {name == "and" ? 0b1000u : name == "or" ? 0b1110u : 0b0110u, decoder.predicate(3)};
}

Action setPredicate(Decoder &decoder) {
  Comparison compare = {takeAccepted(decoder), decoder.takeType(), decoder.take("ftz")};
  Combination combine = takeCombination(decoder);
  Type type = compare.type;
  auto [p, q] = decoder.destinationPair(0);
  Reg a = decoder.source(1, type), b = decoder.source(2, type), c = combine.operand.reg;
  if (decoder.operandCount() == 3 && q == decoder.builder.sink())
    return lanewise(p, a, b, a, [=](uint64_t x, uint64_t y, uint64_t) { return compare(x, y); });
  return [=](Warp &warp, Mask mask) {
    for (unsigned lane : Lanes{mask}) {
      uint64_t x = warp[a][lane], y = warp[b][lane], other = warp[c][lane];
      bool first = compare(x, y);
      bool second = type.count == 2 ? compare(x >> type.bits, y >> type.bits) : !first;
      warp[p][lane] = combine(first, other);
      warp[q][lane] = combine(second, other);
    }
  };
}

Action setValue(Decoder &decoder) {
  unsigned accepted = takeAccepted(decoder);
  Type result = decoder.takeType();
  Comparison compare = {accepted, decoder.takeType(), decoder.take("ftz")};
  Combination combine = takeCombination(decoder);
  Type type = compare.type;
  uint64_t truth = result.isFloat() ? encodeFloat(result.format, 1) : UINT64_MAX;
  if (type.count == 2)
    truth &= type.mask();
  return lanewise(decoder.destination(0), decoder.source(1, type), decoder.source(2, type),
                  combine.operand.reg, [=](uint64_t a, uint64_t b, uint64_t c) {
                    uint64_t value = 0;
                    for (unsigned shift = 0; shift < type.count * type.bits; shift += type.bits)
                      value |= combine(compare(a >> shift, b >> shift), c) ? truth << shift : 0;
                    return value;
                  });
}

Action testProperty(Decoder &decoder) {
  std::string_view property =
      decoder.takeOneOf({"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
  if (property.empty())
    decoder.reject("it lacks a property");
  Type type = decoder.takeType();
  return lanewise(decoder, 1, type, [=](uint64_t bits, uint64_t, uint64_t) {
    double value = decodeFloat(type.format, bits);
    if (std::isnan(value))
      return property == "notanumber";
    if (std::isinf(value))
      return property == "infinite" || property == "number";
    // PTX counts zero as normal.
    bool subnormal = flushSubnormal(type.format, value) != value;
    return property == "finite" || property == "number" ||
           property == (subnormal ? "subnormal" : "normal");
  });
}

} // namespace

Action decodeComparison(Decoder &decoder) {
  if (decoder.is("setp"))
    return setPredicate(decoder);
  if (decoder.is("set"))
    return setValue(decoder);
  return decoder.is("testp") ? testProperty(decoder) : nullptr;
}

} // namespace tile::sim
