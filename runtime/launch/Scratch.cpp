#include "runtime/launch/Scratch.h"

#include "runtime/cuda/Memory.h"

#include <cstdlib>

namespace tile::rt {

Scratch::~Scratch() {
  for (uint64_t address : addresses) {
    if (gpu)
      driver().cuMemFreeAsync(address, stream);
    else
      std::free(reinterpret_cast<void *>(address));
  }
}

uint64_t Scratch::allocate(uint64_t bytes, std::optional<Scalar> fill) {
  if (bytes == 0)
    return 0;
  if (gpu) {
    if (!relaxed)
      relaxed.emplace();
    CUdeviceptr address = 0;
    TILE_CUDA_CALL(cuMemAllocFromPoolAsync, &address, bytes, gpu->scratchPool(), stream);
    addresses.push(address);
    if (fill)
      fillDevice(address, bytes / byteWidth(fill->type), *fill, stream);
    return address;
  }
  auto *memory = static_cast<char *>(std::malloc(bytes));
  if (!memory)
    fail(TILE_ERROR_MEMORY, "there is no memory for a scratch tensor of ", byteSize(bytes));
  addresses.push(reinterpret_cast<uint64_t>(memory));
  // Undefined contents are NaN here, so that a kernel that relies on them fails on the CPU too.
  std::memset(memory, 0xFF, bytes);
  for (uint64_t offset = 0; fill && offset < bytes; offset += byteWidth(fill->type))
    fill->store(memory + offset);
  return reinterpret_cast<uint64_t>(memory);
}

} // namespace tile::rt
