"""Literals, widening, conversions and bit casts."""

import math
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
from devices import DTYPES
from values import FP8, INF, NAN, STORED, array, assert_same, edge_values, expect, is_float, wrap

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def rounded(number, dtype):
    """Once, to nearest even, in exact arithmetic."""
    info = ml_dtypes.finfo(DTYPES[dtype])
    largest = float(info.max)
    if number != number or number == 0:
        return number
    if abs(number) != INF:
        exponent = max(math.frexp(number)[1] - 1, info.minexp)
        spacing = Fraction(2) ** (exponent - info.nmant)
        nearest = round(Fraction(number) / spacing) * spacing
        if abs(nearest) <= largest:
            return math.copysign(float(nearest), number)
    return math.copysign(largest if dtype in FP8 else INF, number)


def converted(numbers, dtype):
    if dtype == "bool":
        return array(dtype, [number != 0 for number in numbers])
    if is_float(dtype):
        return np.array([rounded(number, dtype) for number in numbers], np.float64)
    info = np.iinfo(DTYPES[dtype])

    def saturated(number):
        return 0 if number != number else int(min(max(number, info.min), info.max))

    return wrap(dtype, [saturated(n) if isinstance(n, float) else n for n in numbers])


def awkward_values(dtype):
    """With ties, and values just past them that a second rounding would get wrong."""
    if is_float(dtype):
        ties = [1 + 2.0**-bits for bits in (3, 4, 8, 11, 24)]
        near = [tie + 2.0**-bits for tie in ties for bits in (20, 40)]
        extra = [
            *ties,
            *near,
            0.3,
            -0.9,
            127.9,
            255.5,
            -129,
            465,
            65520,
            3e9,
            -3e9,
            1e19,
            2e-7,
            3e-3,
        ]
        with np.errstate(all="ignore"):
            return np.concatenate([edge_values(dtype), np.array(extra).astype(DTYPES[dtype])])
    if dtype == "bool":
        return edge_values(dtype)
    extra = [17, 19, 257, 2049, 2051, 65520, 2**24 + 1, 2**30 + 2**22 + 1, 2**60 + 2**36 + 1]
    return np.concatenate([edge_values(dtype), wrap(dtype, [*extra, 2**60 + 2**52 + 1])])


@pytest.mark.parametrize("source", STORED)
def test_every_conversion(device, source):
    x = awkward_values(source)
    outputs = ", ".join(f"out to_{dtype}: {dtype}[N]" for dtype in STORED)
    stores = "\n".join(f"to_{dtype}[:] = {dtype}(x[:])" for dtype in STORED)
    results = device.run(f"kernel k(x: {source}[N], {outputs}) {{\n{stores}\n}}", x=x)
    numbers = (x.astype(np.float64) if is_float(source) else x).tolist()
    for dtype, result in zip(STORED, results, strict=True):
        expected = x if dtype == source else converted(numbers, dtype)
        assert_same(result, expected, f"{source} to {dtype}", signed_zeros=True)


def test_fp8_rounding(device):
    x = array("f32", [2.125, np.nextafter(np.float32(2.125), np.float32(3)), 2.375, 1000])
    folded = {"e4m3(2.125)": 2, "e4m3(2.1250002)": 2.25, "e4m3(2.375)": 2.5, "e4m3(1000)": 448}
    expect(device, "e4m3", {"e4m3(x)": [2, 2.25, 2.5, 448], **folded}, x=x)


def test_tf32_keeps_ten_bits(device):
    x = array("f32", [1 + 2**-11, 1 + 3 * 2**-11, 1 + 2**-11 + 2**-20, -1e30, INF, NAN])
    kept = [1, 1 + 2**-9, 1 + 2**-10, -round(1e30 / 2**89) * 2.0**89, INF, NAN]
    cases = {
        "f32(tf32(x))": kept,
        "f32(max(tf32(x)[0..4]))": 1 + 2**-9,
        "f32(where(tf32(x) > 1, tf32(x), 2))": [2, *kept[1:3], 2, INF, 2],
        "f32(tf32(f64(x)))": kept,
        "f32(tf32(i32(x[0]) * 2049))": 2048,
    }
    expect(device, "f32", cases, x=x)


def test_bitcast(device):
    x = array("f32", [1, -0.0, INF, 1e-40])
    bits = x.view(np.uint32)
    halves = array("u16", [0x3C00, 0x7E01, 0xFFFF, 1])
    cases = {
        "i64(bitcast(u32, x))": bits,
        "i64(bitcast(i32, x))": x.view(np.int32),
        "i64(bitcast(u32, 1.0))": bits[0],
        "bitcast(i64, f64(x))": x.astype(np.float64).view(np.int64),
        "i64(bitcast(u16, bitcast(bf16, bitcast(f16, h))))": halves,
        "i64(bitcast(f16, h)[0])": 1,
        "i64(bitcast(e4m3, u8(h[3] + 0x3F)))": 2,
        "i64(bitcast(i8, x > 0))": [1, 0, 1, 1],
    }
    expect(device, "i64", cases, x=x, h=halves)


