#include "tests/simulator/instructions/MemoryOperands.h"

#include <cmath>

namespace tile::sim {

static AtomicUpdate floatUpdate(std::string_view operation, Type type) {
  if (operation != "add" && operation != "min" && operation != "max")
    return nullptr;
  return [type, adds = operation == "add", isMin = operation == "min"](uint64_t old, uint64_t b) {
    uint64_t result = 0;
    for (unsigned shift = 0; shift < type.count * type.bits; shift += type.bits) {
      double x = decodeFloat(type.format, old >> shift), y = decodeFloat(type.format, b >> shift);
      double value = adds ? x + y : isMin ? std::fmin(x, y) : std::fmax(x, y);
      result |= encodeFloat(type.format, value) << shift;
    }
    return result;
  };
}

AtomicUpdate atomicUpdate(std::string_view operation, Type type) {
  if (type.isFloat())
    return floatUpdate(operation, type);
  if (operation == "min" || operation == "max")
    return [type, isMin = operation == "min"](uint64_t old, uint64_t b) {
      uint64_t x = type.extend(old), y = type.extend(b);
      return (type.isSigned() ? int64_t(x) < int64_t(y) : x < y) == isMin ? x : y;
    };
  static const std::unordered_map<std::string_view, uint64_t (*)(uint64_t, uint64_t)> updates = {
      {"add", [](uint64_t old, uint64_t b) { return old + b; }},
      {"and", [](uint64_t old, uint64_t b) { return old & b; }},
      {"or", [](uint64_t old, uint64_t b) { return old | b; }},
      {"xor", [](uint64_t old, uint64_t b) { return old ^ b; }},
      {"exch", [](uint64_t, uint64_t b) { return b; }},
      {"inc", [](uint64_t old, uint64_t b) { return old >= uint32_t(b) ? 0 : old + 1; }},
      {"dec", [](uint64_t old, uint64_t b) { return !old || old > uint32_t(b) ? b : old - 1; }}};
  auto found = updates.find(operation);
  return found == updates.end() ? AtomicUpdate() : found->second;
}

Action decodeAtomic(Decoder &decoder) {
  if (!decoder.is("atom") && !decoder.is("red"))
    return nullptr;
  MemoryOrder order = takeOrder(decoder);
  decoder.takeHints();
  decoder.take("noftz");
  std::string_view operation =
      decoder.takeOneOf({"add", "min", "max", "and", "or", "xor", "exch", "inc", "dec", "cas"});
  auto [type, length] = takeVectorType(decoder);
  if (length > 1 || type.is(Format::BF16))
    decoder.requireArch(90);
  size_t first = decoder.is("atom");
  bool swaps = operation == "cas";
  Elements results = {type, first ? decoder.destinations(0, length) : std::vector<Reg>()};
  Address address = decoder.address(first, decoder.takeSpace());
  std::vector<Reg> operands = decoder.sources(first + 1, length, type);
  Reg replacement = swaps ? decoder.source(first + 2) : 0;
  AtomicUpdate update = atomicUpdate(operation, type);
  if (!update && !swaps)
    decoder.reject("it lacks an operation for this type");
  return [=](Warp &warp, Mask mask) {
    unsigned size = type.bytes(), total = size * length;
    for (unsigned lane : Lanes{mask}) {
      Location location = address.locate(warp, lane, total, total);
      if (location.space >= Space::Local)
        warp.fault(lane, "an atomic needs global or shared memory");
      Access access = threadAccess(warp, lane, true);
      access.strong = true;
      track(warp, location, total, access);
      // An f32 addition in global memory, but not in shared, flushes subnormals.
      bool flushes = type.is(Format::F32) && location.space == Space::Global;
      auto flush = [&](uint64_t bits) {
        return flushes && !(bits & 0x7F800000) ? bits & 0x80000000 : bits;
      };
      uint8_t before[Elements::maxBytes];
      std::memcpy(before, location.data, total);
      for (unsigned i = 0; i < length; ++i) {
        uint64_t old = readElement(before + i * size, size), operand = warp[operands[i]][lane];
        uint64_t value = swaps ? (old == (operand & type.mask()) ? warp[replacement][lane] : old)
                               : flush(update(flush(old), flush(operand)));
        writeElement(location.data + i * size, size, value);
      }
      results.scatter(warp, lane, before);
    }
    order.release(warp, mask);
    order.acquire(warp, mask);
  };
}

} // namespace tile::sim
