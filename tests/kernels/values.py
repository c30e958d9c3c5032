"""Inputs, comparisons and small kernels that the tests of the language share."""

import ml_dtypes
import numpy as np
from devices import DTYPES, TYPE_NAMES

SIGNED = ("i8", "i16", "i32", "i64")
UNSIGNED = ("u8", "u16", "u32", "u64")
INTEGERS = SIGNED + UNSIGNED
FLOATS = ("f16", "bf16", "f32", "f64")
FP8 = ("e4m3", "e5m2")
STORED = ("bool", *INTEGERS, *FLOATS, *FP8)
WARPS = (1, 2, 4, 8, 16)
NAN, INF = float("nan"), float("inf")


def array(dtype, values):
    return np.array(values, DTYPES[dtype])


def is_float(dtype):
    return dtype in FLOATS + FP8


def epsilon(dtype):
    return float(ml_dtypes.finfo(DTYPES[dtype]).eps)


def small(dtype, shape, seed=0, limit=4):
    """Whole numbers, on which sums and products are exact in any order."""
    lowest = 0 if dtype in UNSIGNED or dtype == "bool" else -limit
    highest = 1 if dtype == "bool" else limit
    values = np.random.default_rng(seed).integers(lowest, highest + 1, shape)
    return np.asarray(values).astype(DTYPES[dtype])


def shifted(values, by):
    """A copy whose first element lies `by` elements past a multiple of 16 bytes."""
    room = np.empty(values.size + 32, values.dtype)
    first = -room.ctypes.data % 16 // values.itemsize + by
    copy = room[first : first + values.size].reshape(values.shape)
    copy[...] = values
    return copy


def stored_as(array, axes):
    """The same values, with the axes in this order in memory."""
    return np.ascontiguousarray(array.transpose(axes)).transpose(np.argsort(axes))


def edge_values(dtype):
    """Where operations tend to go wrong."""
    if dtype == "bool":
        return array(dtype, [False, True])
    if is_float(dtype):
        info = ml_dtypes.finfo(DTYPES[dtype])
        values = [0, -0.0, 1, -1, 0.5, 1.5, 2.5, -2.5, -7, 3, info.max, -info.max, info.tiny, NAN]
        return array(dtype, values + ([] if dtype == "e4m3" else [INF, -INF]))
    info = np.iinfo(DTYPES[dtype])
    values = [0, 1, 2, 3, 7, 100, info.bits - 1, info.bits, info.max - 1, info.max]
    return array(dtype, values + ([-1, -2, -7, info.min] if info.min else []))


def pairs(values):
    return np.repeat(values, values.size), np.tile(values, values.size)


def wrap(dtype, numbers):
    """Python's integers, cut to the type."""
    return np.array([int(n) % 2**64 for n in numbers], np.uint64).astype(DTYPES[dtype])


def assert_same(actual, expected, what="", signed_zeros=False):
    """Equal values, with NaN equal to NaN."""
    expected = np.asarray(expected)
    assert actual.shape == expected.shape, what
    if is_float(TYPE_NAMES[actual.dtype]):
        with np.errstate(invalid="ignore"):
            actual, expected = actual.astype(np.float64), expected.astype(np.float64)
        if signed_zeros:
            zeros = expected == 0
            assert_same(np.signbit(actual[zeros]), np.signbit(expected[zeros]), f"signs of {what}")
    np.testing.assert_array_equal(actual, expected, err_msg=what)


def assert_close(actual, expected, relative, absolute=0.0, what=""):
    np.testing.assert_allclose(
        actual.astype(np.float64), expected, relative, absolute, err_msg=what
    )


def compute(device, dtype, expressions, *, helpers="", pins=None, **inputs):
    """The value of each expression of the inputs, read whole, by one kernel.

    `expressions` maps each to the shape of its value. All must have the type `dtype`.
    """
    sizes = [int(np.prod(shape, dtype=int)) for shape in expressions.values()]
    starts = np.cumsum([0, *sizes])
    parameters = [
        f"{name}_: {TYPE_NAMES[value.dtype]}{list(value.shape)}" for name, value in inputs.items()
    ]
    lines = [f"let {name} = {name}_[]" for name in inputs]
    for (text, shape), start, size in zip(expressions.items(), starts, sizes, strict=False):
        lines += [
            f"let value = {text}",
            f"static_assert(value.dtype == {dtype})",
            f"let wanted = {[*shape]}",
            f"static for axis in 0..{len(shape)} {{",
            "  static_assert(value.shape[axis] == wanted[axis])",
            "}",
            f"result[{start}..{start + size}] = reshape(value, [{size}])",
        ]
    header = ", ".join([*parameters, f"out result: {dtype}[{starts[-1]}]"])
    source = "\n".join([helpers, f"kernel compute({header}) {{", *lines, "}"])
    flat = device.run(source, pins=pins, **{f"{name}_": value for name, value in inputs.items()})
    return {
        text: flat[start : start + size].reshape(shape)
        for (text, shape), start, size in zip(expressions.items(), starts, sizes, strict=False)
    }


def expect(device, dtype, cases, *, signed_zeros=False, **arguments):
    """As `compute`, where `cases` maps each expression to its exact value."""
    shapes = {text: np.shape(value) for text, value in cases.items()}
    for text, actual in compute(device, dtype, shapes, **arguments).items():
        assert_same(actual, cases[text], text, signed_zeros)
