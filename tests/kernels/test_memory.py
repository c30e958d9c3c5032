"""Loads, stores and atomics."""

import ctypes

import numpy as np
import pytest
from devices import DTYPES
from values import FLOATS, INF, INTEGERS, NAN, STORED, WARPS, array, assert_same, shifted, small

import tilec

COPY = """
kernel copy(x: T[M, N], out y: T[M, N]) grid m in tiles(M, 8), n in tiles(N, 48) {
  y[m, n] = x[m, n]
}"""


@pytest.mark.parametrize("dtype", STORED)
def test_a_copy_keeps_every_bit(device, dtype):
    size = np.dtype(DTYPES[dtype]).itemsize
    raw = np.random.default_rng(0).integers(0, 2 if dtype == "bool" else 256, (11, 67 * size))
    x = raw.astype(np.uint8).view(DTYPES[dtype])
    assert device.run(COPY, x=x).tobytes() == x.tobytes()


VIEWS = {
    "contiguous": lambda x: x.copy(),
    "transposed": lambda x: x.T.copy().T,
    "shifted": lambda x: shifted(x, 1),
    "padded": lambda x: np.pad(x, ((0, 0), (0, 3)))[:, : x.shape[1]],
    "stepped": lambda x: np.repeat(x, 2, 1)[:, ::2],
    "reversed": lambda x: x[::-1, ::-1].copy()[::-1, ::-1],
}


@pytest.mark.parametrize("warps", WARPS)
def test_one_kernel_on_one_view_after_another(device, warps):
    x, pins = small("f16", (24, 64), limit=1000), {"warps": warps}
    for name, view in VIEWS.items():
        assert_same(device.run(COPY, x=view(x), pins=pins), x, f"from {name}")
        assert_same(device.run(COPY, x=x, y=view(np.zeros_like(x)), pins=pins), x, f"to {name}")
    repeated = np.broadcast_to(x[:1], x.shape)
    assert_same(device.run(COPY, x=repeated, pins=pins), repeated)


def test_ranks_zero_and_six(device):
    source = """
    kernel k(x: i32[A, B, C, D, E, F], s: i32[], out y: i32[F, E, D, C, B, A], inout t: i32[]) {
      y[:, :, :, :, :, :] = transpose(x[:, :, :, :, :, :]) + s[]
      t[] += s[]
    }"""
    x = small("i32", (2, 3, 1, 2, 5, 4), limit=99)
    y, t = device.run(source, x=x, s=array("i32", 7), t=array("i32", 1))
    assert_same(y, x.T + 7)
    assert t == 8


def test_reads_outside_give_zero_or_the_pad(device):
    source = """
    kernel k(x: f32[N], at: i64, limit: i64, out y: f32[7, 8]) {
      let s = span(at, 8, limit)
      y[0, :] = x[at..at + 8]
      y[1, :] = x[s]
      y[2, :] = x[s.index]
      y[3, :] = x[at]
      y[4, :] = load(x[s], pad=-inf)
      y[5, :] = load(x[s], mask=iota(8) % 2 == 0, pad=f32(iota(8)) + 100)
      y[6, :] = load(x[at], mask=limit > 3, pad=nan)
    }"""
    x = array("f32", [1, 2, 3, 4, 5])
    far = [(2**32 + 1, 2**40), (-(2**32) + 1, 9), (2**63 - 9, 2**63 - 1), (-(2**63), 2**63 - 1)]
    for at, limit in [(0, 5), (-3, 3), (2, 99), (5, 9), (1, 0), (1, -(2**63)), *far]:
        index = [at + i for i in range(8)]
        inside = np.array([0 <= i < 5 for i in index])
        valid = inside & [i < limit for i in index]
        read = np.where(inside, [i + 1 for i in index], 0)
        expected = [
            read,
            read * valid,
            read,
            [read[0]] * 8,
            np.where(valid, read, -INF),
            np.where(valid & (np.arange(8) % 2 == 0), read, np.arange(100, 108)),
            [read[0] if inside[0] and limit > 3 else NAN] * 8,
        ]
        assert_same(device.run(source, x=x, at=at, limit=limit), expected, f"{at}, {limit}")


def test_writes_outside_do_nothing(device):
    source = """
    kernel k(at: i64, limit: i64, out y: i32[R, N]) {
      let v = i32(iota(8)) + 1
      y[0, at..at + 8] = v
      y[1, span(at, 8, limit)] = v
      y[2, at + iota(8)] = v
      y[3, at] = 1
      store(y[4, at..at + 8], v, mask=v % 2 == 1)
      store(y[5, 0..8], 1, mask=at > 0)
      y[-1, 0..8] = v
      y[R, 0..8] = v
    }"""
    for at, limit in [(0, 5), (-3, 3), (2, 99), (5, 9), (2**32 + 1, 2**40), (-(2**32), 9)]:
        column = np.arange(5)
        v = column - at + 1
        hit = (v >= 1) & (v <= 8)
        masks = [hit, hit & (column < limit), hit, column == at, hit & (v % 2 == 1)]
        expected = [*(np.where(mask, v, -9) for mask in masks), [1 if at > 0 else -9] * 5]
        y = np.full((6, 9), -9, np.int32)[:, 2:7]
        assert_same(device.run(source, at=at, limit=limit, y=y), expected, f"{at}, {limit}")


