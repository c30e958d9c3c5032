"""Kernels as PyTorch operators, and the library's kernels that have gradients."""

from tilec.torch._cross_entropy import CrossEntropyLoss, CrossEntropyOutput, cross_entropy
from tilec.torch._custom_op import custom_op
from tilec.torch._modulated_rms_norm import modulated_rms_norm

__all__ = [
    "CrossEntropyLoss",
    "CrossEntropyOutput",
    "cross_entropy",
    "custom_op",
    "modulated_rms_norm",
]
