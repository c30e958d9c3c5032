"""Measures how long tilec makes a program wait: to compile, to tune, to start and to launch.

    python bench/latency.py [chain | compile | tuning | start | launch ...] [--out FOLDER]

It needs a GPU, PyTorch, Triton, and nvcc for launch.c. It writes latency.json, in the form of
run.py's results. The package is taken from $TILE_PREFIX, else from build/.
"""

import argparse
import functools
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import torch
from installation import PREFIX, put_package_on_path
from measure import interleaved_medians

HERE = Path(__file__).parent
put_package_on_path()
import tilec  # noqa: E402

UNLIMITED_MILLISECONDS = 3_600_000


def result(name, microseconds, peers, note, **details):
    """`peers` gives each one's time and the least that its time over ours should be."""
    return {
        "name": f"latency/{name}",
        "microseconds": microseconds,
        "peers": {
            peer: {"microseconds": theirs, "ratio": theirs / microseconds, "target": target}
            for peer, (theirs, target) in peers.items()
        },
        "note": note,
        **details,
    }


def normal(*shape):
    return torch.randn(shape, device="cuda", dtype=torch.bfloat16)


def check(found, expected):
    error = (found.float() - expected.float()).norm() / expected.float().norm()
    if not error < 2e-2:
        raise ValueError(f"wrong result: relative error {error:.3g}")


@functools.cache
def problem(name):
    """The arguments of a library kernel, the output last, and PyTorch's result."""
    shape, count, function = {
        "matmul": ((4096, 4096), 2, torch.mm),
        "softmax": ((1024, 8192), 1, lambda x: x.softmax(1)),
        "attention": ((4, 32, 2048, 128), 3, torch.nn.functional.scaled_dot_product_attention),
    }[name]
    inputs = [normal(*shape) for _ in range(count)]
    return [*inputs, normal(*shape)], function(*inputs)


def first_call_microseconds(name, call):
    """Until the call returns, with its kernel loaded and queued."""
    arguments, expected = problem(name)
    arguments[-1].zero_()
    torch.cuda.synchronize()
    start = time.perf_counter()
    call(*arguments)
    seconds = time.perf_counter() - start
    check(arguments[-1], expected)
    return 1e6 * seconds


def chain(folder):
    """Twenty RMS norms of a decode step's size, each on the last one's output."""
    x, weight = normal(16, 4096), 1 + normal(4096) / 8
    expected, graphs = x.float(), {}
    for _ in range(20):
        expected = torch.rms_norm(expected, [4096], weight.float(), 1e-6)
    # A graph's own launch takes about as long as one kernel, so several follow one another.
    replays = 10
    for setting in ("on", "off"):
        with mock.patch.dict(os.environ, TILE_DEPENDENT_LAUNCH=setting):
            norm = tilec.Context(cache_dir=folder).load("rms_norm.tile").rms_norm
        values = [x, *(torch.empty_like(x) for _ in range(20))]
        norm.prepare(x=x, y=values[1], weight=weight)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            for step in range(20):
                norm(x=values[step], y=values[step + 1], weight=weight)
        graph.replay()
        check(values[-1], expected)
        graphs[setting] = lambda g=graph, kept=values: [g.replay() for _ in range(replays)]
    times = interleaved_medians(graphs, 50)
    peers = {"no dependent launch": (times["off"] / replays, 1.0)}
    yield result("chain-of-20", times["on"] / replays, peers, "RMS norms of 16x4096 in a graph")


def our_compile(name, copy):
    """Microseconds in all, to PTX and in ptxas. Each `copy` has its own line numbers and PTX."""
    messages = []
    context = tilec.Context(cache_dir="", tune="off", log=lambda _, text: messages.append(text))
    source = "\n" * copy + (PREFIX / f"share/tilec/kernels/{name}.tile").read_text()
    total = first_call_microseconds(name, lambda *args: context.from_source(source)[name](*args))
    to_ptx, assembly = re.search(r"(\d+) ms to PTX, (\d+) ms in", "\n".join(messages)).groups()
    return total, 1e3 * int(to_ptx), 1e3 * int(assembly)


def triton_compile(name):
    """The same three. The C stub that launches a kernel stays cached, in Triton's favour."""
    import triton
    import triton_core

    getattr(triton_core, f"{name}_kernel").device_caches.clear()
    seen = []
    with triton.knobs.compilation.scope():
        triton.knobs.compilation.always_compile = True
        triton.knobs.compilation.listener = lambda *, times, **_: seen.append(times)
        total = first_call_microseconds(name, getattr(triton_core, name))
    assembly = dict(seen[0].lowering_stages)["cubin"]
    return total, seen[0].total - assembly, assembly


def cold_compile(folder):
    for name in ("matmul", "softmax", "attention"):
        # The first turn warms the process.
        turns = [(*our_compile(name, turn), *triton_compile(name)) for turn in range(4)][1:]
        ours, to_ptx, assembly, theirs, *parts = map(statistics.median, zip(*turns, strict=True))
        note = "to PTX {:.0f} ms (Triton {:.0f}), ptxas {:.0f} ms (Triton {:.0f})".format(
            *(value / 1e3 for value in (to_ptx, parts[0], assembly, parts[1]))
        )
        yield result(f"compile-{name}", ours, {"Triton": (theirs, 2.0)}, note)


