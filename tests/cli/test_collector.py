"""The Mamba2 collector, on a fake driver that checks launches and does not run them."""

import csv
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "bench/collect_mamba2.py"
HEADER = (
    "framework,version,device,op_name,kernel_source,phase,batch_size,seq_len,num_tokens,d_model,"
    "d_state,d_conv,nheads,head_dim,n_groups,chunk_size,model_name,latency"
)
SMALL = ("--models=MAMBA2_GENERIC_1K", "--max-batch=2", "--max-length=2", "--runs=1")


@pytest.fixture
def collect(simulated):
    simulated.program = sys.executable
    simulated.env |= {"TILE_FAKE_EXECUTE": "0", "TILE_TUNE": "off"}
    return lambda *args, **env: simulated(SCRIPT, *SMALL, *args, **env).err


def test_it_resumes_after_a_kill_and_after_points_that_did_not_fit(collect, tmp_path):
    file = tmp_path / "mamba2_perf.txt"
    # A state is 128 KiB for each sequence.
    log = collect("--max-decode-batch=16", TILE_FAKE_MEMORY="2M")
    assert "[18/18] MAMBA2_GENERIC_1K selective_state_update 16 x 1: skipped: " in log
    assert "17 points added, 1 skipped" in log

    lines = file.read_text().splitlines(keepends=True)
    file.write_text("".join(lines[:2] + lines[3:])[:-20])
    assert "3 points added, 0 skipped" in collect("--max-decode-batch=16")
    assert "0 points added" in collect("--max-decode-batch=16")

    lines = file.read_text().splitlines()
    assert lines[0] == HEADER
    rows = {(r["kernel_source"], r["batch_size"], r["seq_len"]): r for r in csv.DictReader(lines)}
    assert len(rows) == len(lines) - 1 == 18
    scan = rows["mamba_chunk_scan_combined", "2", "2"]
    assert ",".join(list(scan.values())[3:-1]) == (
        "mamba2,mamba_chunk_scan_combined,context,2,2,4,1024,64,4,16,64,4,128,MAMBA2_GENERIC_1K"
    )
    assert rows["causal_conv1d_update", "16", "1"]["phase"] == "generation"
    assert all(0 < float(row["latency"]) < 1 for row in rows.values())


def test_a_point_that_fails_costs_only_itself(collect, simulated):
    # A file of that name in the current folder comes before the library's.
    simulated.write(
        "causal_conv1d.tile",
        """kernel causal_conv1d_fn(out y: T[B, L], bias: U[C], w: U[W]) require B != 1 or L != 2 {}
           kernel causal_conv1d_update(out y: T[B], bias: U[C], w: U[W]) {}""",
    )
    log = collect("--max-decode-batch=1")
    assert "causal_conv1d_fn 1 x 2: failed: " in log
    assert "9 points added, 1 skipped" in log


def test_no_gpu_and_a_foreign_file_are_refused(collect, simulated):
    assert "cannot load the CUDA driver" in collect(status=1, TILE_CUDA_DRIVER="/nonexistent")
    simulated.write("notes.txt", "mine")
    assert "has other columns" in collect("--out=notes.txt", status=1)
    assert (simulated.folder / "notes.txt").read_text() == "mine"
