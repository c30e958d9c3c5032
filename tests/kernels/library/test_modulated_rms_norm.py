import numpy as np
import pytest
from devices import KERNELS, poisoned
from numerics import assert_accurate, normals, wide

SOURCE = KERNELS / "modulated_rms_norm.tile"
LLAMA, GEMMA, NONE = range(3)


def rstd_of(x, eps=1e-6):
    return 1 / np.sqrt((wide(x) ** 2).mean(axis=1) + eps)


def for_each_row(modulation, x):
    return np.repeat(wide(modulation), len(x) // len(modulation), axis=0)


@pytest.mark.parametrize(
    ("dtype", "groups", "width", "mode"),
    [("bf16", 1, 3072, LLAMA), ("f16", 4, 1001, GEMMA), ("f16", 12, 200, NONE)],
)
def test_forward(device, dtype, groups, width, mode):
    x, weight, scale, shift = normals(dtype, (12, width), width, *[(groups, width)] * 2)
    arguments = {"x": x, "scale": scale, "weight": weight, "shift": shift, "mode": mode}
    y, rstd = device.run(SOURCE, "modulated_rms_norm", **arguments, offset=1.0)
    plain = wide(x) * rstd_of(x)[:, None] * (wide(weight) + 1)
    assert_accurate(y, plain * (1 + for_each_row(scale, x)) + for_each_row(shift, x))
    assert_accurate(rstd, rstd_of(x), like=dtype if mode == NONE else "f32")


def test_forward_without_weight_or_shift(device):
    x, scale = normals("f32", (6, 77), (2, 77))
    y, _ = device.run(SOURCE, "modulated_rms_norm", x=x, scale=scale, eps=0.5, offset=3.0)
    assert_accurate(y, wide(x) * rstd_of(x, 0.5)[:, None] * (1 + for_each_row(scale, x)))


@pytest.mark.parametrize("mode", [LLAMA, GEMMA, NONE])
def test_a_mode_rounds_where_it_says(device, mode):
    x, weight, scale = normals("bf16", (8, 256), 256, (1, 256))
    arguments = {"x": x, "scale": scale, "weight": weight, "offset": 1.0, "mode": mode}
    y, rstd = device.run(SOURCE, "modulated_rms_norm", **arguments)

    def rounded(value, *modes):
        return wide(value.astype(x.dtype)) if mode in modes else value

    xr = rounded(wide(x) * rounded(wide(rstd)[:, None], NONE), LLAMA, NONE)
    g = rounded(wide(weight) + 1, LLAMA, NONE)
    expected = rounded(rounded(xr * g, NONE) * rounded(1 + wide(scale), NONE), mode)
    # One rounding more or fewer would make this 2e-3.
    assert np.linalg.norm(wide(y) - expected) < 3e-4 * np.linalg.norm(expected)


def gradients(dy, x, scale, g):
    dy, r, modulation = wide(dy), rstd_of(x)[:, None], 1 + for_each_row(scale, x)
    x, v = wide(x), dy * modulation * g
    dx = r * v - r**3 * x * (v * x).mean(axis=1, keepdims=True)
    grouped = (len(scale), -1, x.shape[1])
    dscale = (dy * x * r * g).reshape(grouped).sum(axis=1)
    return dx, dscale, (dy * modulation * x * r).sum(axis=0), dy.reshape(grouped).sum(axis=1)


@pytest.mark.parametrize(
    ("dtype", "rows", "groups", "width", "mode"),
    [
        ("bf16", 11, 1, 3072, LLAMA),
        ("f32", 602, 2, 45, GEMMA),
        ("f32", 602, 301, 45, GEMMA),
        ("f16", 13, 13, 200, NONE),
        ("bf16", 601, 601, 72, LLAMA),
    ],
)
def test_backward(device, dtype, rows, groups, width, mode):
    dy, x, scale, weight = normals(dtype, (rows, width), (rows, width), (groups, width), width)
    results = device.run(
        SOURCE,
        "modulated_rms_norm_backward",
        dy=dy,
        x=x,
        scale=scale,
        rstd=np.float32(rstd_of(x)),
        weight=weight,
        dweight=poisoned(dtype, width),
        dshift=poisoned(dtype, scale.shape),
        offset=1.0,
        mode=mode,
    )
    for result, expected in zip(results, gradients(dy, x, scale, wide(weight) + 1), strict=True):
        assert_accurate(result, expected)


@pytest.mark.parametrize("groups", [2, 20])
def test_backward_in_place_without_weight_or_shift(device, groups):
    dy, x, scale = normals("f32", (20, 77), (20, 77), (groups, 77))
    arguments = {"dy": dy, "x": x, "scale": scale, "rstd": np.float32(rstd_of(x))}
    dx, dscale = device.run(SOURCE, "modulated_rms_norm_backward", **arguments, dx=dy)
    expected = gradients(dy, x, scale, 1)
    assert_accurate(dx, expected[0])
    assert_accurate(dscale, expected[1])
