import numpy as np
import pytest
from devices import KERNELS, poisoned
from formulas import softmax
from numerics import assert_accurate, normals, wide


@pytest.mark.parametrize(
    ("dtype", "result", "length", "depth", "options"),
    [
        ("e4m3", "bf16", 272, 128, {}),
        ("e4m3", "e4m3", 128, 64, {"fast": True}),
        ("e5m2", "bf16", 150, 64, {"causal": True, "scale": 0.2}),
    ],
)
def test_fp8_attention(device, dtype, result, length, depth, options):
    shape = (1, 2, length, depth)
    q, k, v = normals(dtype, shape, shape, (1, 2, depth, length))
    o = poisoned(result, shape)
    o = device.run(KERNELS / "fp8_attention.tile", q=q, k=k, v=v, o=o, **options)
    e = wide(q) @ wide(k).swapaxes(2, 3) * options.get("scale", depth**-0.5)
    if options.get("causal"):
        e = np.where(np.tri(length, dtype=bool), e, -np.inf)
    assert_accurate(o, softmax(e) @ wide(v).swapaxes(2, 3), like=dtype)
