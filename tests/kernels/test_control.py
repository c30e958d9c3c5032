"""Statements and functions."""

import numpy as np
import pytest
from values import array, assert_same, expect, small


def results(device, body, inputs, helpers=""):
    """What `body` returns for each `n` of the inputs, one a block."""
    source = f"""
    {helpers}
    fn body(n) {{ {body} }}
    kernel k(x: i64[N], out y: i64[N]) grid i in 0..N {{ y[i] = body(x[i]) }}"""
    return device.run(source, x=array("i64", inputs)).tolist()


def test_compound_assignments(device):
    body = """
      var a = n
      a += 7; a *= 6; a -= 1; a //= 2; a <<= 3; a |= 5; a ^= 9; a >>= 1; a &= 0xFD; a %= 100
      var f = f64(a)
      f /= 0.25
      return i64(f)"""

    def expected(a):
        return (((((a + 7) * 6 - 1) // 2 << 3 | 5) ^ 9) >> 1 & 0xFD) % 100 * 4

    assert results(device, body, [0, 5, -20]) == [expected(n) for n in (0, 5, -20)]


def test_if_as_statement_and_expression(device):
    body = """
      var t = iota(4)
      var s = 0
      if n < 0 { s = 1 } else if n == 0 { t *= 2 }
      else { s = 3; t = n }
      let u = if n > 5 { let half = n // 2; t + half } else if n > 0 { 1 } else { t }
      return s * 1000 + sum(u) * 10 + (if n % 2 == 0 { 1 } else { 2 })"""
    assert results(device, body, [-1, 0, 3, 8]) == [1062, 121, 3042, 3481]


def test_for_over_ranges_and_tiles(device):
    body = """
      var total = 0
      for i in 2..n { for j in i..n { total += i * j } }
      for s in tiles(-3, n, 4) { total += 1000 * (s.end - s.start) + 100000 * sum(s.valid) }
      return total"""

    def expected(n):
        products = sum(i * j for i in range(2, n) for j in range(i, n))
        return products + 1000 * max(n + 3, 0) + 100000 * max(n, 0)

    inputs = [-9, -3, -1, 0, 1, 5, 6]
    assert results(device, body, inputs) == [expected(n) for n in inputs]


def test_carried_values_can_swap(device):
    body = """
      var (a, b) = (0, 1)
      var (p, q) = (iota(3), iota(3) * 10)
      for i in 0..n { (a, b) = (b, a + b); (p, q) = (q, p) }
      return a * 100 + sum(p)"""
    assert results(device, body, [0, 1, 2, 10]) == [3, 130, 103, 5503]


def test_while(device):
    body = """
      var (value, steps) = (n, 0)
      while value > 1 {
        value = if value % 2 == 0 { value // 2 } else { 3 * value + 1 }
        steps += 1
      }
      var t = iota(40) * n
      while any(t > 10) { t //= 2; steps += 1000 }
      return steps"""
    assert results(device, body, [0, 1, 6, 27]) == [0, 2000, 5008, 7111]


LOOPS = {
    "for": "for i in 0..8 {",
    "static for": "static for i in 0..8 {",
    "while": "var i = -1; while i < 7 { i += 1",
}


@pytest.mark.parametrize("loop", LOOPS)
def test_break_continue_and_return(device, loop):
    body = f"""
      var total = 0
      var t = zeros(i64, [5])
      {LOOPS[loop]}
        if i == n % 10 {{ continue }}
        for j in 0..4 {{
          if j > i {{ break }}
          if i * 4 + j == n {{ return -total }}
          t += j
        }}
        total += i
        if i == n // 10 {{ total *= 2; break }}
        total += 100
      }}
      return total + 10000 * sum(t)"""

    def expected(n):
        total = t = 0
        for i in range(8):
            if i == n % 10:
                continue
            for j in range(min(i + 1, 4)):
                if i * 4 + j == n:
                    return -total
                t += j
            total += i
            if i == n // 10:
                total *= 2
                break
            total += 100
        return total + 50000 * t

    inputs = [0, 4, 9, 13, 22, 33, 41, 75, 99, -1]
    assert results(device, body, inputs) == [expected(n) for n in inputs]


def test_returning_tiles_and_tuples_early(device):
    helpers = """
    fn first_above(n) {
      var t = iota(4)
      while true {
        if sum(t) > n { return (t, true) }
        if max(t) > 50 { return (t * 0, false) }
        t *= 2
      }
    }
    fn sign(n) { if n < 0 { return -1 } else if n > 0 { return 1 }; return 0 }"""
    body = "let (t, found) = first_above(n); return (sum(t) + 1000 * found) * sign(n)"
    assert results(device, body, [-4, 0, 6, 30, 999], helpers) == [-1006, 0, 1012, 1048, 0]


def test_a_condition_does_not_run_again_after_break(device):
    source = """
    kernel k(inout count: i32[]) {
      while atomic_add(count[], 1) < 100 { if count[] == 3 { break } }
    }"""
    assert device.run(source, count=array("i32", 0)) == 3


def test_return_from_a_kernel(device):
    source = """
    kernel k(out y: i64[N, 4]) grid b in 0..N {
      if b == 0 { return }
      for i in 0..3 {
        y[b, i] = sum(iota(64)) + i
        if i + 1 == b { return }
      }
      y[b, 3] = 1
    }"""
    y = device.run(source, y=np.zeros((5, 4), np.int64))
    row = [2016, 2017, 2018, 1]
    assert y.tolist() == [row[:b] + [0] * (4 - b) for b in range(5)]


def test_static_for_gives_constants(device):
    body = """
      var total = 0
      static for i in 1..5 {
        if i == 2 { continue }
        if i == 4 { break }
        total += sum(iota(i * 4) * n)
      }
      static for s in tiles(2, 9, 4) { total += 1000 * sum(iota(16)[s]) }
      static for i in 3..3 { never() }
      return total"""
    assert results(device, body, [1, 2]) == [35072, 35144]


def test_scopes_and_shadowing(device):
    body = """
      var a = 1
      let sum = max(iota(4))
      for i in 0..n { var a = 10; a += i }
      if n > 0 { let a = 100 }
      if n > 1 { a += 1; let a = a * 7; let n = a }
      let n = n * 1000
      return a + sum * 10 + n + exp(2)"""
    assert results(device, body, [0, 2], "fn exp(x) { return x * 100 }") == [231, 2232]


def test_a_span_in_a_variable(device):
    source = """
    kernel k(x: i64[N], out y: i64[2]) {
      var s = span(0, 2, N)
      while x[s.start] != 0 { s = span(x[s.start], 2, N - 1) }
      y[:] = x[s] + s.index
    }"""
    assert device.run(source, x=array("i64", [3, 9, 9, 5, 9, 0, 9])).tolist() == [5, 6]


def test_statement_ends(device):
    body = """
      let a = n +   # goes on
          1
      let b = (a
          * 2); let c = iota(4)[
          3]
      let d = if n < 0 { 0 } else { if n > 9 { 1 } else { 0 } + 5 }
      let d = d - 5 +
          maximum(a,
                  b,)
      return d * 10 + c"""
    assert results(device, body, [4]) == [103]


def test_functions_take_anything(device):
    source = """
    const SIZE = 2 * 2
    const Wide = i64
    fn twice(f, x) { return f(f(x)) }
    fn square(x) { return x * x }
    fn total(t: T[M, N], rows) -> Wide { return sum(t[rows, :]) + M * 1000 + N * 100 }
    fn ramp(Type, const count: i64, step = 1, offset?) {
      let t = Type(iota(count)) * step
      return if present(offset) { t + offset } else { t }
    }
    fn put(out target, at, value) { target[at] = value }
    kernel k(x: i32[R, C], out y: Wide[5, SIZE]) {
      put(y, 0, twice(square, iota(SIZE)))
      put(y, 1, total(x, span(1, 8, R)))
      put(y, 2, total(x[0..2, 0..2], 0..1))
      put(y, 3, twice(abs, ramp(i8, SIZE, -2)))
      put(value=ramp(i32, count=SIZE, offset=x[0, 0]), at=4, target=y)
    }"""
    y = device.run(source, x=array("i32", [[1, 2, 3], [4, 5, 6], [7, 8, 9]]))
    assert y.tolist() == [[0, 1, 16, 81], [3339] * 4, [2203] * 4, [0, 2, 4, 6], [1, 2, 3, 4]]


def test_a_dimension_gives_one_answer_compiled_in_or_not(device):
    source = """
    kernel k(x: f32[N], out y: f32[2]) {
      let v = if N > 2 { 7 } else { 0.5 }
      var n = 1
      if N > 2 { n = 2 }
      y[0] = v // 2 + v / 8 * 8
      if N == 3 { return }
      y[1] = f32(n + N) + WHOLE
    }"""
    for whole in ("0", "sum(x[:])"):
        for size, expected in [(2, [0.5, 3]), (3, [10, -1]), (4, [10, 6])]:
            x, y = np.zeros(size, np.float32), array("f32", [-1, -1])
            assert device.run(source.replace("WHOLE", whole), x=x, y=y).tolist() == expected


def test_tiles_in_divergent_blocks(device):
    source = """
    kernel k(x: f32[R, 40], lengths: i32[R], out y: f32[R, 40]) grid r in 0..R {
      var row = x[r, :]
      if lengths[r] > 0 {
        for s in tiles(lengths[r], 16) { row += sum(x[r, s]) }
      } else {
        row = cumsum(row)
      }
      y[r, :] = row
    }"""
    x, lengths = small("f32", (4, 40)), array("i32", [0, 1, 17, 40])
    expected = [
        row + row[:n].sum() if n else row.cumsum() for row, n in zip(x, lengths, strict=True)
    ]
    assert_same(device.run(source, x=x, lengths=lengths), expected)


def test_tuples_nest(device):
    helpers = "fn split(x) { let (a, (b, c)) = (x, (x + 1, x + 2)); return ((c, b), a) }"
    cases = {"split(x)[0][0]": [3, 4], "split(x)[-1]": [1, 2], "(x,)[0]": [1, 2]}
    expect(device, "i32", cases, helpers=helpers, x=array("i32", [1, 2]))
