"""Checks and times tilec's kernels beside their peers, on a GPU. Needs PyTorch.

    python bench/run.py [PATTERN ...] [--out FOLDER] [--jobs N] [--without PEER ...]

A pattern is matched with the start of a case's name: main/ or mla/*x16x. The package is taken from
$TILE_PREFIX, else from build/, else from wherever it is installed. --publish runs every case and
latency.py. If none fails, it rewrites the tables of docs/performance.md and the README's chart.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from fnmatch import fnmatch
from pathlib import Path

import torch
from installation import put_package_on_path
from report import markdown, publish, rows
from workers import results_of


def main():
    put_package_on_path()
    import library  # noqa: F401 (adds its cases)
    from cases import CASES

    import tilec

    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("patterns", nargs="*", default=[""])
    parser.add_argument("--out", type=Path, default=Path("build/bench"))
    parser.add_argument("--rounds", type=int, default=30)
    parser.add_argument("--jobs", type=int, default=min(os.cpu_count(), 16))
    parser.add_argument("--without", nargs="+", default=[], metavar="PEER")
    parser.add_argument("--list", action="store_true")
    parser.add_argument("--publish", action="store_true")
    options = parser.parse_args()
    cases = [c for c in CASES if any(fnmatch(c.name, f"{start}*") for start in options.patterns)]
    if options.list:
        print(*(case.name for case in cases), sep="\n")
        return 0
    if not cases or not torch.cuda.is_available():
        parser.error("there is no GPU" if cases else "no case matches")
    if options.publish and len(cases) < len(CASES):
        parser.error("--publish takes every case; report.py merges the files of several runs")

    machine = {
        "GPU": torch.cuda.get_device_name(),
        "PyTorch": torch.__version__,
        "tilec": tilec.__version__,
    }
    options.out.mkdir(parents=True, exist_ok=True)
    # The user's cache may hold winners from an earlier build.
    cache = tempfile.TemporaryDirectory()
    os.environ.setdefault("TILE_CACHE_DIR", cache.name)
    results = []
    for result in results_of([case.name for case in cases], options):
        results.append(result)
        print(f"[{len(results)}/{len(cases)}]", *rows(result), file=sys.stderr, flush=True)
        # Written each time, so that a run that is cut short leaves what it has.
        document = {"format": 1, "machine": machine, "results": results}
        (options.out / "results.json").write_text(json.dumps(document, indent=1) + "\n")
        (options.out / "results.md").write_text(markdown(machine, results))
    print(markdown(machine, results))
    if any("failure" in result for result in results):
        return 1
    if options.publish:
        latency = Path(__file__).with_name("latency.py")
        if subprocess.run([sys.executable, latency, "--out", options.out], check=False).returncode:
            return 1
        publish([options.out / "results.json", options.out / "latency.json"])
    return 0


if __name__ == "__main__":
    sys.exit(main())
