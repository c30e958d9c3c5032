"""kernels/attention.tile against its formula."""

import numpy as np
import pytest
from devices import KERNELS
from numerics import assert_near, normal, wide
from values import WARPS

ATTENTION = KERNELS / "attention.tile"


def reference(q, k, v, causal):
    k, v = (np.repeat(wide(x), q.shape[1] // k.shape[1], axis=1) for x in (k, v))
    queries, keys = q.shape[2], k.shape[2]
    weights = np.exp(wide(q) @ k.swapaxes(2, 3) / np.sqrt(q.shape[3]))
    if causal:
        weights *= np.arange(keys) <= np.arange(queries)[:, None] + keys - queries
    totals = weights.sum(axis=3, keepdims=True)
    return weights @ v / np.where(totals == 0, 1, totals)


def check(device, queries, keys, depth, causal, dtype="bf16", heads=(2, 1), pins=None):
    q = normal((1, heads[0], queries, depth), dtype, 1)
    k, v = (normal((1, heads[1], keys, depth), dtype, seed) for seed in (2, 3))
    o = device.run(ATTENTION, q=q, k=k, v=v, causal=causal, pins=pins)
    assert_near(o, reference(q, k, v, causal), 6e-3 if dtype == "bf16" else 1e-3)


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("depth", [64, 80, 96, 128])
def test_depths(device, depth, causal):
    check(device, 200, 333, depth, causal)


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("lengths", [(256, 256), (300, 130), (1, 257), (5, 1), (7, 0)], ids=str)
def test_lengths_with_grouped_heads(device, lengths, causal):
    check(device, *lengths, 64, causal, "f16", heads=(4, 2))


@pytest.mark.parametrize(
    "pins",
    [
        {"BM": 64, "BN": 64},
        {"BM": 192, "BN": 64},
        {"BN": 176},
        {"BM": 16, "BN": 64},
        {"BM": 64, "warps": 8},
        {"overlap": 0},
        {"turns": 0},
        {"turns": 2},
        {"BM": 192, "overlap": 0, "stages": 1},
        {"stages": 1},
        {"stages": 2, "persistent": 1},
    ],
    ids=str,
)
def test_configurations(device, pins):
    check(device, 400, 450, 64, True, pins=pins)


@pytest.mark.parametrize("queries", [256, 300])
def test_neighbours_share_their_keys(device, queries):
    check(device, queries, 450, 128, False, heads=(3, 1), pins={"multicast": 1})


@pytest.mark.parametrize("queries", [64, 330, 520])
def test_persistent_blocks_take_heavy_and_light_tiles_together(device, queries):
    check(device, queries, 200, 64, True, heads=(3, 1), pins={"BM": 64, "persistent": 1})


def test_keys_beyond_the_last_query_are_never_used(device):
    """They lie inside the tensor, where the copy engine does not stop by itself."""
    q = np.zeros((1, 1, 128, 64), np.float16)
    v = np.full((1, 1, 128, 64), np.nan, np.float16)
    v[:, :, :64] = 2
    pins = {"BM": 64, "BN": 128}
    o = device.run(ATTENTION, q=q, k=v, v=v, causal=True, pins=pins)
    assert np.array_equal(o[:, :, :64], v[:, :, :64])


@pytest.mark.parametrize(("length", "expected"), [(2, 3), (0, 0)])
@pytest.mark.parametrize("warps", WARPS)
def test_padding_that_holds_nan(device, length, expected, warps):
    source = ATTENTION.read_text().replace("scale: f32", "length: i32, scale: f32")
    source = source.replace("else { SK }", "else { i64(length) }")
    v = np.repeat(np.array([2, 4, np.nan, np.nan], np.float16), 64).reshape(1, 1, 4, 64)
    o = device.run(
        source,
        q=np.zeros_like(v),
        k=v,
        v=v,
        length=length,
        pins={"warps": warps, "BM": 64, "BN": 64},
    )
    assert np.array_equal(o, np.full_like(v, expected))


@pytest.mark.parametrize("stages", [1, 2])
def test_loops_in_a_row_share_their_rings(device, stages):
    """Rings of their own would not fit at this depth."""
    text = ATTENTION.read_text()
    begin, end = text.index("  for n in tiles("), text.index("  o[b, h, m, :]")
    body = text[begin:end].split("\n", 1)[1]
    loops = f"for n in tiles(SK // 2, BN) {{\n{body}for n in tiles(SK // 2, SK, BN) {{\n{body}"
    q, k, v = (normal((1, 3, 600, 128), "f16", seed) for seed in range(3))
    source = text[:begin] + loops + text[end:]
    o = device.run(source, q=q, k=k, v=v, pins={"stages": stages, "BN": 128})
    assert_near(o, reference(q, k, v, causal=False), 1e-3)


@pytest.mark.parametrize("stages", [1, 2])
def test_whole_attentions_in_a_row_share_the_ring_of_their_queries(device, stages):
    """Six queries would not fit beside the keys."""
    header, body = ATTENTION.read_text().split("\n{\n")
    header = header.replace("h in 0..H, ", "")
    source = f"{header} {{ static for h in 0..6 {{\n{body} }}"
    q, k, v = (normal((1, 6, 300, 128), "f16", seed) for seed in range(3))
    o = device.run(source, q=q, k=k, v=v, pins={"stages": stages, "BM": 128, "BN": 128})
    assert_near(o, reference(q, k, v, causal=False), 1e-3)


def test_least_finite_float_as_the_first_maximum(device):
    """The first 100 queries see no key, and subtract it from scores of -inf."""
    source = ATTENTION.read_text().replace("[BM, 1], -inf)", "[BM, 1], -3.4e38)")
    assert "-3.4e38" in source
    q, k = normal((1, 1, 128, 64), "f16", 1), normal((1, 1, 28, 64), "f16", 2)
    o = device.run(source, q=q, k=k, v=k, causal=True)
    assert_near(o, reference(q, k, k, causal=True), 1e-3)


@pytest.mark.parametrize("mask", [-1e12, -3.4e38])
def test_a_finite_mask_before_the_scale_gives_equal_weights(device, mask):
    source = """
    kernel weights(q: f16[64, 64], out y: f32[64, 64], mask: f32) {
      let s = where(iota(64) < iota(64)[:, new], mma(q[:, :], q[:, :]), mask) * 0.125
      let p = exp(s - max(s, axis=1, keep=true))
      y[:, :] = p / sum(p, axis=1, keep=true)
    }"""
    y = device.run(source, q=normal((64, 64), "f16"), mask=mask)
    assert_near(y[:2], np.stack([np.full(64, 1 / 64), np.arange(64) == 0]), 1e-6)