def test_an_empty_tensor_reads_as_zero(device):
    source = "kernel k(x: f32[N], out y: f32[4]) { y[:] = x[0..4] + x[0] + x[iota(4)] + f32(N) }"
    assert device.run(source, x=array("f32", [])).tolist() == [0] * 4


def test_stores_broadcast(device):
    source = """
    kernel k(out y: i64[4, 3, 5]) {
      y[0, :, :] = 7
      y[1, :, :] = iota(5)
      y[2, :, :] = iota(3)[:, new]
      y[3, new, :, :] = iota(5)[new, new, new, :]
    }"""
    parts = np.broadcast_arrays(7, np.arange(5), np.arange(3)[:, None], np.arange(5))
    assert_same(device.run(source), parts)


@pytest.mark.parametrize("index_type", ["i32", "i64", "u8"])
def test_gather_and_scatter_rows(device, index_type):
    source = """
    kernel k(table: f16[V, D], rows: I[N], out picked: f16[N, D], out spread: f16[V, D])
      grid n in tiles(N, 16)
    {
      let t = table[rows[n], :]
      picked[n, :] = t
      store(spread[rows[n], :], -t, mask=n.valid[:, new])
    }"""
    table = small("f16", (200, 40), limit=500)
    rows = np.random.default_rng(0).permutation(220)[:37].astype(DTYPES[index_type])
    picked, spread = device.run(source, table=table, rows=rows, spread=np.ones_like(table))
    assert_same(picked, np.pad(table, ((0, 20), (0, 0)))[rows])
    assert_same(spread, np.where(np.isin(np.arange(200), rows)[:, None], -table, 1))


def test_one_of_duplicate_scatter_indices_wins(device):
    y = device.run("kernel k(out y: i64[3]) { y[iota(300) % 3] = iota(300) }")
    assert [value % 3 for value in y] == [0, 1, 2]
    assert all(0 <= value < 300 for value in y)


@pytest.mark.parametrize("warps", WARPS)
def test_a_block_sees_its_own_writes(device, warps):
    source = """
    kernel k(inout x: i64[1024], out y: i64[3, 1024]) {
      let i = iota(1024)
      x[:] = i
      y[0, :] = x[1023 - i]
      x[1023 - i] = i * 2
      y[1, :] = x[:]
      for trip in 0..3 { x[:] = x[(i + 100) % 1024] + x[7] }
      y[2, :] = x[:]
    }"""
    _, y = device.run(source, x=np.zeros(1024, np.int64), pins={"warps": warps})
    falling = np.arange(1023, -1, -1)
    last = falling * 2
    for _ in range(3):
        last = np.roll(last, -100) + last[7]
    assert_same(y, [falling, falling * 2, last])


def test_program_order_holds_when_two_arguments_are_one_buffer(device):
    source = """
    kernel k(a: i32[N], out b: i32[N], out y: i32[2, N]) {
      y[0, :] = a[:]
      b[:] = a[N - 1 - iota(N)] + 1
      y[1, :] = a[:]
    }"""
    x = np.arange(512, dtype=np.int32)
    assert_same(device.run(source, a=x, b=x.copy())[1], [x, x])
    assert_same(device.run(source, a=x, b=x)[1], [x, x[::-1] + 1])


