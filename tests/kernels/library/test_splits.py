"""The tuner drops a candidate whose outputs differ, so a tuned size must not move the splits."""

import numpy as np
import pytest
from devices import KERNELS
from numerics import normals, wide
from values import assert_close, small


@pytest.mark.parametrize(("size", "each"), [(64, 256), (128, 256), (48, 192)])
def test_parts_of_a_product(device, size, each):
    a, b = small("f16", (16, 520), 1), small("f16", (520, 64), 2)
    parts = device.run(
        KERNELS / "split_k_matmul.tile",
        "split_k_products",
        a=a,
        b=b,
        pins={"U": "f32", "P": 3, "BK": size},
    )
    for split, part in enumerate(parts):
        k = slice(split * each, (split + 1) * each)
        assert np.array_equal(part, wide(a[:, k]) @ wide(b[k]))


@pytest.mark.parametrize(
    ("file", "shapes", "constants", "sizes"),
    [
        (
            "decode_attention",
            {"q": (1, 4, 64), "k": (1, 1, 90, 64), "v": (1, 1, 90, 64)},
            {},
            (64, 128, 32),
        ),
        (
            "mla_decode",
            {"q": (1, 4, 64), "qpe": (1, 4, 16), "kv": (1, 90, 64), "kpe": (1, 90, 16)},
            {"BH": 16},
            (64, 32),
        ),
    ],
    ids=["decode", "mla"],
)
def test_parts_of_attention(device, file, shapes, constants, sizes):
    tensors = dict(zip(shapes, normals("f16", *shapes.values()), strict=True))
    first, *others = (
        device.run(
            KERNELS / f"{file}.tile",
            f"{file}_splits",
            **tensors,
            scale=0.125,
            pins={"U": "f32", "P": 3, "BN": size, **constants},
        )
        for size in sizes
    )
    for outputs in others:
        for output, expected in zip(outputs, first, strict=True):
            assert_close(output, expected, 1e-3, 1e-3)
