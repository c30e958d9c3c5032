"""`mma` on every operand type, on odd extents, and in loops of few trips."""

import numpy as np
import pytest
from devices import DTYPES
from numerics import assert_near, normal, wide
from values import WARPS, assert_close, small

import tilec

WHOLE = """
kernel whole(a: A[M, K], b: B[K, N], out c: C[M, N]) { c[:, :] = mma(a[:, :], b[:, :]) }
kernel computed(a: A[M, K], b: B[K, N], out c: C[M, N]) {
  c[:, :] = mma(load(a[:, :], pad=1), load(b[:, :], pad=1))
}"""

LOOP = """
kernel loop(a: T[M, K], b: T[K, N], out c: f32[M, N], start: f32 = 0)
  tune BM in (64), BN in (64), BK in (64)
  grid m in tiles(M, BM), n in tiles(N, BN)
{
  var acc = full(f32, [BM, BN], start)
  for k in tiles(K, BK) { acc = mma(a[m, k], b[k, n], acc) }
  c[m, n] = acc
}"""


def accumulator(dtype):
    return {"i8": "i32", "u8": "i32", "f64": "f64"}.get(dtype, "f32")


@pytest.mark.parametrize("entry", ["whole", "computed"])
@pytest.mark.parametrize("size", [(64, 64, 64), (19, 40, 35)], ids=str)
@pytest.mark.parametrize(
    "types", ["f16", "bf16", "f32", "f64", "i8", "u8", "e4m3", "e5m2", "e4m3 e5m2"]
)
def test_operand_types(device, types, size, entry):
    m, n, k = size
    left, right = types.split()[0], types.split()[-1]
    a, b = small(left, (m, k), 1, limit=3), small(right, (k, n), 2, limit=3)
    c = device.run(WHOLE, entry, a=a, b=b, pins={"C": accumulator(left)})
    assert np.array_equal(c, wide(a) @ wide(b))


@pytest.mark.parametrize("dtype", ["e4m3", "i8"])
def test_bytes_with_the_summed_axis_contiguous(device, dtype):
    a, b = small(dtype, (128, 256), 1, limit=3), small(dtype, (96, 256), 2, limit=3).T
    c = device.run(WHOLE, "whole", a=a, b=b, pins={"C": accumulator(dtype)})
    assert np.array_equal(c, wide(a) @ wide(b))


@pytest.mark.parametrize("rows", [64, 16])
def test_tf32_rounds_its_operands(device, rows):
    source = """
    kernel product(a: f32[M, K], b: f32[K, N], out c: f32[M, N]) {
      var acc = zeros(f32, [M, N])
      for k in tiles(K, 32) { acc = mma(tf32(a[:, k]), tf32(b[k, :]), acc) }
      c[:, :] = acc
    }"""
    # In this range f16 has the precision of tf32.
    a, b = normal((rows, 100), "f32", 1) + 5, normal((100, 48), "f32", 2) + 5
    expected = wide(a.astype(np.float16)) @ wide(b.astype(np.float16))
    assert_near(device.run(source, a=a, b=b), expected, 2e-6)


@pytest.mark.parametrize("warps", WARPS)
@pytest.mark.parametrize(
    ("size", "dtype"), [((1, 80, 96), "f16"), ((3, 7, 5), "f32"), ((64, 64, 509), "bf16")], ids=str
)
def test_odd_sizes(device, size, dtype, warps):
    m, n, k = size
    a, b = np.ones((m, k), DTYPES[dtype]), np.ones((k, n), DTYPES[dtype])
    c = device.run(WHOLE, "whole", a=a, b=b, pins={"C": "f32", "warps": warps})
    assert np.array_equal(c, np.full((m, n), k))


@pytest.mark.parametrize("warps", WARPS)
def test_row_sums_of_a_product(device, warps):
    source = """
    kernel sums(a: f16[64, 64], b: f16[64, 64], out s: f32[64]) {
      s[:] = sum(mma(a[:, :], b[:, :]), axis=1)
    }"""
    b = np.tile(np.arange(64, dtype=np.float16), (64, 1))
    sums = device.run(source, a=np.ones_like(b), b=b, pins={"warps": warps})
    assert np.array_equal(sums, np.full(64, 129024))


@pytest.mark.parametrize("stages", [1, 2, 3, 4, 8])
@pytest.mark.parametrize("warps", WARPS)
def test_few_trips_at_every_depth(device, stages, warps):
    ones = np.ones((320, 320), np.float16)
    for trips, expected in [(0, 7), (1, 71), (2, 135), (5, 327)]:
        k = 64 * trips
        c = device.run(
            LOOP,
            a=ones[:192, :k],
            b=ones[:k, :128],
            start=7,
            pins={"stages": stages, "warps": warps},
        )
        assert np.array_equal(c, np.full((192, 128), expected))


@pytest.mark.parametrize("warps", WARPS)
def test_f32_keeps_its_precision(device, warps):
    identity = np.eye(64, dtype=np.float32)
    c = device.run(LOOP, a=identity * np.float32(1 + 2**-12), b=identity, pins={"warps": warps})
    assert np.array_equal(c, identity * 1.000244140625)


