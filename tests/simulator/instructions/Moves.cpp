// Copies between registers, selections, and conversions of addresses.
#include "tests/simulator/Decoder.h"

namespace tile::sim {

/// ptxas gives both sides of such a move one register, so it may carry a wgmma's pending result.
static void markAsCopy(Decoder &decoder, std::vector<Reg> to, const std::vector<Reg> &from) {
  decoder.instruction.inFlightUse = InFlightUse::Copy;
  decoder.instruction.copyTargets = to.size();
  to.insert(to.end(), from.begin(), from.end());
  decoder.instruction.registers = std::move(to);
}

static Action pack(Decoder &decoder, Type type) {
  size_t count = decoder.operand(1).items.size();
  Reg d = decoder.destination(0);
  std::vector<Reg> parts = decoder.sources(1, count);
  markAsCopy(decoder, {d}, parts);
  Type part = {Type::Bits, uint8_t(type.bits / count)};
  if (count == 2)
    return lanewise(d, parts[0], parts[1], parts[0], [=](uint64_t low, uint64_t high, uint64_t) {
      return (low & part.mask()) | high << part.bits;
    });
  return [=](Warp &warp, Mask mask) {
    for (unsigned lane : Lanes{mask}) {
      uint64_t value = 0;
      for (size_t i = 0; i < count; ++i)
        value |= (warp[parts[i]][lane] & part.mask()) << (i * part.bits);
      warp[d][lane] = value;
    }
  };
}

static Action unpack(Decoder &decoder, Type type) {
  std::vector<Reg> parts = decoder.destinations(0, decoder.operand(0).items.size());
  Reg a = decoder.source(1, type);
  markAsCopy(decoder, parts, {a});
  unsigned bits = type.bits / parts.size();
  return [=](Warp &warp, Mask mask) {
    for (size_t i = 0; i < parts.size(); ++i) {
      uint64_t *part = warp[parts[i]];
      const uint64_t *whole = warp[a];
      for (unsigned lane : Lanes{mask})
        part[lane] = whole[lane] >> (i * bits);
    }
  };
}

static Action move(Decoder &decoder) {
  Type type = decoder.takeType();
  const Operand &from = decoder.operand(1);
  if (from.items.size() > 1)
    return pack(decoder, type);
  if (decoder.operand(0).items.size() > 1)
    return unpack(decoder, type);
  Reg d = decoder.destination(0);
  if (from.name.starts_with("%clock") || from.name == "%globaltimer")
    return [=](Warp &warp, Mask mask) {
      for (unsigned lane : Lanes{mask})
        warp[d][lane] = warp.cluster.instructions;
    };
  Reg a = decoder.source(from, type);
  markAsCopy(decoder, {d}, {a});
  return lanewise(d, a, a, a, [](uint64_t value, uint64_t, uint64_t) { return value; });
}

static Action convertAddress(Decoder &decoder) {
  bool fromGeneric = decoder.take("to");
  Space space = decoder.takeSpace();
  decoder.expect("u64");
  uint64_t window = genericWindow(space);
  uint64_t used = window ? UINT32_MAX : UINT64_MAX;
  return lanewise(decoder, 1, {}, [=](uint64_t address, uint64_t, uint64_t) {
    return fromGeneric ? address - window : (address & used) + window;
  });
}

static Action mapToBlock(Decoder &decoder) {
  decoder.requireArch(90);
  decoder.takeSpace();
  decoder.takeType();
  return lanewise(decoder, 2, {}, [](uint64_t address, uint64_t rank, uint64_t) {
    constexpr uint64_t rankBits = uint64_t(0xFF) << sharedOffsetBits;
    return (address & ~rankBits) | (rank << sharedOffsetBits & rankBits);
  });
}

Action decodeMove(Decoder &decoder) {
  if (decoder.is("mov"))
    return move(decoder);
  if (decoder.is("selp"))
    return lanewise(decoder, 3, decoder.takeType(),
                    [](uint64_t a, uint64_t b, uint64_t c) { return c & 1 ? a : b; });
  if (decoder.is("cvta"))
    return convertAddress(decoder);
  if (decoder.is("mapa"))
    return mapToBlock(decoder);
  if (decoder.is("getctarank")) {
    decoder.takeSpace();
    decoder.takeType();
    return lanewise(decoder, 1, {}, [](uint64_t address, uint64_t, uint64_t) {
      return uint32_t(address) >> sharedOffsetBits;
    });
  }
  if (decoder.is("isspacep")) {
    uint64_t window = genericWindow(decoder.takeSpace());
    return lanewise(decoder, 1, {}, [=](uint64_t address, uint64_t, uint64_t) {
      return genericWindow(spaceOf(address)) == window;
    });
  }
  return nullptr;
}

} // namespace tile::sim
