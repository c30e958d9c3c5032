"""Runs clang-format, ruff, mypy and clang-tidy over the tree, after a build."""

import argparse
import functools
import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
# Outside the checkout, so that a fresh clone finds what an earlier one passed.
PASSED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tilec-lint"


def succeeds(*command: str | Path) -> bool:
    return subprocess.run(command, cwd=ROOT, check=False).returncode == 0


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def c_sources() -> list[Path]:
    folders = [path for path in ROOT.iterdir() if not path.name.startswith((".", "build", "dist"))]
    return [file for folder in folders for file in folder.rglob("*") if is_c_source(file)]


def is_c_source(file: Path) -> bool:
    return file.suffix in (".c", ".cpp", ".h")


def inputs_by_source() -> dict[Path, list[Path]]:
    """The files of this tree that the last build read for each source file."""
    inputs: dict[Path, list[Path]] = {}
    for record in output_of("ninja", "-C", BUILD, "-t", "deps").split("\n\n"):
        paths = [Path(os.path.normpath(BUILD / line.strip())) for line in record.splitlines()[1:]]
        ours = [path for path in paths if path.is_relative_to(ROOT) and path.suffix != ".pch"]
        # A precompiled header's files come before the source itself.
        inputs |= {path: ours for path in ours if path.suffix in (".c", ".cpp")}
    return inputs


@functools.cache
def contents(file: Path) -> bytes:
    return hashlib.sha256(file.read_bytes().replace(bytes(ROOT), b"")).digest()


def clang_tidy(jobs: int, only: list[Path]) -> bool:
    """Skips a file that has passed with the same contents, headers, flags and checks."""
    version = output_of("clang-tidy-22", "--version").encode() + contents(ROOT / ".clang-tidy")
    inputs = inputs_by_source()
    pending = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        source = Path(entry["file"])
        if source.is_relative_to(BUILD) or not any(map(source.is_relative_to, only or [ROOT])):
            continue
        key = hashlib.sha256(version + entry["command"].replace(str(ROOT), "").encode())
        # With no record of its headers, a file is checked every time.
        key.update(b"".join(map(contents, inputs[source])) if source in inputs else os.urandom(16))
        if not (PASSED / key.hexdigest()).exists():
            pending[source] = PASSED / key.hexdigest()
    print(f"clang-tidy: {len(pending)} files to check", flush=True)
    PASSED.mkdir(parents=True, exist_ok=True)

    def check(source: Path) -> bool:
        command = ["clang-tidy-22", "--quiet", "-p", str(BUILD), str(source)]
        result = subprocess.run(command, check=False, capture_output=True, text=True)
        if result.returncode == 0:
            pending[source].touch()
        else:
            print(result.stdout or result.stderr, end="", flush=True)
        return result.returncode == 0

    with ThreadPoolExecutor(jobs) as pool:
        return all(list(pool.map(check, pending)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--format", action="store_true", help="only reformat, in place")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("only", nargs="*", type=Path, help="what clang-tidy checks, if not all")
    options = parser.parse_args()
    ruff = (sys.executable, "-m", "ruff")
    if options.format:
        results = [succeeds("clang-format-22", "-i", *c_sources()), succeeds(*ruff, "format")]
    else:
        results = [
            succeeds("clang-format-22", "--dry-run", "--Werror", *c_sources()),
            succeeds(*ruff, "format", "--check"),
            succeeds(*ruff, "check"),
            succeeds(sys.executable, "-m", "mypy"),
            clang_tidy(options.jobs, [path.resolve() for path in options.only]),
        ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