@pytest.mark.parametrize("depth", [128, 256])
@pytest.mark.parametrize("warps", WARPS)
def test_fp8_sums_are_promoted(device, depth, warps):
    v = np.array([256] + [0] * 127 + [1] * 8064, np.float32).astype(DTYPES["e4m3"])
    c = device.run(LOOP, a=v[None, :], b=v[:, None], pins={"BK": depth, "warps": warps})
    assert c[0, 0] == 73600


@pytest.mark.parametrize("columns", [144, 192, 208])
def test_promoted_sums_of_any_width(device, columns):
    a, b = small("e4m3", (130, 400), 1, limit=3), small("e4m3", (224, 400), 2, limit=3).T
    c = device.run(LOOP, a=a, b=b, pins={"BM": 128, "BN": columns, "BK": 128})
    assert np.array_equal(c, wide(a) @ wide(b))


@pytest.mark.parametrize("run", [4, 8])
@pytest.mark.parametrize("dtype", ["u8", "bf16", "f32", "i64"])
def test_a_short_fold_of_coordinates_beside_a_product(device, dtype, run):
    """Two or four lanes want each fold, and share the work."""
    source = f"""
    kernel shifted(a: f16[64, 64], b: f16[64, 64], out c: f32[64, 64]) {{
      let place = iota(64)[:, new, new] * 3 + iota({64 // run})[:, new] * 5 + iota(3) * 7
      let top = max({dtype}(place % 101), axis=2, keep=true)
      c[:, :] = mma(a[:, :], b[:, :]) + reshape(f32(top + {dtype}(iota({run}))), [64, 64])
    }}"""
    a, b = small("f16", (64, 64), 1, limit=3), small("f16", (64, 64), 2, limit=3)
    row, column, step = np.ogrid[:64, :64, :3]
    top = ((row * 3 + column // run * 5 + step * 7) % 101).max(axis=2)
    assert np.array_equal(
        device.run(source, a=a, b=b), wide(a) @ wide(b) + top + np.arange(64) % run
    )


def test_product_of_a_product(device):
    source = """
    kernel chain(a: f16[64, 32], b: f16[32, 48], c: f16[64, 64], out y: f32[48, 64]) {
      let first = f16(mma(a[:, :], b[:, :]))
      y[:, :] = mma(transpose(first), c[:, :]) + transpose(mma(c[:, :], first))
    }"""
    a, b = small("f16", (64, 32), 1, limit=3), small("f16", (32, 48), 2, limit=3)
    c = small("f16", (64, 64), 3, limit=3)
    first = wide(a) @ wide(b)
    assert np.array_equal(device.run(source, a=a, b=b, c=c), first.T @ c + (c @ first).T)


def test_products_under_branches_and_early_exits(device):
    source = """
    kernel sparse(a: f16[64, K], b: f16[K, 64], kinds: i32[T], out c: f32[64, 64]) {
      var acc = zeros(f32, [64, 64])
      for k in tiles(K, 64) {
        let kind = kinds[k.start // 64]
        if kind < 0 { break }
        if kind > 0 { acc = mma(a[:, k], b[k, :], acc) }
      }
      c[:, :] = acc
    }"""
    a, b = small("f16", (64, 384), 1, limit=3), small("f16", (384, 64), 2, limit=3)
    kept = np.repeat([1, 0, 1, 1, 0, 0], 64)
    c = device.run(source, a=a, b=b, kinds=np.array([1, 0, 1, 1, -1, 1], np.int32))
    assert np.array_equal(c, wide(a) * kept @ wide(b))


def test_too_much_shared_memory(device):
    if not device.is_gpu:
        pytest.skip("the CPU has no such limit")
    a = np.ones((256, 256), np.float16)
    with pytest.raises(tilec.DoesNotFitError, match=r"needs \d+ bytes.* has \d+; stages=\d would"):
        device.run(LOOP, a=a, b=a, pins={"BM": 128, "BN": 128, "BK": 128, "stages": 8})
    source = LOOP.replace("BK in (64)", "BK in (2048, 64)")
    assert np.array_equal(device.run(source, a=a, b=a), np.full((256, 256), 256))


def test_turns_at_an_exponential_that_starts_its_loop(device):
    source = """
    kernel first(a: f16[128, K], b: f16[K, 128], out y: f32[128, 128]) {
      var s = zeros(f32, [128, 128])
      for k in tiles(K, 64) {
        let p = exp2(s)
        s = mma(a[:, k], b[k, :]) * 0.01 + p
      }
      y[:, :] = s
    }"""
    a, b = small("f16", (128, 128), 0, 1), small("f16", (128, 128), 1, 1)
    s = np.zeros((128, 128))
    for k in (slice(0, 64), slice(64, 128)):
        s = a[:, k].astype(np.float64) @ b[k].astype(np.float64) * 0.01 + np.exp2(s)
    assert_close(device.run(source, a=a, b=b, pins={"turns": 2}), s, 1e-5)
