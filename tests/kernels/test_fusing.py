"""A scaled softmax is finite however huge its scores: the largest less the maximum must be 0."""

import numpy as np
import pytest
from numerics import wide
from values import assert_close, small

SOURCE = """
fn normalised(v) {
  let e = exp(v - max(v, axis=-1, keep=true))
  return e / sum(e, axis=-1, keep=true)
}

kernel times(x: f32[R, N], out y: f32[R, N], s: f32) grid r in 0..R {
  y[r, :] = normalised(x[r, :] * s)
}

kernel over(x: f32[R, N], out y: f32[R, N], s: f32) grid r in 0..R {
  y[r, :] = normalised(x[r, :] / (1 / s))
}

kernel masked(x: f32[R, N], out y: f32[R, N], s: f32) grid r in 0..R {
  y[r, :] = normalised(where(iota(N) < N, x[r, :] * s, -inf))
}

kernel in_passes(x: f32[R, N], out y: f32[R, N], s: f32) grid r in 0..R {
  var (top, total) = (f32(-inf), f32(0))
  for n in tiles(N, 1024) { top = maximum(top, max(load(x[r, n], pad=-inf) * s)) }
  for n in tiles(N, 1024) { total += sum(exp(where(n.valid, -top + x[r, n] * s, -inf))) }
  for n in tiles(N, 1024) { y[r, n] = exp2((x[r, n] * s - top) * 1.442695) / total }
}

kernel gaps(q: f16[64, 64], out y: f32[64, 64]) {
  let v = mma(q[:, :], transpose(q[:, :])) * 0.1
  y[:, :] = sqrt(max(v, axis=1, keep=true) - v)
}

kernel in_base_2(q: f16[64, 64], out y: f32[64, 64]) {
  let v = mma(q[:, :], transpose(q[:, :])) * 0.1
  y[:, :] = exp2(v - max(v, axis=1, keep=true))
}

kernel scores(q: f16[64, 64], keep: bool[64, 64], out y: f32[64, 64], s: f32) require s > 0 {
  y[:, :] = normalised(where(keep[:, :], mma(q[:, :], transpose(q[:, :])), -1e30) * s)
}
"""


# In one block, the longer row is loaded and scaled again for each of its uses.
@pytest.mark.parametrize("length", [64, 40000])
@pytest.mark.parametrize("entry", ["times", "over", "masked", "in_passes"])
def test_huge_scores(device, entry, length):
    x = np.repeat(np.float32([[-1e30], [-3.4e38], [1.13e20]]), length, axis=1)
    x[2, 5] *= 2
    y = device.run(SOURCE, entry, x=x, s=0.08838835, pins={"cluster": 1})
    assert_close(y[:2], 1 / length, 1e-5)
    assert_close(y[2], np.arange(length) == 5, 1e-5)


def test_a_finite_mask_under_the_scale_of_a_product(device):
    keep = np.tri(64, k=-1, dtype=bool)
    y = device.run(SOURCE, "scores", q=small("f16", (64, 64)), keep=keep, s=0.08838835)
    assert_close(y[0], 1 / 64, 1e-5)
    assert_close(y[1], np.arange(64) == 0, 1e-5)


def test_a_scaled_product_meets_its_maximum(device):
    q = small("f16", (64, 64), limit=2)
    v = wide(q) @ wide(q).T * 0.1
    gaps = v.max(axis=1, keepdims=True) - v
    assert_close(device.run(SOURCE, "gaps", q=q), np.sqrt(gaps), 1e-4)
    assert_close(device.run(SOURCE, "in_base_2", q=q), np.exp2(-gaps), 1e-4)
