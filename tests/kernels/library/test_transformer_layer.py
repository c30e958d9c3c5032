"""rms_norm, layer_norm, rope and swiglu."""

import numpy as np
import pytest
from devices import KERNELS
from formulas import silu
from numerics import assert_accurate, normals, wide
from values import stored_as

import tilec

ROWS = [("bf16", 5, 4096), ("f16", 9, 1001), ("f32", 7, 24)]


def rms_norm(h, eps=1e-6):
    return h / np.sqrt((h * h).mean(axis=1, keepdims=True) + eps)


@pytest.mark.parametrize(("dtype", "rows", "width"), ROWS)
def test_rms_norm(device, dtype, rows, width):
    x, weight = normals(dtype, (rows, width), width)
    y = device.run(KERNELS / "rms_norm.tile", x=x, weight=weight)
    assert_accurate(y, rms_norm(wide(x)) * wide(weight))


def test_rms_norm_in_place_without_a_weight(device):
    (x,) = normals("bf16", (6, 300))
    y = device.run(KERNELS / "rms_norm.tile", x=x, y=x, eps=0.5)
    assert_accurate(y, rms_norm(wide(x), eps=0.5))


def test_rms_norm_adds_to_the_residual(device):
    x, residual = normals("bf16", (5, 520), (5, 520))
    (weight,) = normals("f32", 520, seed=1)
    y, h = device.run(KERNELS / "rms_norm.tile", x=x, weight=weight, residual=residual)
    np.testing.assert_array_equal(wide(h), wide(x + residual))
    assert_accurate(y, rms_norm(wide(x) + wide(residual)) * wide(weight))


def layer_norm(x, eps=1e-5):
    return (x - x.mean(axis=1, keepdims=True)) / np.sqrt(x.var(axis=1, keepdims=True) + eps)


@pytest.mark.parametrize(("dtype", "rows", "width"), ROWS)
def test_layer_norm(device, dtype, rows, width):
    x, weight, bias = normals(dtype, (rows, width), width, width)
    y = device.run(KERNELS / "layer_norm.tile", x=x, weight=weight, bias=bias)
    assert_accurate(y, layer_norm(wide(x)) * wide(weight) + wide(bias))


def test_layer_norm_keeps_the_variance_beside_a_large_mean(device):
    x = normals("f32", (4, 333))[0] + 1000
    y = device.run(KERNELS / "layer_norm.tile", x=x, eps=0.25)
    assert_accurate(y, layer_norm(wide(x), eps=0.25), like="f16")


def rotated(x, angles):
    half = angles.shape[-1]
    pairs = (x[..., :half] + 1j * x[..., half : 2 * half]) * np.exp(1j * angles[:, None])
    return np.concatenate([pairs.real, pairs.imag, x[..., 2 * half :]], axis=-1)


@pytest.mark.parametrize(
    ("dtype", "depth", "half", "tables"), [("bf16", 128, 64, 2), ("f16", 80, 10, 1)]
)
def test_rope(device, dtype, depth, half, tables):
    q, k = normals(dtype, (2, 6, 5, depth), (2, 2, 5, depth))
    angles = np.random.default_rng(1).uniform(-np.pi, np.pi, (tables, 5, half))
    cos, sin = np.float32(np.cos(angles)), np.float32(np.sin(angles))
    q = stored_as(q, (0, 2, 1, 3))
    new_q, new_k = device.run(KERNELS / "rope.tile", q=q, k=k, cos=cos, sin=sin)
    assert_accurate(new_q, rotated(wide(q), angles))
    assert_accurate(new_k, rotated(wide(k), angles))


def test_rope_refuses_a_table_wider_than_half_a_head(device):
    q, k, table = normals("f16", (1, 2, 3, 8), (1, 1, 3, 8), (1, 3, 8))
    with pytest.raises(tilec.ArgumentError, match=r"2 \* R <= D"):
        device.run(KERNELS / "rope.tile", q=q, k=k, cos=table, sin=table)


@pytest.mark.parametrize(("dtype", "rows", "width"), ROWS)
def test_swiglu_on_the_halves_of_one_projection(device, dtype, rows, width):
    (both,) = normals(dtype, (rows, 2 * width))
    gate, up = both[:, :width], both[:, width:]
    y = device.run(KERNELS / "swiglu.tile", gate=gate, up=up)
    assert_accurate(y, silu(wide(gate)) * wide(up))
