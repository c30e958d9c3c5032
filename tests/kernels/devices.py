"""Runs a kernel on NumPy arrays, on the interpreter, the simulator or a GPU.

    y = device.run(source_or_path, "name", x=array, eps=1e-6, pins={"BM": 64})

The arrays are copied to the device with their strides, alignment and overlaps, between guard
bytes, and are themselves never changed. An `out` tensor that is left out starts as NaN, or as
0xA5 bytes. A run fails if it changes any byte that is not an element of a written tensor.
"""

import contextlib
import ctypes
import functools
import os
from pathlib import Path

import ml_dtypes
import numpy as np

import tilec

KERNELS = Path(__file__).parents[2] / "kernels"
NAMES = ("cpu", "sim90", "sim80", "sim89", "cuda")
DTYPES = {
    "bool": np.bool_,
    **{f"i{bits}": np.dtype(f"int{bits}").type for bits in (8, 16, 32, 64)},
    **{f"u{bits}": np.dtype(f"uint{bits}").type for bits in (8, 16, 32, 64)},
    **{f"f{bits}": np.dtype(f"float{bits}").type for bits in (16, 32, 64)},
    "bf16": ml_dtypes.bfloat16,
    "e4m3": ml_dtypes.float8_e4m3fn,
    "e5m2": ml_dtypes.float8_e5m2,
}
TYPE_NAMES = {np.dtype(dtype): name for name, dtype in DTYPES.items()}
GUARD = 1024


class Unavailable(Exception):
    pass


def poisoned(dtype, shape):
    array = np.empty(shape, DTYPES[dtype])
    is_float = dtype[0] in "fe" or dtype == "bf16"
    array.reshape(-1).view(np.uint8)[:] = 0xFF if is_float else 0xA5
    return array


def byte_range(array):
    reaches = [(n - 1) * stride for n, stride in zip(array.shape, array.strides, strict=True)]
    low = array.ctypes.data + sum(reach for reach in reaches if reach < 0)
    return low, low + sum(map(abs, reaches)) + array.itemsize


class Region:
    """The bytes of some arrays that overlap, between guards."""

    def __init__(self, arrays):
        self.arrays = arrays
        low = min(byte_range(array)[0] for array in arrays.values())
        size = max(byte_range(array)[1] for array in arrays.values()) - low
        lead = GUARD + low % 16
        self.origin = low - lead
        self.before = np.full(lead + size + GUARD, 0xFF, np.uint8)
        ctypes.memmove(self.before.ctypes.data + lead, low, size)

    def offset(self, name):
        return self.arrays[name].ctypes.data - self.origin

    def elements(self, name, memory):
        """As unsigned integers, so that copying them keeps every bit."""
        array = self.arrays[name]
        bits = f"u{array.itemsize}"
        return np.ndarray(array.shape, bits, memory, self.offset(name), array.strides)

    def collect(self, after, written):
        results = {}
        for name in self.arrays.keys() & written:
            results[name] = self.elements(name, after).copy().view(self.arrays[name].dtype)
            self.elements(name, self.before)[...] = self.elements(name, after)
        if not np.array_equal(self.before, after):
            name = next(iter(self.arrays))
            strays = np.flatnonzero(self.before != after) - self.offset(name)
            raise AssertionError(
                f"{strays.size} bytes were written that belong to no written tensor, "
                f"at these offsets from '{name}': {strays[:16]}"
            )
        return results


def regions_of(arrays):
    groups, end = [], 0
    filled = [(byte_range(array), name) for name, array in arrays.items() if array.size]
    for (low, high), name in sorted(filled):
        if low >= end:
            groups.append({})
        groups[-1][name] = arrays[name]
        end = max(end, high)
    return [Region(group) for group in groups]