def pinned(kernel, config):
    return kernel.pin(**dict(pin.split("=") for pin in config.split()))


def whole_space(name, folder):
    """A kernel, and each of its combinations with each knob setting that the compiler suggests."""
    messages = []
    context = tilec.Context(
        cache_dir=folder / f"every-{name}",
        tune_milliseconds=UNLIMITED_MILLISECONDS,
        log=lambda _, text: messages.append(text),
    )
    kernel, arguments = context.load(f"{name}.tile")[name], problem(name)[0]

    def tried():
        return set(re.findall(rf"^{name}: (.*): [\d.]+ us$", "\n".join(messages), re.M))

    # A search tries knobs only on its best few, so each combination gets a search of its own.
    kernel.prepare(*arguments)
    combinations = {" ".join(re.findall(r"\b[A-Z]\w*=\w+", config)) for config in tried()}
    with ThreadPoolExecutor(len(combinations)) as pool:
        list(pool.map(lambda config: pinned(kernel, config).prepare(*arguments), combinations))
    return kernel.options(tune="off"), tried()


def winner_against_all(name, winner, folder):
    """The times of the winner and of the best, the best, and the size of the space."""
    kernel, space = whole_space(name, folder)
    arguments = problem(name)[0]
    runs = {config: functools.partial(pinned(kernel, config), *arguments) for config in space}
    runs[winner] = functools.partial(pinned(kernel, winner), *arguments)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda run: run.func.prepare(*arguments), runs.values()))
    times = interleaved_medians(runs, 5)
    finalists = {winner, *sorted(times, key=times.get)[:6]}
    times = interleaved_medians({config: runs[config] for config in finalists}, 40)
    best = min(times, key=times.get)
    return times[winner], times[best], best, len(space)


def tuning(folder):
    for name in ("matmul", "attention"):
        context = tilec.Context(cache_dir=folder / name)
        kernel = context.load(f"{name}.tile")[name]
        took = first_call_microseconds(name, kernel)
        note = f"{context.counters()['trials']} trials on {os.cpu_count()} cores"
        yield result(f"first-launch-{name}", took, {}, note, limit_microseconds=3e6)

        winner = kernel.prepare(*problem(name)[0])
        ours, theirs, best, size = winner_against_all(name, winner, folder)
        peers = {"exhaustive search": (theirs, 1 / 1.03)}
        note = f"of {size} configurations"
        yield result(f"winner-{name}", ours, peers, note, config=winner, best=best)


@functools.cache
def c_program(folder):
    """Gives a function that runs launch.c, on a cache that a first run has filled."""
    flags = f"-I{PREFIX}/include", f"-L{PREFIX}/lib", "-ltile", "-lcuda", "-cudart=none"
    subprocess.run(["nvcc", "-O2", HERE / "launch.c", *flags, "-o", folder / "launch"], check=True)
    paths = [f"{PREFIX}/lib", *filter(None, [os.environ.get("LD_LIBRARY_PATH")])]
    env = os.environ | {"TILE_CACHE_DIR": str(folder), "LD_LIBRARY_PATH": ":".join(paths)}

    def run(mode):
        return json.loads(subprocess.check_output([folder / "launch", mode], env=env))

    run("start")
    return run


def warm_start(folder):
    runs = sorted((c_program(folder)("start") for _ in range(3)), key=lambda run: run["total"])
    if any(run["compiler_loaded"] for run in runs):
        raise ValueError("the compiler was loaded")
    note = "matmul in a new process, without the compiler"
    yield result("warm-start", runs[1]["total"], {}, note, limit_microseconds=1e4, runs=runs)


def warm_launch(folder):
    run = c_program(folder)("warm")
    peers = {"cuLaunchKernelEx": (run["driver"], run["driver"] / (run["driver"] + 1))}
    more = run["allocations"] - run["driver_allocations"]
    note = f"{run['tilec'] - run['driver']:.2f} us more, with {max(more, 0)} allocations"
    yield result("warm-launch", run["tilec"], peers, note, runs=[run])


PARTS = {
    "chain": chain,
    "start": warm_start,
    "launch": warm_launch,
    "compile": cold_compile,
    "tuning": tuning,
}


def results_of(parts):
    with tempfile.TemporaryDirectory() as folder:
        for part in parts:
            try:
                yield from PARTS[part](Path(folder))
            except Exception as error:
                traceback.print_exc()
                yield {"name": f"latency/{part}", "failure": f"{type(error).__name__}: {error}"}


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--out", type=Path, default=Path("build/bench"))
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {', '.join(unknown)}")
    if not torch.cuda.is_available():
        parser.error("there is no GPU")

    machine = {"GPU": torch.cuda.get_device_name(), "tilec": tilec.__version__}
    options.out.mkdir(parents=True, exist_ok=True)
    results = []
    for outcome in results_of(options.parts):
        results.append(outcome)
        print(json.dumps(outcome), flush=True)
        document = {"format": 1, "machine": machine, "results": results}
        (options.out / "latency.json").write_text(json.dumps(document, indent=1) + "\n")
    return int(any("failure" in outcome for outcome in results))


if __name__ == "__main__":
    sys.exit(main())
