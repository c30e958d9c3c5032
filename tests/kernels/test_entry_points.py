"""Parameters, clauses, grids, hosts, imports and debugging."""

import numpy as np
import pytest
from values import array, assert_same, small

import tilec


def test_six_grid_axes_with_offsets(device):
    source = """
    kernel k(inout y: i64[2, 3, 1, 2, 5, 4])
      grid a in 0..2, b in -1..2, c in 7..8, d in 0..2, e in tiles(1, 5, 3), f in tiles(4, 2)
    {
      y[a, b + 1, c - 7, d, e, f] += a * 10000 + b * 1000 + d * 100 + e.index[:, new] * 10 + f.index
    }"""
    a, b, _, d, e, f = np.indices((2, 3, 1, 2, 5, 4))
    expected = np.where(e >= 1, a * 10000 + (b - 1) * 1000 + d * 100 + e * 10 + f, 0)
    assert_same(device.run(source, y=np.zeros_like(expected)), expected)


def test_an_empty_grid_does_nothing(device):
    source = """
    kernel k(inout y: i32[], m: i64, n: i64) grid i in 0..m, s in tiles(2, n, 4) {
      atomic_add(y[], 1)
    }"""
    for m, n, blocks in [(3, 7, 6), (0, 7, 0), (3, 2, 0), (3, 1, 0), (-2, -9, 0)]:
        assert device.run(source, y=array("i32", 0), m=m, n=n) == blocks


OPTIONS = """
kernel k(x: T[N], w?: T[N], out y: f32[N], out total?: f32[], shift?: f32,
         gain: f32 = 8 / f32(N), const negate: bool = present(shift))
{
  var v = f32(x[:]) * (if present(w) { w[:] } else { 1 }) * gain
  if present(shift) and shift > 0 { v += shift }
  if N > 1 and present(w) { v += w[0] - w[0] }
  if negate { v = -v }
  y[:] = v
  if present(total) { total[] = sum(v) }
}"""


def test_optional_parameters_and_defaults(device):
    x = array("f16", [1, 2, 3, 4])
    assert device.run(OPTIONS, x=x).tolist() == [2, 4, 6, 8]
    assert device.run(OPTIONS, x=x, w=x, gain=1).tolist() == [1, 4, 9, 16]
    assert device.run(OPTIONS, x=x, shift=1).tolist() == [-3, -5, -7, -9]
    assert device.run(OPTIONS, x=x, shift=-1, negate=False, total=array("f32", 0))[1] == 20


def test_dimensions_bind_in_any_order(device):
    source = """
    const PAIR = 2
    kernel k(out y: i64[M + N, PAIR], a: i64[M], b: i64[N], n: i64, c: i64[n]) const N {
      static_assert(N < 10)
      y[0..M + N, 0] = concat(a[:], b[:])
      y[:, 1] = c[n - 1]
    }"""
    a, b = array("i64", [1, 2]), array("i64", [3])
    assert device.run(source, a=a, b=b, n=2, c=a).tolist() == [[1, 2], [2, 2], [3, 2]]
    with pytest.raises(tilec.ArgumentError, match="'c'"):
        device.run(source, a=a, b=b, n=3, c=a)


def test_clauses(device):
    source = """
    kernel k(x: T[N], out y: i64[3])
      where T in (f16, f32)
      require N % B == 0, N > 1
      tune B in (8, 4, 3), warps in (3, 5)
    {
      y[0] = sum(iota(B))
      y[1] = warps
      y[2] = if T == f16 { 16 } else { 32 }
    }"""
    assert device.run(source, x=np.zeros(12, np.float16)).tolist() == [6, 3, 16]
    pins = {"B": 3, "warps": 5}
    assert device.run(source, x=np.zeros(12, np.float32), pins=pins).tolist() == [3, 5, 32]
    with pytest.raises(tilec.ArgumentError, match="N % B == 0"):
        device.run(source, x=np.zeros(7, np.float32))
    with pytest.raises(tilec.ArgumentError, match="f64"):
        device.run(source, x=np.zeros(8, np.float64))


