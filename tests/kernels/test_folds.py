"""Reductions, scans, sorting and top-k."""

import numpy as np
import pytest
from values import INF, NAN, STORED, WARPS, array, assert_same, edge_values, expect, is_float, small


@pytest.mark.parametrize("warps", WARPS)
def test_no_lane_is_lost_or_doubled(device, warps):
    b = np.tile(np.arange(64), (64, 1)).astype(np.float16)
    cases = {
        "sum(x)": 4656,
        "f32(sum(iota(96) + 1))": 4656,
        "sum(mma(full(f16, [64, 64], 1), b), axis=1)": [129024] * 64,
    }
    expect(device, "f32", cases, pins={"warps": warps}, x=np.arange(1, 97, dtype=np.float32), b=b)


AFFINE = """
fn then(first, second) { return (first[0] * second[0], second[0] * first[1] + second[1]) }
"""


@pytest.mark.parametrize("warps", WARPS)
def test_scans_keep_their_order(device, warps):
    long = small("i32", 300, limit=9) | 1
    expected, h = [], 0
    for factor in long.tolist():
        h = (factor * h + 1 + 2**31) % 2**32 - 2**31
        expected.append(h)
    cases = {
        "i32(cumsum(a - 1, reverse=true))": [10, 9, 7, 4],
        "scan(then, (a, i32(1)), (1, 0))[1]": [1, 4, 17, 86],
        "scan(then, (a, i32(1)), (1, 0), reverse=true)[1]": [33, 16, 5, 1],
        "scan(then, (long, i32(1)), (1, 0))[1]": expected,
        "reduce(then, (long, i32(1)), (1, 0))[1]": expected[-1],
        "reduce(then, (reshape(long, [12, 25]), i32(1)), (1, 0))[1]": expected[-1],
    }
    a = array("i32", [2, 3, 4, 5])
    expect(device, "i32", cases, helpers=AFFINE, pins={"warps": warps}, a=a, long=long)


@pytest.mark.parametrize("shape", [(1, 1, 1), (3, 5, 7), (2, 33, 16), (40, 2, 24)])
def test_axes(device, shape):
    x = small("i64", shape, limit=50)
    cases = {"sum(x)": x.sum(), "max(x, keep=true)": x.max(keepdims=True), "argmin(x)": x.argmin()}
    for axis in (0, 1, -1):
        cases[f"sum(x, axis={axis})"] = x.sum(axis)
        cases[f"min(x, {axis}, keep=true)"] = x.min(axis, keepdims=True)
        cases[f"argmax(x, axis={axis})"] = x.argmax(axis)
        cases[f"cumsum(x, axis={axis})"] = x.cumsum(axis)
        cases[f"cumsum(x, axis={axis}, reverse=true)"] = np.flip(
            np.flip(x, axis).cumsum(axis), axis
        )
    cases["sum(x, axis=(0, 2))"] = x.sum((0, 2))
    cases["cumprod(x | 1)"] = (x | 1).cumprod(-1)
    cases["prod(x | 1, axis=1)"] = (x | 1).prod(1)
    cases["sum(x[0, 0, 0])"] = x[0, 0, 0]
    expect(device, "i64", cases, x=x)


@pytest.mark.parametrize("dtype", STORED)
def test_extrema_of_every_type(device, dtype):
    values = edge_values(dtype)
    x = np.stack([np.resize(np.roll(values, row)[: 2 + 4 * row], 19) for row in range(4)])
    wide = x.astype(np.float64) if is_float(dtype) else x
    largest, smallest = np.fmax.reduce(wide, 1), np.fmin.reduce(wide, 1)
    expect(device, dtype, {"max(x, axis=1)": largest, "min(x, axis=1)": smallest}, x=x)
    positions = {
        "argmax(x, axis=1)": (wide == largest[:, None]).argmax(1),
        "argmin(x, axis=1)": (wide == smallest[:, None]).argmax(1),
    }
    expect(device, "i64", positions, x=x)


def test_nan_is_skipped_unless_all_are_nan(device):
    x = array("f32", [[NAN, NAN, NAN], [NAN, -INF, NAN], [1, NAN, 2], [INF, INF, NAN]])
    cases = {
        "max(x, axis=1)": [NAN, -INF, 2, INF],
        "min(x, axis=1)": [NAN, -INF, 1, INF],
        "sum(x, axis=1)": [NAN] * 4,
        "f32(argmax(x, axis=1))": [0, 1, 2, 0],
        "f32(argmin(x, axis=1))": [0, 1, 0, 0],
        "f32(argmax(x))": 9,
    }
    expect(device, "f32", cases, x=x)


