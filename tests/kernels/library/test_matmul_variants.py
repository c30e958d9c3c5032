"""split_k_matmul, fp8_matmul and fp8_block_matmul."""

import numpy as np
import pytest
from devices import KERNELS, poisoned
from numerics import assert_accurate, normals, wide


@pytest.mark.parametrize(
    ("dtype", "m", "n", "k", "splits"),
    [
        ("bf16", 128, 128, 2048, None),
        ("f16", 3, 264, 1000, None),
        ("f16", 70, 131, 333, 9),
        ("bf16", 130, 72, 200, 1),
    ],
)
def test_split_k(device, dtype, m, n, k, splits):
    a, b = normals(dtype, (m, k), (k, n))
    c = device.run(KERNELS / "split_k_matmul.tile", "split_k_matmul", a=a, b=b, splits=splits)
    assert_accurate(c, wide(a) @ wide(b))


@pytest.mark.parametrize(
    ("left", "right", "result", "m", "n", "k", "fast"),
    [
        ("e4m3", "e4m3", "bf16", 130, 264, 528, False),
        ("e5m2", "e4m3", "f16", 5, 77, 301, False),
        ("e4m3", "e4m3", "bf16", 128, 128, 384, True),
    ],
)
def test_fp8_with_a_scale_for_each_tensor(device, left, right, result, m, n, k, fast):
    (a,), (w,) = normals(left, (m, k)), normals(right, (n, k), seed=1)
    scales = {"a_scale": np.array(0.25, np.float32), "w_scale": np.array(1.5, np.float32)}
    arguments = {"a": a, "w": w, "c": poisoned(result, (m, n)), "fast": fast}
    c = device.run(KERNELS / "fp8_matmul.tile", "fp8_matmul", **arguments, **scales)
    assert_accurate(c, wide(a) @ wide(w).T * 0.375)


@pytest.mark.parametrize(
    ("m", "n", "k", "pins"), [(130, 264, 528, {}), (5, 200, 301, {"BN": 64, "BOTH": 0})]
)
def test_fp8_with_a_scale_for_each_block(device, m, n, k, pins):
    a, w = normals("e4m3", (m, k), (n, k))
    blocks_n, blocks_k = np.arange(n) // 128, np.arange(k) // 128
    depth = blocks_k[-1] + 1
    a_scale, w_scale = normals("f32", (m, depth), (blocks_n[-1] + 1, depth), seed=1)
    arguments = {"a": a, "w": w, "a_scale": a_scale, "w_scale": w_scale, "pins": pins}
    c = poisoned("bf16", (m, n))
    c = device.run(KERNELS / "fp8_matmul.tile", "fp8_block_matmul", **arguments, c=c)
    assert_accurate(
        c, (wide(a) * a_scale[:, blocks_k]) @ (wide(w) * w_scale[blocks_n][:, blocks_k]).T
    )
