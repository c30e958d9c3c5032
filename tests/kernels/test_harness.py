"""What the other value tests take on trust from `device.run`."""

import numpy as np
import pytest
from devices import Region

DOUBLE = """
kernel double(x: T[N], out y: T[N], count: i64 = N)
  grid n in tiles(count, 64)
{
  y[n] = x[n] * 2
}
"""


def test_an_output_that_is_left_out_starts_poisoned(device):
    y = device.run(DOUBLE, x=np.float32([1, 2, 3]), count=2)
    np.testing.assert_array_equal(y, [2, 4, np.nan])


def test_views_keep_their_strides_and_the_arrays_stay_as_they_were(device):
    x, y = np.arange(20, dtype=np.int32), np.full(9, 7, np.int32)
    result = device.run(DOUBLE, x=x[17:2:-5], y=y[1::3], count=2)
    np.testing.assert_array_equal(result, [34, 24, 7])
    np.testing.assert_array_equal(y, 7)


def test_a_stray_write_is_found():
    region = Region({"y": np.zeros(8, np.int16)[::2]})
    after = region.before.copy()
    after[region.offset("y") + 2] = 1
    with pytest.raises(AssertionError, match=r"offsets from 'y': \[2\]"):
        region.collect(after, ["y"])
