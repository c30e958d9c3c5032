#include "tests/driver/Driver.h"

#include <algorithm>

using namespace tile::sim;

static CUdeviceptr allocateBuffer(CUcontext context, size_t size, CUmemorytype type) {
  Driver &state = driver();
  TileFakeCounters &counters = state.counters;
  uint64_t charged = type == CU_MEMORYTYPE_DEVICE ? size : 0;
  uint64_t limit = state.settings.memoryBytes;
  bool fits = charged <= limit - std::min(limit, counters.bytesInUse);
  CUdeviceptr address = fits ? state.memory.allocate(size) : 0;
  require(address, "the device is out of memory", CUDA_ERROR_OUT_OF_MEMORY);
  state.buffers[address] = {context, type, size, state.nextId++};
  ++counters.allocations;
  counters.bytesInUse += charged;
  counters.peakBytesInUse = std::max(counters.peakBytesInUse, counters.bytesInUse);
  return address;
}

void tile::sim::freeBuffer(CUdeviceptr address) {
  Driver &state = driver();
  const Driver::Buffer &buffer = state.buffers.at(address);
  state.counters.bytesInUse -= buffer.type == CU_MEMORYTYPE_DEVICE ? buffer.size : 0;
  state.buffers.erase(address);
  state.memory.release(address);
}

static Driver::Buffer &bufferStartingAt(CUdeviceptr address, CUmemorytype type) {
  auto found = driver().buffers.find(address);
  require(found != driver().buffers.end() && found->second.type == type,
          "the pointer does not start a live allocation");
  return found->second;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t size) {
  return apiCall([&](Driver &) {
    CUcontext context = currentContext();
    refuseUnsafeCallDuringCapture("cuMemAlloc");
    require(address && size, "cuMemAlloc needs an output and a size above zero");
    *address = allocateBuffer(context, size, CU_MEMORYTYPE_DEVICE);
  });
}

CUresult cuMemFree(CUdeviceptr address) {
  return apiCall([&](Driver &) {
    currentContext();
    refuseUnsafeCallDuringCapture("cuMemFree");
    if (address && !bufferStartingAt(address, CU_MEMORYTYPE_DEVICE).ownedByGraph)
      freeBuffer(address);
  });
}

CUresult cuMemAllocAsync(CUdeviceptr *address, size_t size, CUstream handle) {
  return apiCall([&](Driver &state) {
    CUstream_st &stream = resolveStream(handle);
    bool capturing = isCapturing(stream);
    output(address) = 0;
    if (!capturing)
      refuseUnsafeCallDuringCapture("cuMemAllocAsync");
    if (!size)
      return;
    *address = allocateBuffer(stream.context, size, CU_MEMORYTYPE_DEVICE);
    if (!capturing)
      return;
    state.buffers.at(*address).ownedByGraph = true;
    stream.capture->graph.allocations.emplace_back(
        nullptr, [address = *address](void *) { freeBuffer(address); });
  });
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream handle) {
  return apiCall([&](Driver &) {
    bool capturing = isCapturing(resolveStream(handle));
    if (!capturing)
      refuseUnsafeCallDuringCapture("cuMemFreeAsync");
    if (!address || bufferStartingAt(address, CU_MEMORYTYPE_DEVICE).ownedByGraph)
      return;
    require(!capturing, "a capture can free only what a capture allocated");
    freeBuffer(address);
  });
}

CUresult cuMemPoolCreate(CUmemoryPool *pool, const CUmemPoolProps *properties) {
  return apiCall([&](Driver &state) {
    refuseUnsafeCallDuringCapture("cuMemPoolCreate");
    require(pool && properties && properties->allocType == CU_MEM_ALLOCATION_TYPE_PINNED &&
                properties->location.type == CU_MEM_LOCATION_TYPE_DEVICE,
            "a pool holds pinned memory of a device");
    requireDevice(properties->location.id);
    *pool = state.pools.add({});
  });
}

CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void *value) {
  return apiCall([&](Driver &state) {
    require(state.pools.contains(pool) && value, "the pool is not live, or the value is null");
  });
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr *address, size_t size, CUmemoryPool pool,
                                 CUstream stream) {
  CUresult result =
      apiCall([&](Driver &state) { require(state.pools.contains(pool), "the pool is not live"); });
  return result == CUDA_SUCCESS ? cuMemAllocAsync(address, size, stream) : result;
}

CUresult cuMemGetInfo(size_t *free, size_t *total) {
  return apiCall([&](Driver &state) {
    currentContext();
    uint64_t limit = state.settings.memoryBytes;
    output(total) = limit;
    output(free) = limit - std::min(limit, state.counters.bytesInUse);
  });
}

/// Returns false, having written the attribute's null value, for memory that CUDA does not know.
static bool readPointerAttribute(void *data, CUpointer_attribute attribute, CUdeviceptr address) {
  const GlobalMemory::Allocation *allocation = driver().memory.find(address);
  auto found = driver().buffers.find(allocation ? allocation->address : 0);
  bool known = found != driver().buffers.end();
  Driver::Buffer buffer = known ? found->second : Driver::Buffer{nullptr, CU_MEMORYTYPE_UNIFIED};
  auto write = [&]<typename T>(T value) { output(static_cast<T *>(data)) = value; };
  switch (attribute) {
  case CU_POINTER_ATTRIBUTE_CONTEXT:
    write(buffer.context);
    break;
  case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
    write(known ? unsigned(buffer.type) : 0);
    break;
  case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
    write(known ? address : 0);
    break;
  case CU_POINTER_ATTRIBUTE_HOST_POINTER:
    write(buffer.type == CU_MEMORYTYPE_HOST ? address : 0);
    return buffer.type == CU_MEMORYTYPE_HOST;
  case CU_POINTER_ATTRIBUTE_BUFFER_ID:
    write(buffer.id);
    break;
  case CU_POINTER_ATTRIBUTE_IS_MANAGED:
    write(0u);
    break;
  case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
    write(known ? 0 : int(CU_DEVICE_INVALID));
    break;
  case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
    write(known ? found->first : 0);
    break;
  case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
    write(size_t(buffer.size));
    break;
  default:
    refuse(CUDA_ERROR_NOT_SUPPORTED, "the fake driver does not have this pointer attribute");
  }
  return known;
}

CUresult cuPointerGetAttribute(void *data, CUpointer_attribute attribute, CUdeviceptr address) {
  return apiCall([&](Driver &) {
    require(readPointerAttribute(data, attribute, address), "the pointer is in no allocation");
  });
}
