"""kernels/softmax.tile, from one element to rows that no single block can hold."""

import os

import numpy as np
import pytest
from devices import KERNELS
from numerics import TOLERANCES, assert_near, normal, wide

SOFTMAX = KERNELS / "softmax.tile"


def check(device, x, dtype, **options):
    weights = np.exp(wide(x) - wide(x).max(axis=1, keepdims=True))
    y = device.run(SOFTMAX, x=x, **options)
    assert_near(y, weights / weights.sum(axis=1, keepdims=True), TOLERANCES[dtype])


@pytest.mark.parametrize("length", [1, 128, 1000, 4097, 8192, 32768, 50257, 128256])
def test_lengths(device, length):
    check(device, normal((5 if length < 10000 else 2, length), "bf16"), "bf16")


@pytest.mark.parametrize("warps", [1, 2, 3, 4, 8, 16, 32])
def test_warp_counts(device, warps):
    check(device, normal((6, 1000), "f32"), "f32", pins={"warps": warps})


@pytest.mark.parametrize(
    ("shape", "pins"),
    [
        ((40, 3000), {"cluster": 2}),
        ((40, 3000), {"cluster": 4, "persistent": 1}),
        ((2, 151936), {"cluster": 16}),
    ],
    ids=str,
)
def test_clusters(device, shape, pins):
    if device.name.startswith("sim8") or os.environ.get("TILE_ARCH", "").startswith("sm_8"):
        pytest.skip("clusters need sm_90a")
    check(device, normal(shape, "f32"), "f32", pins=pins)


def test_huge_values(device):
    check(device, normal((3, 300), "f32") * np.float32(1e30), "f32")


def test_transposed_view(device):
    check(device, normal((300, 9), "f16").T, "f16")
