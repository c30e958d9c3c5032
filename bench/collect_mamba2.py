"""Times the four Mamba2 kernels over prefill and decode, and appends to aiconfigurator's CSV.

Points that the file already has for this GPU and version are left out, so a run that was cut short
goes on where it stopped. A point that fails or does not fit is logged and skipped. The timing is
that of `tilec bench --graph`, taken from $TILE_PREFIX, else from build/, else from $PATH.
"""

import argparse
import csv
import itertools
import random
import shutil
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path

from installation import PREFIX

TILEC = shutil.which(PREFIX / "bin/tilec") or "tilec"
COLUMNS = [
    *("framework", "version", "device", "op_name", "kernel_source", "phase", "batch_size"),
    *("seq_len", "num_tokens", "d_model", "d_state", "d_conv", "nheads", "head_dim", "n_groups"),
    *("chunk_size", "model_name", "latency"),
]


@dataclass(frozen=True)
class Model:
    d_model: int
    d_state: int
    d_conv: int
    nheads: int
    head_dim: int
    n_groups: int
    chunk_size: int
    """Only recorded: it changes no result, so the scan tunes its own."""


MODELS = {
    "NEMOTRON_H_3_Nano": Model(2688, 128, 4, 64, 64, 8, 128),
    "NEMOTRON_H_3_Super": Model(4096, 128, 4, 128, 64, 8, 128),
    "MAMBA2_GENERIC_4K": Model(8192, 128, 4, 64, 64, 8, 256),
    "MAMBA2_GENERIC_1K": Model(1024, 64, 4, 16, 64, 4, 128),
}
PHASES = {
    "causal_conv1d_fn": "context",
    "mamba_chunk_scan_combined": "context",
    "causal_conv1d_update": "generation",
    "selective_state_update": "generation",
}


def doubling(last):
    return [2**power for power in range(last.bit_length())]


def points_of(kernel, options):
    """Each is a batch size and a length."""
    if PHASES[kernel] == "generation":
        return [(batch, 1) for batch in doubling(options.max_decode_batch)]
    return list(itertools.product(doubling(options.max_batch), doubling(options.max_length)))


def bench_arguments(kernel, model, batches, lengths):
    chance = random.Random(0)

    def uniform(count, low, high):
        return [round(chance.uniform(low, high), 4) for _ in range(count)]

    words = [f"-DL={','.join(map(str, lengths))}"] if PHASES[kernel] == "context" else []
    sizes = ",".join(map(str, batches))
    if kernel.startswith("causal_conv1d"):
        channels = model.nheads * model.head_dim + 2 * model.n_groups * model.d_state
        pins = {"B": sizes, "C": channels, "W": model.d_conv, "T,U": "bf16"}
        file, inputs = "causal_conv1d.tile", [f"bias=random:{channels}"]
    else:
        pins = {"BATCH": sizes, "H": model.nheads, "P": model.head_dim, "G": model.n_groups}
        pins |= {"N": model.d_state, "T,U,S": "bf16"}
        file = "mamba2.tile"
        inputs = [f"A={uniform(model.nheads, -2, -1)}", f"dt_bias={uniform(model.nheads, -4, -3)}"]
    # The last -D varies fastest.
    return [file, "-k", kernel, *(f"-D{k}={v}" for k, v in pins.items()), *words, *inputs]


def first_grid(points):
    """The batch sizes and lengths of a sweep that covers the first points, and no others."""
    runs = [
        (batch, [length for _, length in run])
        for batch, run in itertools.groupby(points, lambda point: point[0])
    ]
    lengths = runs[0][1]
    return [batch for batch, _ in itertools.takewhile(lambda r: r[1] == lengths, runs)], lengths


def rows_of(arguments, runs):
    """Of `tilec bench`, as they come. If it fails, the last has only a note."""
    command = [TILEC, "bench", *arguments, "--graph", f"--runs={runs}", "--format=csv"]
    with tempfile.TemporaryFile("w+") as errors:
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True) as process:
            yield from csv.DictReader(process.stdout)
        errors.seek(0)
        printed = errors.read()
    if process.returncode:
        yield {"note": f"failed: {' '.join(printed.split()) or process.returncode}"}
    else:
        sys.stderr.write(printed)


def measure(kernel, model, points, runs):
    """Gives each point with its row. A failure ends a sweep, and the next starts after it."""
    points = list(points)
    while points:
        for row in rows_of(bench_arguments(kernel, model, *first_grid(points)), runs):
            if points:
                yield points.pop(0), row


def this_machine():
    """The columns that tell results of one GPU and version from others'."""
    probe = ["softmax.tile", "-DR=0", "-DN=1"]
    row, *_ = rows_of(probe, 1)
    if "gpu" not in row:
        sys.exit(row["note"])
    version = subprocess.check_output([TILEC, "--version"], text=True).split()[-1]
    return {"framework": "tilec", "version": version, "device": row["gpu"], "op_name": "mamba2"}


def finished_points(path, machine):
    """Also leaves the file with its header, and without a line that a killed run left unended."""
    data = path.read_bytes() if path.exists() else b""
    header = ",".join(COLUMNS).encode() + b"\n"
    if not header.startswith(data.replace(b"\r", b"")[: len(header)]):
        sys.exit(f"{path} has other columns; name another file with --out")
    whole = data[: data.rfind(b"\n") + 1]
    with path.open("ab") as file:
        file.truncate(len(whole))
        file.write(b"" if whole else header)
    return {
        (row["model_name"], row["kernel_source"], int(row["batch_size"]), int(row["seq_len"]))
        for row in csv.DictReader(whole.decode().splitlines())
        if machine.items() <= row.items()
    }


def parse_options():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--out", type=Path, default="mamba2_perf.txt", help="the CSV")
    parser.add_argument("--max-batch", type=int, default=64, help="of prefill")
    parser.add_argument("--max-length", type=int, default=32768, help="of prefill")
    parser.add_argument("--max-decode-batch", type=int, default=1024, help="of decode")
    parser.add_argument("--runs", type=int, default=20, help="replays for each point")
    return parser.parse_args()


def main():
    options = parse_options()
    machine = this_machine()
    finished = finished_points(options.out, machine)
    sweeps = {
        (name, kernel): [
            p for p in points_of(kernel, options) if (name, kernel, *p) not in finished
        ]
        for name, kernel in itertools.product(options.models, PHASES)
    }
    total, done, skipped = sum(map(len, sweeps.values())), 0, 0
    with options.out.open("a", buffering=1) as file:
        writer = csv.DictWriter(file, COLUMNS, lineterminator="\n")
        for (name, kernel), points in sweeps.items():
            fixed = machine | asdict(MODELS[name])
            fixed |= {"model_name": name, "kernel_source": kernel, "phase": PHASES[kernel]}
            for (batch, length), row in measure(kernel, MODELS[name], points, options.runs):
                done += 1
                skipped += bool(row["note"])
                if not row["note"]:
                    sizes = {"batch_size": batch, "seq_len": length, "num_tokens": batch * length}
                    latency = f"{float(row['microseconds']) / 1000:.5f}"
                    writer.writerow(fixed | sizes | {"latency": latency})
                outcome = row["note"] or f"{row['microseconds']} us"
                print(
                    f"[{done}/{total}] {name} {kernel} {batch} x {length}: {outcome}",
                    file=sys.stderr,
                )
    print(f"{options.out}: {done - skipped} points added, {skipped} skipped", file=sys.stderr)
    return int(0 < skipped == done)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except OSError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
