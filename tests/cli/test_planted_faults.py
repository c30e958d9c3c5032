"""The value tests are only worth as much as the simulator's eye for a code generator's mistakes.

Each test damages the PTX of a library kernel on its way to the fake driver.
"""

import sys
from pathlib import Path

import numpy as np
import pytest

KERNELS = Path(__file__).parents[2] / "kernels"
RUNS = {
    "matmul": ["-DT=f16", "a=random:256x640", "b=random:640x768", "--save", "c=out.npy"],
    "softmax": ["x=random:2x8192", "--save", "y=out.npy"],
}
ASSEMBLER = """#!{python}
import re, sys
source, output = sys.argv[sys.argv.index("-o") - 1], sys.argv[sys.argv.index("-o") + 1]
text, count = re.subn({pattern!r}, {replacement!r}, open(source).read())
assert count > 0
open(output, "w").write(text + "\\0")
"""


def run_damaged(tilec, kernel, pattern, replacement, status):
    script = ASSEMBLER.format(python=sys.executable, pattern=pattern, replacement=replacement)
    assembler = tilec.folder / tilec.write("assembler", script)
    assembler.chmod(0o755)
    command = ["run", KERNELS / f"{kernel}.tile", "--device=cuda", *RUNS[kernel]]
    return tilec(*command, status=status, TILE_ASSEMBLER=str(assembler), TILE_TUNE="off")


@pytest.mark.parametrize(
    ("kernel", "pattern", "replacement", "fault"),
    [
        ("softmax", r"bar\.sync 0, 256;", "", "race"),
        ("matmul", r"bar\.sync 0;", "", "mbarrier"),
        ("matmul", r"@!done bra wait;", "", "mbarrier|race|before"),
        ("matmul", r"wgmma\.wait_group\.sync\.aligned 0;", "", "wait"),
        ("matmul", r"wait_group\.sync\.aligned 1", "wait_group.sync.aligned 2", "wgmma"),
        ("matmul", r"fence\.proxy\.async\.shared::cta;", "", "fence.proxy"),
        ("matmul", r"cp\.async\.bulk\.wait_group\.read 1;", "", "bulk"),
        ("matmul", r"(mbarrier\.init\S+ \S+) 8;", r"\1 9;", "deadlock"),
    ],
    ids=["barrier", "start", "ring", "last wait", "early release", "fence", "buffer", "count"],
)
def test_lost_synchronisation_is_a_fault(simulated, kernel, pattern, replacement, fault):
    report = run_damaged(simulated, kernel, pattern, replacement, status=1).err
    assert "tile-fake-cuda" in report
    assert any(word in report for word in fault.split("|"))


@pytest.mark.parametrize(
    ("kernel", "pattern", "replacement"),
    [
        ("softmax", r"(shfl\.sync\.bfly\S+ \S+ \S+) 16,", r"\1 8,"),
        ("matmul", r"(stmatrix\S+x4)", r"\1.trans"),
    ],
)
def test_wrong_lane_mapping_changes_the_values(simulated, kernel, pattern, replacement):
    simulated("run", KERNELS / f"{kernel}.tile", "--device=cpu", *RUNS[kernel])
    expected = np.load(simulated.folder / "out.npy").astype(np.float64)

    def error(replacement):
        simulated.env["TILE_CACHE_DIR"] += "+"
        run_damaged(simulated, kernel, pattern, replacement, status=0)
        difference = np.load(simulated.folder / "out.npy") - expected
        return np.linalg.norm(difference) / np.linalg.norm(expected)

    assert error(r"\g<0>") < 1e-4
    assert error(replacement) > 1e-3
