// The CUDA driver, opened at the first launch on a GPU. Every call goes through this one table, so
// nothing links against libcuda, and $TILE_CUDA_DRIVER can name another.
#pragma once

#include "runtime/support/Error.h"

#include <cuda.h>

namespace tile::rt {

// All are in CUDA 12.0.
#define TILE_DRIVER_CALLS(X)                                                                       \
  X(cuInit)                                                                                        \
  X(cuGetErrorName)                                                                                \
  X(cuGetErrorString)                                                                              \
  X(cuDeviceGet)                                                                                   \
  X(cuDeviceGetAttribute)                                                                          \
  X(cuDeviceGetCount)                                                                              \
  X(cuDeviceGetName)                                                                               \
  X(cuDevicePrimaryCtxRetain)                                                                      \
  X(cuCtxGetCurrent)                                                                               \
  X(cuCtxGetDevice)                                                                                \
  X(cuCtxGetId)                                                                                    \
  X(cuCtxPopCurrent)                                                                               \
  X(cuCtxPushCurrent)                                                                              \
  X(cuStreamBeginCapture)                                                                          \
  X(cuStreamCreate)                                                                                \
  X(cuStreamDestroy)                                                                               \
  X(cuStreamEndCapture)                                                                            \
  X(cuStreamGetCtx)                                                                                \
  X(cuStreamIsCapturing)                                                                           \
  X(cuStreamSynchronize)                                                                           \
  X(cuThreadExchangeStreamCaptureMode)                                                             \
  X(cuGraphDestroy)                                                                                \
  X(cuGraphExecDestroy)                                                                            \
  X(cuGraphInstantiateWithFlags)                                                                   \
  X(cuGraphLaunch)                                                                                 \
  X(cuModuleGetFunction)                                                                           \
  X(cuModuleLoadDataEx)                                                                            \
  X(cuFuncSetAttribute)                                                                            \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor)                                                   \
  X(cuOccupancyMaxActiveClusters)                                                                  \
  X(cuLaunchKernelEx)                                                                              \
  X(cuTensorMapEncodeTiled)                                                                        \
  X(cuMemAllocAsync)                                                                               \
  X(cuMemAllocFromPoolAsync)                                                                       \
  X(cuMemFreeAsync)                                                                                \
  X(cuMemGetInfo)                                                                                  \
  X(cuMemPoolCreate)                                                                               \
  X(cuMemPoolSetAttribute)                                                                         \
  X(cuMemcpyDtoDAsync)                                                                             \
  X(cuMemcpyDtoHAsync)                                                                             \
  X(cuMemcpyHtoDAsync)                                                                             \
  X(cuMemsetD8Async)                                                                               \
  X(cuMemsetD16Async)                                                                              \
  X(cuMemsetD32Async)                                                                              \
  X(cuMemsetD2D32Async)                                                                            \
  X(cuEventCreate)                                                                                 \
  X(cuEventDestroy)                                                                                \
  X(cuEventElapsedTime)                                                                            \
  X(cuEventRecord)

struct Driver {
  // NOLINTNEXTLINE(bugprone-macro-parentheses)
#define TILE_MEMBER(name) decltype(&::name) name;
  TILE_DRIVER_CALLS(TILE_MEMBER)
#undef TILE_MEMBER
  int version; ///< 12040 for CUDA 12.4.

  std::string describe(CUresult result) const;
};

/// Throws where there is no driver or GPU, and in the child of a fork after CUDA's first use.
const Driver &driver();

/// "12.4"
std::string cudaVersionText(int version);

[[noreturn]] void raiseDriverError(CUresult result, const char *call);

#define TILE_CUDA_CALL(name, ...)                                                                  \
  do {                                                                                             \
    if (CUresult status = ::tile::rt::driver().name(__VA_ARGS__); status != CUDA_SUCCESS)          \
      ::tile::rt::raiseDriverError(status, #name);                                                 \
  } while (false)

} // namespace tile::rt
