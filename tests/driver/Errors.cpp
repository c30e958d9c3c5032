#include "tests/driver/Driver.h"

namespace {
struct Description {
  CUresult result;
  const char *name, *text;
};
} // namespace

#define RESULT(result, text) {result, #result, text}
static constexpr Description descriptions[] = {
    RESULT(CUDA_SUCCESS, "no error"),
    RESULT(CUDA_ERROR_INVALID_VALUE, "invalid argument"),
    RESULT(CUDA_ERROR_OUT_OF_MEMORY, "out of memory"),
    RESULT(CUDA_ERROR_NOT_INITIALIZED, "initialization error"),
    RESULT(CUDA_ERROR_DEINITIALIZED, "the driver is shutting down"),
    RESULT(CUDA_ERROR_NO_DEVICE, "no CUDA-capable device is detected"),
    RESULT(CUDA_ERROR_INVALID_DEVICE, "invalid device ordinal"),
    RESULT(CUDA_ERROR_INVALID_IMAGE, "the kernel image is invalid"),
    RESULT(CUDA_ERROR_INVALID_CONTEXT, "invalid device context"),
    RESULT(CUDA_ERROR_NO_BINARY_FOR_GPU, "no kernel image is available for this device"),
    RESULT(CUDA_ERROR_INVALID_PTX, "the PTX could not be compiled"),
    RESULT(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, "the PTX is newer than the driver"),
    RESULT(CUDA_ERROR_INVALID_HANDLE, "invalid resource handle"),
    RESULT(CUDA_ERROR_ILLEGAL_STATE, "the operation is not possible in this state"),
    RESULT(CUDA_ERROR_NOT_FOUND, "named symbol not found"),
    RESULT(CUDA_ERROR_NOT_READY, "device not ready"),
    RESULT(CUDA_ERROR_ILLEGAL_ADDRESS, "an illegal memory access was encountered"),
    RESULT(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, "too many resources requested for launch"),
    RESULT(CUDA_ERROR_CONTEXT_IS_DESTROYED, "the context is destroyed"),
    RESULT(CUDA_ERROR_LAUNCH_FAILED, "the simulator stopped a kernel"),
    RESULT(CUDA_ERROR_NOT_SUPPORTED, "operation not supported"),
    RESULT(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "not permitted while a stream captures"),
    RESULT(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, "an earlier error invalidated the capture"),
    RESULT(CUDA_ERROR_STREAM_CAPTURE_UNMATCHED, "the capture did not begin on this stream"),
    RESULT(CUDA_ERROR_STREAM_CAPTURE_ISOLATION, "a dependency would cross the capture's boundary"),
    RESULT(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, "the default stream would depend on a capture"),
    RESULT(CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD, "the capture began on another thread"),
    RESULT(CUDA_ERROR_CAPTURED_EVENT, "the event was last recorded in a capture"),
    RESULT(CUDA_ERROR_INVALID_CLUSTER_SIZE, "invalid cluster size"),
    RESULT(CUDA_ERROR_UNKNOWN, "unknown error"),
};
#undef RESULT

static CUresult describe(CUresult result, const char *Description::*field, const char **text) {
  if (!text)
    return CUDA_ERROR_INVALID_VALUE;
  *text = nullptr;
  for (const Description &description : descriptions)
    if (description.result == result)
      *text = description.*field;
  return *text ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorName(CUresult result, const char **name) {
  return describe(result, &Description::name, name);
}

CUresult cuGetErrorString(CUresult result, const char **text) {
  return describe(result, &Description::text, text);
}
