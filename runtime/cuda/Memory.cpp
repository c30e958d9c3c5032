#include "runtime/cuda/Memory.h"

namespace tile::rt {

DeviceBuffer::DeviceBuffer(uint64_t bytes, CUstream stream, CUmemoryPool pool) : stream(stream) {
  if (bytes > 0 && pool)
    TILE_CUDA_CALL(cuMemAllocFromPoolAsync, &start, bytes, pool, stream);
  else if (bytes > 0)
    TILE_CUDA_CALL(cuMemAllocAsync, &start, bytes, stream);
}

DeviceBuffer::~DeviceBuffer() {
  if (start)
    driver().cuMemFreeAsync(start, stream);
}

void fillDevice(uint64_t address, uint64_t count, Scalar value, CUstream stream) {
  if (count == 0)
    return;
  auto low = static_cast<uint32_t>(value.bits);
  auto high = static_cast<uint32_t>(value.bits >> 32);
  int width = byteWidth(value.type);
  if (width == 1) {
    TILE_CUDA_CALL(cuMemsetD8Async, address, low, count, stream);
  } else if (width == 2) {
    TILE_CUDA_CALL(cuMemsetD16Async, address, low, count, stream);
  } else {
    TILE_CUDA_CALL(cuMemsetD32Async, address, low, count * width / 4, stream);
    // There is no 64-bit fill, but the high halves are a column of a two-column matrix.
    if (width == 8 && high != low)
      TILE_CUDA_CALL(cuMemsetD2D32Async, address + 4, 8, high, 1, count, stream);
  }
}

} // namespace tile::rt
