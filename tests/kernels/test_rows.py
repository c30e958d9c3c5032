"""Rows that start anywhere, and spans that start between vectors."""

import numpy as np
import pytest
from values import assert_same, shifted, small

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
