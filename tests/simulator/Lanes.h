#pragma once

#include <bit>
#include <cstdint>

namespace tile::sim {

constexpr unsigned warpSize = 32;

/// A set of the lanes of one warp.
using Mask = uint32_t;
constexpr Mask allLanes = ~Mask(0);

constexpr Mask laneBit(unsigned lane) { return Mask(1) << lane; }
constexpr unsigned firstLane(Mask mask) { return std::countr_zero(mask); }

/// `for (unsigned lane : Lanes{mask})`
struct Lanes {
  Mask rest;

  unsigned operator*() const { return firstLane(rest); }
  void operator++() { rest &= rest - 1; }
  bool operator==(const Lanes &) const = default;
  Lanes begin() const { return *this; }
  Lanes end() const { return {0}; }
};

/// Calls `visit(lanes)` once for each set of lanes that agree on `key(lane)`.
template <typename Key, typename Visit>
void forEachGroup(Mask mask, Key key, Visit visit) {
  while (mask) {
    auto wanted = key(firstLane(mask));
    Mask group = 0;
    for (unsigned lane : Lanes{mask})
      group |= Mask(key(lane) == wanted) << lane;
    mask &= ~group;
    visit(group);
  }
}

} // namespace tile::sim
