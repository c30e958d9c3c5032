"""Orders a launch with the work of the library that its arrays come from."""

import ctypes
import os
import sys
from collections.abc import Sequence
from typing import Any

from tilec._errors import ArgumentError, DeviceError
from tilec._tensors import gpu_of, is_a


class Stream:
    """The stream of one launch: the caller's, else the current one of the tensors' library."""

    def __init__(self, given: Any, objects: Sequence[Any]) -> None:
        self.handle = 0
        self._unordered_gpu = None
        if given is not None:
            self.handle = self._handle_of(given)
            return
        for value in objects:
            gpu = gpu_of(value)
            if gpu is None:
                continue
            if is_a(value, "torch", "Tensor"):
                self.handle = sys.modules["torch"].cuda.current_stream(gpu).cuda_stream
            elif is_a(value, "cupy", "ndarray"):
                with value.device:
                    self.handle = sys.modules["cupy"].cuda.get_current_stream().ptr
            else:
                self._unordered_gpu = gpu
            return

    @staticmethod
    def _handle_of(stream: Any) -> int:
        if hasattr(stream, "__cuda_stream__"):
            return int(stream.__cuda_stream__()[1])
        handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
        if not isinstance(handle, int) or not 0 <= handle < 2**64:
            raise ArgumentError(f"stream is {stream!r}, which is neither a stream nor its handle")
        return handle

    def finish(self) -> None:
        """Waits, where the library keeps its streams to itself (as JAX does) and so would not."""
        if self._unordered_gpu is None:
            return
        cuda = ctypes.CDLL(os.environ.get("TILE_CUDA_DRIVER") or "libcuda.so.1")
        current, primary = ctypes.c_int(), ctypes.c_void_p()
        # As the launch did, take the current context if it is on that GPU.
        if cuda.cuCtxGetDevice(ctypes.byref(current)) == 0 and current.value == self._unordered_gpu:
            result = cuda.cuStreamSynchronize(None)
        else:
            cuda.cuDevicePrimaryCtxRetain(ctypes.byref(primary), self._unordered_gpu)
            cuda.cuCtxPushCurrent_v2(primary)
            result = cuda.cuStreamSynchronize(None)
            cuda.cuCtxPopCurrent_v2(ctypes.byref(primary))
            cuda.cuDevicePrimaryCtxRelease_v2(self._unordered_gpu)
        if result != 0:
            raise DeviceError(f"the kernel failed with CUDA error {result}")
