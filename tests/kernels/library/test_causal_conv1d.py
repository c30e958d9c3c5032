import numpy as np
import pytest
from devices import KERNELS
from formulas import silu
from numerics import assert_accurate, normals, wide
from values import stored_as

SOURCE = KERNELS / "causal_conv1d.tile"


def reference(before, x, weight, bias):
    """Gives the new state and y."""
    inputs, width = np.concatenate([wide(before), wide(x)], axis=2), weight.shape[1]
    windows = np.lib.stride_tricks.sliding_window_view(inputs, width, axis=2)
    y = silu(np.einsum("bctk,ck->bct", windows, wide(weight)) + np.float64(bias)[..., None])
    return inputs[:, :, 1 - width :], y


def inputs(dtype, channels, length, width):
    shapes = (2, channels, length), (channels, width), channels, (2, channels, width - 1)
    return normals(dtype, *shapes)


def check(results, expected):
    np.testing.assert_array_equal(wide(results[0]), expected[0])
    assert_accurate(results[1], expected[1])


@pytest.mark.parametrize("resume", [False, True])
@pytest.mark.parametrize(
    ("dtype", "channels", "length", "width"), [("bf16", 6, 1104, 4), ("f32", 70, 2, 4)]
)
def test_prefill(device, dtype, channels, length, width, resume):
    x, weight, bias, state = inputs(dtype, channels, length, width)
    arguments = {"x": x, "weight": weight, "bias": bias, "state": state, "resume": resume}
    results = device.run(SOURCE, "causal_conv1d_fn", **arguments)
    check(results, reference(state if resume else np.zeros_like(state), x, weight, bias))


@pytest.mark.parametrize("axes", [(0, 1, 2), (0, 2, 1)], ids=["time_last", "channels_last"])
def test_prefill_in_place_without_a_bias(device, axes):
    x, weight, _, state = inputs("f16", 8, 1031, 3)
    x = stored_as(x, axes)
    arguments = {"x": x, "y": x, "weight": weight, "state": state, "resume": True}
    check(device.run(SOURCE, "causal_conv1d_fn", **arguments), reference(state, x, weight, 0))


@pytest.mark.parametrize(("dtype", "width", "in_place"), [("bf16", 4, False), ("f32", 3, True)])
def test_update(device, dtype, width, in_place):
    x, weight, bias, state = inputs(dtype, 300, 1, width)
    step = x[:, :, 0]
    options = {"y": step} if in_place else {"bias": bias}
    arguments = {"x": step, "weight": weight, "state": state}
    new_state, y = device.run(SOURCE, "causal_conv1d_update", **arguments, **options)
    check((new_state, y[:, :, None]), reference(state, x, weight, options.get("bias", 0)))
