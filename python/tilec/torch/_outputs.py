"""Allocates a kernel's outputs, also while torch.compile traces it with symbolic sizes.

The runtime computes shapes from numbers alone. So an axis that is declared as a plain name takes
that name's symbol, and any other axis fixes the symbols that its formula reads: the graph is
traced again when one of them changes.
"""

import functools
import re
from typing import Any

import torch

from tilec import _tensors
from tilec._errors import ArgumentError
from tilec._kernel import Kernel, Parameter

_SYMBOLS = (torch.SymInt, torch.SymFloat, torch.SymBool)
_ANY_ADDRESS = 256


def allocate_outputs(
    kernel: Kernel, outputs: list[Parameter], arguments: dict[str, Any]
) -> dict[str, torch.Tensor]:
    if not outputs:
        return {}
    passed = {p: arguments[p.name] for p in kernel.parameters if arguments.get(p.name) is not None}
    model = next((value for p, value in passed.items() if p.kind == "tensor"), None)
    if model is None:
        raise ArgumentError(f"{kernel.name}: no tensor is passed, so there is no device to run on")

    values: dict[str, Any] = {}
    for parameter, value in passed.items():
        if parameter.kind == "tensor":
            values = dict(zip(_axes(parameter), value.shape, strict=False)) | values
        else:
            values[parameter.name] = value
    values = {name: value for name, value in values.items() if name.isidentifier()}

    formulas = [axis for output in outputs for axis in _axes(output) if axis not in values]
    read = set(re.findall(r"\w+", " ".join(formulas)))
    # A default is a formula too, whose text is not known here.
    if any(p.has_default and p.name in read and p not in passed for p in kernel.parameters):
        read = set(values)
    numbers = {name: _number(value, name in read) for name, value in values.items()}
    stand_ins = {
        p.name: _stand_in(p, value, numbers) if p.kind == "tensor" else numbers[p.name]
        for p, value in passed.items()
    }

    allocated = {}
    for output in outputs:
        dtype, shape = kernel.infer(output.name, **stand_ins)
        sizes = [values.get(axis, size) for axis, size in zip(_axes(output), shape, strict=True)]
        allocated[output.name] = _tensors.allocate(model, dtype, tuple(sizes))
    return allocated


@functools.cache
def _axes(tensor: Parameter) -> list[str]:
    """From "T[M, cdiv(N, 2)]" to ["M", "cdiv(N, 2)"]."""
    axes, depth = [""], 0
    for character in tensor.type[tensor.type.index("[") + 1 : -1]:
        depth += (character in "([{") - (character in ")]}")
        if character == "," and depth == 0:
            axes.append("")
        else:
            axes[-1] += character
    return [axis.strip() for axis in axes[: tensor.rank]]


def _number(value: Any, fix: bool) -> Any:
    if not isinstance(value, _SYMBOLS):
        return value
    kind = value.node.pytype
    if fix:
        return kind(value)
    # A size that depends on data has no example.
    return kind(1 if value.node.hint is None else value.node.hint)


def _stand_in(parameter: Parameter, tensor: torch.Tensor, numbers: dict[str, Any]) -> Any:
    shape = [_number(size, False) for size in tensor.shape]
    if len(shape) == parameter.rank:
        shape = [numbers.get(axis, n) for axis, n in zip(_axes(parameter), shape, strict=True)]
    gpu = tensor.device.index if tensor.is_cuda else None
    return _tensors.Tensor(_ANY_ADDRESS, _tensors.pin_text(tensor.dtype), shape, gpu=gpu)
