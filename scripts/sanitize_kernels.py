"""Runs the value tests on a GPU under compute-sanitizer's memcheck and racecheck.

Each process takes a small batch of tests, so that a crash or a hang costs that batch alone.
"""

import argparse
import os
import re
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PYTEST = (sys.executable, "-m", "pytest", "-q", "--color=no", "--device=cuda")
CLEAN = {"memcheck": "ERROR SUMMARY: 0 errors", "racecheck": "RACECHECK SUMMARY: 0 hazards"}
BATCH = 24
PADDING = 65536
TRIES = 3
TIMED_OUT = 124


def collect(paths: list[Path]) -> list[str]:
    command = [*PYTEST, "--collect-only", *map(str, paths)]
    listing = subprocess.run(command, cwd=ROOT, check=False, capture_output=True, text=True)
    if listing.returncode != 0:
        sys.exit(listing.stdout + listing.stderr)
    return [line for line in listing.stdout.splitlines() if re.match(r"\S+\.py::", line)]


def verdict(tool: str, status: int, output: str) -> tuple[bool, str]:
    """The sanitizer can exit with 0 after its target has died, so both must say that they ended."""
    if status == TIMED_OUT:
        return False, "ran out of time"
    summary = re.search(r"\w+ SUMMARY: .*", output)
    tests = re.search(r"^(\d+ \w+.*) in [\d.]+s", output, re.MULTILINE)
    if not summary or not tests:
        return False, f"ended with status {status} and no summary"
    passed = bool(re.fullmatch(r"\d+ passed(, \d+ (skipped|warnings?))*", tests[1]))
    clean = status == 0 and passed and summary[0].startswith(CLEAN[tool])
    return clean, f"{tests[1]}; {summary[0]}"


def crashed_by_itself(status: int, output: str) -> bool:
    """As 2025.3.1 now and then does. Nothing may have been found before, by it or by a test."""
    uneventful = re.fullmatch(r"=+ COMPUTE-SANITIZER\n[.s\s]*", output)
    return status == -signal.SIGSEGV and bool(uneventful)


def check(tool: str, tests: list[str], log: Path, seconds: int, jobs: int) -> tuple[bool, str]:
    # `timeout` ends the sanitizer's children too. Some tests make the driver refuse a call.
    command = ["timeout", "--kill-after=10", str(seconds), "compute-sanitizer", f"--tool={tool}"]
    command += ["--report-api-errors=no", f"--max-connections={10 * jobs}"]
    # Without room between allocations, an access beyond one lands in the next, and passes.
    command += [f"--padding={PADDING}", *PYTEST, *tests]
    for _ in range(TRIES):
        with log.open("w") as file:
            status = subprocess.call(command, cwd=ROOT, stdout=file, stderr=subprocess.STDOUT)
        output = log.read_text(errors="replace")
        if not crashed_by_itself(status, output):
            break
        print(f"{log}: compute-sanitizer itself crashed", file=sys.stderr, flush=True)
    return verdict(tool, status, output)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tool", choices=CLEAN, help="run only this one")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--seconds", type=int, default=240, help="the time limit of a batch")
    parser.add_argument("--logs", type=Path, default=ROOT / "build/sanitizer")
    parser.add_argument("tests", nargs="*", type=Path, default=[ROOT / "tests/kernels"])
    options = parser.parse_args()
    if not shutil.which("compute-sanitizer"):
        sys.exit("compute-sanitizer is not on PATH; it comes with the CUDA toolkit")

    tests = collect([path.resolve() for path in options.tests])
    count = -(-len(tests) // BATCH)
    options.logs.mkdir(parents=True, exist_ok=True)
    unclean = 0
    with ThreadPoolExecutor(options.jobs) as pool:
        logs = {}
        for tool in [options.tool] if options.tool else CLEAN:
            for index in range(count):
                # Neighbours cost about the same, so they are dealt to different batches.
                batch, log = tests[index::count], options.logs / f"{tool}-{index}.log"
                logs[pool.submit(check, tool, batch, log, options.seconds, options.jobs)] = log
        for job in as_completed(logs):
            clean, details = job.result()
            unclean += not clean
            print(f"{'clean' if clean else 'NOT CLEAN'}: {logs[job]}: {details}", flush=True)
    print(f"{len(tests)} tests: {len(logs) - unclean} of {len(logs)} batches are clean")
    return 1 if unclean or not logs else 0


if __name__ == "__main__":
    sys.exit(main())
