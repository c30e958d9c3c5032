#include "tests/simulator/Decoder.h"

#include <algorithm>

namespace tile::sim {

static uint64_t lowBits(uint64_t count) {
  return count >= 64 ? UINT64_MAX : (uint64_t(1) << count) - 1;
}

/// Shift amounts are clamped to the width, not wrapped.
static Action shift(Decoder &decoder, Type type) {
  if (decoder.is("shl"))
    return lanewise(decoder, 2, type, [](uint64_t a, uint32_t amount, uint64_t) {
      return amount < 64 ? a << amount : 0;
    });
  if (type.isSigned())
    return lanewise(decoder, 2, type, [=](uint64_t a, uint32_t amount, uint64_t) {
      return uint64_t(int64_t(type.extend(a)) >> std::min(amount, 63u));
    });
  return lanewise(decoder, 2, type, [=](uint64_t a, uint32_t amount, uint64_t) {
    return amount < 64 ? (a & type.mask()) >> amount : 0;
  });
}

static Action funnelShift(Decoder &decoder, Type type) {
  bool left = decoder.takeOneOf({"l", "r"}) == "l";
  bool clamps = decoder.takeOneOf({"clamp", "wrap"}) == "clamp";
  return lanewise(decoder, 3, type, [=](uint32_t low, uint64_t high, uint32_t amount) {
    amount = clamps ? std::min(amount, 32u) : amount % 32;
    return (high << 32 | low) >> (left ? 32 - amount : amount);
  });
}

static Action extractField(Decoder &decoder, Type type) {
  return lanewise(decoder, 3, type, [=](uint64_t a, uint8_t start, uint8_t length) -> uint64_t {
    uint64_t value = type.extend(a);
    if (!type.isSigned())
      return start < 64 ? value >> start & lowBits(length) : 0;
    value = int64_t(value) >> std::min<unsigned>(start, 63);
    return length ? Type{Type::Signed, std::min<uint8_t>(length, 64)}.extend(value) : 0;
  });
}

static Action insertField(Decoder &decoder, Type) {
  Reg f = decoder.destination(0), a = decoder.source(1), b = decoder.source(2);
  Reg c = decoder.source(3), d = decoder.source(4);
  return [=](Warp &warp, Mask mask) {
    for (unsigned lane : Lanes{mask}) {
      uint8_t start = warp[c][lane], length = warp[d][lane];
      uint64_t field = start < 64 ? lowBits(length) << start : 0;
      warp[f][lane] = (warp[b][lane] & ~field) | (warp[a][lane] << start % 64 & field);
    }
  };
}

static Action permuteBytes(Decoder &decoder, Type type) {
  // Each mode picks one of four fixed selectors.
  constexpr std::pair<std::string_view, uint64_t> modes[] = {
      {"f4e", 0x6543'5432'4321'3210}, {"b4e", 0x0123'7012'6701'5670},
      {"rc8", 0x3333'2222'1111'0000}, {"ecl", 0x3333'3222'3211'3210},
      {"ecr", 0x3210'2210'1110'0000}, {"rc16", 0x3232'1010'3232'1010}};
  uint64_t selectors = 0;
  for (auto [name, table] : modes)
    selectors = decoder.take(name) ? table : selectors;
  return lanewise(decoder, 3, type, [=](uint32_t low, uint64_t high, uint64_t selector) {
    selector = selectors ? selectors >> (16 * (selector & 3)) : selector;
    uint64_t bytes = high << 32 | low, result = 0;
    for (unsigned i = 0; i < 4; ++i, selector >>= 4) {
      uint64_t byte = bytes >> (8 * (selector & 7)) & 0xFF;
      result |= (selector & 8 ? (byte >> 7) * 0xFF : byte) << (8 * i);
    }
    return result;
  });
}

static Action truthTable(Decoder &decoder, Type) {
  uint64_t table = decoder.immediate(4);
  return lanewise(decoder.destination(0), decoder.source(1), decoder.source(2), decoder.source(3),
                  [=](uint64_t a, uint64_t b, uint64_t c) {
                    uint64_t result = 0;
                    for (unsigned row = 0; row < 8; ++row)
                      if (table >> row & 1)
                        result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
                    return result;
                  });
}

static Action findBit(Decoder &decoder, Type type) {
  bool asShift = decoder.take("shiftamt");
  return lanewise(decoder, 1, type, [=](uint64_t a, uint64_t, uint64_t) {
    a = type.extend(a);
    int top = int(std::bit_width(type.isSigned() && int64_t(a) < 0 ? ~a : a)) - 1;
    return uint64_t(top >= 0 && asShift ? type.bits - 1 - top : top);
  });
}

static Action extendField(Decoder &decoder, Type type) {
  bool clamps = decoder.takeOneOf({"clamp", "wrap"}) == "clamp";
  return lanewise(decoder, 2, type, [=](uint64_t a, uint32_t length, uint64_t) {
    length = clamps ? std::min(length, 32u) : length % 32;
    return length ? Type{type.kind, uint8_t(length)}.extend(a) : 0;
  });
}

static Action makeMask(Decoder &decoder, Type type) {
  bool clamps = decoder.takeOneOf({"clamp", "wrap"}) == "clamp";
  return lanewise(decoder, 2, type, [=](uint32_t start, uint32_t length, uint64_t) {
    return clamps ? lowBits(length) << std::min(start, 32u) : lowBits(length % 32) << start % 32;
  });
}

static Action countOrReverse(Decoder &decoder, Type type) {
  if (decoder.is("popc"))
    return lanewise(decoder, 1, type,
                    [=](uint64_t a, uint64_t, uint64_t) { return std::popcount(a & type.mask()); });
  if (decoder.is("clz"))
    return lanewise(decoder, 1, type, [=](uint64_t a, uint64_t, uint64_t) {
      return type.bits - std::bit_width(a & type.mask());
    });
  return lanewise(decoder, 1, type, [=](uint64_t a, uint64_t, uint64_t) {
    uint64_t result = 0;
    for (unsigned i = 0; i < type.bits; ++i)
      result = result << 1 | (a >> i & 1);
    return result;
  });
}

static Action logic(Decoder &decoder, Type type) {
  if (decoder.is("not"))
    return lanewise(decoder, 1, type, [](uint64_t a, uint64_t, uint64_t) { return ~a; });
  if (decoder.is("cnot"))
    return lanewise(decoder, 1, type,
                    [=](uint64_t a, uint64_t, uint64_t) { return !(a & type.mask()); });
  if (decoder.operand(1).negated || decoder.operand(2).negated)
    decoder.reject("the simulator does not know negated operands on it");
  if (decoder.is("and"))
    return lanewise(decoder, 2, type, [](uint64_t a, uint64_t b, uint64_t) { return a & b; });
  if (decoder.is("or"))
    return lanewise(decoder, 2, type, [](uint64_t a, uint64_t b, uint64_t) { return a | b; });
  return lanewise(decoder, 2, type, [](uint64_t a, uint64_t b, uint64_t) { return a ^ b; });
}

Action decodeBitOperation(Decoder &decoder) {
  static const std::unordered_map<std::string_view, Action (*)(Decoder &, Type)> operations = {
      {"and", logic},           {"or", logic},           {"xor", logic},
      {"not", logic},           {"cnot", logic},         {"shl", shift},
      {"shr", shift},           {"shf", funnelShift},    {"bfe", extractField},
      {"bfi", insertField},     {"prmt", permuteBytes},  {"lop3", truthTable},
      {"bfind", findBit},       {"szext", extendField},  {"bmsk", makeMask},
      {"popc", countOrReverse}, {"clz", countOrReverse}, {"brev", countOrReverse}};
  auto found = operations.find(decoder.statement.opcode);
  return found == operations.end() ? nullptr : found->second(decoder, decoder.takeType());
}

} // namespace tile::sim
