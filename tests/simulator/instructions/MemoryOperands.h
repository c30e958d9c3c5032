// What loads, stores and atomics have in common.
#pragma once

#include "tests/simulator/Decoder.h"

#include <cstring>

namespace tile::sim {

/// What `.volatile`, `.relaxed`, `.acquire` and `.release` ask for.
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

inline MemoryOrder takeOrder(Decoder &decoder) {
  decoder.take("weak");
  std::string_view name =
      decoder.takeOneOf({"volatile", "relaxed", "acquire", "release", "acq_rel"});
  return {!name.empty(), name.starts_with("acq"), name == "release" || name == "acq_rel"};
}

/// A switch on the size compiles to single moves, where memcpy would be a call.
template <typename Use>
auto withElement(unsigned size, Use use) {
  if (size == 4)
    return use(uint32_t());
  if (size == 2)
    return use(uint16_t());
  if (size == 8)
    return use(uint64_t());
  return use(uint8_t());
}

inline uint64_t readElement(const uint8_t *data, unsigned size) {
  return withElement(size, [&](auto value) -> uint64_t {
    std::memcpy(&value, data, sizeof value);
    return value;
  });
}

inline void writeElement(uint8_t *data, unsigned size, uint64_t value) {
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

inline std::pair<Type, unsigned> takeVectorType(Decoder &decoder) {
  Type type = decoder.takeType();
  unsigned length = decoder.takeVectorLength();
  if (type.kind == Type::Pred || type.bytes() * length > Elements::maxBytes)
    decoder.reject("memory cannot hold this type");
  if (type.bytes() * length > 16)
    decoder.requireArch(100);
  return {type, length};
}

} // namespace tile::sim
