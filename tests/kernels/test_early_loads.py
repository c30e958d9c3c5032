"""Loads that are prefetched or moved up."""

import pytest
from values import assert_same, small


def test_prefetching_in_nested_loops_changes_no_value(device):
    source = """
    kernel groups(x: f32[R, N], out y: f32[G, N]) grid half in 0..2 {
      for g in half * G // 2..(half + 1) * G // 2 {
        var total = zeros(f32, [N])
        for r in g * R // G..(g + 1) * R // G { total += x[r, :] }
        y[g, :] = total
      }
    }"""
    x = small("f32", (18, 1024))
    y = device.run(source, x=x, y=x[:6].copy(), pins={"prefetch": 2})
    assert_same(y, x.reshape(6, 3, 1024).sum(1))


@pytest.mark.parametrize("prefetch", [0, 1])
def test_loads_keep_their_place_behind_stores(device, prefetch):
    source = """
    kernel steps(inout x: i32[R, N], inout y: i32[R, N], w: i32[N]) grid r in 0..R {
      x[r, :] += 1
      y[r, :] = y[r, :] * 2 + w[:]
    }"""
    x, w = small("i32", (300, 1024)), small("i32", 1024, 1)
    pins = {"prefetch": prefetch}
    assert_same(device.run(source, x=x, y=x, w=w, pins=pins)[1], (x + 1) * 2 + w)
