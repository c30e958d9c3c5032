// Loads, stores and atomics.
#include "tests/simulator/Decoder.h"

#include <cmath>
#include <cstring>

namespace tile::sim {
namespace {

struct MemoryOrder {
  bool strong, acquires, releases;

  void release(Warp &warp, Mask mask) const {
    if (releases)
      warp.clocks.release(mask, warp.cluster.releasedToMemory);
  }
  void acquire(Warp &warp, Mask mask) const {
    if (acquires)
      warp.clocks.acquire(mask, warp.cluster.releasedToMemory);
  }
};

MemoryOrder takeOrder(Decoder &decoder) {
  decoder.take("weak");
  std::string_view name =
      decoder.takeOneOf({"volatile", "relaxed", "acquire", "release", "acq_rel"});
  return {!name.empty(), name.starts_with("acq"), name == "release" || name == "acq_rel"};
}

/// A switch on the size compiles to single moves, where memcpy would be a call.
template <typename Use>
auto withElement(unsigned size, Use use) {
  return size == 4   ? use(uint32_t())
         : size == 2 ? use(uint16_t())
         : size == 8 ? use(uint64_t())
                     : use(uint8_t());
}

uint64_t readElement(const uint8_t *data, unsigned size) {
  return withElement(size, [&](auto value) -> uint64_t {
    std::memcpy(&value, data, sizeof value);
    return value;
  });
}

void writeElement(uint8_t *data, unsigned size, uint64_t value) {
  withElement(size, [&](auto narrow) {
    narrow = value;
    std::memcpy(data, &narrow, sizeof narrow);
  });
}

/// The registers that an instruction moves to or from memory.
struct Elements {
  static constexpr unsigned maxBytes = 32;
  Type type;
  std::vector<Reg> registers;

  unsigned bytes() const { return type.bytes() * registers.size(); }
  void gather(Warp &warp, unsigned lane, uint8_t *data) const {
    for (size_t i = 0; i < registers.size(); ++i)
      writeElement(data + i * type.bytes(), type.bytes(), warp[registers[i]][lane]);
  }
  void scatter(Warp &warp, unsigned lane, const uint8_t *data) const {
    for (size_t i = 0; i < registers.size(); ++i) {
      uint64_t value = readElement(data + i * type.bytes(), type.bytes());
      warp[registers[i]][lane] = type.isSigned() ? type.extend(value) : value;
    }
  }
};

std::pair<Type, unsigned> takeVectorType(Decoder &decoder) {
  Type type = decoder.takeType();
  unsigned length = decoder.takeVectorLength();
  if (type.kind == Type::Pred || type.bytes() * length > Elements::maxBytes)
    decoder.reject("memory cannot hold this type");
  if (type.bytes() * length > 16)
    decoder.requireArch(100);
  return {type, length};
}

Action load(Decoder &decoder) {
  MemoryOrder order = takeOrder(decoder);
  bool nonCoherent = decoder.take("nc") || decoder.is("ldu");
  decoder.takeHints();
  auto [type, length] = takeVectorType(decoder);
  Elements elements = {type, decoder.destinations(0, length)};
  Address address = decoder.address(1, decoder.takeSpace());
  return [=, size = elements.bytes()](Warp &warp, Mask mask) {
    for (unsigned lane : Lanes{mask}) {
      Location location = address.locate(warp, lane, size, size);
      if (location.space < Space::Local) {
        Access access = threadAccess(warp, lane, false);
        access.strong = order.strong;
        access.nonCoherent = nonCoherent;
        track(warp, location, size, access);
      }
      elements.scatter(warp, lane, location.data);
    }
    order.acquire(warp, mask);
  };
}

Action store(Decoder &decoder) {
  MemoryOrder order = takeOrder(decoder);
  decoder.takeHints();
  auto [type, length] = takeVectorType(decoder);
  Address address = decoder.address(0, decoder.takeSpace());
  Elements elements = {type, decoder.sources(1, length, type)};
  return [=, size = elements.bytes()](Warp &warp, Mask mask) {
    for (unsigned lane : Lanes{mask}) {
      Location location = address.locate(warp, lane, size, size);
      uint8_t data[Elements::maxBytes];
      elements.gather(warp, lane, data);
      Access access = threadAccess(warp, lane, true);
      access.strong = order.strong;
      track(warp, location, size, access, order.strong ? nullptr : data);
      std::memcpy(location.data, data, size);
    }
    order.release(warp, mask);
  };
}

Action asyncStore(Decoder &decoder) {
  decoder.requireArch(90);
  decoder.take("weak");
  decoder.takeHints();
  decoder.expect("mbarrier::complete_tx::bytes");
  auto [type, length] = takeVectorType(decoder);
  Space space = decoder.takeSpace();
  Address address = decoder.address(0, space), barrierAddress = decoder.address(2, space);
  Elements elements = {type, decoder.sources(1, length, type)};
  return [=, size = elements.bytes()](Warp &warp, Mask mask) {
    for (unsigned lane : Lanes{mask}) {
      Location location = address.locate(warp, lane, size, size);
      Location barrierLocation = barrierAddress.locate(warp, lane, 8, 8);
      Mbarrier &barrier = findMbarrier(warp, laneBit(lane), barrierLocation);
      if (location.owner != barrierLocation.owner)
        warp.fault(lane, "the mbarrier must be in the same block as the destination");
      Access access = threadAccess(warp, lane, true);
      access.agent = Agent::AsyncStore;
      access.stamp = barrier.currentPhase();
      uint8_t data[Elements::maxBytes];
      elements.gather(warp, lane, data);
      track(warp, location, size, access, data);
      location.owner->mustOutlive(access);
      std::memcpy(location.data, data, size);
      warp.clocks.release(laneBit(lane), barrier.gathered);
      barrier.addTransactions(warp, lane, -int64_t(size));
    }
  };
}

AtomicUpdate floatUpdate(std::string_view operation, Type type) {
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

} // namespace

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

Action decodeLoadStore(Decoder &decoder) {
  if (decoder.is("ld") || decoder.is("ldu"))
    return load(decoder);
  if (decoder.is("st"))
    return decoder.take("async") ? asyncStore(decoder) : store(decoder);
  if (decoder.is("prefetch") && decoder.take("tensormap")) {
    decoder.requireArch(90);
    return [address = decoder.address(0, decoder.takeSpace())](Warp &warp, Mask mask) {
      for (unsigned lane : Lanes{mask})
        address.locate(warp, lane, 128, 64);
    };
  }
  if (decoder.is("prefetch") || decoder.is("prefetchu")) {
    decoder.takeSpace();
    decoder.takeOneOf({"L1", "L2"});
    decoder.takeHints();
    return doNothing();
  }
  if (decoder.is("createpolicy")) {
    decoder.expect("fractional");
    decoder.expect("b64");
    decoder.takeHints();
    decoder.takeOneOf({"L2::evict_first", "L2::evict_unchanged"});
    return doNothing();
  }
  return nullptr;
}

} // namespace tile::sim
