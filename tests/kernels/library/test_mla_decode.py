import numpy as np
import pytest
from devices import KERNELS
from formulas import softmax
from numerics import assert_accurate, normals, wide


def inputs(dtype, batch, heads, length):
    shapes = [(batch, rows, depth) for rows in (heads, length) for depth in (512, 64)]
    return dict(zip(("q", "qpe", "kv", "kpe"), normals(dtype, *shapes), strict=True))


def check(device, q, qpe, kv, kpe, **options):
    tensors = {"q": q, "qpe": qpe, "kv": kv, "kpe": kpe}
    o, lse = device.run(KERNELS / "mla_decode.tile", "mla_decode", **tensors, **options)
    for b, length in enumerate(options.get("lengths", [kv.shape[1]] * len(kv))):
        latent = wide(kv[b, :length])
        e = (wide(q[b]) @ latent.T + wide(qpe[b]) @ wide(kpe[b, :length]).T) / np.sqrt(576)
        assert_accurate(o[b], softmax(e) @ latent)
        assert_accurate(lse[b], np.log2(np.exp(e).sum(axis=1)))


@pytest.mark.parametrize(
    ("dtype", "batch", "heads", "length", "splits"),
    [
        ("bf16", 2, 8, 129, None),
        ("f16", 1, 32, 1024, None),
        ("bf16", 1, 16, 11049, None),
        ("f16", 1, 72, 200, 1),
        ("bf16", 1, 128, 129, 4),
    ],
)
def test_sizes(device, dtype, batch, heads, length, splits):
    check(device, **inputs(dtype, batch, heads, length), splits=splits)


def test_lengths_over_padding_of_nan(device):
    tensors, lengths = inputs("f16", 2, 16, 200), np.int32([150, 3])
    for b, length in enumerate(lengths):
        tensors["kv"][b, length:] = tensors["kpe"][b, length:] = np.nan
    check(device, **tensors, lengths=lengths, splits=2)
