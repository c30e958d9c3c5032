"""Random operands, and comparison with a reference in f64."""

import numpy as np
from devices import DTYPES

# A result that is rounded once to the type is this near, relative to the whole.
TOLERANCES = {"f64": 1e-12, "f32": 1e-5, "f16": 1e-3, "bf16": 6e-3}


def normal(shape, dtype, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(DTYPES[dtype])


def wide(array):
    return array.astype(np.float64)


def assert_near(actual, expected, tolerance):
    """Both the whole and each element, so that one wrong tile cannot hide in a large result."""
    assert actual.shape == expected.shape
    error = wide(actual) - expected
    assert np.linalg.norm(error) <= tolerance * np.linalg.norm(expected)
    assert np.abs(error).max(initial=0) <= 2 * tolerance * np.abs(expected).max(initial=0)
