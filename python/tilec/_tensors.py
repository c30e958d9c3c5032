"""Describes and allocates the arrays of other libraries, without importing them."""

import importlib
import math
import numbers
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tilec._errors import ArgumentError

# For each type of the language: DLPack's code and bits, and its name in NumPy and PyTorch.
_TYPES = {
    "bool": (6, 8, "bool"),
    **{f"i{bits}": (0, bits, f"int{bits}") for bits in (8, 16, 32, 64)},
    **{f"u{bits}": (1, bits, f"uint{bits}") for bits in (8, 16, 32, 64)},
    **{f"f{bits}": (2, bits, f"float{bits}") for bits in (16, 32, 64)},
    "bf16": (4, 16, "bfloat16"),
    "e4m3": (10, 8, "float8_e4m3fn"),
    "e5m2": (12, 8, "float8_e5m2"),
}
TYPE_BY_CODE = {(code, bits): name for name, (code, bits, _) in _TYPES.items()}
_TYPE_BY_FOREIGN_NAME = {foreign: name for name, (_, _, foreign) in _TYPES.items()}

_CPU, _CUDA, _CUDA_MANAGED = 1, 2, 13
_LEGACY_STREAM = 1


@dataclass(frozen=True)
class Tensor:
    """Memory that no array library describes. It must outlive the launch."""

    address: int
    dtype: str
    """As in the language: "bf16"."""
    shape: Sequence[int]
    strides: Sequence[int] | None = None
    """In elements. None is contiguous."""
    gpu: int | None = None
    """The GPU's number, or None for host memory."""


def is_a(value: object, library: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(library), name, ()))


def gpu_of(value: Any) -> int | None:
    if is_a(value, "torch", "Tensor"):
        return int(value.get_device()) if value.is_cuda else None
    if isinstance(value, type) or not hasattr(value, "__dlpack_device__"):
        return None
    kind, number = value.__dlpack_device__()
    return int(number) if kind in (_CUDA, _CUDA_MANAGED) else None


def _describe(tensor: Tensor, what: str, read_only: bool = False) -> tuple[object, ...]:
    if tensor.dtype not in _TYPES:
        raise ArgumentError(f"{what} has the type {tensor.dtype}, which is not supported")
    code, bits, _ = _TYPES[tensor.dtype]
    shape = tuple(tensor.shape)
    strides = tensor.strides
    if strides is None:
        strides = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    device = (_CPU, 0) if tensor.gpu is None else (_CUDA, tensor.gpu)
    return (tensor.address, code, bits, *device, shape, tuple(strides), read_only)


def _describe_ndarray(array: Any, what: str, address: int, read_only: bool) -> tuple[object, ...]:
    if not array.dtype.isnative:
        raise ArgumentError(f"{what} is not in this machine's byte order")
    dtype = _TYPE_BY_FOREIGN_NAME.get(array.dtype.name, array.dtype.name)
    width = array.itemsize or 1
    if any(step % width and n > 1 for step, n in zip(array.strides, array.shape, strict=True)):
        raise ArgumentError(f"{what} has strides that are not whole elements")
    strides = [step // width for step in array.strides]
    return _describe(Tensor(address, dtype, array.shape, strides, gpu_of(array)), what, read_only)


def _describe_torch(tensor: Any, what: str) -> tuple[object, ...]:
    if type(tensor).__torch_dispatch__ is not sys.modules["torch"].Tensor.__torch_dispatch__:
        raise ArgumentError(f"{what} is a {type(tensor).__name__}, not a plain tensor")
    if not (tensor.is_cuda or tensor.is_cpu):
        raise ArgumentError(f"{what} is on {tensor.device}, which is neither CPU nor CUDA")
    if tensor.is_neg():
        raise ArgumentError(f"{what} is negated lazily; pass its resolve_neg()")
    try:
        address, strides = tensor.data_ptr(), tensor.stride()
    except RuntimeError as error:
        raise ArgumentError(f"{what} is not a dense tensor in memory: {error}") from None
    dtype, gpu = pin_text(tensor.dtype), gpu_of(tensor)
    return _describe(Tensor(address, dtype, tensor.shape, strides, gpu), what)


def normalize(value: Any, stream: int, what: str) -> object:
    """The argument in a form that the native side reads."""
    if is_a(value, "numpy", "generic"):
        value = value.item()
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, Tensor):
        return _describe(value, what)
    if is_a(value, "numpy", "ndarray"):
        # NumPy's own DLPack export refuses the types of ml_dtypes.
        return _describe_ndarray(value, what, *value.__array_interface__["data"])
    if isinstance(value, numbers.Real):
        return int(value) if isinstance(value, numbers.Integral) else float(value)
    if is_a(value, "torch", "Tensor"):
        return _describe_torch(value, what)
    if not hasattr(value, "__dlpack__"):
        raise ArgumentError(f"{what} is a {type(value).__name__}, not a tensor or a number")
    # The producer makes this stream wait for its own work.
    order = {} if gpu_of(value) is None else {"stream": stream or _LEGACY_STREAM}
    try:
        capsule = value.__dlpack__(max_version=(1, 1), **order)
    except TypeError:
        capsule = value.__dlpack__(**order)
    # CuPy exports a negative stride as a huge positive one.
    if is_a(value, "cupy", "ndarray") and any(step < 0 for step in value.strides):
        return _describe_ndarray(value, what, value.data.ptr, read_only=False)
    return capsule


def allocate(model: Any, dtype: str, shape: tuple[int, ...]) -> Any:
    """An array of the library and device of `model`, or of NumPy where there is none."""
    name = _TYPES[dtype][2]
    if is_a(model, "torch", "Tensor"):
        make = model.new_empty if model.is_cuda else model.new_zeros
        return make(shape, dtype=getattr(sys.modules["torch"], name))
    if is_a(model, "cupy", "ndarray"):
        with model.device:
            return sys.modules["cupy"].empty(shape, _numpy_dtype(name))
    if model is None or is_a(model, "numpy", "ndarray"):
        return importlib.import_module("numpy").zeros(shape, _numpy_dtype(name))
    if hasattr(model, "__array_namespace__"):
        library = model.__array_namespace__()
        return library.zeros(shape, dtype=getattr(library, name), device=model.device)
    raise ArgumentError(f"an output like a {type(model).__name__} cannot be allocated; pass it")


def _numpy_dtype(name: str) -> Any:
    if name.startswith(("bfloat", "float8")):
        return getattr(importlib.import_module("ml_dtypes"), name)
    return name


def pin_text(value: object) -> str:
    """A number or a type, also one of NumPy or PyTorch, as a pin spells it."""
    text = getattr(value, "__name__", None) or str(value).removeprefix("torch.")
    return _TYPE_BY_FOREIGN_NAME.get(text, text)
