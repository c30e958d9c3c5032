"""Operators and element-wise functions, on every type."""

import math

import numpy as np
import pytest
from devices import DTYPES
from philox import philox, uniform
from values import (
    FLOATS,
    INF,
    INTEGERS,
    NAN,
    STORED,
    array,
    assert_close,
    compute,
    edge_values,
    epsilon,
    expect,
    is_float,
    pairs,
    small,
    wrap,
)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integer_operators(device, dtype):
    a, b = pairs(edge_values(dtype))
    bits = a.itemsize * 8
    definitions = {
        "a + b": lambda x, y: x + y,
        "a - b": lambda x, y: x - y,
        "a * b": lambda x, y: x * y,
        "a // b": lambda x, y: x // y if y else 0,
        "a % b": lambda x, y: x % y if y else 0,
        "cdiv(a, b)": lambda x, y: -(-x // y) if y else 0,
        "a // 7 + a % 8 + cdiv(a, 4)": lambda x, y: x // 7 + x % 8 - (-x // 4),
        "a & b": lambda x, y: x & y,
        "a | b": lambda x, y: x | y,
        "a ^ b": lambda x, y: x ^ y,
        "a << b": lambda x, y: x << y if 0 <= y < bits else 0,
        "a >> b": lambda x, y: x >> (y if 0 <= y < bits else bits),
        "-a": lambda x, y: -x,
        "+a": lambda x, y: x,
        "~a": lambda x, y: ~x,
        "abs(a)": lambda x, y: abs(x),
        "next_pow2(a)": lambda x, y: 1 << max(x - 1, 0).bit_length(),
        "clamp(a, 2, 100)": lambda x, y: min(max(x, 2), 100),
        "floor(a) + ceil(a) + round(a)": lambda x, y: 3 * x,
    }
    cases = {text: wrap(dtype, map(f, a.tolist(), b.tolist())) for text, f in definitions.items()}
    expect(device, dtype, cases, a=a, b=b)


def test_negative_division_folded_scalar_and_tile(device):
    source = """
    fn four(y, at, a, b) { y[at, 0] = a // b; y[at, 1] = a % b; y[at, 2] = -a % -b
                           y[at, 3] = cdiv(a, b) }
    kernel k(t: i64[2], a: i64, b: i64, out y: i64[3, 4]) {
      four(y, 0, -7, 2)
      four(y, 1, a, b)
      four(y, 2..3, t[0..1], t[1..2])
    }"""
    assert device.run(source, t=array("i64", [-7, 2]), a=-7, b=2).tolist() == [[-4, 1, -1, -3]] * 3


@pytest.mark.parametrize("dtype", FLOATS)
def test_exactly_rounded_float_operations(device, dtype):
    a, b = pairs(edge_values(dtype))
    x, y = a.astype(np.float64), b.astype(np.float64)
    exact = {
        "a + b": x + y,
        "a - b": x - y,
        "a * b": x * y,
        "div(a, b)": x / y,
        "-a": -x,
        "abs(a)": abs(x),
        "floor(a)": np.floor(x),
        "ceil(a)": np.ceil(x),
        "round(a)": np.rint(x),
        "sqrt(a, exact=true)": np.sqrt(x),
    }
    cases = {text: value.astype(DTYPES[dtype]) for text, value in exact.items()}
    expect(device, dtype, cases, signed_zeros=True, a=a, b=b)


@pytest.mark.parametrize("dtype", FLOATS)
def test_float_floor_division(device, dtype):
    a, b = pairs(array(dtype, [-7, -2.5, -2, -0.75, 0, 0.5, 2, 3, 7.5]))
    x, y = a.astype(np.float64), b.astype(np.float64)
    expect(device, dtype, {"a // b": x // y, "a % b": x % y}, a=a, b=b)


@pytest.mark.parametrize("dtype", FLOATS)
def test_fma_rounds_once(device, dtype):
    step = 8 * epsilon(dtype)
    inputs = {"a": array(dtype, [1 + step, 2]), "b": array(dtype, [1 - step, 3])}
    expect(device, dtype, {"fma(a, b, -1)": [-step * step, 5]}, **inputs)


@pytest.mark.parametrize("dtype", STORED)
def test_comparisons_and_choices(device, dtype):
    a, b = pairs(edge_values(dtype))
    x, y = (a.astype(np.float64), b.astype(np.float64)) if is_float(dtype) else (a, b)
    truths = {
        "a == b": x == y,
        "a != b": x != y,
        "a < b": x < y,
        "a <= b": x <= y,
        "a > b": x > y,
        "a >= b": x >= y,
        "isnan(a)": x != x,
    }
    expect(device, "bool", truths, a=a, b=b)
    choices = {
        "minimum(a, b)": np.fmin(x, y),
        "maximum(a, b)": np.fmax(x, y),
        "where(iota(a.shape[0]) % 3 == 0, a, b)": np.where(np.arange(a.size) % 3 == 0, x, y),
    }
    expect(device, dtype, choices, a=a, b=b)


def test_logic(device):
    a, b = pairs(edge_values("bool"))
    cases = {
        "a and b": a & b,
        "a or b": a | b,
        "not a": ~a,
        "a & ~b": a & ~b,
        "a ^ b | b": a ^ b | b,
    }
    expect(device, "bool", cases | {"a and false": a & False, "true or a": a | True}, a=a, b=b)
    expect(device, "i64", {"a + b": [0, 1, 1, 2], "-a * 3": [0, 0, -3, -3]}, a=a, b=b)


def erf(x):
    return np.vectorize(math.erf)(x)


# Of `a`, from -8 to 8, and `p`, from 1/64 to 64.
FUNCTIONS = {
    "exp(a, exact=true)": lambda a, p: np.exp(a),
    "exp2(a, exact=true)": lambda a, p: np.exp2(a),
    "log(p, exact=true)": lambda a, p: np.log(p),
    "log2(p, exact=true)": lambda a, p: np.log2(p),
    "log1p(p)": lambda a, p: np.log1p(p),
    "rsqrt(p, exact=true)": lambda a, p: p**-0.5,
    "pow(p, a * 0.25)": lambda a, p: p ** (a / 4),
    "sin(a)": lambda a, p: np.sin(a),
    "cos(a)": lambda a, p: np.cos(a),
    "tanh(a)": lambda a, p: np.tanh(a),
    "tanh(a, exact=true)": lambda a, p: np.tanh(a),
    "erf(a)": lambda a, p: erf(a),
    "sigmoid(a, exact=true)": lambda a, p: 1 / (1 + np.exp(-a)),
}


@pytest.mark.parametrize("dtype", FLOATS)
def test_accurate_functions(device, dtype):
    a = np.linspace(-8, 8, 200).astype(DTYPES[dtype])
    p = np.geomspace(1 / 64, 64, 200).astype(DTYPES[dtype])
    results = compute(device, dtype, dict.fromkeys(FUNCTIONS, a.shape), a=a, p=p)
    ulps = 1 if a.itemsize == 2 else 4
    for text, function in FUNCTIONS.items():
        expected = function(a.astype(np.float64), p.astype(np.float64))
        assert_close(results[text], expected, ulps * epsilon(dtype), what=text)


def test_functions_at_their_limits(device):
    cases = {
        "exp(a)": [0, 1, INF, NAN],
        "log(abs(a))": [INF, -INF, INF, NAN],
        "log(a)": [NAN, -INF, INF, NAN],
        "sqrt(a)": [NAN, 0, INF, NAN],
        "rsqrt(a)": [NAN, INF, 0, NAN],
        "1 / a": [0, INF, 0, NAN],
        "tanh(a)": [-1, 0, 1, NAN],
        "sigmoid(a)": [0, 0.5, 1, NAN],
        "erf(a)": [-1, 0, 1, NAN],
        "pow(a, 0)": [1, 1, 1, 1],
        "clamp(a, -1, 1)": [-1, 0, 1, -1],
    }
    expect(device, "f32", cases, a=array("f32", [-INF, 0, INF, NAN]))


def test_operands_broadcast(device):
    a, b, c = small("i32", (5, 1, 3), 1), small("i32", (7, 1), 2), small("i32", (3,), 3)
    s = array("i32", 9)
    cases = {"a * b - c": a * b - c, "where(b > 0, c, a)": np.where(b > 0, c, a), "s - b": s - b}
    expect(device, "i32", cases, a=a, b=b, c=c, s=s)


def test_precedence_is_pythons(device):
    texts = [
        "a + b * c - a // b % c",
        "-a // b",
        "a << b + 1 >> 1",
        "a | b ^ c & 6",
        "~a * -b - -c",
        "a - b - c",
        "a & 3 == 3",
        "not a < b or b < c and a == c",
        "not a == 7 and b == 0",
    ]
    inputs = {"a": 7, "b": 2, "c": 5}
    cases = {f"i64({text})": int(eval(text, dict(inputs))) for text in texts}
    cases["iota(9)[a - 1..a + 1]"] = [6, 7]
    expect(device, "i64", cases, **{name: array("i64", value) for name, value in inputs.items()})


def test_random_is_philox(device):
    # The known answer that Philox's authors publish for a zero key and counter.
    assert philox(0, 0) == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]
    counters = [*range(9), -1, -6, 2**34 + 1, 2**63 - 1]
    seed = -0x123456789ABCDEF
    cases = {
        "random(0, c)": [uniform(0, c) for c in counters],
        "random(seed, c)": [uniform(seed, c) for c in counters],
        "random(c, 6)": [uniform(c, 6) for c in counters],
        "random(seed, i32(c[2]))": uniform(seed, 2),
        "random(42, 7)": uniform(42, 7),
        "random(5, c[:, new] * 4 + iota(4))": [
            [uniform(5, (4 * c + i + 2**63) % 2**64 - 2**63) for i in range(4)] for c in counters
        ],
    }
    expect(device, "f32", cases, c=array("i64", counters), seed=array("i64", seed))


@pytest.mark.parametrize("shift", [8, 31, 4])
def test_a_fraction_of_a_word_against_any_chance(device, shift):
    step = 2.0 ** (shift - 32)
    source = f"""
    kernel compare(words: u32[N], chances: f32[C], out y: bool[C, 4, N]) grid i in 0..C {{
      let (draws, chance) = (f32(words[:] >> {shift}) * {step}, chances[i])
      y[i, 0, :] = draws < chance
      y[i, 1, :] = draws <= chance
      y[i, 2, :] = draws > chance
      y[i, 3, :] = draws >= chance
    }}"""
    words = wrap("u32", [at + near for at in (0, 256, 2**31, -256) for near in (-1, 0, 1, 255)])
    draws = np.float32(words >> shift) * np.float32(step)
    between = [np.nextafter(draws, np.float32(side)) for side in (-1, 2)]
    chances = np.concatenate([edge_values("f32"), draws, *between])[:, None]
    expected = [draws < chances, draws <= chances, draws > chances, draws >= chances]
    assert np.array_equal(
        device.run(source, words=words, chances=chances[:, 0]), np.stack(expected, 1)
    )


def test_a_cast_is_never_optimised_away(device):
    a = array("f32", [1.001, 70000, -3.7])
    cases = {
        "f32(bf16(a))": a.astype(DTYPES["bf16"]),
        "f32(f16(a))": a.astype(np.float16),
        "f32(i8(a))": [1, 127, -3],
        "f32(bf16(a) * bf16(a))": (a.astype(DTYPES["bf16"]) ** 2),
    }
    expect(device, "f32", cases, a=a)
    expect(device, "i64", {"i64(i8(a))": -56}, a=array("i64", 200))
