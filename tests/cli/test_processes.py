"""One cache under many processes, some of which die."""

import random
import time

RUN = ("run", "increment.tile", "x=[1,1,1]", "--device", "cuda", "--counters")
RIGHT = "x = [2, 2, 2]\n"


def test_a_second_process_compiles_and_tries_nothing_and_loads_no_compiler(simulated):
    first = simulated(*RUN)
    assert (first.out, first.counters["searches"]) == (RIGHT, 1)
    second = simulated(*RUN, LD_DEBUG="files", LD_DEBUG_OUTPUT="loaded")
    assert second.out == RIGHT
    assert [second.counters[name] for name in ("parses", "compiles", "trials")] == [0, 0, 0]
    loaded = next(simulated.folder.glob("loaded.*")).read_text()
    assert "libtile-fake-cuda" in loaded
    assert "libtile-compiler" not in loaded


def test_sixteen_processes_on_an_empty_cache_search_once(simulated):
    results = [simulated.finish(p) for p in [simulated.start(*RUN) for _ in range(16)]]
    assert {result.out for result in results} == {RIGHT}
    assert sum(result.counters["searches"] for result in results) == 1
    assert sum(result.counters["compiles"] for result in results) == len(simulated.entries("code"))
    assert len(simulated.entries("tuning")) == 1
    assert not any("warning" in result.err for result in results)


def test_killed_writers_leave_a_cache_that_gives_right_results(simulated):
    start = time.monotonic()
    simulated(*RUN)
    whole_run = time.monotonic() - start
    chance = random.Random(0)
    for _ in range(200):
        for entry in simulated.entries(""):
            if (chance.random() < 0.2 and entry.name != "lock") or "tuning" in entry.name:
                entry.unlink()
        writer = simulated.start(*RUN)
        time.sleep(chance.uniform(0, whole_run / 2))
        writer.kill()
        writer.communicate()
        survivor = simulated(*RUN)
        assert survivor.out == RIGHT
        assert "warning" not in survivor.err


def test_an_empty_environment_and_a_driver_are_enough(simulated, fake_gpu):
    simulated.env = fake_gpu | {"PATH": ""}
    result = simulated(*RUN)
    assert result.out == RIGHT
    assert result.err.count("warning") == 1
