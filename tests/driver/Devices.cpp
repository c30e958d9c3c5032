#include "tests/driver/Driver.h"

#include <cstdio>

using namespace tile::sim;

void tile::sim::requireDevice(CUdevice device) {
  require(device == 0 && driver().settings.architecture, "there is no such device",
          CUDA_ERROR_INVALID_DEVICE);
}

static int deviceAttribute(const Settings &settings, CUdevice_attribute attribute) {
  const Architecture &architecture = *settings.architecture;
  switch (attribute) {
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
    return architecture.number / 10;
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
    return architecture.number % 10;
  case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
    return settings.smCount;
  case CU_DEVICE_ATTRIBUTE_WARP_SIZE:
    return 32;
  case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X:
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y:
    return 1024;
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z:
    return 64;
  case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X:
    return INT32_MAX;
  case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
  case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z:
    return 65535;
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK:
    return Architecture::defaultSharedBytes;
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
    return architecture.sharedBytesPerBlock();
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR:
    return architecture.sharedBytesPerSm;
  case CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK:
    return Architecture::reservedSharedBytes;
  case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK:
  case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR:
  case CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY:
    return 65536;
  case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR:
    return architecture.threadsPerSm;
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR:
    return architecture.blocksPerSm;
  case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE:
    // Small, because a tuner overwrites this much before each trial.
    return 256 * 1024;
  case CU_DEVICE_ATTRIBUTE_CLOCK_RATE:
  case CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE:
    return 1'000'000;
  case CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH:
    return 512;
  case CU_DEVICE_ATTRIBUTE_MAX_PITCH:
    return INT32_MAX;
  case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING:
  case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED:
  case CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY:
    return 1;
  case CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH:
  case CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED:
    return architecture.hasClusters();
  default:
    require(attribute > 0 && attribute < CU_DEVICE_ATTRIBUTE_MAX, "unknown device attribute");
    return 0;
  }
}

CUresult cuDeviceGetCount(int *count) {
  return apiCall([&](Driver &state) { output(count) = state.settings.architecture ? 1 : 0; });
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  return apiCall([&](Driver &) {
    requireDevice(ordinal);
    output(device) = ordinal;
  });
}

CUresult cuDeviceGetName(char *name, int length, CUdevice device) {
  return apiCall([&](Driver &state) {
    requireDevice(device);
    require(name && length > 0, "the name needs a buffer");
    std::snprintf(name, length, "Simulated sm_%d", state.settings.architecture->number);
  });
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
  return apiCall([&](Driver &state) {
    requireDevice(device);
    output(value) = deviceAttribute(state.settings, attribute);
  });
}
