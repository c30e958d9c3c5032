"""Small grid points that are computed as one."""

import numpy as np
import pytest
from values import assert_same, small


@pytest.mark.parametrize("pins", [{}, {"batch": 1}, {"batch": 3}, {"persistent": 1}], ids=str)
def test_small_points_in_batches(device, pins):
    source = """
    kernel heads(inout x: f32[B, H, D], w: f32[G, D], order: i32[B], out sums: f32[B, H],
                 out count: i64[])
      grid b in 0..B, h in 0..H
    {
      let v = x[b, h, :] * w[h // (H // G), :] + w[0, :]
      x[b, h, :] = cumsum(v) - max(v) + f32(iota(D) + b)
      store(sums[order[b], h], sum(v), mask=h != 1)
      count[] = B
    }"""
    x, w = small("f32", (23, 6, 48)), small("f32", (3, 48), 1)
    order = np.random.default_rng(0).permutation(23).astype(np.int32)
    sums = np.zeros((23, 6), np.float32)
    y, sums, count = device.run(source, x=x, w=w, order=order, sums=sums, pins=pins)
    v = x * w.repeat(2, axis=0) + w[0]
    positions = np.arange(48) + np.arange(23)[:, None, None]
    assert_same(y, v.cumsum(2) - v.max(2, keepdims=True) + positions)
    assert_same(sums[order], v.sum(2) * (np.arange(6) != 1))
    assert count == 23


def test_batch_stores_nothing_for_points_beyond_the_grid(device):
    source = "kernel first(out y: i64[N], n: i64) grid i in 0..n { y[i] = i + 1 }"
    y = device.run(source, y=np.zeros(600, np.int64), n=300)
    assert y.tolist() == [*range(1, 301), *[0] * 300]


@pytest.mark.parametrize("points", ["0..R", "tiles(R, 256)"])
def test_real_iota_that_each_thread_holds_whole(device, points):
    source = f"""
    kernel ramp(x: f32[R, 4], out y: f32[R, 4]) grid r in {points} {{
      y[r, :] = x[r, :] + f32(iota(4))
    }}"""
    x = small("f32", (300, 4))
    assert_same(device.run(source, x=x), x + np.arange(4))
