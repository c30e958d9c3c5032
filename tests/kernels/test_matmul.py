"""kernels/matmul.tile, and what users make of it."""

import numpy as np
import pytest
from devices import KERNELS
from numerics import TOLERANCES, assert_near, normal, wide
from values import assert_same, small

MATMUL = KERNELS / "matmul.tile"


def check(device, a, b, dtype="bf16", **options):
    c = device.run(MATMUL, a=a, b=b, **options)
    assert_near(c, wide(a) @ wide(b), TOLERANCES[dtype])


def operands(m, n, k, dtype="bf16"):
    return normal((m, k), dtype, 1), normal((k, n), dtype, 2)


@pytest.mark.parametrize("dtype", ["bf16", "f16"])
@pytest.mark.parametrize("size", [(256, 512, 192), (1000, 776, 328), (1, 7, 5), (64, 64, 509)])
def test_sizes(device, size, dtype):
    check(device, *operands(*size, dtype), dtype)


@pytest.mark.parametrize("dtype", ["bf16", "f16"])
def test_large(device, dtype):
    if device.name != "cuda":
        pytest.skip("too slow without a GPU")
    check(device, *operands(4096, 4096, 4096, dtype), dtype)


@pytest.mark.parametrize("depth", [64, 128])
def test_slots_that_threads_read_are_not_refilled_too_soon(device, depth):
    """A GPU shows that fault in few elements, and only under load. So the sums here are exact."""
    size = 4096 if device.name == "cuda" else 256
    a, b = small("f16", (size // 4, 2048), 1, 1), small("f16", (2048, size), 2, 1)
    expected = a.astype(np.float32) @ b.astype(np.float32)
    for _ in range(10 if device.name == "cuda" else 1):
        pins = {"BM": 16, "BN": 256, "BK": depth}
        assert_same(device.run(MATMUL, a=a, b=b, pins=pins), expected)


def test_nothing_to_sum_gives_zeros(device):
    a, b = operands(130, 264, 0)
    assert np.array_equal(wide(device.run(MATMUL, a=a, b=b)), np.zeros((130, 264)))


@pytest.mark.parametrize("which", ["a", "b", "c", "abc"])
def test_transposed_views(device, which):
    a, b = operands(200, 264, 136)
    tensors = {"a": a, "b": b, "c": np.zeros((200, 264), a.dtype)}
    tensors |= {name: np.asfortranarray(tensors[name]) for name in which}
    assert_near(device.run(MATMUL, **tensors), wide(a) @ wide(b), TOLERANCES["bf16"])


@pytest.mark.parametrize("shift", [1, 2, 4])
def test_shifted_base(device, shift):
    a, b = operands(72, 88, 80)
    c = np.zeros((72, 88), a.dtype)
    a, b, c = a[:, shift:], b[shift:, shift:], c[:, shift:]
    check(device, a, b, c=c, pins={"BM": 64, "BN": 64})


def test_rows_that_end_inside_a_vector(device):
    a, b = operands(72, 88, 80)
    check(device, a[:, :75], b[:75, :83], c=np.zeros((72, 88), a.dtype)[:, :83])


@pytest.mark.parametrize(
    "pins",
    [
        {"BM": 64, "BN": 64, "BK": 128},
        {"BM": 64, "BN": 256},
        {"BM": 192, "BN": 176},
        {"BM": 256, "BN": 128},
        {"BM": 16, "BN": 128},
        {"BM": 48, "BN": 40, "BK": 24},
        {"BM": 64, "BN": 320, "BK": 32},
        {"BN": 128, "warps": 4},
        {"BN": 128, "warps": 16},
        {"BM": 64, "BN": 128, "warps": 8},
        {"BM": 64, "BN": 64, "warps": 2},
        {"BM": 64, "BN": 64, "warps": 32},
        {"BM": 32, "BN": 32, "warps": 1},
        {"BM": 64, "BN": 64, "group": 3},
        {"BM": 64, "BN": 64, "persistent": 0},
        {"multicast": 1},
        {"BM": 16, "BN": 128, "multicast": 1, "stages": 2},
        {"BM": 64, "BN": 64, "multicast": 1, "stages": 2},
        {"BM": 128, "BN": 64, "multicast": 1, "group": 3},
        {"BM": 128, "BN": 128, "multicast": 1, "persistent": 0},
    ],
    ids=str,
)
def test_configurations(device, pins):
    check(device, *operands(328, 360, 200), pins=pins)


def test_bias_and_relu(device):
    source = """
    kernel linear(a: T[M, K], b: T[K, N], bias: T[N], out c: T[M, N])
      grid m in tiles(M, 128), n in tiles(N, 256)
    {
      var acc = zeros(f32, [128, 256])
      for k in tiles(K, 64) { acc = mma(a[m, k], b[k, n], acc) }
      c[m, n] = T(maximum(acc + bias[n], 0))
    }"""
    a, b = operands(200, 328, 136)
    bias = normal(328, "bf16", 3) * 8
    c = device.run(source, a=a, b=b, bias=bias)
    assert_near(c, np.maximum(wide(a) @ wide(b) + wide(bias), 0), TOLERANCES["bf16"])


def test_gated_pair_of_products(device):
    source = """
    kernel gated(x: T[M, K], w: T[N, K], u: T[N, K], out y: T[M, N])
      grid m in tiles(M, 128), n in tiles(N, 128)
    {
      var gate = zeros(f32, [128, 128])
      var up = zeros(f32, [128, 128])
      for k in tiles(K, 64) {
        let rows = x[m, k]
        gate += mma(rows, transpose(w[n, k]))
        up += mma(rows, transpose(u[n, k]))
      }
      y[m, n] = T(gate * sigmoid(gate) * up)
    }"""
    x, w, u = (normal((136, 200), "f16", seed) for seed in range(3))
    gate, up = wide(x) @ wide(w).T, wide(x) @ wide(u).T
    assert_near(device.run(source, x=x, w=w, u=u), gate / (1 + np.exp(-gate)) * up, 1e-3)


@pytest.mark.parametrize("apart", [32, 64])
def test_two_stores_keep_their_order_where_they_meet(device, apart):
    source = """
    kernel twice(a: T[64, 64], b: T[64, 64], out c: f32[64, 64 + apart],
                 const apart: i64, at: i64) {
      let product = mma(a[:, :], b[:, :])
      c[:, span(64 * at, 64)] = product
      c[:, span(64 * at + apart, 64)] = -product
    }"""
    a, b = operands(64, 64, 64)
    product = wide(a) @ wide(b)
    c = device.run(source, a=a, b=b, apart=apart, at=0)
    assert_near(c, np.hstack([product[:, :apart], -product]), 1e-5)


def test_paired_blocks_add_to_the_result_once(device):
    source = MATMUL.read_text().replace("out c", "inout c").replace("= T(acc)", "+= T(acc)")
    a, b = operands(300, 256, 64)
    c = normal((300, 256), "bf16", 3) * 8
    result = device.run(source, a=a, b=b, c=c, pins={"multicast": 1})
    assert_near(result, wide(c) + wide(a) @ wide(b), 2 * TOLERANCES["bf16"])


def test_batched(device):
    source = """
    kernel batched(a: T[B, M, K], b: T[B, K, N], out c: f32[B, M, N])
      grid i in 0..B, m in tiles(M, 64), n in tiles(N, 64)
    {
      var acc = zeros(f32, [64, 64])
      for k in tiles(K, 64) { acc = mma(a[i, m, k], b[i, k, n], acc) }
      c[i, m, n] = acc
    }"""
    a, b = normal((3, 100, 72), "bf16", 1), normal((3, 72, 136), "bf16", 2)
    assert_near(device.run(source, a=a, b=b), wide(a) @ wide(b), 1e-5)


def test_gathered_rows_and_scattered_result(device):
    source = """
    kernel routed(a: T[R, K], rows: i32[M], b: T[K, N], out c: f32[R, N])
      grid m in tiles(M, 64), n in tiles(N, 64)
    {
      let chosen = load(rows[m], pad=-1)
      var acc = zeros(f32, [64, 64])
      for k in tiles(K, 64) { acc = mma(a[chosen, k], b[k, n], acc) }
      c[chosen, n] = acc
    }"""
    a, b = operands(150, 72, 136)
    rows = np.random.default_rng(0).permutation(150)[:100].astype(np.int32)
    expected = np.zeros((150, 72))
    expected[rows] = wide(a)[rows] @ wide(b)
    c = device.run(source, a=a, rows=rows, b=b, c=np.zeros((150, 72), np.float32))
    assert_near(c, expected, 1e-5)


def test_dequantised_weights(device):
    source = """
    kernel dequantised(a: f16[M, K], w: i8[K, N], scale: f16[N], out c: f32[M, N])
      grid m in tiles(M, 64), n in tiles(N, 64)
    {
      var acc = zeros(f32, [64, 64])
      for k in tiles(K, 64) { acc = mma(a[m, k], f16(w[k, n]) * scale[n], acc) }
      c[m, n] = acc
    }"""
    a, scale = normal((70, 208), "f16"), normal(80, "f16")
    w = np.random.default_rng(0).integers(-128, 128, (208, 80), np.int8)
    c = device.run(source, a=a, w=w, scale=scale)
    assert_near(c, wide(a) @ wide(w.astype(np.float16) * scale), 1e-5)


@pytest.mark.parametrize("piece", [128, 72])
def test_split_sum_stops_at_each_limit(device, piece):
    source = """
    kernel split(a: T[M, K], b: T[K, N], inout c: f32[M, N], const piece: i64)
      grid part in tiles(K, piece), m in tiles(M, 64), n in tiles(N, 64)
    {
      var acc = zeros(f32, [64, 64])
      for k in tiles(part.start, part.end, 64) { acc = mma(a[m, k], b[k, n], acc) }
      atomic_add(c[m, n], acc)
    }"""
    a, b = operands(70, 80, 328)
    c = device.run(source, a=a, b=b, c=np.zeros((70, 80), np.float32), piece=piece)
    assert_near(c, wide(a) @ wide(b), 1e-5)


@pytest.mark.parametrize(("first", "limit"), [(0, 37), (-24, 100), (40, 64)])
def test_result_is_stored_only_inside_its_span(device, first, limit):
    source = """
    kernel window(a: T[64, 64], out c: T[M, 64], first: i64, limit: i64) {
      c[span(first, 64, limit), :] = T(mma(a[:, :], a[:, :]))
    }"""
    a = normal((64, 64), "f16")
    c = device.run(source, a=a, c=np.ones((80, 64), np.float16), first=first, limit=limit)
    expected = np.ones((80, 64))
    rows = np.arange(max(first, 0), min(first + 64, limit))
    expected[rows] = (wide(a) @ wide(a))[rows - first]
    assert_near(c, expected, 1e-3)


def test_operand_that_is_also_the_result(device):
    source = """
    kernel square(inout x: f16[64, 64]) {
      for i in 0..2 { x[:, :] = f16(mma(x[:, :], x[:, :]) / 8) }
    }"""
    expected = x = normal((64, 64), "f16")
    for _ in range(2):
        expected = (wide(expected) @ wide(expected) / 8).astype(np.float16)
    assert_near(device.run(source, x=x), wide(expected), 1e-3)
