"""Writes small .npy files of each version, byte order and layout: write_arrays.py FOLDER"""

import itertools
import sys
from pathlib import Path

import numpy as np

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    forms = itertools.product(
        ["?", "u1", ">i2", "<f2", ">f8"], [(), (0,), (2, 1, 3)], "CF", [1, 2, 3]
    )
    for number, (dtype, shape, order, version) in enumerate(forms):
        with (folder / f"{number}.npy").open("wb") as file:
            np.lib.format.write_array(file, np.ones(shape, dtype, order), (version, 0))
