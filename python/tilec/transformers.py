"""Puts the library's kernels into a Llama or Qwen2 model of Hugging Face's `transformers`.

A module's class is replaced by a subclass, so its weights, hooks and checkpoints stay as they are,
and what the kernels cannot do goes to the original `forward`.
"""

import warnings
from collections.abc import Callable
from typing import Any

import torch
from transformers.models.llama import modeling_llama as llama
from transformers.models.qwen2 import modeling_qwen2 as qwen2

from tilec import kernels
from tilec._errors import ArgumentError
from tilec.torch import custom_op

__all__ = ["patch", "unpatch"]

_HALVES = (torch.float16, torch.bfloat16)
_FLOATS = (*_HALVES, torch.float32)


def _launcher(name: str) -> Callable[..., None]:
    # A search would stall generation each time that the sequence doubles.
    kernel = getattr(kernels, name).options(tune="off")
    operator = custom_op(f"tilec::transformers_{name}", kernel, returns=())

    # Eager decoding is bound by the host's time, and the dispatcher costs several launches.
    def launch(*args: Any, **kwargs: Any) -> None:
        (operator if torch.compiler.is_compiling() else kernel)(*args, **kwargs)

    return launch


_rms_norm = _launcher("rms_norm")
_swiglu = _launcher("swiglu")
_rope = _launcher("rope")
_attention = _launcher("attention")
_attention_variants = _launcher("attention_variants")
_decode_attention = _launcher("decode_attention")


class _Norm(torch.nn.Module):
    def forward(self, hidden_states: torch.Tensor) -> torch.Tensor:
        weight, dtype = self.weight, hidden_states.dtype
        if torch.is_grad_enabled() or dtype != weight.dtype or dtype not in _FLOATS:
            return super().forward(hidden_states)
        x = hidden_states.reshape(-1, weight.shape[0])
        y = torch.empty_like(x)
        _rms_norm(x, y, weight, eps=self.variance_epsilon)
        return y.view_as(hidden_states)