RESULT_TYPES = {
    "bool": ["b & b", "1 < 2", "e4m3(f) < h", "any(b)"],
    "i8": ["c + 1", "c * b", "-128 + c", "where(b, c, 0)", "max(c)", "c << 1", "c + ONE"],
    "i32": ["c + i", "i // 2", "maximum(i, c)", "floor(i)", "identity(2) * i"],
    "i64": [
        "1",
        "i + N",
        "b + 1",
        "sum(b)",
        "sum(c)",
        "prod(i)",
        "cumsum(u)",
        "argmax(h)",
        "c + one",
    ],
    "u32": ["u + u8(c)", "u * 4000000000", "u + b"],
    "u64": ["sum(u64(u))", "0xFFFFFFFFFFFFFFFF"],
    "f16": [
        "h + 1",
        "h * 0.5",
        "h / h",
        "h * b",
        "max(h)",
        "exp(h)",
        "where(b, h, -inf)",
        "h * -(1 / 3)",
    ],
    "bf16": ["g * 2.0", "clamp(g, 0, 6)", "sigmoid(g)", "where(b, g, e4m3(f))"],
    "f32": [
        *["1.5", "inf", "nan", "1 / 2", "i * 0.5", "N * 0.5", "b * 0.5", "i / i", "N / 2"],
        *["h * i", "g * c", "h * N", "h + f", "f * N", "sum(h)", "prod(g)", "cumsum(g)"],
        *["cumprod(h)", "sqrt(i)", "h * half", "where(b, 1, 0.5)", "if f[0] > 0 { f } else { c }"],
    ],
    "f64": ["f64(f) + h", "f64(f) * N", "i / f64(f)", "sum(f64(f))"],
    "e5m2": ["where(b, e5m2(f), -inf)", "max(e5m2(f))"],
}


def test_result_types(device):
    checks = [
        f'static_assert(({text}).dtype == {dtype}, "{text}")'
        for dtype, texts in RESULT_TYPES.items()
        for text in texts
    ]
    source = """
    const ONE = 1
    fn identity(x) { return x }
    kernel k(x: f32[N], out y: i64[]) {
      let (f, one, half) = (x[:], 1, 0.5)
      let (b, c, i, u, h, g) = (f > 0, i8(f), i32(f), u32(f), f16(f), bf16(f))
      CHECKS
      y[] = N
    }""".replace("CHECKS", "\n".join(checks))
    assert device.run(source, x=array("f32", [1, 2])) == 2


def test_literals_take_the_type_that_they_meet(device):
    expect(
        device, "f64", {"x * 0.1": 0.1, "f64(0.1)": 0.1, "x * (1 / 3)": 1 / 3}, x=array("f64", 1)
    )
    cases = {"x + 100": -56, "x - -128": -28, "x * 0x7F": -100, "i8(300)": 44, "i8(-3.9)": -3}
    expect(device, "i8", cases, x=array("i8", 100))
    numbers = {"1_000": 1000, "0b101": 5, "0xff": 255, "007": 7, "-9223372036854775808": -(2**63)}
    expect(device, "i64", numbers)
    expect(
        device, "f32", {".5": 0.5, "2.": 2, "25e-2": 0.25, "1E+3": 1000, "-inf": -INF, "nan": NAN}
    )
    expect(device, "u64", {"x + 0xFFFFFFFFFFFFFFFF": np.uint64(2**64 - 1)}, x=array("u64", 0))
    expect(device, "e5m2", {"full(e5m2, [], -inf)": -INF, "e5m2(-inf)": -57344})


def test_stores_and_assignments_widen(device):
    source = """
    kernel k(c: i8[2], h: f16[2], out y: f32[3, 2], out z: i64[2]) {
      var wide = zeros(f32, [2])
      wide = h[:]
      y[0, :] = wide
      y[1, :] = c[:]
      y[2, :] = c[:] > 0
      z[:] = c[:]
    }"""
    y, z = device.run(source, c=array("i8", [-3, 4]), h=array("f16", [0.5, -2]))
    assert y.tolist() == [[0.5, -2], [-3, 4], [0, 1]]
    assert z.tolist() == [-3, 4]


@pytest.mark.parametrize("dtype", ["bool", "i8", "u16", "u64", "f16", "bf16", "f64"])
def test_scalar_parameters(device, dtype):
    value = True if dtype == "bool" else 2**64 - 1 if dtype == "u64" else 100
    source = "kernel k(s: T, const c: T, out y: T[2]) { y[0] = s; y[1] = c }"
    assert device.run(source, s=value, c=value, pins={"T": dtype}).tolist() == [value, value]
