"""Loads and stores that threads make in a product's layout, where lanes trade their pairs."""

import numpy as np
import pytest
from devices import DTYPES
from numerics import wide
from values import assert_same, small

SOURCE = """
kernel add_to(a: f16[M, K], b: f16[K, N], inout c: T[M, N], const BM: i64, const BN: i64)
  grid m in tiles(M, BM), n in tiles(N, BN)
{
  c[m, n] = T(mma(a[m, :], b[:, n]) + f32(c[m, n]))
}

kernel by_rows(a: f16[M, K], b: f16[K, N], r: T[M, N], rows: i32[M], inout c: T[M, N],
               const BM: i64, const BN: i64)
  grid m in tiles(M, BM), n in tiles(N, BN)
{
  let residual = load(r[rows[m], n], pad=1, mask=m.index[:, new] % 3 != 0)
  let kept = m.valid & (m.index % 5 != 0)
  store(c[rows[m], n], T(mma(a[m, :], b[:, n]) + f32(residual)), mask=kept[:, new])
}

kernel lower(a: f16[M, K], b: f16[K, N], inout c: T[M, N], const BM: i64, const BN: i64)
  grid m in tiles(M, BM), n in tiles(N, BN)
{
  store(c[m, n], T(mma(a[m, :], b[:, n]) + f32(c[m, n])), mask=n.index <= m.index[:, new])
}
"""
# The lanes that trade are 4, 4, 2, 2, 4, 4 and none.
TILES = [(128, 64), (64, 128), (64, 80), (16, 64), (16, 32), (48, 120), (16, 24)]
ROWS, COLUMNS = 150, 160


def operands(dtype, columns=COLUMNS):
    """The sums are small enough to be exact in every type."""
    a, b = small("f16", (ROWS, 12), 1, limit=1), small("f16", (12, columns), 2, limit=1)
    return a, b, small(dtype, (ROWS, COLUMNS), 3)[:, :columns]


@pytest.mark.parametrize("tile", TILES, ids=str)
@pytest.mark.parametrize("dtype", ["i8", "e4m3", "bf16", "f32", "f64"])
def test_in_place(device, dtype, tile):
    a, b, c = operands(dtype)
    result = device.run(SOURCE, "add_to", a=a, b=b, c=c, BM=tile[0], BN=tile[1])
    assert_same(result, wide(a) @ wide(b) + wide(c))


@pytest.mark.parametrize("columns", [1, 70, 155])
@pytest.mark.parametrize("dtype", ["i8", "f16", "f32"])
def test_an_edge_inside_a_run(device, dtype, columns):
    a, b, c = operands(dtype, columns)
    result = device.run(SOURCE, "add_to", a=a, b=b, c=c, BM=64, BN=64)
    assert_same(result, wide(a) @ wide(b) + wide(c))


@pytest.mark.parametrize("tile", TILES[:4], ids=str)
@pytest.mark.parametrize("dtype", ["i8", "bf16", "f32"])
def test_gathered_and_masked_rows(device, dtype, tile):
    a, b, r = operands(dtype)
    c = np.full(r.shape, 50, DTYPES[dtype])
    rows, index = np.random.default_rng(0).permutation(ROWS).astype(np.int32), np.arange(ROWS)
    result = device.run(SOURCE, "by_rows", a=a, b=b, r=r, rows=rows, c=c, BM=tile[0], BN=tile[1])
    sums = wide(a) @ wide(b) + np.where(index[:, None] % 3 != 0, wide(r[rows]), 1)
    assert_same(result[rows], np.where(index[:, None] % 5 != 0, sums, 50))


def test_a_mask_that_varies_along_rows(device):
    a, b, c = operands("bf16")
    result = device.run(SOURCE, "lower", a=a, b=b, c=c, BM=64, BN=64)
    assert_same(result, np.tril(wide(a) @ wide(b)) + wide(c))
