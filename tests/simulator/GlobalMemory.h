#pragma once

#include <cstddef>
#include <cstdint>
#include <map>

namespace tile::sim {

/// Fills memory and registers that nothing has written. It reads as NaN in every float format.
constexpr uint8_t poisonByte = 0xFF;

/// The device's memory. It is host memory, so a device pointer is a usable host address.
class GlobalMemory {
public:
  struct Allocation {
    uint64_t address = 0;
    uint64_t size = 0;

    bool contains(uint64_t start, uint64_t bytes) const {
      return start - address < size && bytes <= size - (start - address);
    }
  };

  GlobalMemory() = default;
  GlobalMemory(const GlobalMemory &) = delete;
  GlobalMemory &operator=(const GlobalMemory &) = delete;
  ~GlobalMemory();

  /// Returns an address that is a multiple of 256, or zero if the host has no room.
  uint64_t allocate(uint64_t size);
  /// Returns false unless `address` starts a live allocation.
  bool release(uint64_t address);
  /// The allocation that holds all of the range, or null.
  const Allocation *find(uint64_t address, uint64_t bytes = 1) const;
  /// The last allocation that starts at or below `address`, or null.
  const Allocation *below(uint64_t address) const;

private:
  std::map<uint64_t, Allocation> allocations;
};

} // namespace tile::sim
