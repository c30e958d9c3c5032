"""Generated code against the interpreter, on random kernels.

TILE_RANDOM_SEEDS chooses them: `1000..3000` for a long run, or `1234` to see one again.
"""

import os

import numpy as np
import pytest
from devices import open_device
from random_expressions import Expressions
from random_products import ProductLoops
from values import assert_same

import tilec

FIRST, _, END = os.environ.get("TILE_RANDOM_SEEDS", "0..40").partition("..")
SEEDS = range(int(FIRST), int(END or int(FIRST) + 1))


def describe(seed, case):
    lines = [f"TILE_RANDOM_SEEDS={seed}, with pins {case.pins}", case.source]
    for name, value in case.arguments.items():
        if isinstance(value, np.ndarray):
            value = f"{value.shape}, byte strides {value.strides}, at {value.ctypes.data % 16}"
        lines.append(f"{name}: {value}")
    return "\n".join(lines)


def outputs(device, case, **options):
    results = device.run(case.source, **case.arguments, **options)
    return results if isinstance(results, tuple) else (results,)


def outputs_if_they_fit(device, case, pins):
    try:
        # On the CPU this shows that the generator's blocks never conflict.
        return outputs(device, case, pins=pins, check=not device.is_gpu)
    except tilec.DoesNotFitError as error:
        if pins:
            return outputs_if_they_fit(device, case, {})
        # Among the default seeds, all fit.
        if "TILE_RANDOM_SEEDS" not in os.environ:
            raise
        pytest.skip(str(error).splitlines()[0])


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("generator", [Expressions, ProductLoops])
def test_random_kernel(device, prefix, generator, seed):
    case = generator(seed).generate()
    print(describe(seed, case))
    expected = outputs(open_device("cpu", prefix, "cpu"), case)
    actual = outputs_if_they_fit(device, case, case.pins)
    for number, (result, wanted) in enumerate(zip(actual, expected, strict=True)):
        assert_same(result, wanted, f"output {number}")
