"""Times a cold compile of the attention kernel, with its body written out once and ten times.

    python bench/compile_growth.py [COPIES ...]

It needs a ptxas, but no GPU. The command is taken from $TILE_PREFIX, else from build/.
"""

import argparse
import os
import re
import statistics
import subprocess
import tempfile
from pathlib import Path

from installation import PREFIX

DEFINITIONS = ("T=bf16", "D=128", "DV=128", "causal=true", "BM=128", "BN=128")
ROUNDS = 7


def source(copies):
    """Each copy computes a head of its own, so that none is redundant."""
    header, body = (PREFIX / "share/tilec/kernels/attention.tile").read_text().split("\n{\n")
    header = header.replace("h in 0..H", f"first in 0..H // {copies}")
    statements = body.rstrip().removesuffix("}")
    bodies = (f"let h = first * {copies} + {copy}\n{statements}" for copy in range(copies))
    return f"{header}\n{{\n{''.join(bodies)}}}\n"


def milliseconds(copies):
    """To PTX, and in ptxas."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "long.tile").write_text(source(copies))
        options = ["--emit=cubin", "-o", "long.cubin", *(f"-D{pair}" for pair in DEFINITIONS)]
        log = subprocess.run(
            [PREFIX / "bin/tilec", "compile", "long.tile", *options],
            cwd=folder,
            env=os.environ | {"TILE_LOG": "info", "TILE_CACHE_DIR": folder},
            capture_output=True,
            text=True,
            check=False,
        ).stderr
    if not (times := re.search(r"(\d+) ms to PTX, (\d+) ms in", log)):
        raise SystemExit(log)
    return int(times[1]), int(times[2])


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("copies", nargs="*", type=int, default=[1, 10])
    lengths = parser.parse_args().copies
    if min(lengths) < 1:
        parser.error("there must be at least 1 copy")
    rounds = [{copies: milliseconds(copies) for copies in lengths} for _ in range(ROUNDS)]
    print("| copies | ms to PTX | ms in ptxas |\n|--:|--:|--:|")
    for copies in lengths:
        to_ptx, assembly = (statistics.median(r[copies][part] for r in rounds) for part in (0, 1))
        print(f"| {copies} | {to_ptx} | {assembly} |")


if __name__ == "__main__":
    main()
