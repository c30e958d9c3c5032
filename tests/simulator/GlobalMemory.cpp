#include "tests/simulator/GlobalMemory.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

namespace tile::sim {

GlobalMemory::~GlobalMemory() {
  for (auto &[address, allocation] : allocations)
    std::free(reinterpret_cast<void *>(address));
}

uint64_t GlobalMemory::allocate(uint64_t size) {
  // The slack keeps a small overrun from landing in the next allocation, where it would pass.
  constexpr uint64_t slack = 256;
  // Poisoning all of a huge allocation would make the host commit pages that a test never uses.
  constexpr uint64_t poisonLimit = 64 << 20;
  void *data = nullptr;
  if (size + slack < size || posix_memalign(&data, 256, size + slack) != 0)
    return 0;
  std::memset(data, poisonByte, std::min(size, poisonLimit));
  auto address = reinterpret_cast<uint64_t>(data);
  allocations[address] = {address, size};
  return address;
}

bool GlobalMemory::release(uint64_t address) {
  if (!allocations.erase(address))
    return false;
  std::free(reinterpret_cast<void *>(address));
  return true;
}

const GlobalMemory::Allocation *GlobalMemory::below(uint64_t address) const {
  auto after = allocations.upper_bound(address);
  return after == allocations.begin() ? nullptr : &std::prev(after)->second;
}

const GlobalMemory::Allocation *GlobalMemory::find(uint64_t address, uint64_t bytes) const {
  const Allocation *allocation = below(address);
  return allocation && allocation->contains(address, bytes) ? allocation : nullptr;
}

} // namespace tile::sim
