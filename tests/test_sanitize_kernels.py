"""scripts/sanitize_kernels.py, with a shell script in compute-sanitizer's place."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
BANNER = "========= COMPUTE-SANITIZER"
MEMORY = "========= ERROR SUMMARY: 0 errors"
RACES = "========= RACECHECK SUMMARY: 0 hazards displayed (0 errors, 0 warnings)"
WARNING = "========= RACECHECK SUMMARY: 1 hazard displayed (0 errors, 1 warning)"


def sanitize(folder, stand_in, *arguments):
    program = folder / "compute-sanitizer"
    program.write_text(f"#!/bin/sh\n{stand_in}\n")
    program.chmod(0o755)
    return subprocess.run(
        [sys.executable, ROOT / "scripts/sanitize_kernels.py", "--logs", folder, *arguments],
        env=os.environ | {"PATH": f"{folder}:{os.environ['PATH']}"},
        capture_output=True,
        text=True,
    )


def test_each_tool_gets_every_test_once(tmp_path):
    stand_in = f"""printf '%s\\n' "$@" '9 passed, 1 skipped in 1.0s'
    if [ $1 = --tool=memcheck ]; then echo '{MEMORY}'; else echo '{RACES}'; fi"""
    file = ROOT / "tests/kernels/test_attention.py"
    result = sanitize(tmp_path, stand_in, file)
    assert result.returncode == 0, result.stdout + result.stderr
    listing = [sys.executable, "-m", "pytest", "--collect-only", "-q", "--device=cuda", file]
    expected = subprocess.check_output(listing, cwd=ROOT, text=True).split("\n\n")[0].splitlines()
    for tool in ("memcheck", "racecheck"):
        logs = [log.read_text() for log in tmp_path.glob(f"{tool}-*.log")]
        given = [line for log in logs for line in log.splitlines() if "::" in line]
        assert len(logs) > 1
        assert sorted(given) == sorted(expected)


@pytest.mark.parametrize(
    ("stand_in", "reason"),
    [
        (f"echo '3 passed in 1.0s'; echo '{WARNING}'", "1 hazard"),
        (f"echo '1 failed, 2 passed in 1.0s'; echo '{RACES}'", "1 failed"),
        (f"echo '2 passed, 1 error in 1.0s'; echo '{RACES}'", "1 error"),
        (f"echo '3 skipped in 1.0s'; echo '{RACES}'", "3 skipped"),
        (f"echo '3 passed in 1.0s'; echo '{RACES}'; exit 1", "3 passed"),
        (f"echo '..'; echo '{RACES}'", "no summary"),
        ("echo '3 passed in 1.0s'", "no summary"),
        (f"echo '{BANNER}'; kill -SEGV $$", "no summary"),
        ("sleep 60", "ran out of time"),
    ],
)
def test_a_batch_is_clean_only_if_all_of_it_says_so(tmp_path, stand_in, reason):
    file = ROOT / "tests/kernels/test_harness.py"
    result = sanitize(tmp_path, stand_in, "--tool=racecheck", "--seconds=3", file)
    assert result.returncode == 1
    assert result.stdout.startswith("NOT CLEAN")
    assert reason in result.stdout


@pytest.mark.parametrize(("before", "status"), [("..", 0), (".F", 1), ("========= Race", 1)])
def test_a_crash_of_the_tool_is_tried_again_unless_it_found_something(tmp_path, before, status):
    stand_in = f"""echo '{BANNER}'
    if mkdir {tmp_path}/once; then echo '{before}'; kill -SEGV $$; fi
    echo '3 passed in 1.0s'; echo '{RACES}'"""
    file = ROOT / "tests/kernels/test_harness.py"
    assert sanitize(tmp_path, stand_in, "--tool=racecheck", file).returncode == status
