"""The f64 functions that several references need."""

import numpy as np


def silu(v):
    return v / (1 + np.exp(-v))


def softmax(scores):
    """Along the last axis. A row of nothing but -inf gives zeros."""
    top = scores.max(axis=-1, keepdims=True, initial=-np.inf)
    weights = np.exp(scores - np.where(np.isinf(top), 0, top))
    total = weights.sum(axis=-1, keepdims=True)
    return weights / np.where(total == 0, 1, total)
