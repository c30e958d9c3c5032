"""Loads .tile kernels and launches them on PyTorch, CuPy, JAX or NumPy arrays.

import tilec
c = tilec.load("kernels/matmul.tile").matmul(a, b)
"""

from tilec import _native
from tilec._context import Context, Module, counters, from_source, load
from tilec._errors import (
    ArgumentError,
    CompilerError,
    DeviceError,
    DoesNotFitError,
    DriverError,
    Error,
    FormatError,
    NotCachedError,
    NotFoundError,
    OutOfMemoryError,
    RunError,
    SourceError,
)
from tilec._kernel import Kernel, Parameter
from tilec._tensors import Tensor

__version__ = ".".join(str(_native.version() // unit % 1000) for unit in (10**6, 10**3, 1))

__all__ = [
    "ArgumentError",
    "CompilerError",
    "Context",
    "DeviceError",
    "DoesNotFitError",
    "DriverError",
    "Error",
    "FormatError",
    "Kernel",
    "Module",
    "NotCachedError",
    "NotFoundError",
    "OutOfMemoryError",
    "Parameter",
    "RunError",
    "SourceError",
    "Tensor",
    "counters",
    "from_source",
    "load",
]
