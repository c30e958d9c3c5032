"""Cross entropy, with the arguments and results of Liger's."""

from dataclasses import dataclass
from typing import Any

import torch
from torch.autograd.function import once_differentiable

from tilec import kernels
from tilec._errors import ArgumentError
from tilec.torch._custom_op import custom_op

_REDUCTIONS = ("none", "mean", "sum")

_loss = custom_op("tilec::cross_entropy", kernels.cross_entropy, returns=())
_scale = custom_op("tilec::cross_entropy_scale", kernels.cross_entropy_scale.options(tune="off"))


@dataclass
class CrossEntropyOutput:
    loss: torch.Tensor
    z_loss: torch.Tensor | None = None
    token_accuracy: torch.Tensor | None = None
    predicted_tokens: torch.Tensor | None = None


class _Loss(torch.autograd.Function):
    """Gives the loss, then the kernel's outputs that `extras` names, each as a vector."""

    @staticmethod
    def forward(
        ctx: Any, logits: torch.Tensor, overwrite: bool, extras: list[str], options: dict[str, Any]
    ) -> tuple[torch.Tensor, ...]:
        gradient = logits.detach()
        if not overwrite:
            gradient = gradient.clone(memory_format=torch.contiguous_format)
        rows = logits.shape[0]
        length = rows if _REDUCTIONS[options["reduction"]] == "none" else 1
        outputs = {
            name: logits.new_empty(rows, dtype=torch.int64)
            if name == "predicted"
            else logits.new_empty(length, dtype=torch.float32)
            for name in ("loss", *extras)
        }
        _loss(gradient, **outputs, **options)
        ctx.save_for_backward(gradient)
        ctx.mark_non_differentiable(*(outputs[name] for name in extras))
        return tuple(outputs.values())

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, dloss: torch.Tensor, *_: Any) -> tuple[torch.Tensor | None, ...]:
        (gradient,) = ctx.saved_tensors
        factors = dloss.expand(gradient.shape[0])
        if torch.compiler.is_compiling():
            return (gradient * factors[:, None]).to(gradient.dtype), None, None, None
        if torch._C._autograd._get_current_graph_task_keep_graph():
            gradient = gradient.clone()
        _scale(gradient, factors)
        return gradient, None, None, None


def cross_entropy(
    input: torch.Tensor,
    target: torch.Tensor,
    weight: torch.Tensor | None = None,
    size_average: None = None,
    ignore_index: int = -100,
    reduce: None = None,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
    lse_square_scale: float = 0.0,
    softcap: float | None = None,
    return_z_loss: bool = False,
    return_token_accuracy: bool = False,
    return_predicted_tokens: bool = False,
    loss_dtype: torch.dtype | None = None,
    in_place: bool = False,
) -> torch.Tensor | CrossEntropyOutput:
    """The loss of logits [R, V] for targets [R]. If they need a gradient, it may overwrite them.

    `in_place` changes nothing: the backward pass works in place unless the graph is retained.
    """
    _check_options(reduction, label_smoothing, softcap, loss_dtype)
    if size_average is not None or reduce is not None:
        raise ArgumentError("size_average and reduce are not supported; use reduction")
    if input.ndim != 2 or target.ndim != 1 or target.is_floating_point():
        raise ArgumentError(
            f"cross_entropy takes logits [R, V] and class numbers [R], but is given "
            f"{list(input.shape)} and {target.dtype} {list(target.shape)}"
        )
    options = {
        "target": target.long(),
        "weight": None if weight is None else weight.detach().float(),
        "ignore_index": ignore_index,
        "smoothing": label_smoothing or None,
        "z_scale": lse_square_scale,
        "softcap": softcap,
        "reduction": _REDUCTIONS.index(reduction),
    }
    wanted = {
        "z_loss": return_z_loss,
        "accuracy": return_token_accuracy,
        "predicted": return_predicted_tokens,
    }
    extras = [name for name in wanted if wanted[name]]
    values = _Loss.apply(input, _may_overwrite(input), extras, options)
    found = dict(zip(("loss", *extras), values, strict=True))

    def shaped(name: str, dtype: torch.dtype) -> torch.Tensor | None:
        if name not in found:
            return None
        return (found[name] if reduction == "none" else found[name].view(())).to(dtype)

    dtype = loss_dtype or input.dtype
    if not extras:
        return shaped("loss", dtype)
    return CrossEntropyOutput(
        shaped("loss", dtype),
        shaped("z_loss", dtype),
        shaped("accuracy", torch.float32),
        found.get("predicted"),
    )


class CrossEntropyLoss(torch.nn.Module):
    """`cross_entropy` as a module."""

    def __init__(
        self,
        weight: torch.Tensor | None = None,
        ignore_index: int = -100,
        lse_square_scale: float = 0.0,
        label_smoothing: float = 0.0,
        reduction: str = "mean",
        softcap: float | None = None,
        return_z_loss: bool = False,
        return_token_accuracy: bool = False,
        return_predicted_tokens: bool = False,
        loss_dtype: torch.dtype | None = None,
        in_place: bool = False,
    ) -> None:
        super().__init__()
        _check_options(reduction, label_smoothing, softcap, loss_dtype)
        # It follows the module to its device, but as with Liger's is in no checkpoint.
        self.register_buffer("weight", weight, persistent=False)
        self.ignore_index = ignore_index
        self.lse_square_scale = lse_square_scale
        self.label_smoothing = label_smoothing
        self.reduction = reduction
        self.softcap = softcap
        self.return_z_loss = return_z_loss
        self.return_token_accuracy = return_token_accuracy
        self.return_predicted_tokens = return_predicted_tokens
        self.loss_dtype = loss_dtype
        self.in_place = in_place

    def forward(
        self, _input: torch.Tensor, target: torch.Tensor
    ) -> torch.Tensor | CrossEntropyOutput:
        return cross_entropy(
            _input,
            target,
            self.weight,
            ignore_index=self.ignore_index,
            reduction=self.reduction,
            label_smoothing=self.label_smoothing,
            lse_square_scale=self.lse_square_scale,
            softcap=self.softcap,
            return_z_loss=self.return_z_loss,
            return_token_accuracy=self.return_token_accuracy,
            return_predicted_tokens=self.return_predicted_tokens,
            loss_dtype=self.loss_dtype,
        )


def _may_overwrite(logits: torch.Tensor) -> bool:
    # torch.compile drops the copy itself where nothing else reads the logits.
    if torch.compiler.is_compiling() or not (torch.is_grad_enabled() and logits.requires_grad):
        return False
    # Autograd would take a write to one part of a tensor for a write to its other parts too.
    whole = logits._base is None or logits._base.numel() == logits.numel()
    return bool(whole and logits.is_contiguous())


def _check_options(
    reduction: str, smoothing: float, softcap: float | None, loss_dtype: torch.dtype | None
) -> None:
    if reduction not in _REDUCTIONS:
        raise ArgumentError(f"reduction is {reduction!r}, but must be 'none', 'mean' or 'sum'")
    if not 0 <= smoothing <= 1:
        raise ArgumentError(f"label_smoothing is {smoothing}, but must be from 0 to 1")
    if softcap is not None and not softcap > 0:
        raise ArgumentError(f"softcap is {softcap}, but must be above 0")
    if loss_dtype not in (None, torch.float32):
        raise ArgumentError(f"loss_dtype is {loss_dtype}, but must be None or torch.float32")
