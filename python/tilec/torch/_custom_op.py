"""Registers a kernel with PyTorch's dispatcher."""

import keyword
from collections.abc import Callable, Sequence
from typing import Any

import torch

from tilec._errors import ArgumentError
from tilec._kernel import Kernel, Parameter
from tilec.torch._outputs import allocate_outputs

# torch.compile passes an operator's arguments by name, beside its own and in generated Python.
_RESERVED = {"self", "ctx", "mode", *keyword.kwlist}


def custom_op(
    name: str, kernel: Kernel, *, returns: Sequence[str] | None = None
) -> Callable[..., Any]:
    """Registers `kernel` as the operator `name`, such as "mine::matmul". Gives what calls it.

    The operator allocates and returns the `out` tensors that `returns` names, by default those
    that are not optional. It takes the other parameters, and may change those that are written.
    """
    outs = {p.name: p for p in kernel.parameters if p.access == "out"}
    if returns is None:
        returns = [p.name for p in outs.values() if not p.optional]
    if len(outs.keys() & set(returns)) != len(returns):
        raise ArgumentError(
            f"{kernel.name}: returns is {returns!r}, but must list some of {list(outs)}, each once"
        )
    made = [outs[output] for output in returns]
    taken = [p for p in kernel.parameters if p not in made]
    if not any(p.kind == "tensor" for p in taken):
        raise ArgumentError(
            f"{kernel.name}: an operator must take a tensor, to know its device; pass returns=()"
        )
    names = [p.name for p in taken]
    optional = [p for p in made if p.optional]
    needed = [i for i, p in enumerate(taken) if p.kind == "tensor" and not p.optional]

    def trace(*args: Any) -> Any:
        return _result(allocate_outputs(kernel, made, dict(zip(names, args, strict=True))))

    def run(*args: Any) -> Any:
        arguments = dict(zip(names, args, strict=True))
        # The kernel allocates the required ones itself, and faster.
        found = kernel(**arguments, **allocate_outputs(kernel, optional, arguments))
        outputs = dict(zip(outs, found if isinstance(found, tuple) else [found], strict=False))
        return _result({p.name: outputs[p.name] for p in made})

    declarations = ", ".join(_declaration(index, p) for index, p in enumerate(taken))
    operator = torch.library.custom_op(
        name,
        run,
        mutates_args=[_name_of(p) for p in taken if p.access != "in"],
        schema=f"({declarations}) -> ({', '.join(['Tensor'] * len(made))})",
    )
    operator.register_fake(trace)

    # The schema has no defaults, since PyTorch fails on a written tensor that is left at its own.
    def call(*args: Any, **kwargs: Any) -> Any:
        rest = [kwargs.pop(parameter, None) for parameter in names[len(args) :]]
        if kwargs or len(args) > len(names):
            raise ArgumentError(f"{name} takes {', '.join(names)}, each at most once")
        args = (*args, *rest)
        for index in needed:
            if args[index] is None:
                raise ArgumentError(f"{name}: the argument '{names[index]}' is missing")
        return operator(*args)

    return call


def _result(outputs: dict[str, torch.Tensor]) -> Any:
    return tuple(outputs.values()) if len(outputs) > 1 else next(iter(outputs.values()), None)


def _name_of(parameter: Parameter) -> str:
    return f"{parameter.name}_" if parameter.name in _RESERVED else parameter.name


def _declaration(index: int, parameter: Parameter) -> str:
    kind = "Tensor" if parameter.kind == "tensor" else "Scalar"
    alias = "" if parameter.access == "in" else f"(a{index}!)"
    # A pin may stand in for any scalar.
    maybe = "?" if parameter.optional or parameter.kind != "tensor" else ""
    return f"{kind}{alias}{maybe} {_name_of(parameter)}"
