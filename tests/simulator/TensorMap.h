#pragma once

#include <cstdint>

namespace tile::sim {

/// The simulator's own encoding of the 128 opaque bytes of a CUtensorMap. Axis 0 is innermost.
struct TensorMap {
  enum class Element : uint8_t { Unsigned, Signed, Float, BFloat, TFloat };
  static constexpr uint32_t validTag = 0x70616d74;

  uint32_t tag = validTag;
  uint8_t rank = 0;
  uint8_t elementSize = 0;
  Element element = Element::Unsigned;
  /// 32, 64 or 128, or zero for none.
  uint8_t swizzleBytes = 0;
  uint64_t address = 0;
  uint64_t extents[5] = {1, 1, 1, 1, 1};
  /// In bytes, for axes 1 to 4.
  uint64_t strides[4] = {};
  uint16_t box[5] = {1, 1, 1, 1, 1};
  uint8_t steps[5] = {1, 1, 1, 1, 1};
  bool fillWithNan = false;
};
static_assert(sizeof(TensorMap) <= 128);

/// Where a swizzled tile keeps the byte whose unswizzled shared-memory address is `address`. The
/// 16-byte chunk is XORed with the low bits of the 128-byte line, both taken from the address
/// itself rather than from an offset into the tile.
constexpr uint32_t swizzle(uint32_t address, uint32_t swizzleBytes) {
  return swizzleBytes ? address ^ ((address >> 3) & (swizzleBytes - 16)) : address;
}

} // namespace tile::sim
