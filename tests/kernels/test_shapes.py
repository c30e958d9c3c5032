"""Making, rearranging and indexing tiles."""

import numpy as np
import pytest
from values import array, expect, small


def numbered(dtype, *shape):
    return (np.arange(np.prod(shape)) % 251 - 120).reshape(shape).astype(array(dtype, 0).dtype)


def test_making(device):
    cases = {
        "zeros(i32, [3, 5])": np.zeros((3, 5)),
        "zeros(i32, [])": 0,
        "full(i32, [2, 1, 3], -4)": np.full((2, 1, 3), -4),
        "full(i32, [4], s)": [7] * 4,
        "i32(iota(1))": [0],
        "i32(iota(1000))": np.arange(1000),
        "broadcast(s, [2, 2])": [[7, 7], [7, 7]],
    }
    expect(device, "i32", cases, s=array("i32", 7))


@pytest.mark.parametrize("dtype", ["i8", "bf16", "f32", "i64"])
@pytest.mark.parametrize("shape", [(2, 3, 5), (4, 8, 32)])
def test_rearranging(device, dtype, shape):
    x = numbered(dtype, *shape)
    a, b, c = shape
    cases = {
        f"reshape(x, [{c}, {a * b}])": x.reshape(c, -1),
        f"transpose(reshape(x, [-1, {b}]))": x.reshape(-1, b).T,
        "transpose(x)": x.T,
        "permute(x, [1, 2, 0])": x.transpose(1, 2, 0),
        "permute(x, [0, -1, 1])": x.transpose(0, 2, 1),
        f"broadcast(x[0, :, 0..1], [3, {b}, 7])": np.broadcast_to(x[0, :, :1], (3, b, 7)),
        "concat(x, x[0..1])": np.concatenate([x, x[:1]]),
        "concat(x[:, 1..2], x, axis=1)": np.concatenate([x[:, 1:2], x], 1),
        "concat(x, -x, axis=-1)": np.concatenate([x, -x], 2),
    }
    expect(device, dtype, cases, x=x)


def test_indexing_a_tile(device):
    x = numbered("i32", 6, 10)
    i, j = array("i32", [5, 0, 5]), array("u8", [9, 2, 3])
    padded = np.pad(x, 20)
    cases = {
        "x[2, 3]": x[2, 3],
        "x[2]": x[2],
        "x[:, 9]": x[:, 9],
        "x[1..4, 5..10]": x[1:4, 5:10],
        "x[new, :, new, 0..2]": x[None, :, None, :2],
        "x[2, 3][new]": [x[2, 3]],
        "x[n, n + 1]": x[4, 5],
        "x[n..n + 4, :]": padded[24:28, 20:30],
        "x[n - 5, :]": [0] * 10,
        "x[0, span(-2, 8, n)]": [0, 0, *x[0, :4], 0, 0],
        "x[i, :]": x[i],
        "x[:, j]": x[:, j],
        "x[i, j]": x[i, j],
        "x[i[:, new], j]": x[i[:, None], j],
        "x[i - 1, 9 - iota(3) * 5]": padded[i + 19, [29, 24, 19]],
        "load(x[n..n + 3, 0], pad=-1)": [x[4, 0], x[5, 0], -1],
        "load(x[:, 1], mask=iota(6) < n)": [*x[:4, 1], 0, 0],
    }
    expect(device, "i32", cases, x=x, i=i, j=j, n=array("i64", 4))


def test_gathered_axes_stand_where_the_first_gather_does(device):
    x = numbered("i16", 3, 4, 5, 6)
    i, j = array("i64", [[3], [1]]), array("i64", [0, 5, 2])
    expected = np.moveaxis(x[:, i, :, j], (0, 1), (1, 2))
    source = """
    kernel k(x: i16[3, 4, 5, 6], i: i64[2, 1], j: i64[3], out y: i16[2, 3, 2, 3, 5]) {
      y[0] = x[:, i[:, :], :, j[:]]
      y[1] = x[:, :, :, :][:, i[:, :], :, j[:]]
    }"""
    assert device.run(source, x=x, i=i, j=j).tolist() == [expected.tolist()] * 2


def test_span_members(device):
    cases = {
        "span(n, 4, 9).start": 7,
        "span(n, 4, 9).end": 9,
        "span(n, 4, 99).end": 11,
        "span(n, 4).end": 11,
        "span(n, 4, 9).index": [7, 8, 9, 10],
        "i64(span(n, 4, 9).valid)": [1, 1, 0, 0],
        "i64(span(n - 9, 4, 1).valid)": [0, 0, 1, 0],
        "i64(span(n - 8, 3).valid)": [0, 1, 1],
        "i64(span(n << 32, 3, (n << 32) + 2).valid)": [1, 1, 0],
        "i64(span(-(n << 32), 3, n).valid)": [0, 0, 0],
        "i64(span(0, 3, n << 32).valid)": [1, 1, 1],
        "(n..n + 2).index": [7, 8],
    }
    expect(device, "i64", cases, n=array("i64", 7))


def test_rotating_halves(device):
    x = small("f16", (8, 96))
    rotated = np.concatenate([-x[:, 48:], x[:, :48]], 1)
    cases = {
        "concat(-x[:, 48..96], x[:, 0..48], axis=1)": rotated,
        "reshape(x, [8, 48, 2])[:, :, 1]": x[:, 1::2],
        "x[:, iota(96) ^ 1]": x[:, np.arange(96) ^ 1],
    }
    expect(device, "f16", cases, x=x)
