"""Checks one piece of work, then times it beside its peers."""

import statistics
import time

import torch


def relative_error(work):
    """Of a run over a poisoned output. NaN if it left any element unwritten."""
    if not work.in_place:
        work.output.fill_(float("nan"))
    work.kernel(**work.arguments)
    if not work.output.isfinite().all():
        return float("nan")
    found, expected = work.reference()
    return ((found.double() - expected).norm() / expected.norm()).item()


def interleaved_medians(functions, rounds):
    """Microseconds for each function. They take turns, since the GPU's clock drifts."""
    # Filling this empties the L2, and keeps the GPU busy while Python queues what is timed.
    flush = torch.empty(512 << 20, dtype=torch.uint8, device="cuda")
    names = list(functions)
    events = {name: [] for name in names}
    warm_up = 3
    for turn in range(warm_up + rounds):
        for name in names[turn % len(names) :] + names[: turn % len(names)]:
            start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
            flush.zero_()
            start.record()
            functions[name]()
            stop.record()
            events[name].append((start, stop))
    torch.cuda.synchronize()
    return {
        name: statistics.median(1000 * start.elapsed_time(stop) for start, stop in pairs[warm_up:])
        for name, pairs in events.items()
    }


def prepare(case, unwanted):
    """The case's work, the peers that run, and why the others do not."""
    work = case.make("cuda")
    peers, skipped = {}, {}
    for name, peer in work.peers.items():
        if any(part in name for part in unwanted):
            continue
        try:
            peer()
            peers[name] = peer
        except torch.OutOfMemoryError:
            raise
        except Exception as reason:
            skipped[name] = str(reason)
    torch.cuda.synchronize()
    torch.cuda.empty_cache()
    return work, peers, skipped


def measure(case, work, peers, skipped, rounds):
    start = time.perf_counter()
    result = {"name": case.name, "config": work.kernel.prepare(**work.arguments)}
    result["prepare_seconds"] = time.perf_counter() - start
    error = relative_error(work)
    if not error < work.tolerance:
        return result | {"failure": f"wrong result: relative error {error:.3g}"}

    functions = {"tilec": lambda: work.kernel(**work.arguments), **peers}
    times = interleaved_medians(functions, rounds)
    ours = times.pop("tilec")
    return result | {
        "relative_error": error,
        "microseconds": ours,
        "rate": work.flops / ours / 1e6 if work.flops else work.bytes / ours / 1e3,
        "unit": "TFLOP/s" if work.flops else "GB/s",
        "peers": {
            name: {"microseconds": theirs, "ratio": theirs / ours, "target": case.targets.get(name)}
            for name, theirs in times.items()
        },
        "skipped_peers": skipped,
    }
