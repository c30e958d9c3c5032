import numpy as np
import pytest
from devices import KERNELS
from formulas import silu, softmax
from numerics import assert_accurate, normals, wide

import tilec

SOURCE = KERNELS / "fused_moe.tile"


def reference(x, logits, w1, w2, top_k, renormalize=False):
    y = np.zeros(x.shape)
    for t, gamma in enumerate(softmax(wide(logits))):
        chosen = np.argsort(-gamma, kind="stable")[:top_k]
        if renormalize:
            gamma = gamma / gamma[chosen].sum()
        for e in chosen:
            gate, up = np.split(wide(w1[e]) @ wide(x[t]), 2)
            y[t] += gamma[e] * (wide(w2[e]) @ (silu(gate) * up))
    return y


def inputs(dtype, tokens, width, inner, experts):
    x, logits = normals(dtype, (tokens, width), (tokens, experts))
    shapes = (experts, 2 * inner, width), (experts, width, inner)
    # Gates of about unit size, where silu is far from a plain cut at zero.
    w1, w2 = normals(dtype, *shapes, seed=1, scale=width**-0.5)
    return {"x": x, "logits": logits, "w1": w1, "w2": w2}


@pytest.mark.parametrize(
    ("dtype", "tokens", "width", "inner", "experts", "top_k", "renormalize"),
    [
        ("bf16", 3, 128, 64, 64, 6, False),
        ("f16", 150, 136, 136, 4, 2, True),
        ("f16", 37, 77, 45, 3, 3, False),
    ],
)
def test_sizes(device, dtype, tokens, width, inner, experts, top_k, renormalize):
    arguments = inputs(dtype, tokens, width, inner, experts)
    arguments |= {"top_k": top_k, "renormalize": renormalize}
    assert_accurate(device.run(SOURCE, "fused_moe", **arguments), reference(**arguments))


def test_every_token_goes_to_one_expert(device):
    arguments = inputs("bf16", 50, 64, 64, 9) | {"top_k": 1}
    arguments["logits"][:, 4] = 5
    assert_accurate(device.run(SOURCE, "fused_moe", **arguments), reference(**arguments))


def test_more_choices_than_experts_are_refused(device):
    with pytest.raises(tilec.ArgumentError, match="top_k <= E"):
        device.run(SOURCE, "fused_moe", **inputs("f16", 2, 16, 16, 2), top_k=3)
