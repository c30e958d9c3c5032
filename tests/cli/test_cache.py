"""tilec cache."""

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


def test_another_build_of_the_compiler_keeps_the_winner_but_not_the_code(
    simulated, faulty_compiler
):
    assert simulated(*RUN).counters["trials"] > 0
    outcome = simulated(*RUN, **faulty_compiler)
    assert (outcome.counters["trials"], outcome.counters["compiles"]) == (0, 1)
    assert outcome.out == "x = [2, 2, 2]\n"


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