@pytest.mark.parametrize("dtype", INTEGERS + FLOATS)
def test_atomics_apply_every_duplicate(device, dtype):
    operations = {"add": np.add, "max": np.maximum, "min": np.minimum}
    if dtype in INTEGERS:
        operations |= {"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor}
    updates = "\n".join(
        f"atomic_{name}(y[{row}, bins[n]], x[n], mask=n.valid)"
        for row, name in enumerate(operations)
    )
    source = f"""
    kernel k(x: T[N], bins: i32[N], inout y: T[R, B]) grid n in tiles(N, 24) {{ {updates} }}"""
    x, bins = small(dtype, 70, limit=3), small("i32", 70, seed=1, limit=9) + 8
    y = small(dtype, (len(operations), 15), seed=2)
    expected = y.copy()
    inside = (bins >= 0) & (bins < 15)
    for row, operation in zip(expected, operations.values(), strict=True):
        operation.at(row, bins[inside], x[inside])
    assert_same(device.run(source, x=x, bins=bins, y=y), expected)


@pytest.mark.parametrize("warps", WARPS)
def test_atomics_give_the_old_value_once(device, warps):
    source = """
    kernel k(inout count: i32[2], out tickets: i32[5, 7]) grid b in 0..5 {
      tickets[b, 0..6] = atomic_add(count[zeros(i64, [6])], 1)
      tickets[b, 6] = atomic_add(count[1], 10)
    }"""
    count, tickets = device.run(source, count=array("i32", [0, 0]), pins={"warps": warps})
    assert count.tolist() == [30, 50]
    assert sorted(tickets[:, :6].ravel()) == list(range(30))
    assert sorted(tickets[:, 6]) == [0, 10, 20, 30, 40]


@pytest.mark.parametrize("dtype", ["u8", "f16", "i32", "f32", "i64"])
def test_swap_and_compare_and_swap(device, dtype):
    source = """
    kernel k(inout y: T[2, 4], out old: T[2, 5]) {
      let mask = iota(5) != 1
      old[0, :] = atomic_swap(y[0, 0..5], T(iota(5) + 10), mask=mask)
      old[1, :] = atomic_cas(y[1, 0..5], 3, T(iota(5) + 10), mask=mask)
    }"""
    y, old = device.run(source, y=array(dtype, [[1, 2, 3, 4], [3, 3, 3, 4]]))
    assert y.tolist() == [[10, 2, 12, 13], [10, 3, 12, 4]]
    assert old.tolist() == [[1, 0, 3, 4, 0], [3, 0, 3, 4, 0]]


def test_float_atomic_extrema_skip_nan(device):
    source = """
    kernel k(x: f32[4], inout y: f32[2, 4]) { atomic_max(y[0], x[:]); atomic_min(y[1], x[:]) }"""
    x, y = array("f32", [NAN, -2, -3, INF]), array("f32", [[1, NAN, -5, -1]] * 2)
    assert_same(device.run(source, x=x, y=y), [[1, -2, -3, INF], [1, -2, -5, -1]])


def test_a_second_grid_axis_of_70000(device):
    source = "kernel k(inout y: u8[R, N]) grid r in 0..R, n in 0..N { y[r, n] += u8(n % 251) }"
    rows = 1 if device.is_simulated else 2
    y = device.run(source, y=np.ones((rows, 70000), np.uint8))
    assert_same(y, [np.arange(70000) % 251 + 1] * rows)


FILL = """
kernel fill(out y: u8[N], first: i64 = 0) grid s in tiles(first, N, 16384) {
  y[s] = u8(s.index % 251)
}"""


def fill_and_read_tail(device, size, first, count):
    """Without the copies that `device.run` makes, so pages that are not written cost nothing."""
    fill = device.module(FILL).fill
    if not device.is_gpu:
        y = np.zeros(size, np.uint8)
        fill(y, first)
        return y[-count:]
    address, tail = ctypes.c_uint64(), np.empty(count, np.uint8)
    device.call("cuMemAlloc_v2", ctypes.byref(address), ctypes.c_size_t(size))
    try:
        fill(tilec.Tensor(address.value, "u8", [size], gpu=0), first)
        device.call("cuCtxSynchronize")
        start = ctypes.c_uint64(address.value + size - count)
        device.call(
            "cuMemcpyDtoH_v2", ctypes.c_void_p(tail.ctypes.data), start, ctypes.c_size_t(count)
        )
    finally:
        device.release(address)
    return tail


def test_more_than_two_to_the_31_elements(device):
    assert_same(device.run(FILL, y=np.zeros(300, np.uint8)), np.arange(300) % 251)
    assert device.run(FILL, y=np.zeros(0, np.uint8)).size == 0
    size, start = 2**31 + 1024, 2**31 - 20000
    # Only a real GPU is quick enough to write it all.
    tail = fill_and_read_tail(device, size, 0 if device.name == "cuda" else start, size - start)
    assert tail[2**31 - start] == 187
    assert_same(tail, np.arange(start, size) % 251)


def test_a_range_between_two_reads_of_one_start(device):
    source = """
    kernel windows(x: i32[N], starts: i32[B], out y: i32[B, 4]) grid b in 0..B {
      y[b, :] = x[starts[b]..starts[b] + 4]
    }"""
    y = device.run(source, x=np.arange(10, dtype=np.int32), starts=np.int32([5, 0, 8]))
    assert y.tolist() == [[5, 6, 7, 8], [0, 1, 2, 3], [8, 9, 0, 0]]


@pytest.mark.parametrize("warps", WARPS)
def test_a_branch_on_a_tile_that_the_kernel_writes(device, warps):
    source = """
    kernel sums(x: i32[R, 4096], inout flags: i32[R, 24], out y: i64[R]) grid r in 0..R {
      flags[r, :] -= 1
      y[r] = if any(flags[r, :] > 0) { sum(x[r, :]) } else { -1 }
    }"""
    x, flags = small("i32", (3, 4096)), np.ones((3, 24), np.int32)
    flags[1, 23] = 2
    assert_same(
        device.run(source, x=x, flags=flags, pins={"warps": warps})[1], [-1, x[1].sum(), -1]
    )
