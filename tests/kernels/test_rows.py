"""Rows that start anywhere, spans that start between vectors, and grid points in batches."""

import numpy as np
import pytest
from values import assert_same, small


def shifted(values, by):
    """A copy whose first element lies `by` elements past a multiple of 16 bytes."""
    room = np.empty(values.size + 32, values.dtype)
    first = -room.ctypes.data % 16 // values.itemsize + by
    copy = room[first : first + values.size].reshape(values.shape)
    copy[...] = values
    return copy


ODD_ROWS = """
kernel odd(x: T[R, N], w: T[N], out y: T[R, N], out folds: f32[R, 4], at: i32) grid r in 0..R {
  let v = f32(x[r, :])
  y[r, :] = T(where(iota(N) == at, 9, v * f32(w[:])))
  folds[r, 0] = sum(v + 1)
  folds[r, 1] = f32(argmax(v - 10))
  folds[r, 2] = sum(where(iota(N) >= at, v, 0))
  folds[r, 3] = max(cumsum(v + 1)) + f32(sum(iota(N) == at + 5) + sum(iota(N) == -at))
}"""


@pytest.mark.parametrize(
    ("dtype", "length", "shift"),
    [("bf16", 2049, 0), ("bf16", 4099, 3), ("f32", 2051, 0), ("i8", 4097, 0), ("f16", 33001, 0)],
)
def test_odd_rows(device, dtype, length, shift):
    x, w = shifted(small(dtype, (9, length)), 0), shifted(small(dtype, length, 1), 0)
    y, folds = device.run(ODD_ROWS, x=x, w=w, y=shifted(x, shift), at=length - 3)
    v = x.astype(np.float64)
    assert_same(y, np.where(np.arange(length) == length - 3, 9, v * w.astype(np.float64)))
    expected = [(v + 1).sum(1), v.argmax(1), v[:, -3:].sum(1), (v + 1).cumsum(1).max(1)]
    assert_same(folds, np.stack(expected, axis=1))


def test_odd_row_that_is_part_of_a_longer_one(device):
    source = """
    kernel part(inout x: i16[R, N]) grid r in 0..R {
      x[r, 0..2100] = x[r, 0..2100] - min(x[r, 0..2100])
    }"""
    x = small("i16", (8, 2111))
    x[:, 2100:] = -99
    assert_same(device.run(source, x=x), np.where(x == -99, x, x + 4))


def test_odd_row_of_a_tensor_that_ends_first(device):
    source = """
    kernel past(x: i16[R, N], out y: i64[R]) grid r in 0..R {
      y[r] = sum(load(x[r, 0..2100], pad=5))
    }"""
    x = small("i16", (8, 2051))
    assert_same(device.run(source, x=x), x.sum(1) + 5 * 49)


@pytest.mark.parametrize("dtype", ["i8", "f16", "f32"])
@pytest.mark.parametrize("length", [4096, 4001])
@pytest.mark.parametrize("by", [-21, 0, 7])
def test_spans_between_vectors(device, dtype, length, by):
    source = """
    kernel taps(x: T[N], out y: T[2, 4096], by: i64) grid n in tiles(4096, 2048) {
      y[0, n] = x[span(n.start - 3, 2048)] + x[span(n.start + 17, 2048, 3000)]
      y[1, n] = load(x[span(n.start + by, 2048)], pad=7) + x[n]
    }"""
    x = shifted(small(dtype, length), 0)

    def read(start, limit=length, pad=0):
        at = start + np.arange(4096)
        return np.where((at >= 0) & (at < limit), x.take(at, mode="clip"), pad)

    expected = [read(-3) + read(17, 3000), read(by, pad=7) + read(0)]
    assert_same(device.run(source, x=x, by=by, pins={"warps": 4}), np.stack(expected))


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


@pytest.mark.parametrize("points", ["0..R", "tiles(R, 256)"])
def test_real_iota_that_each_thread_holds_whole(device, points):
    source = f"""
    kernel ramp(x: f32[R, 4], out y: f32[R, 4]) grid r in {points} {{
      y[r, :] = x[r, :] + f32(iota(4))
    }}"""
    x = small("f32", (300, 4))
    assert_same(device.run(source, x=x), x + np.arange(4))


def test_span_between_vectors_reads_nothing_that_its_neighbour_writes(device):
    source = """
    kernel take(inout x: f16[N], out y: f16[N]) grid n in tiles(N, 256) {
      let s = span(n.start + 3, 256)
      y[n] = x[s]
      x[s] = 0
    }"""
    x = shifted(small("f16", 2304), 0)
    left, y = device.run(source, x=x, y=shifted(x, 0))
    assert_same(y, np.append(x[3:], [0, 0, 0]))
    assert_same(left, np.where(np.arange(2304) < 3, x, 0))
