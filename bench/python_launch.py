"""Times the host's side of a warm launch from Python, beside Triton's. Needs a GPU and PyTorch.

    python bench/python_launch.py [--out FILE]

The package is found as run.py finds it.
"""

import argparse
import json
import statistics
import sys
import time
from pathlib import Path

import torch
import triton
import triton.language as tl
from installation import put_package_on_path

TARGET = 3
# Few enough that the driver's queue never fills, which would time the GPU.
BURST = 200
BLOCK = 1024

ADD = f"""
kernel add(x: T[N], y: T[N], out z: T[N]) grid n in tiles(N, {BLOCK}) {{ z[n] = x[n] + y[n] }}
"""


@triton.jit
def triton_add(x, y, z, length, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = at < length
    tl.store(z + at, tl.load(x + at, inside) + tl.load(y + at, inside), inside)


def launches():
    """For each way to launch, a function, the tensor that it fills, and with what."""
    import tilec
    from tilec import kernels
    from tilec.torch import custom_op

    add = tilec.from_source(ADD).add
    operator = custom_op("bench::add", add, returns=())
    matmul = kernels.matmul.options(tune="off")
    length = 4 * BLOCK
    grid = (length // BLOCK,)
    x, y, z = torch.randn(3, length, device="cuda")
    a, b, c = torch.randint(-2, 3, (3, 128, 128), device="cuda").half()
    total = x + y
    return {
        "Triton": (lambda: triton_add[grid](x, y, z, length, BLOCK), z, total),
        "tilec": (lambda: add(x, y, z), z, total),
        "tilec, by name": (lambda: add(x=x, y=y, z=z), z, total),
        "tilec, allocating": (lambda: add(x, y), None, total),
        "tilec, as an operator": (lambda: operator(x, y, z), z, total),
        "tilec, matmul with tensor maps": (lambda: matmul(a, b, c), c, a @ b),
        "torch.add": (lambda: torch.add(x, y, out=z), z, total),
    }


def microseconds_each(function):
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(BURST):
        function()
    return (time.perf_counter() - start) / BURST * 1e6


def main():
    put_package_on_path()
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--out", type=Path, default=Path("build/bench/python_launch.json"))
    parser.add_argument("--rounds", type=int, default=50)
    options = parser.parse_args()
    if not torch.cuda.is_available():
        parser.error("there is no GPU")

    ways = launches()
    for name, (function, output, expected) in ways.items():
        if output is not None:
            output.fill_(float("nan"))
        returned = function()
        if not torch.equal(returned if output is None else output, expected):
            sys.exit(f"{name}: wrong result")
    samples = {name: [] for name in ways}
    for _ in range(options.rounds):
        for name, (function, _, _) in ways.items():
            samples[name].append(microseconds_each(function))

    times = {name: statistics.median(values) for name, values in samples.items()}
    results = {
        name: {"microseconds": each, "ratio": times["Triton"] / each}
        for name, each in times.items()
    }
    results["tilec"]["target"] = TARGET
    machine = {
        "GPU": torch.cuda.get_device_name(),
        "PyTorch": torch.__version__,
        "Triton": triton.__version__,
    }
    options.out.parent.mkdir(parents=True, exist_ok=True)
    document = {"format": 1, "machine": machine, "results": results}
    options.out.write_text(json.dumps(document, indent=1) + "\n")
    for name, result in results.items():
        print(f"{name:32} {result['microseconds']:6.2f} us {result['ratio']:6.2f} x Triton's rate")


if __name__ == "__main__":
    main()
