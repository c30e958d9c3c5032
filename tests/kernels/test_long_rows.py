"""Rows too long for registers, which are worked through in chunks."""

import numpy as np
import pytest

LENGTH = 40_001
ONE_BLOCK = {"cluster": 1}


def row(length=LENGTH):
    return np.random.default_rng(0).integers(-1000, 1000, length)


@pytest.mark.parametrize("length", [LENGTH, 49_152, 300_000])
def test_reductions_keep_their_order(device, length):
    source = """
    fn then(f, g) { return (f[0] * g[0], f[1] * g[0] + g[1]) }
    kernel folds(x: i64[N], out y: i64[4], limit: i32) {
      let v = x[:]
      y[0] = sum(v * iota(N))
      y[1] = argmax(v)
      y[2] = sum(where(iota(N) < limit, v, 0))
      y[3] = reduce(then, (where(v < 0, -1, 1), v), (1, 0))[1]
    }"""
    x = row(length)
    chained = 0
    for value in x.tolist():
        chained = (-chained if value < 0 else chained) + value
    y = device.run(source, x=x, limit=20_000, pins=ONE_BLOCK if length < 10**5 else {})
    assert y.tolist() == [x @ np.arange(length), x.argmax(), x[:20_000].sum(), chained]


def test_update_in_place(device):
    source = """
    kernel centre(inout x: i64[2, N]) { x[:, :] = x[:, :] - max(x[:, :], axis=1, keep=true) }"""
    x = row(2 * LENGTH).reshape(2, LENGTH) * [[1], [3]]
    assert np.array_equal(device.run(source, x=x, pins=ONE_BLOCK), x - x.max(1, keepdims=True))


def test_writes_end_with_the_row(device):
    source = """
    kernel spread(x: i64[N], out y: i64[M], inout counts: i64[8]) {
      store(y[span(5, N)], x[:] + 1, mask=x[:] > 0)
      atomic_add(counts[x[:] % 8], 1)
    }"""
    x = row()
    zeros = np.zeros(60_000, np.int64)
    y, counts = device.run(source, x=x, y=zeros, counts=zeros[:8].copy(), pins=ONE_BLOCK)
    assert np.array_equal(y, np.pad(np.where(x > 0, x + 1, 0), (5, 60_000 - LENGTH - 5)))
    assert np.array_equal(counts, np.bincount(x % 8))


def test_row_is_read_before_it_is_overwritten(device):
    source = "kernel shift(inout x: i32[N]) { x[span(1, N)] = x[:] }"
    x = row().astype(np.int32)
    assert np.array_equal(device.run(source, x=x, pins=ONE_BLOCK), np.r_[x[0], x[:-1]])
