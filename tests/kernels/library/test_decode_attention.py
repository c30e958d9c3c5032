import numpy as np
import pytest
from devices import KERNELS
from formulas import softmax
from numerics import assert_accurate, normals, wide
from values import stored_as

SOURCE = KERNELS / "decode_attention.tile"
LENGTHS = np.int32([300, 65, 0, 1])


def reference(q, k, v, lengths, scale):
    o = np.zeros((*q.shape[:2], v.shape[3]))
    for b, h in np.ndindex(q.shape[:2]):
        g = h // (q.shape[1] // k.shape[1])
        weights = softmax(wide(k[b, g, : lengths[b]]) @ wide(q[b, h]) * scale)
        o[b, h] = weights @ wide(v[b, g, : lengths[b]])
    return o


def assert_each_close(o, expected):
    """A short sequence has the larger output, and would hide a long one."""
    for sequence, wanted in zip(o, expected, strict=True):
        if wanted.any():
            assert_accurate(sequence, wanted)
        else:
            np.testing.assert_array_equal(wide(sequence), 0)


@pytest.mark.parametrize(
    ("dtype", "heads", "groups", "depth", "value_depth"),
    [("bf16", 8, 2, 128, 128), ("f16", 2, 2, 64, 64), ("f16", 7, 1, 96, 48)],
)
def test_whole_cache(device, dtype, heads, groups, depth, value_depth):
    shapes = (heads, depth), (groups, 777, depth), (groups, 777, value_depth)
    q, k, v = normals(dtype, *[(1, *shape) for shape in shapes])
    o = device.run(SOURCE, "decode_attention", q=q, k=k, v=v)
    assert_accurate(o, reference(q, k, v, [777], depth**-0.5))


def padded_inputs():
    q, k, v = normals("f16", (4, 8, 64), (4, 2, 384, 64), (4, 2, 384, 64))
    for b, length in enumerate(LENGTHS):
        k[b, :, length:] = v[b, :, length:] = np.nan
    return q, k, v


@pytest.mark.parametrize("splits", [1, 3, 11])
def test_lengths_over_padding_of_nan(device, splits):
    q, k, v = padded_inputs()
    options = {"lengths": LENGTHS, "scale": 0.2, "splits": splits}
    o = device.run(SOURCE, "decode_attention", q=q, k=k, v=v, **options)
    assert_each_close(o, reference(q, k, v, LENGTHS, 0.2))


@pytest.mark.parametrize(("page", "splits"), [(16, None), (128, 3), (3, 2)])
def test_paged(device, page, splits):
    q, k, v = padded_inputs()
    slots = k.shape[2] // page
    table = np.random.default_rng(1).permutation(4 * slots).reshape(4, slots).astype(np.int32)

    def paged(cache):
        pages = np.empty((4 * slots, 2, page, 64), cache.dtype)
        pages[table] = cache.reshape(4, 2, slots, page, 64).swapaxes(1, 2)
        return stored_as(pages, (0, 2, 1, 3))

    arguments = {"q": q, "k": paged(k), "v": paged(v), "lengths": LENGTHS, "splits": splits}
    table[np.arange(slots) * page >= LENGTHS[:, None]] = 2**31 - 1
    o = device.run(SOURCE, "paged_decode_attention", **arguments, table=table)
    assert_each_close(o, reference(q, k, v, LENGTHS, 64**-0.5))
