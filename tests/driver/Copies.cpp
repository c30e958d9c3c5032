// Copies and fills. The synchronous forms use the default stream.
#include "tests/driver/Driver.h"

#include <cstring>

using namespace tile::sim;

namespace {
struct Rows {
  uint64_t address;
  size_t pitch;
  CUmemorytype type;

  char *row(size_t index) const { return reinterpret_cast<char *>(address + index * pitch); }
};
} // namespace

static Rows host(const void *pointer) {
  return {reinterpret_cast<uint64_t>(pointer), 0, CU_MEMORYTYPE_HOST};
}
static Rows device(CUdeviceptr address) { return {address, 0, CU_MEMORYTYPE_DEVICE}; }

static void checkRows(const Rows &rows, size_t width, size_t height) {
  if (!width || !height)
    return;
  require(rows.address, "a pointer is null");
  require(height == 1 || width <= rows.pitch, "a row is wider than its pitch");
  const GlobalMemory &memory = driver().memory;
  if (rows.type == CU_MEMORYTYPE_DEVICE || memory.find(rows.address))
    require(memory.find(rows.address, (height - 1) * rows.pitch + width),
            "the range is not inside one allocation");
}

static void chargeTransfer(size_t bytes) { driver().nanoseconds += 1000 + bytes / 64; }

static CUresult copy(Rows to, Rows from, size_t width, size_t height, CUstream stream) {
  return apiCall([&](Driver &) {
    checkRows(to, width, height);
    checkRows(from, width, height);
    enqueue(resolveStream(stream), [=] {
      for (size_t i = 0; width && i < height; ++i)
        std::memmove(to.row(i), from.row(i), width);
      chargeTransfer(width * height);
    });
  });
}

template <typename T>
static CUresult fill(CUdeviceptr address, size_t pitch, T value, size_t count, size_t height,
                     CUstream stream) {
  return apiCall([&](Driver &) {
    Rows to = {address, pitch, CU_MEMORYTYPE_DEVICE};
    require((address | pitch) % sizeof(T) == 0, "the fill is not aligned to its element");
    checkRows(to, count * sizeof(T), height);
    enqueue(resolveStream(stream), [=] {
      for (size_t i = 0; i < height; ++i)
        std::fill_n(reinterpret_cast<T *>(to.row(i)), count, value);
      chargeTransfer(count * sizeof(T) * height);
    });
  });
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t size, CUstream stream) {
  return copy(device(to), host(from), size, 1, stream);
}
CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t size, CUstream stream) {
  return copy(host(to), device(from), size, 1, stream);
}
CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
  return copy(device(to), device(from), size, 1, stream);
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D *plan, CUstream stream) {
  if (!plan || plan->srcMemoryType == CU_MEMORYTYPE_ARRAY ||
      plan->dstMemoryType == CU_MEMORYTYPE_ARRAY)
    return CUDA_ERROR_INVALID_VALUE;
  auto side = [](CUmemorytype type, const void *pointer, CUdeviceptr address, size_t pitch,
                 size_t x, size_t y) {
    uint64_t base = type == CU_MEMORYTYPE_HOST ? host(pointer).address : address;
    return Rows{base + y * pitch + x, pitch, type};
  };
  return copy(side(plan->dstMemoryType, plan->dstHost, plan->dstDevice, plan->dstPitch,
                   plan->dstXInBytes, plan->dstY),
              side(plan->srcMemoryType, plan->srcHost, plan->srcDevice, plan->srcPitch,
                   plan->srcXInBytes, plan->srcY),
              plan->WidthInBytes, plan->Height, stream);
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t size) {
  return cuMemcpyHtoDAsync(to, from, size, nullptr);
}
CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t size) {
  return cuMemcpyDtoHAsync(to, from, size, nullptr);
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t count, CUstream stream) {
  return fill(to, 0, value, count, 1, stream);
}
CUresult cuMemsetD16Async(CUdeviceptr to, unsigned short value, size_t count, CUstream stream) {
  return fill(to, 0, value, count, 1, stream);
}
CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count, CUstream stream) {
  return fill(to, 0, value, count, 1, stream);
}
CUresult cuMemsetD2D32Async(CUdeviceptr to, size_t pitch, unsigned value, size_t width,
                            size_t height, CUstream stream) {
  return fill(to, pitch, value, width, height, stream);
}

CUresult cuMemsetD8(CUdeviceptr to, unsigned char value, size_t count) {
  return fill(to, 0, value, count, 1, nullptr);
}
CUresult cuMemsetD16(CUdeviceptr to, unsigned short value, size_t count) {
  return fill(to, 0, value, count, 1, nullptr);
}
CUresult cuMemsetD32(CUdeviceptr to, unsigned value, size_t count) {
  return fill(to, 0, value, count, 1, nullptr);
}
CUresult cuMemsetD2D32(CUdeviceptr to, size_t pitch, unsigned value, size_t width, size_t height) {
  return fill(to, pitch, value, width, height, nullptr);
}
