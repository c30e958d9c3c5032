"""An array on a GPU that offers nothing but DLPack."""

import ctypes

import numpy as np
import pytest

SOURCE = "kernel double(x: T[N], out y: T[N]) grid n in tiles(N, 256) { y[n] = x[n] + x[n] }"


class ForeignArray:
    """Of a library that offers DLPack alone: NumPy's export, relabelled as GPU memory."""

    def __init__(self, address, count):
        self.view = np.ctypeslib.as_array((ctypes.c_float * count).from_address(address))
        self.streams = []

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, stream=None):
        self.streams.append(stream)
        capsule = self.view.__dlpack__()
        pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        tensor = pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
        ctypes.c_int32.from_address(tensor + 8).value = 2
        return capsule


def test_any_dlpack_array_is_ordered_on_the_default_stream(device):
    if not device.is_gpu:
        pytest.skip("the CPU has no streams")
    with device.placed(np.float32([1, 2, 0, 0]).view(np.uint8)) as (address, read):
        x, y = ForeignArray(address, 2), ForeignArray(address + 8, 2)
        device.module(SOURCE).double(x, y)
        device.call("cuStreamQuery", None)
        assert read().view(np.float32).tolist() == [1, 2, 2, 4]
    assert x.streams == [1]
