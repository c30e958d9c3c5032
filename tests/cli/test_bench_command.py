"""tilec bench."""

import csv
import json

import pytest


def test_bench_sweeps_lists_ranges_and_tied_names(simulated):
    sweep = ("-D", "T=f16,f32", "-D", "M,N=16..64", "--runs", "2", "--format", "json")
    rows = json.loads(simulated("bench", "copy.tile", *sweep, TILE_TUNE="off").out)
    points = [(row["T"], row["M"], row["N"]) for row in rows]
    assert points == [(dtype, n, n) for dtype in ("f16", "f32") for n in (16, 32, 64)]
    last = rows[-1]
    assert abs(last["GB/s"] - 2 * 64 * 64 * 4 / last["microseconds"] / 1e3) < 0.1
    assert "warps=" in last["config"]


def test_bench_lists_the_trials_also_after_a_winner_is_stored(simulated):
    for _ in range(2):
        text = simulated("bench", "increment.tile", "-DN=600", "--trials", "--format", "csv").out
        rows = list(csv.DictReader(text.splitlines()))
        assert rows[0]["note"] == ""
        assert {row["config"][:5] for row in rows[1:]} == {"B=128", "B=256", "B=512"}
        assert {row["note"] for row in rows[1:]} == {"trial"}


def test_bench_goes_on_past_a_point_that_does_not_fit(simulated):
    small = {"TILE_FAKE_MEMORY": str(8 << 20), "TILE_TUNE": "off"}
    text = simulated("bench", "increment.tile", "-D", "N=4000000,64", "--runs", "1", **small).out
    assert ["skipped" in line for line in text.splitlines()] == [False, True, False]
    assert "not a range" in simulated("bench", "increment.tile", "-D", "N=1..x", status=2).err


def test_bench_replays_a_graph_and_leaves_the_rows_of_a_sweep_that_fails(simulated):
    simulated.write("k.tile", "kernel k(inout x: f32[N]) require N != 4 { x[0] += 1 }")
    sweep = ("-DN=1..8", "--graph", "--runs", "3", "--format", "csv", "-o", "k.csv")
    assert "at N=4" in simulated("bench", "k.tile", *sweep, status=1).err
    rows = list(csv.DictReader((simulated.folder / "k.csv").read_text().splitlines()))
    assert [row["N"] for row in rows] == ["1", "2"]
    assert all(float(row["microseconds"]) > 0 and row["gpu"] for row in rows)


def test_bench_fills_a_large_input_with_normal_values_to_its_end(simulated):
    simulated.write(
        "k.tile",
        """kernel k(x: f32[N], out y: f32[]) {
             let v = x[span(N - 1024, 1024)]
             assert(abs(sum(v)) < 150 and abs(sum(v * v) - 1024) < 200)
           }""",
    )
    simulated("bench", "k.tile", "-DN=300001", "--check", "--runs", "1", TILE_TUNE="off")
    simulated("bench", "k.tile", "-DN=100", "--check", "--runs", "1", TILE_TUNE="off", status=1)


@pytest.mark.parametrize("form", ["table", "csv", "json"])
def test_bench_replaces_its_output_only_once_it_has_a_result(simulated, form):
    simulated.write("k.tile", "kernel k(inout x: f32[N]) require N != 4 { x[0] += 1 }")
    earlier = "earlier results\n" * 100
    simulated.write("results", earlier)
    command = ("bench", "k.tile", "--runs", "2", "--format", form, "-o", "results")
    simulated(*command, "-DN=4", status=1)
    assert (simulated.folder / "results").read_text() == earlier

    simulated(*command, "-DN=2")
    text = (simulated.folder / "results").read_text()
    assert text.count("microseconds") == 1
    assert "earlier" not in text