TOTAL = """
fn parts_for(n, most) { if n < 64 { return 1 }; return minimum(cdiv(n, 64), most) }

kernel partial_sums(x: T[N], out parts: f32[P]) grid p in 0..P {
  let share = cdiv(N, P)
  var acc = zeros(f32, [64])
  for s in tiles(p * share, minimum(N, (p + 1) * share), 64) { acc += x[s] }
  parts[p] = sum(acc)
}

kernel final_sum(parts: f32[P], out y: f32[1], bias?: f32, const times: i64 = 1) {
  var total = if present(bias) { bias } else { 0.0 }
  for s in tiles(P, 32) { total += sum(parts[s]) }
  y[0] = total * times
}

host total(x: T[N], out y: f32[], n: i64 = N, bias?: f16) tune PER_SM in (4, 8) {
  let parts = scratch(f32, [parts_for(n, SM_COUNT * PER_SM)])
  partial_sums(x[0..n], parts)
  final_sum(parts, y=y[new], bias=bias, times=if n == 7 { 2 } else { 1 })
}

host row_totals(x: T[2, N], out y: f32[3]) {
  static for r in 0..2 { total(x[r], y[r]) }
  if N > 100 { return }
  final_sum(scratch(f32, [N], fill=0.5), y[2..99])
}"""


def test_hosts(device):
    x = small("f16", 1000)
    exact = x.astype(np.float64)
    assert device.run(TOTAL, "total", x=x) == exact.sum()
    assert device.run(TOTAL, "total", x=x, n=7, bias=0.25) == (exact[:7].sum() + 0.25) * 2
    for size, last in [(10, 5), (500, -1)]:
        rows, y = x[: 2 * size].reshape(2, size), array("f32", [-1] * 3)
        assert device.run(TOTAL, "row_totals", x=rows, y=y).tolist() == [*rows.sum(1), last]


def test_a_host_chooses_between_tensors(device):
    source = """
    kernel add(a: i64[N], out y: i64[], inout extra?: i64[M]) {
      y[] = sum(a[0..4]) * 10 + N + (if present(extra) { extra[0] } else { 0 })
    }
    host h(a: i64[A], b: i64[B], out y: i64[], n: i64, inout wanted?: i64[1]) {
      let chosen = if n == 0 { a } else if n == 1 { b[1..B] } else { scratch(i64, [n], fill=1) }
      add(chosen, y, if present(wanted) { scratch(i64, [2], fill=1000) } else { wanted })
    }"""
    a, b = array("i64", [1, 2]), array("i64", [9, 8, 7, 6])
    assert [device.run(source, "h", a=a, b=b, n=n) for n in (0, 1, 5)] == [32, 213, 45]
    assert device.run(source, "h", a=a, b=b, n=0, wanted=a[:1].copy())[0] == 1032


def test_the_sides_of_a_fixed_condition_in_a_host_need_not_agree(device):
    source = """
    kernel put(a: U[N], out y: f64[], s: f64) { y[] = f64(a[0]) + N + s }
    host h(x: T[N], out y: f64[], const part: i64 = 0) {
      let count = N * N * N * N * N
      let Wide = if T == f64 { f64 } else { f16 }
      let view = if part == 1 { x[:, new] } else { scratch(Wide, [count], fill=0.1) }
      if part == 1 { put(view[0], y, 0) } else { put(view, y, (0.5, 0, 0.1, 0)[part]) }
    }"""
    x = array("f64", [7, 8])
    assert device.run(source, "h", x=x) == 0.1 + 32 + 0.5
    assert device.run(source, "h", x=x.astype(np.int8), part=2) == float(np.float16(0.1)) + 32 + 0.1
    assert device.run(source, "h", x=x, part=1) == 7 + 1


def test_a_wrong_side_of_a_host_refuses_only_the_launches_that_take_it(device):
    source = """
    kernel put(out y: i64[], v: i8) { y[] = v }
    host h(out y: i64[], const wrong: bool, const limit: i64 = 1) tune V in (300, 3) {
      static_assert(limit > 0 or V == 300, "a positive limit")
      if wrong { put(y, missing) } else { put(y, if V == 300 { 300 } else { 3 }) }
    }"""
    assert device.run(source, "h", wrong=False) == 3
    with pytest.raises(tilec.Error, match=r"5:25: error: .*unknown name 'missing'"):
        device.run(source, "h", wrong=True)
    with pytest.raises(tilec.Error, match="a positive limit"):
        device.run(source, "h", wrong=False, limit=0, pins={"V": 3})


