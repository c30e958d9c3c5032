"""What a tensor core still reads must stay as it is, whatever else the kernel does."""

import numpy as np
import pytest
from numerics import wide
from values import assert_same, small


@pytest.mark.parametrize("depth", [64, 40])
def test_the_left_operand_and_the_accumulator_hold_equal_constants(device, depth):
    source = """
    kernel halves(a: f16[64, K], b: f16[K, 64], c: f32[64, 64], out y: f32[64, 64]) {
      y[:, :] = mma(where(iota(K) >= 32, a[:, :], 0), b[:, :], where(iota(64) >= 32, c[:, :], 0))
    }"""
    a, b, c = small("f16", (64, depth), 1), small("f16", (depth, 64), 2), small("f32", (64, 64), 3)
    expected = wide(a[:, 32:]) @ wide(b[32:]) + np.where(np.arange(64) >= 32, c, 0)
    assert_same(device.run(source, a=a, b=b, c=c), expected)


def test_a_variable_starts_out_equal_to_the_padding_of_a_late_product(device):
    source = """
    kernel late(q: f16[64, 16], k: f16[S, 16], out o: f32[64, 16], trips: i64) {
      let query = q[:, :]
      var acc = zeros(f32, [64, 16])
      for n in tiles(S, 24) {
        let p = mma(query, transpose(k[n, :]))
        var bits = u32(0)
        for i in 0..trips { bits |= u32(i * n.start) }
        acc = mma(f16(p + bits), k[n, :], acc)
      }
      o[:, :] = acc
    }"""
    q, k = small("f16", (64, 16), 1), small("f16", (100, 16), 2)
    expected = (wide(q) @ wide(k).T + np.arange(100) // 24 * 24) @ wide(k)
    assert_same(device.run(source, q=q, k=k, trips=2), expected)


def test_a_conversion_runs_beside_a_product_of_a_computed_right_operand(device):
    source = """
    kernel beside(a: f16[64, 64], b: f16[64, N], v: f16[N, 64], out y: f32[64, 64]) {
      let q = a[:, :]
      var acc = zeros(f32, [64, 64])
      for n in tiles(N, 64) {
        let s = mma(q, b[:, n] * 2)
        acc = mma(f16(s), v[n, :], (((acc + transpose(s)) * -1 + 1) * -1 + 2) * -1 + 3)
      }
      y[:, :] = acc
    }"""
    a, b, v = small("f16", (64, 64), 1), small("f16", (64, 256), 2), small("f16", (256, 64), 3)
    acc = 0
    for n in range(0, 256, 64):
        s = 2 * wide(a) @ wide(b[:, n : n + 64])
        acc = s @ wide(v[n : n + 64]) - (acc + s.T) + 2
    assert_same(device.run(source, a=a, b=b, v=v), acc)


@pytest.mark.parametrize("stages", [1, 2])
def test_a_mask_is_loaded_one_trip_before_the_operand_that_it_cuts(device, stages):
    source = """
    kernel masked(a: f16[64, K], b: f16[K, 64], w: f32[64, K], out y: f32[64, 64]) {
      var (acc, keep) = (zeros(f32, [64, 64]), zeros(f32, [64, 64]))
      for k in tiles(K, 64) {
        acc = mma(load(a[:, k], mask=keep >= 0), b[k, :], acc)
        keep = w[:, k]
      }
      y[:, :] = acc
    }"""
    a, b, w = small("f16", (64, 512), 1), small("f16", (512, 64), 2), small("f32", (64, 512), 3)
    kept = np.pad(w, ((0, 0), (64, 0)))[:, :512] >= 0
    assert_same(
        device.run(source, a=a, b=b, w=w, pins={"stages": stages}), wide(a * kept) @ wide(b)
    )
