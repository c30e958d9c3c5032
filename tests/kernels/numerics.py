"""Random operands, and comparison with a reference in f64."""

import numpy as np
from devices import DTYPES, TYPE_NAMES

# A result that is rounded once to the type is this near, relative to the whole.
TOLERANCES = {"f64": 1e-12, "f32": 1e-5, "f16": 1e-3, "bf16": 6e-3}
FP8_TOLERANCES = {"e4m3": 5e-2, "e5m2": 8e-2}


def normal(shape, dtype, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(DTYPES[dtype])


def normals(dtype, *shapes, seed=0, scale=1.0):
    """One array of N(0, scale^2) for each shape."""
    generator = np.random.default_rng(seed)
    return [(generator.standard_normal(shape) * scale).astype(DTYPES[dtype]) for shape in shapes]


def wide(array):
    return array.astype(np.float64)


def assert_near(actual, expected, tolerance):
    """Both the whole and each element, so that one wrong tile cannot hide in a large result."""
    assert actual.shape == expected.shape
    error = wide(actual) - expected
    assert np.linalg.norm(error) <= tolerance * np.linalg.norm(expected)
    assert np.abs(error).max(initial=0) <= 2 * tolerance * np.abs(expected).max(initial=0)


def assert_accurate(actual, expected, like=None):
    """Within the tolerance of the type `like`, or of the result's own."""
    assert_near(actual, expected, (TOLERANCES | FP8_TOLERANCES)[like or TYPE_NAMES[actual.dtype]])
