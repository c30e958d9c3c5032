#include "tests/simulator/Decoder.h"

#include <algorithm>

namespace tile::sim {
namespace {

__extension__ using Wide = __int128;

Wide widen(Type type, uint64_t value) {
  return type.isSigned() ? Wide(int64_t(type.extend(value))) : Wide(type.extend(value));
}

uint64_t multiplyHigh(Type type, uint64_t a, uint64_t b) {
  __extension__ using Unsigned = unsigned __int128;
  return uint64_t(Unsigned(widen(type, a)) * Unsigned(widen(type, b)) >> type.bits);
}

using Operation = Wide (*)(Wide, Wide, Wide);

/// For the rarer instructions: exact arithmetic on each element, then truncation.
Action exactly(Decoder &decoder, unsigned arity, Type type, Operation operation) {
  return lanewise(decoder, arity, type, [=](uint64_t a, uint64_t b, uint64_t c) {
    uint64_t result = 0;
    for (unsigned shift = 0; shift < type.count * type.bits; shift += type.bits) {
      Wide value =
          operation(widen(type, a >> shift), widen(type, b >> shift), widen(type, c >> shift));
      result |= (uint64_t(value) & type.mask()) << shift;
    }
    return result;
  });
}

Wide clampToS32(Wide value) { return std::clamp<Wide>(value, INT32_MIN, INT32_MAX); }

/// add.cc, addc, sub.cc, subc, mad.cc and madc. After a subtraction the flag is the borrow.
Action withCarry(Decoder &decoder, Type type, bool carriesIn) {
  bool carriesOut = decoder.take("cc");
  bool subtracts = decoder.statement.opcode.starts_with("sub");
  bool multiplies = decoder.statement.opcode.starts_with("mad");
  bool high = multiplies && decoder.takeOneOf({"lo", "hi"}) == "hi";
  Reg d = decoder.destination(0), a = decoder.source(1), b = decoder.source(2);
  Reg last = multiplies ? decoder.source(3) : b;
  return [=](Warp &warp, Mask mask) {
    for (unsigned lane : Lanes{mask}) {
      uint64_t first = warp[a][lane];
      if (multiplies)
        first = high ? multiplyHigh(type, first, warp[b][lane]) : first * warp[b][lane];
      Wide second = Wide(warp[last][lane] & type.mask()) + (carriesIn && warp.carry >> lane & 1);
      Wide result = Wide(first & type.mask()) + (subtracts ? -second : second);
      warp[d][lane] = uint64_t(result);
      if (carriesOut)
        warp.carry = (warp.carry & ~laneBit(lane)) | Mask(result >> type.bits != 0) << lane;
    }
  };
}

Action addOrSubtract(Decoder &decoder, Type type) {
  bool adds = decoder.is("add");
  if (decoder.take("sat"))
    return exactly(
        decoder, 2, type,
        adds ? Operation([](Wide a, Wide b, Wide) { return clampToS32(a + b); })
             : [](Wide a, Wide b, Wide) { return clampToS32(a - b); });
  if (adds && type.count == 2)
    return exactly(decoder, 2, type, [](Wide a, Wide b, Wide) { return a + b; });
  if (adds)
    return lanewise(decoder, 2, type, [](uint64_t a, uint64_t b, uint64_t) { return a + b; });
  return lanewise(decoder, 2, type, [](uint64_t a, uint64_t b, uint64_t) { return a - b; });
}

Action multiply(Decoder &decoder, Type type) {
  std::string_view part = decoder.takeOneOf({"lo", "hi", "wide"});
  Reg d = decoder.destination(0), x = decoder.source(1), y = decoder.source(2);
  Reg z =
      decoder.statement.opcode.starts_with("mad") ? decoder.source(3) : decoder.builder.constant(0);
  if (decoder.statement.opcode.ends_with("24"))
    return lanewise(d, x, y, z,
                    [shift = part == "hi" ? 16 : 0,
                     narrow = Type{type.kind, 24}](uint64_t a, uint64_t b, uint64_t c) {
                      return (narrow.extend(a) * narrow.extend(b) >> shift) + c;
                    });
  if (part == "lo")
    return lanewise(d, x, y, z, [](uint64_t a, uint64_t b, uint64_t c) { return a * b + c; });
  if (part == "wide")
    return lanewise(d, x, y, z, [=](uint64_t a, uint64_t b, uint64_t c) {
      return type.extend(a) * type.extend(b) + c;
    });
  if (part.empty())
    decoder.reject("it lacks .lo, .hi or .wide");
  return lanewise(d, x, y, z,
                  [=](uint64_t a, uint64_t b, uint64_t c) { return multiplyHigh(type, a, b) + c; });
}

Action extremum(Decoder &decoder, Type type) {
  bool isMin = decoder.is("min");
  if (decoder.take("relu"))
    return exactly(
        decoder, 2, type,
        isMin ? Operation([](Wide a, Wide b, Wide) { return std::max<Wide>(std::min(a, b), 0); })
              : [](Wide a, Wide b, Wide) { return std::max<Wide>({a, b, 0}); });
  return exactly(
      decoder, 2, type,
      isMin ? Operation([](Wide a, Wide b, Wide) { return std::min(a, b); })
            : [](Wide a, Wide b, Wide) { return std::max(a, b); });
}

Action dotProduct(Decoder &decoder, Type first) {
  Type x = {first.kind, 8}, y = {decoder.takeType().kind, 8};
  return lanewise(decoder, 3, first, [=](uint64_t a, uint64_t b, uint64_t sum) {
    for (unsigned shift = 0; shift < 32; shift += 8)
      sum += x.extend(a >> shift) * y.extend(b >> shift);
    return sum;
  });
}

} // namespace

Action decodeIntegerArithmetic(Decoder &decoder) {
  if (decoder.is("addc") || decoder.is("subc") || decoder.is("madc"))
    return withCarry(decoder, decoder.takeType(), true);
  if ((decoder.is("add") || decoder.is("sub") || decoder.is("mad")) && decoder.has("cc"))
    return withCarry(decoder, decoder.takeType(), false);
  if (decoder.is("add") || decoder.is("sub"))
    return addOrSubtract(decoder, decoder.takeType());
  if (decoder.is("mul") || decoder.is("mad") || decoder.is("mul24") || decoder.is("mad24"))
    return multiply(decoder, decoder.takeType());
  if (decoder.is("min") || decoder.is("max"))
    return extremum(decoder, decoder.takeType());
  // Division by zero does not trap, and its result is unspecified.
  if (decoder.is("div"))
    return exactly(decoder, 2, decoder.takeType(),
                   [](Wide a, Wide b, Wide) { return b ? a / b : -1; });
  if (decoder.is("rem"))
    return exactly(decoder, 2, decoder.takeType(),
                   [](Wide a, Wide b, Wide) { return b ? a % b : -1; });
  if (decoder.is("neg"))
    return lanewise(decoder, 1, decoder.takeType(),
                    [](uint64_t a, uint64_t, uint64_t) { return -a; });
  if (decoder.is("abs"))
    return exactly(decoder, 1, decoder.takeType(),
                   [](Wide a, Wide, Wide) { return a < 0 ? -a : a; });
  if (decoder.is("sad"))
    return exactly(decoder, 3, decoder.takeType(),
                   [](Wide a, Wide b, Wide c) { return (a < b ? b - a : a - b) + c; });
  return decoder.is("dp4a") ? dotProduct(decoder, decoder.takeType()) : nullptr;
}

} // namespace tile::sim