class _Mlp(torch.nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        if torch.is_grad_enabled() or x.dtype not in _FLOATS:
            return super().forward(x)
        gate, up = self.gate_proj(x), self.up_proj(x)
        width = gate.shape[-1]
        y = gate.new_empty(gate.shape)
        _swiglu(gate.reshape(-1, width), up.reshape(-1, width), y.view(-1, width))
        return self.down_proj(y)


class _Attention(torch.nn.Module):
    def forward(
        self,
        hidden_states: torch.Tensor,
        position_embeddings: tuple[torch.Tensor, torch.Tensor],
        attention_mask: torch.Tensor | None = None,
        past_key_values: Any = None,
        **kwargs: Any,
    ) -> Any:
        if not self._suits_kernels(hidden_states, attention_mask, kwargs):
            return super().forward(
                hidden_states, position_embeddings, attention_mask, past_key_values, **kwargs
            )
        batch, length, _ = hidden_states.shape
        heads = (batch, length, -1, self.head_dim)
        q = self.q_proj(hidden_states).view(heads).transpose(1, 2)
        k = self.k_proj(hidden_states).view(heads).transpose(1, 2)
        v = self.v_proj(hidden_states).view(heads).transpose(1, 2)
        cos, sin = position_embeddings
        half = self.head_dim // 2
        _rope(q, k, cos.narrow(2, 0, half), sin.narrow(2, 0, half))
        if past_key_values is not None:
            k, v = past_key_values.update(k, v, self.layer_idx)
        o = q.new_empty((batch, length, q.shape[1] * self.head_dim))
        _attend(q, k, v, o.view(heads).transpose(1, 2), attention_mask, self.scaling)
        return self.o_proj(o), None

    def _suits_kernels(self, x: torch.Tensor, mask: Any, kwargs: dict[str, Any]) -> bool:
        return (
            not (torch.is_grad_enabled() or torch.is_autocast_enabled(x.device.type))
            and not (self.training and self.attention_dropout)
            and x.dtype in _HALVES
            and self.config._attn_implementation == "sdpa"
            and (mask is None or (mask.dtype == torch.bool and mask.ndim == 4))
            and self.is_causal
            and kwargs.get("is_causal") is not False
            and kwargs.get("position_bias") is None
        )


def _attend(
    q: torch.Tensor,
    k: torch.Tensor,
    v: torch.Tensor,
    o: torch.Tensor,
    mask: torch.Tensor | None,
    scale: float,
) -> None:
    """As the "sdpa" attention of `transformers`, whose masks say all about padding and windows."""
    batch, _, length, _ = q.shape
    _, groups, keys, _ = k.shape
    if mask is not None:
        if length == 1 and mask.shape[1] == 1:
            # The heads of a group become the rows of one product, so the cache is read once.
            q, o = (tensor[:, :, 0].unflatten(1, (groups, -1)) for tensor in (q, o))
        # Rows that stay aligned need no new code as they grow.
        room = (*mask.shape[:3], (keys + 15) // 16 * 16)
        forbidden = mask.new_empty(room, dtype=torch.int8)[..., :keys].copy_(~mask)
        _attention_variants(q, k, v, o, scale, mask=forbidden.expand(*q.shape[:3], keys))
    elif length == 1:
        # The default number of splits follows the length, and changes the code that is needed.
        splits = min(max(2 * _multiprocessors(q.device) // (batch * groups), 1), 64)
        _decode_attention(q.select(2, 0), k, v, o.select(2, 0), scale=scale, splits=splits)
    else:
        # With no mask, keys beyond the queries are the unused part of a static cache.
        _attention(q, k[:, :, :length], v[:, :, :length], o, scale, causal=True)


def _multiprocessors(device: torch.device) -> int:
    if device.type != "cuda":
        return 4
    return int(torch.cuda.get_device_properties(device).multi_processor_count)


class TileLlamaRMSNorm(_Norm, llama.LlamaRMSNorm): ...


class TileLlamaMLP(_Mlp, llama.LlamaMLP): ...


class TileLlamaAttention(_Attention, llama.LlamaAttention): ...


class TileQwen2RMSNorm(_Norm, qwen2.Qwen2RMSNorm): ...


class TileQwen2MLP(_Mlp, qwen2.Qwen2MLP): ...


class TileQwen2Attention(_Attention, qwen2.Qwen2Attention): ...


_ORIGINALS = {
    ours: ours.__bases__[1] for part in (_Norm, _Mlp, _Attention) for ours in part.__subclasses__()
}
_REPLACEMENTS = {theirs: ours for ours, theirs in _ORIGINALS.items()}


def patch(model: torch.nn.Module) -> torch.nn.Module:
    """Swaps RMS norm, RoPE, SwiGLU and attention in `model` itself, and gives it back.

    The kernels run where autograd is off, as it is in `generate`.
    """
    known = [m for m in model.modules() if type(m) in _REPLACEMENTS or type(m) in _ORIGINALS]
    if not known:
        raise ArgumentError(f"{type(model).__name__} has no layer of a Llama or Qwen2 model")
    if any("forward" in vars(module) for module in known):
        raise ArgumentError(
            "this model's forward methods are already replaced, as by a device_map over several "
            "devices or by another kernel library"
        )
    for module in known:
        ours = _REPLACEMENTS.get(type(module), type(module))
        if not issubclass(ours, _Mlp) or module.config.hidden_act in ("silu", "swish"):
            module.__class__ = ours
    implementations = {m.config._attn_implementation for m in known if isinstance(m, _Attention)}
    types = {m.weight.dtype for m in known if isinstance(m, _Norm)}
    if implementations - {"sdpa"} or types - set(_HALVES):
        warnings.warn(
            "RoPE and attention stay the model's own unless it is in f16 or bf16, with "
            "attn_implementation='sdpa'",
            stacklevel=2,
        )
    return model


def unpatch(model: torch.nn.Module) -> torch.nn.Module:
    """Undoes `patch`."""
    for module in model.modules():
        if type(module) in _ORIGINALS:
            module.__class__ = _ORIGINALS[type(module)]
    return model
