"""The low and high bits of index tiles, where the compiler may know what divides their start."""

import numpy as np
import pytest
from devices import DTYPES
from philox import uniform
from values import INTEGERS, array, assert_same, small


@pytest.mark.parametrize("dtype", INTEGERS)
@pytest.mark.parametrize("step", [1, 2, 4, 12, 64])
def test_shifts_and_masks(device, dtype, step):
    """Some of the indices wrap, in each type."""
    source = f"""
    kernel bits(starts: i64[R], out y: {dtype}[R, 10, 300]) grid r in 0..R {{
      let index = {dtype}(starts[r] * {step} + iota(300))
      let narrow = {dtype}(starts[r]) * {step} + {dtype}(iota(300))
      static for shift in 1..4 {{ y[r, shift - 1, :] = index >> {dtype}(shift) }}
      y[r, 3, :] = index >> 6
      y[r, 4, :] = index & 1
      y[r, 5, :] = index & 6
      y[r, 6, :] = index & 63
      y[r, 7, :] = narrow >> 2
      y[r, 8, :] = narrow & 3
      y[r, 9, :] = {dtype}(i64(narrow) >> 1)
    }}"""
    starts = array("i64", [0, 1, -1, -7, *((2**bits - 100) // step for bits in (15, 31, 32, 63))])
    index = (starts[:, None] * step + np.arange(300)).astype(DTYPES[dtype])
    high = [index >> shift for shift in (1, 2, 3, 6)]
    low = [index & mask for mask in (1, 6, 63)]
    widened = (index.astype(np.int64) >> 1).astype(index.dtype)
    expected = np.stack([*high, *low, index >> 2, index & 3, widened], axis=1)
    assert_same(device.run(source, starts=starts), expected)


@pytest.mark.parametrize(("width", "multiple"), [(200, 8), (204, 12), (202, 2), (201, 3)])
@pytest.mark.parametrize("rows", [1, 16])
def test_random_numbers_of_a_matrix(device, rows, width, multiple):
    source = f"""
    kernel draw(out y: f32[R, N]) require R > 0 and N % {multiple} == 0
      grid r in tiles(R, {rows}), n in tiles(N, 128)
    {{
      y[r, n] = random(7, r.index[:, new] * N + n.index)
    }}"""
    y = device.run(source, y=np.zeros((21, width), np.float32))
    assert_same(y, uniform(7, np.arange(y.size)).reshape(y.shape))


@pytest.mark.parametrize(("start", "end", "multiple"), [(8, 904, 8), (6, 906, 6), (-8, 16, 4)])
def test_a_span_whose_bounds_are_required_to_be_multiples(device, start, end, multiple):
    source = f"""
    kernel cut(x: f16[N], out y: f16[1024], start: i64, end: i64)
      require start % {multiple} == 0, end % {multiple} == 0
    {{
      y[:] = x[span(start, 1024, end)]
    }}"""
    x, at = small("f16", 2048, limit=100), np.arange(start, start + 1024)
    y = device.run(source, x=x, start=start, end=end)
    assert_same(y, np.where((at >= 0) & (at < end), x[at], 0))
