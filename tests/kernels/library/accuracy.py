"""Inputs for the library's kernels, and the measure that their outputs are held to."""

from pathlib import Path

import numpy as np
from devices import DTYPES, TYPE_NAMES
from numerics import TOLERANCES, assert_near

KERNELS = Path(__file__).parents[3] / "kernels"
FP8_TOLERANCES = {"e4m3": 5e-2, "e5m2": 8e-2}


def normals(dtype, *shapes, seed=0, scale=1.0):
    """One array of N(0, scale^2) for each shape."""
    generator = np.random.default_rng(seed)
    return [(generator.standard_normal(shape) * scale).astype(DTYPES[dtype]) for shape in shapes]


def assert_close(actual, expected, like=None):
    """Within the tolerance of the type `like`, or of the result's own."""
    assert_near(actual, expected, (TOLERANCES | FP8_TOLERANCES)[like or TYPE_NAMES[actual.dtype]])


def stored_as(array, axes):
    """The same values, with the axes in this order in memory."""
    return np.ascontiguousarray(array.transpose(axes)).transpose(np.argsort(axes))