def test_sums_widen(device):
    inputs = {"h": np.full(3000, 31, np.float16), "c": np.full(3000, 127, np.int8)}
    cases = {
        "f64(sum(h))": 93000,
        "f64(cumsum(bf16(h))[2999])": 93000,
        "f64(prod(h[0..4]))": 31**4,
        "f64(sum(c))": 381000,
        "f64(sum(c > 0))": 3000,
        "f64(sum(u32(c) << 25))": 381000 * 2**25,
        "sum(f64(c) + 0.5)": 382500,
    }
    expect(device, "f64", cases, **inputs)


def test_any_and_all(device):
    x = np.arange(37)[None, :] >= array("i64", [[0], [1], [36], [37]])
    cases = {
        "any(x, axis=1)": x.any(1),
        "all(x, axis=1)": x.all(1),
        "any(x)": True,
        "all(x)": False,
    }
    expect(device, "bool", cases, x=x)


def test_user_functions(device):
    helpers = """
    fn gcd(a, b) {
      var (x, y) = (a, b)
      while y != 0 { (x, y) = (y, x % y) }
      return x
    }
    fn last_nonzero(left, right) { if right != 0 { return right }; return left }
    fn bounds(left, right) {
      let (low, high) = left
      return (minimum(low, right[0]), maximum(high, right[1]))
    }"""
    x = small("i32", (6, 35), limit=3) * np.arange(1, 7, dtype=np.int32)[:, None]
    latest = np.maximum.accumulate(np.where(x != 0, np.arange(35), 0), 1)
    cases = {
        "reduce(gcd, abs(x), 0, axis=1)": np.gcd.reduce(x, 1),
        "scan(last_nonzero, x, 0)": np.take_along_axis(x, latest, 1),
        "scan(maximum, x, -99, axis=0)": np.maximum.accumulate(x, 0),
        "reduce(bounds, (x, x), (99, -99), axis=0, keep=true)[0]": x.min(0, keepdims=True),
        "reduce(bounds, (x, x), (99, -99))[1]": x.max(),
    }
    expect(device, "i32", cases, helpers=helpers, x=x)


def stable_order(x, descending):
    def order(row):
        sign = -1 if descending else 1
        return sorted(
            range(len(row)), key=lambda i: (1, 0) if row[i] != row[i] else (0, sign * row[i])
        )

    rows = (x.astype(np.float64) if x.dtype.kind in "fV" else x).reshape(-1, x.shape[-1]).tolist()
    return np.reshape([order(row) for row in rows], x.shape)


ORDERED = """
kernel ordered(x: T[R, N], out values: T[R, 2 * N + K], out indices: i64[R, 2 * N + K],
               k: bool[K]) {
  (values[:, 0..N], indices[:, 0..N]) = sort(x[:, :])
  (values[:, N..2 * N], indices[:, N..2 * N]) = sort(x[:, :], descending=true)
  (values[:, 2 * N..2 * N + K], indices[:, 2 * N..2 * N + K]) = topk(x[:, :], K)
}"""


def check_order(device, x, count):
    values, indices = device.run(ORDERED, x=x, k=np.zeros(count, bool))
    falling = stable_order(x, descending=True)
    expected = np.concatenate([stable_order(x, descending=False), falling, falling[:, :count]], 1)
    assert_same(indices, expected)
    assert_same(values, np.take_along_axis(x, expected, 1), signed_zeros=True)


@pytest.mark.parametrize("dtype", ["bool", "i8", "u32", "i64", "u64", "bf16", "f32", "f64", "e5m2"])
def test_order_is_stable_with_nan_last(device, dtype):
    pool = np.resize(edge_values(dtype), 48)
    check_order(device, np.random.default_rng(0).permutation(pool).reshape(2, 24), 23)


@pytest.mark.parametrize(("rows", "length", "count"), [(3, 1, 1), (4, 256, 8), (1, 100, 40)])
def test_order_of_rows(device, rows, length, count):
    check_order(device, small("f32", (rows, length), limit=60), count)


def test_sort_of_other_ranks(device):
    long, cube = small("i32", 1024, limit=500), small("i32", (2, 3, 5))
    cases = {
        "sort(long)[1]": np.argsort(long, kind="stable"),
        "sort(cube)[1]": np.argsort(cube, kind="stable"),
        "topk(cube, 2)[1]": np.argsort(-cube, kind="stable")[..., :2],
    }
    expect(device, "i64", cases, long=long, cube=cube)


# The last row is too long for the registers of any GPU's block or cluster.
@pytest.mark.parametrize(("length", "count"), [(3000, 50), (9000, 200), (32000, 50), (300000, 3)])
def test_topk_of_a_long_row(device, length, count):
    source = """
    kernel best(x: f32[N], out values: f32[K], out indices: i64[K]) {
      (values[:], indices[:]) = topk(x[:], K)
    }"""
    x = small("f32", length, limit=length // 8)
    values, indices = device.run(source, x=x, pins={"K": count})
    assert_same(indices, np.argsort(-x, kind="stable")[:count])
    assert_same(values, x[indices])
