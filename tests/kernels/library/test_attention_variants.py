import numpy as np
import pytest
from devices import KERNELS
from formulas import softmax
from numerics import assert_accurate, normals, wide
from philox import uniform
from values import stored_as

import tilec

SOURCE = KERNELS / "attention_variants.tile"


def reference(q, k, v, **options):
    batch, heads, queries, depth = q.shape
    keys = k.shape[2]
    o = np.zeros((batch, heads, queries, v.shape[3]))
    for b, h in np.ndindex(batch, heads):
        g = h // (heads // k.shape[1])
        rows = options["q_lens"][b] if "q_lens" in options else queries
        columns = options["kv_lens"][b] if "kv_lens" in options else keys
        i, j = np.ogrid[:rows, :columns]
        ahead = j - (i + columns - rows)
        e = wide(q[b, h, :rows]) @ wide(k[b, g, :columns]).T * options.get("scale", depth**-0.5)
        for name in options.keys() & {"bias", "key_bias"}:
            e += wide(options[name][b, h, :rows, :columns])
        if "slopes" in options:
            e -= options["slopes"][h] * abs(ahead)
        if cap := options.get("softcap"):
            e = cap * np.tanh(e / cap)
        if options.get("causal"):
            e[ahead > 0] = -np.inf
        if window := options.get("window"):
            e[abs(ahead) > window] = -np.inf
        if "mask" in options:
            e[options["mask"][b, h, :rows, :columns] != 0] = -np.inf
        p = softmax(e)
        if rate := options.get("dropout"):
            counter = ((b * heads + h) * queries + i) * keys + j
            p *= (uniform(options["seed"], counter) > rate) / (1 - rate)
        o[b, h, :rows] = p @ wide(v[b, g, :columns])
    return o


def inputs(dtype, batch, heads, groups, queries, keys, depth, value_depth=None):
    shapes = (heads, queries, depth), (groups, keys, depth), (groups, keys, value_depth or depth)
    return dict(zip("qkv", normals(dtype, *[(batch, *shape) for shape in shapes]), strict=True))


def check(device, **arguments):
    o, expected = device.run(SOURCE, **arguments), reference(**arguments)
    assert_accurate(o, expected)
    np.testing.assert_array_equal(wide(o)[expected == 0], 0)


def options_for(names, batch, heads, queries, keys):
    bias, key_bias = normals("f16", (batch, heads, queries, keys), (batch, heads, 1, keys), seed=1)
    mask = np.random.default_rng(2).choice(np.int8([0, 0, 1, -3]), bias.shape)
    mask[:, :, 5] = 1
    every = {
        "causal": {"causal": True},
        "window": {"window": 37},
        "mask": {"mask": mask},
        "bias": {"bias": bias},
        "key_bias": {"key_bias": key_bias},
        "alibi": {"slopes": np.geomspace(0.5, 0.01, heads, dtype=np.float32)},
        "softcap": {"softcap": 1.5},
        "dropout": {"dropout": 0.25, "seed": 2**40 + 7},
        "scale": {"scale": 0.2},
    }
    return {key: value for name in names.split() for key, value in every[name].items()}


@pytest.mark.parametrize(
    "names",
    [
        *("scale", "causal", "window", "mask", "bias", "key_bias", "alibi", "softcap", "dropout"),
        "causal window alibi softcap",
    ],
)
def test_options(device, names):
    check(device, **inputs("f16", 2, 2, 1, 70, 208, 64), **options_for(names, 2, 2, 70, 208))


@pytest.mark.parametrize(
    ("queries", "keys", "depth", "names"),
    [(257, 496, 96, "causal"), (128, 2064, 128, "window"), (257, 100, 64, "causal")],
)
def test_sizes(device, queries, keys, depth, names):
    options = options_for(names, 1, 1, queries, keys)
    check(device, **inputs("bf16", 1, 1, 1, queries, keys, depth), **options)


@pytest.mark.parametrize("keys", [77, 130])
def test_dropout_on_rows_that_start_within_a_run_of_the_generator(device, keys):
    check(device, **inputs("f16", 1, 2, 1, 9, keys, 64), **options_for("dropout", 1, 2, 9, keys))


def test_groups_in_another_stride_order_with_narrower_values(device):
    tensors = inputs("bf16", 1, 6, 2, 33, 77, 64, 32)
    tensors = {name: stored_as(tensor, (2, 0, 1, 3)) for name, tensor in tensors.items()}
    check(device, **tensors, **options_for("bias mask", 1, 6, 33, 77))


@pytest.mark.parametrize("names", ["", "causal bias dropout"])
def test_lengths_over_padding_of_nan(device, names):
    q_lens, kv_lens = np.int32([140, 9, 50, 0]), np.int32([160, 131, 0, 7])
    arguments = inputs("f16", 4, 1, 1, 140, 160, 64) | options_for(names, 4, 1, 140, 160)
    for b, (rows, columns) in enumerate(zip(q_lens, kv_lens, strict=True)):
        arguments["q"][b, :, rows:] = np.nan
        arguments["k"][b, :, columns:] = arguments["v"][b, :, columns:] = np.nan
        if "bias" in arguments:
            arguments["bias"][b, :, rows:] = arguments["bias"][b, :, :, columns:] = np.nan
    check(device, **arguments, q_lens=q_lens, kv_lens=kv_lens)


@pytest.mark.parametrize(("name", "value"), [("window", 0), ("softcap", 0.0), ("dropout", 1.0)])
def test_an_option_out_of_range_is_refused(device, name, value):
    with pytest.raises(tilec.ArgumentError, match=name):
        device.run(SOURCE, **inputs("f16", 1, 1, 1, 4, 4, 16), **{name: value})


def test_the_widest_window_does_not_wrap(device):
    check(device, **inputs("f16", 2, 2, 1, 70, 208, 64), window=2**31 - 1)