def test_a_literal_must_fit_in_a_type_that_the_launch_binds(device):
    source = """
    kernel put(a: T[1], out y: T[], s: T = 300) { y[] = maximum(a[0], s) }
    host filled(out y: T[]) { put(scratch(T, [1], fill=0.5), y, 0) }"""
    byte, wide = array("i8", [1]), array("i16", [1])
    assert device.run(source, "put", a=wide) == 300
    assert device.run(source, "put", a=byte, s=5) == 5
    assert device.run(source, "put", a=byte, pins={"s": 5}) == 5
    with pytest.raises(tilec.Error, match="the default of 's' fit in T"):
        device.run(source, "put", a=byte)
    assert device.run(source, "filled", y=array("f16", 0)) == 0.5
    with pytest.raises(tilec.Error, match=r"0\.5 does not fit in T"):
        device.run(source, "filled", y=array("i16", 0))


def test_sm_count_is_the_same_in_hosts_grids_and_kernels(device):
    source = """
    kernel count(inout y: i64[3], n: i64) grid b in 0..SM_COUNT {
      atomic_add(y[0], 1)
      if b == 0 { y[1] = SM_COUNT; y[2] = n }
    }
    host h(inout y: i64[3]) { count(y, SM_COUNT) }"""
    blocks, in_kernel, in_host = device.run(source, "h", y=np.zeros(3, np.int64))
    assert blocks == in_kernel == in_host > 0


def test_imports(device, tmp_path):
    folder = tmp_path / "with space"
    (folder / "lib").mkdir(parents=True)
    (folder / "lib/base.tile").write_text("const STEP = 10\nfn name() { return 1 }")
    (folder / "lib/more.tile").write_text(
        'import "base.tile"\nfn step() { return STEP + name() }\n'
        "kernel main(inout y: i64[2]) { y[1] = step() }\nhost other(inout y: i64[2]) { main(y) }"
    )
    (folder / "main.tile").write_bytes(
        b'\xef\xbb\xbfimport "lib/more.tile"\r\nfn name() { return 2 } # \xc3\xa9\r\n'
        b"kernel main(inout y: i64[2]) {\r\n\ty[0] = step() * STEP + name()\r\n}\r\n"
        b"host both(inout y: i64[2]) { main(y); other(y) }"
    )
    assert device.run(folder / "main.tile", "both", y=np.zeros(2, np.int64)).tolist() == [112, 11]


def test_an_error_names_its_place_and_the_process_goes_on(device):
    line = "  y[:, :] = mma(a[:, :], b[:, :])"
    source = f"kernel k(a: f16[M, K], b: f16[L, N], out y: f32[M, N]) {{\n{line}\n}}"
    a = np.ones((64, 32), np.float16)
    with pytest.raises(tilec.SourceError) as caught:
        device.run(source, a=a, b=np.ones((16, 64), np.float16))
    assert (caught.value.line, caught.value.column) == (2, 13)
    assert all(part in str(caught.value) for part in ("[64, 32]", "[16, 64]", line))
    assert (device.run(source, a=a, b=a.T) == 32).all()


def test_assert(device):
    source = 'kernel k(x: i32[4], out y: i32[4]) { assert(x[:] > 0, "positive"); y[:] = x[:] }'
    good, bad = array("i32", [1, 2, 3, 4]), array("i32", [1, 2, 0, 4])
    assert_same(device.run(source, x=good, check=True), good)
    if device.is_gpu:
        # A failed check would cost the CUDA context.
        assert_same(device.run(source, x=bad), bad)
    else:
        with pytest.raises(tilec.RunError, match=r"1:38: error: assertion failed .*: positive"):
            device.run(source, x=bad)


def test_extern_function(device, tmp_path):
    (tmp_path / "scale.cu").write_text("__device__ float scale(float x, int n) { return x * n; }")
    path = tmp_path / "k.tile"
    path.write_text(
        'extern fn scale(x: f32, n: i32) -> f32 from "scale.cu"\n'
        "kernel k(x: f32[N], out y: f32[2, N]) { y[:, :] = scale(x[:], i32(iota(2))[:, new] + 2) }"
    )
    x = array("f32", [1, 2.5, -3])
    if device.is_gpu:
        assert_same(device.run(path, x=x), [2 * x, 3 * x])
    else:
        with pytest.raises(tilec.Error, match=r"2:51: error: .*'scale'.* cannot run on the CPU"):
            device.run(path, x=x)


@pytest.mark.parametrize("size", [0, -4])
def test_a_grid_of_tiles_without_elements_is_refused(device, size):
    source = "kernel k(out y: f32[N], const B: i64) grid s in tiles(N, B) { y[s] = 1 }"
    with pytest.raises(tilec.ArgumentError, match="requires B > 0"):
        device.run(source, y=np.zeros(5, np.float32), B=size)