class Device:
    """The CPU. `is_gpu` is true where generated code runs, which includes the simulator."""

    name = "cpu"
    is_gpu = False
    is_simulated = False

    def __init__(self):
        self.context = tilec.Context(tune="off")
        self.module = functools.lru_cache(maxsize=64)(self._module)

    def _module(self, source):
        is_path = isinstance(source, Path) or source.endswith(".tile")
        return self.context.load(source) if is_path else self.context.from_source(source)

    def selected(self):
        return contextlib.nullcontext()

    @contextlib.contextmanager
    def placed(self, data):
        """Gives the address of a copy of `data`, and a function that reads it back."""
        room = np.empty(data.size + 256, np.uint8)
        copy = room[-room.ctypes.data % 256 :][: data.size]
        copy[:] = data
        yield copy.ctypes.data, lambda: copy

    def tensor(self, array, address):
        strides = [stride // array.itemsize for stride in array.strides]
        gpu = 0 if self.is_gpu else None
        return tilec.Tensor(address, TYPE_NAMES[array.dtype], array.shape, strides, gpu)

    def run(self, source, name=None, /, *, pins=None, check=False, tune="off", **arguments):
        """Gives the `out` and `inout` tensors: the one, or a tuple in the order of declaration."""
        module = self.module(source)
        kernel = module[name or ""].pin(**pins or {}).options(tune=tune, check=check)
        arrays = {k: v for k, v in arguments.items() if isinstance(v, np.ndarray)}
        arguments |= {k: self.tensor(array, array.ctypes.data) for k, array in arrays.items()}
        for parameter in kernel.parameters:
            left_out = arguments.get(parameter.name) is None
            if parameter.access == "out" and left_out and not parameter.optional:
                arrays[parameter.name] = poisoned(*kernel.infer(parameter.name, **arguments))
        written = [p.name for p in kernel.parameters if p.access != "in" and p.name in arrays]

        results = {key: array.copy() for key, array in arrays.items() if array.size == 0}
        arguments |= {key: self.tensor(array, 0) for key, array in results.items()}
        with contextlib.ExitStack() as stack:
            readers = []
            for region in regions_of(arrays):
                address, read = stack.enter_context(self.placed(region.before))
                readers.append((region, read))
                for key, array in region.arrays.items():
                    arguments[key] = self.tensor(array, address + region.offset(key))
            kernel(**arguments)
            for region, read in readers:
                results |= region.collect(read(), written)
        outputs = tuple(results[key] for key in written)
        return outputs[0] if len(outputs) == 1 else outputs


class Gpu(Device):
    name = "cuda"
    is_gpu = True

    def __init__(self, driver):
        super().__init__()
        self.driver = driver
        self.cuda_context = ctypes.c_void_p()
        self.create_context()

    def create_context(self):
        self.call("cuDevicePrimaryCtxRetain", ctypes.byref(self.cuda_context), 0)

    def describe(self, result):
        name = ctypes.c_char_p()
        self.driver.cuGetErrorName(result, ctypes.byref(name))
        return (name.value or b"an unknown error").decode()

    def call(self, name, *arguments):
        if result := getattr(self.driver, name)(*arguments):
            raise tilec.DeviceError(f"{name} failed: {self.describe(result)}")

    @contextlib.contextmanager
    def selected(self):
        self.call("cuCtxSetCurrent", self.cuda_context)
        yield

    @contextlib.contextmanager
    def placed(self, data):
        address, size = ctypes.c_uint64(), ctypes.c_size_t(data.size)

        def read():
            self.call("cuCtxSynchronize")
            copy = np.empty_like(data)
            self.call("cuMemcpyDtoH_v2", ctypes.c_void_p(copy.ctypes.data), address, size)
            return copy

        self.call("cuMemAlloc_v2", ctypes.byref(address), size)
        try:
            self.call("cuMemcpyHtoD_v2", address, ctypes.c_void_p(data.ctypes.data), size)
            # The copy may still be under way, and a test's own stream would not wait for it.
            self.call("cuCtxSynchronize")
            yield address.value, read
        finally:
            self.release(address)

    def release(self, address):
        self.driver.cuMemFree_v2(address)


class Simulator(Gpu):
    """Each architecture has its own CUDA context, which is how the runtime tells them apart."""

    is_simulated = True

    def __init__(self, name, path):
        self.name = name
        os.environ["TILE_CUDA_DRIVER"] = str(path)
        os.environ["TILE_ASSEMBLER"] = os.environ.get("TILE_TEST_ASSEMBLER", "driver")
        self.driver = ctypes.CDLL(str(path))
        self.driver.tileFakeLastFault.restype = ctypes.c_char_p
        self.choose_architecture()
        self.call("cuInit", 0)
        super().__init__(self.driver)

    def create_context(self):
        self.call("cuCtxCreate_v4", ctypes.byref(self.cuda_context), None, 0, 0)

    def choose_architecture(self):
        os.environ["TILE_FAKE_ARCH"] = self.name.removeprefix("sim")
        self.driver.tileFakeReloadSettings()

    def describe(self, result):
        return f"{super().describe(result)}\n{self.driver.tileFakeLastFault().decode()}"

    def selected(self):
        self.choose_architecture()
        self.driver.tileFakeClearError()
        return super().selected()

    def release(self, address):
        self.driver.tileFakeClearError()
        super().release(address)

    def run(self, *args, **kwargs):
        try:
            return super().run(*args, **kwargs)
        except tilec.DeviceError as error:
            error.add_note(self.driver.tileFakeLastFault().decode())
            raise


@functools.cache
def real_driver():
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
    return driver if driver.cuInit(0) == 0 else None


@functools.cache
def open_device(name, prefix, wanted):
    """A process has one driver, so a GPU that is `wanted` takes the simulator's place."""
    if name == "cpu":
        return Device()
    driver = real_driver() if "cuda" in wanted else None
    if name == "cuda":
        if not driver:
            raise Unavailable("there is no GPU")
        return Gpu(driver)
    if driver:
        raise Unavailable(f"this process has the GPU; run --device={name} apart")
    path = prefix / "lib/libtile-fake-cuda.so"
    if not path.exists():
        raise Unavailable(f"{path} is only in a build tree")
    return Simulator(name, path)
