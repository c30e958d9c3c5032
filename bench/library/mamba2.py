"""The Mamba2 kernels, at the sizes of Nemotron-H 3 Nano."""

import torch
from cases import Work, add, normal
from torch.nn import functional

from library.peers import copy_of, size_of
from library.triton_peer import TritonPeer
from tilec import kernels

HEADS, HEAD_DIM, STATE, GROUPS, WIDTH, CHUNK = 64, 64, 128, 8, 4, 128
CHANNELS = HEADS * HEAD_DIM + 2 * GROUPS * STATE


def convolved(inputs, weight, bias):
    """Of one sequence, which starts with its state."""
    windows = inputs.double().unfold(1, WIDTH, 1)
    return functional.silu((windows * weight[:, None]).sum(2) + bias[:, None])


def conv_prefill(device, batch, length, channels=CHANNELS):
    x, y = normal(device, batch, channels, length), normal(device, batch, channels, length)
    weight, bias = normal(device, channels, WIDTH), normal(device, channels)
    state = normal(device, batch, channels, WIDTH - 1)
    moved = size_of(x, y, weight, bias, state)
    return Work(
        kernels.causal_conv1d_fn,
        {"x": x, "weight": weight, "state": state, "y": y, "bias": bias},
        y,
        lambda: (y[-1], convolved(functional.pad(x[-1], (WIDTH - 1, 0)), weight, bias)),
        {"copy": copy_of(device, moved)},
        bytes=moved,
    )


def conv_update(device, batch, channels=CHANNELS):
    x, y = normal(device, batch, channels), normal(device, batch, channels)
    weight, bias = normal(device, channels, WIDTH), normal(device, channels)
    state = normal(device, batch, channels, WIDTH - 1)
    expected = convolved(torch.cat([state[-1], x[-1, :, None]], dim=1), weight, bias)[:, 0]
    moved = size_of(x, y, weight, bias, state, state)
    return Work(
        kernels.causal_conv1d_update,
        {"x": x, "weight": weight, "state": state, "y": y, "bias": bias},
        y,
        lambda: (y[-1], expected),
        {"copy": copy_of(device, moved)},
        bytes=moved,
    )


def head_parameters(device, heads):
    A, dt_bias = torch.rand(heads, device=device) - 2, torch.rand(heads, device=device) - 4
    return {"A": A, "D": torch.randn(heads, device=device), "dt_bias": dt_bias}


def step(state, x, dt, B, C, A, D, dt_bias):
    """Of one sequence. Gives the next state and y. dt is [H, P] or [H, 1]."""
    B, C = (t.double().repeat_interleave(len(A) // len(t), dim=0)[:, None] for t in (B, C))
    d = functional.softplus(dt.double() + dt_bias[:, None])
    state = (d * A[:, None]).exp()[..., None] * state + (d * x)[..., None] * B
    return state, (state * C).sum(2) + D[:, None] * x


def scan(device, batch, length, heads=HEADS, groups=GROUPS):
    x, y = (normal(device, batch, length, heads, HEAD_DIM) for _ in range(2))
    B, C = (normal(device, batch, length, groups, STATE) for _ in range(2))
    dt, last = normal(device, batch, length, heads), normal(device, batch, heads, HEAD_DIM, STATE)
    parameters = head_parameters(device, heads)

    def reference():
        state, expected = 0, []
        for now in zip(x[-1], dt[-1, :, :, None], B[-1], C[-1], strict=True):
            state, output = step(state, *now, **parameters)
            expected.append(output)
        return y[-1], torch.stack(expected)

    options = {"chunk_size": CHUNK, "dt_softplus": True, "return_final_states": True}
    theirs = "mamba_ssm.ops.triton.ssd_combined", "mamba_chunk_scan_combined"
    return Work(
        kernels.mamba_chunk_scan_combined,
        {"x": x, "dt": dt, "B": B, "C": C, "y": y, "last_state": last, **parameters},
        y,
        reference,
        {"mamba-ssm": TritonPeer(*theirs, x, dt, B=B, C=C, **parameters, **options)},
        bytes=size_of(x, dt, B, C, y, last),
    )


def state_update(device, batch, heads=HEADS, groups=GROUPS):
    x, dt, y = (normal(device, batch, heads, HEAD_DIM) for _ in range(3))
    B, C = (normal(device, batch, groups, STATE) for _ in range(2))
    state = normal(device, batch, heads, HEAD_DIM, STATE)
    parameters = head_parameters(device, heads)
    _, expected = step(state[-1], x[-1], dt[-1], B[-1], C[-1], **parameters)
    moved = size_of(x, dt, y, B, C, state, state)
    return Work(
        kernels.selective_state_update,
        {"state": state, "x": x, "dt": dt, "B": B, "C": C, "y": y, **parameters},
        y,
        lambda: (y[-1], expected),
        {"copy": copy_of(device, moved)},
        bytes=moved,
    )


for batch, length in ((1, 1024), (1, 4096), (8, 4096)):
    target = {"copy": 0.85} if batch == 8 else {}
    add(f"mamba2/conv-{batch}x{length}", target, conv_prefill, batch, length)
    add(f"mamba2/scan-{batch}x{length}", {"mamba-ssm": 1.3}, scan, batch, length)

for batch in (1, 256, 1024):
    target = {"copy": 0.85} if batch == 1024 else {}
    add(f"mamba2/conv_update-{batch}", target, conv_update, batch)
    add(f"mamba2/state_update-{batch}", target, state_update, batch)
