"""tilec cache and tilec bench."""

import csv
import json

RUN = ("run", "increment.tile", "x=[1,1,1]", "--counters")


def test_list_and_stats_show_what_a_run_left(simulated):
    assert simulated("cache", "list", "--format", "json").out == "[]\n"
    compiles = simulated(*RUN).counters["compiles"]
    (row,) = json.loads(simulated("cache", "list", "--format", "json").out)
    assert (row["kernel"], row["architecture"]) == ("increment", "sm_90a")
    assert (row["arguments"], row["winner"][:2]) == ("x: f32[3]", "B=")
    assert row["microseconds"] > 0
    assert f"code variants   {compiles}\ntuning results  1\n" in simulated("cache", "stats").out


def test_prune_keeps_what_was_used_last_and_clear_only_other_files(simulated):
    simulated(*RUN)
    simulated("run", "copy.tile", "x=[[1]]", TILE_TUNE="off")
    newest = max(simulated.entries("code"), key=lambda entry: entry.stat().st_mtime_ns)
    simulated("cache", "prune", "--size", str(newest.stat().st_size))
    assert simulated.entries("code") == [newest]
    simulated.write("cache/v1/notes.txt", "mine")
    simulated("cache", "clear")
    assert [entry.name for entry in simulated.entries("")] == ["lock", "notes.txt"]
    assert "a size such as" in simulated("cache", "prune", "--size", "lots", status=1).err


def test_exported_results_spare_another_cache_the_search(simulated):
    simulated(*RUN)
    simulated("cache", "export", "results")
    simulated("cache", "clear")
    simulated("cache", "import", "results")
    counters = simulated(*RUN).counters
    assert (counters["trials"], counters["compiles"]) == (0, 1)
    simulated.write("cut", (simulated.folder / "results").read_bytes()[:-1])
    assert "'cut' is damaged" in simulated("cache", "import", "cut", status=1).err
    assert "no tilec tunings file" in simulated("cache", "import", "copy.tile", status=1).err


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
