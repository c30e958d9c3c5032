"""The modulated RMS norm, with its gradients."""

from typing import Any

import torch
from torch.autograd.function import once_differentiable

from tilec import kernels
from tilec._errors import ArgumentError
from tilec.torch._custom_op import custom_op

_MODES = ("llama", "gemma", "none")

_forward = custom_op("tilec::modulated_rms_norm", kernels.modulated_rms_norm, returns=())
_backward = custom_op(
    "tilec::modulated_rms_norm_backward", kernels.modulated_rms_norm_backward, returns=()
)


class _Norm(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        x: torch.Tensor,
        weight: torch.Tensor | None,
        scale: torch.Tensor,
        shift: torch.Tensor | None,
        eps: float,
        offset: float,
        mode: int,
    ) -> torch.Tensor:
        y, rstd = x.new_empty(x.shape), x.new_empty(x.shape[0], dtype=torch.float32)
        _forward(x, scale, y, rstd, weight, shift, eps, offset, mode)
        ctx.save_for_backward(x, weight, scale, rstd)
        ctx.offset, ctx.mode = offset, mode
        return y

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, dy: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        x, weight, scale, rstd = ctx.saved_tensors
        dx, dscale = x.new_empty(x.shape), scale.new_empty(scale.shape)
        dweight = weight.new_empty(weight.shape) if ctx.needs_input_grad[1] else None
        dshift = scale.new_empty(scale.shape) if ctx.needs_input_grad[3] else None
        _backward(dy, x, scale, rstd, dx, dscale, weight, dweight, dshift, ctx.offset, ctx.mode)
        return dx, dweight, dscale, dshift, None, None, None


def modulated_rms_norm(
    x: torch.Tensor,
    weight: torch.Tensor | None,
    scale: torch.Tensor,
    shift: torch.Tensor | None = None,
    eps: float = 1e-6,
    offset: float = 0.0,
    casting_mode: str = "llama",
) -> torch.Tensor:
    """`x / rms(x) * (weight + offset) * (1 + scale) + shift`, over the last axis.

    Each row of `scale` and `shift` serves a run of rows of `x`. For x [B, T, H] they are [H],
    [B, H], [B, 1, H] or [B, T, H]; for x [R, H] they are [M, H], where M divides R.
    """
    if casting_mode not in _MODES:
        raise ArgumentError(f"casting_mode is {casting_mode!r}, but must be one of {_MODES}")
    if not _serves_runs(scale, x):
        raise ArgumentError(
            f"scale is {list(scale.shape)}, which does not serve runs of rows of x, {list(x.shape)}"
        )
    if shift is not None and shift.shape != scale.shape:
        raise ArgumentError(f"shift is {list(shift.shape)}, but scale is {list(scale.shape)}")

    def rows(tensor: torch.Tensor | None) -> torch.Tensor | None:
        return None if tensor is None else tensor[None].flatten(0, -2).to(x.dtype)

    mode = _MODES.index(casting_mode)
    return _Norm.apply(rows(x), weight, rows(scale), rows(shift), eps, offset, mode).view(x.shape)


def _serves_runs(scale: torch.Tensor, x: torch.Tensor) -> bool:
    """Not so for [1, T, H] with [B, T, H], whose rows would have to take turns."""
    if min(x.ndim, scale.ndim) == 0 or scale.shape[-1] != x.shape[-1]:
        return False
    leading = list(scale.shape[:-1])
    while leading and leading[-1] == 1:
        leading.pop()
    if x.ndim == 2:
        return len(leading) <= 1
    return leading == list(x.shape[:-1][: len(leading)])
