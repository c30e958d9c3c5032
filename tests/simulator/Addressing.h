// From a PTX address to host memory, with the checks on the way.
#pragma once

#include "tests/simulator/Cluster.h"

namespace tile::sim {

/// Where each space lies among generic addresses. No host pointer has these values, so a global
/// address is its own generic one.
constexpr uint64_t genericWindow(Space space) {
  constexpr uint64_t base = uint64_t(0x7E) << 56;
  if (space == Space::Shared || space == Space::SharedCluster)
    return base + (uint64_t(1) << 32);
  if (space == Space::Local)
    return base + (uint64_t(2) << 32);
  return space == Space::Param ? base + (uint64_t(3) << 32) : 0;
}

/// The space whose window holds a generic address; SharedCluster for all shared memory.
Space spaceOf(uint64_t generic);

/// As on the hardware, a shared address has its block's rank in the cluster above these bits, even
/// when it is the executing block's own.
constexpr unsigned sharedOffsetBits = 24;
constexpr uint32_t sharedOffsetMask = (1u << sharedOffsetBits) - 1;

struct Location {
  uint8_t *data;
  /// Global, Shared, Local or Param.
  Space space;
  /// In that space; for shared memory, within its block.
  uint64_t address;
  Block *owner = nullptr;

  Location operator+(uint64_t offset) const {
    return {data + offset, space, address + offset, owner};
  }
};

/// Faults unless the range is aligned and lies in memory that the lane may use.
Location locate(Warp &warp, unsigned lane, Space space, uint64_t address, uint64_t size,
                unsigned alignment);

/// An `[base + offset]` operand.
struct Address {
  Reg base = 0;
  /// The bits that the base register has.
  uint64_t baseMask = 0;
  int64_t offset = 0;
  Space space = Space::Generic;

  uint64_t of(Warp &warp, unsigned lane) const { return (warp[base][lane] & baseMask) + offset; }
  Location locate(Warp &warp, unsigned lane, uint64_t size, unsigned alignment) const {
    return sim::locate(warp, lane, space, of(warp, lane), size, alignment);
  }
};

/// An access by the current instruction, stamped as the lane's own.
Access threadAccess(const Warp &warp, unsigned lane, bool writes);

/// Faults if the access races with an earlier one, and records it. See RaceDetector::access for
/// `written`. `clock` replaces the lane's own, for an access that a whole warpgroup issues.
void track(Warp &warp, const Location &location, size_t size, const Access &access,
           const void *written = nullptr, const Clock *clock = nullptr);

/// Faults unless an initialized mbarrier is there, and its initialization precedes these lanes.
Mbarrier &findMbarrier(Warp &warp, Mask lanes, const Location &location);

} // namespace tile::sim
