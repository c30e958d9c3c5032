"""Atomic sums whose old values nobody wants. They move in vectors, and none may apply twice."""

import numpy as np
import pytest
from devices import DTYPES
from numerics import wide
from values import INF, NAN, array, assert_same, edge_values, pairs, shifted, small

TYPES = ["f16", "bf16", "f32"]
SOURCE = """
kernel by_rows(x: T[M, N], rows: i32[M], inout y: T[R, N], const BN: i64)
  grid m in tiles(M, 8), n in tiles(N, BN)
{
  atomic_add(y[rows[m], n], x[m, n])
}

kernel masked(x: T[R, N], keep: bool[R, N], inout y: T[N]) grid r in 0..R, n in tiles(N, 1024) {
  atomic_add(y[n], x[r, n], mask=keep[r, n])
}

kernel window(inout y: T[N], limit: i64, const first: i64) grid twice in 0..2 {
  atomic_add(y[span(first, 2048, limit)], 1)
}

kernel product(a: f16[M, K], b: f16[K, N], inout c: T[M, N], const BM: i64, const BN: i64)
  grid m in tiles(M, BM), n in tiles(N, BN), k in tiles(K, 16)
{
  atomic_add(c[m, n], T(mma(a[m, k], b[k, n])), mask=m.index[:, new] % 5 != 0)
}

kernel once(x: T[N], inout y: T[N]) grid n in tiles(N, 1024) { atomic_add(y[n], x[n]) }

kernel old_values(inout y: T[N], out old: T[N]) { old[:] = atomic_add(y[:], 1) }
"""


@pytest.mark.parametrize(
    ("columns", "tile", "shift"),
    [(160, 128, 0), (155, 128, 0), (155, 100, 0), (70, 2, 0), (160, 64, 1), (160, 64, 2)],
)
@pytest.mark.parametrize("dtype", TYPES)
def test_repeated_rows(device, dtype, columns, tile, shift):
    x, rows = small(dtype, (21, columns), 1), small("i32", 21, 2) + 3
    y = shifted(small(dtype, (7, 160), 3), shift)[:, :columns]
    expected, inside = wide(y), (rows >= 0) & (rows < 7)
    np.add.at(expected, rows[inside], wide(x)[inside])
    assert_same(device.run(SOURCE, "by_rows", x=x, rows=rows, y=y, BN=tile), expected)


@pytest.mark.parametrize("dtype", TYPES)
def test_a_mask_that_varies_within_a_vector(device, dtype):
    x, y = small(dtype, (3, 1501), 1), small(dtype, 1501, 2)
    keep = np.random.default_rng(0).random(x.shape) < 0.9
    result = device.run(SOURCE, "masked", x=x, keep=keep, y=y)
    assert_same(result, wide(y) + (wide(x) * keep).sum(0))


@pytest.mark.parametrize(("first", "limit"), [(-16, 1003), (8, 5000), (-3, 2000)])
@pytest.mark.parametrize("dtype", TYPES)
def test_only_the_span_is_touched(device, dtype, first, limit):
    y = device.run(SOURCE, "window", y=np.zeros(2100, DTYPES[dtype]), first=first, limit=limit)
    index = np.arange(2100)
    assert_same(y, 2 * ((index >= first) & (index < min(first + 2048, limit))))


@pytest.mark.parametrize("tile", [(128, 64), (64, 80), (16, 24)], ids=str)
@pytest.mark.parametrize("dtype", TYPES)
def test_a_product_split_along_its_sum(device, dtype, tile):
    a, b = small("f16", (150, 40), 1, limit=1), small("f16", (40, 155), 2, limit=1)
    c = small(dtype, (150, 160), 3)[:, :155]
    result = device.run(SOURCE, "product", a=a, b=b, c=c, BM=tile[0], BN=tile[1])
    assert_same(result, wide(c) + wide(a) @ wide(b) * (np.arange(150)[:, None] % 5 != 0))


@pytest.mark.parametrize("dtype", TYPES)
def test_each_sum_is_rounded_once(device, dtype):
    edges, normal = pairs(edge_values(dtype)), np.random.default_rng(0).normal(size=(2, 2000))
    x, y = (np.concatenate([edges[i], normal[i].astype(DTYPES[dtype])]) for i in (0, 1))
    with np.errstate(all="ignore"):
        expected = (x.astype(np.float32) + y.astype(np.float32)).astype(x.dtype)
    assert_same(device.run(SOURCE, "once", x=x, y=y), expected, signed_zeros=True)


@pytest.mark.parametrize(("dtype", "least"), [("f16", 2.0**-24), ("bf16", 2.0**-133)])
def test_narrow_subnormals_are_kept(device, dtype, least):
    x = array(dtype, [least] * 1027)
    assert_same(device.run(SOURCE, "once", x=x, y=x.copy()), [2 * least] * 1027)


@pytest.mark.parametrize("dtype", TYPES)
def test_old_values_are_still_given(device, dtype):
    before = [0, 2, -7, INF, NAN] * 8
    y, old = device.run(SOURCE, "old_values", y=array(dtype, before))
    assert_same(old, before)
    assert_same(y, np.add(before, 1))
