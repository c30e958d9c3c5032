"""Both kernels are held to the recurrence itself, taken one step at a time."""

import numpy as np
import pytest
from devices import KERNELS, poisoned
from formulas import silu
from numerics import assert_accurate, normals, wide

SOURCE = KERNELS / "mamba2.tile"


def step(state, x, dt, A, B, C, D, dt_bias, z=None):
    """Gives the next state and y. dt is [batch, H, P] or [batch, H, 1]."""
    B, C = (np.repeat(wide(t), len(A) // t.shape[1], axis=1)[:, :, None] for t in (B, C))
    d = np.logaddexp(0, wide(dt) + wide(dt_bias)[:, None])
    state = np.exp(d * wide(A)[:, None])[..., None] * state + (d * wide(x))[..., None] * B
    y = (state * C).sum(axis=3) + wide(D)[:, None] * wide(x)
    return state, y if z is None else y * silu(wide(z))


def head_parameters(heads):
    generator = np.random.default_rng(1)
    return {
        "A": np.float32(generator.uniform(-2, -1, heads)),
        "D": np.float32(generator.standard_normal(heads)),
        "dt_bias": np.float32(generator.uniform(-4, -3, heads)),
    }


def sequence(dtype, batch, length, heads, depth, groups, width):
    shapes = (heads, depth), (heads,), (groups, width), (groups, width)
    tensors = normals(dtype, *[(batch, length, *shape) for shape in shapes])
    return dict(zip(("x", "dt", "B", "C"), tensors, strict=True))


def check_scan(device, tensors, parameters, last_state, **options):
    arguments = tensors | parameters | options
    y, last = device.run(SOURCE, "mamba_chunk_scan_combined", **arguments, last_state=last_state)
    state, expected = np.float64(options.get("first_state", 0)), np.empty(y.shape)
    for t in range(y.shape[1]):
        now = {name: tensor[:, t] for name, tensor in tensors.items()}
        state, expected[:, t] = step(state, **now | {"dt": now["dt"][..., None]}, **parameters)
    assert_accurate(y, expected)
    assert_accurate(last, state, like="bf16" if y.dtype != np.float16 else "f16")


@pytest.mark.parametrize(
    ("dtype", "batch", "length", "heads", "depth", "groups", "width"),
    [("bf16", 1, 300, 4, 64, 2, 128), ("f16", 2, 1, 2, 64, 1, 64), ("f16", 1, 130, 3, 80, 3, 16)],
)
def test_scan(device, dtype, batch, length, heads, depth, groups, width):
    tensors = sequence(dtype, batch, length, heads, depth, groups, width)
    last_state = poisoned(dtype, (batch, heads, depth, width))
    check_scan(device, tensors, head_parameters(heads), last_state)


def test_scan_with_a_gate_carries_a_state_across_chunks(device):
    tensors = sequence("f16", 2, 150, 2, 64, 1, 64)
    (tensors["z"],) = normals("f16", tensors["x"].shape, seed=2)
    (state,) = normals("f32", (2, 2, 64, 64), seed=3)
    # With the usual A, little of a state outlives one chunk.
    parameters = head_parameters(2) | {"A": np.float32([-0.05, -0.1])}
    check_scan(device, tensors, parameters, state, first_state=state, pins={"Q": 64})


def test_scan_with_steps_whose_exponents_overflow(device):
    tensors = sequence("bf16", 1, 140, 2, 64, 1, 64)
    tensors["dt"][:, ::9] = 100
    check_scan(device, tensors, head_parameters(2), poisoned("bf16", (1, 2, 64, 64)))


@pytest.mark.parametrize(
    ("dtype", "depth", "width", "gated"), [("bf16", 64, 128, False), ("f32", 40, 24, True)]
)
def test_update(device, dtype, depth, width, gated):
    shapes = [(3, 4, depth, width), *[(3, 4, depth)] * 3, *[(3, 2, width)] * 2]
    state, x, dt, z, B, C = normals(dtype, *shapes)
    arguments = {"x": x, "dt": dt, "B": B, "C": C, "z": z if gated else None} | head_parameters(4)
    new_state, y = device.run(SOURCE, "selective_state_update", state=state, **arguments)
    expected_state, expected_y = step(wide(state), **arguments)
    assert_accurate(new_state, expected_state)
    assert_accurate(y, expected_y)
