"""One cache under many processes, some of which fork or die."""

import random
import sys
import time

RUN = ("run", "increment.tile", "x=[1,1,1]", "--device", "cuda", "--counters")
RIGHT = "x = [2, 2, 2]\n"


def test_a_second_process_compiles_and_tries_nothing_and_loads_no_compiler(on_gpu):
    first = on_gpu(*RUN)
    assert (first.out, first.counters["searches"]) == (RIGHT, 1)
    second = on_gpu(*RUN, LD_DEBUG="files", LD_DEBUG_OUTPUT="loaded")
    assert second.out == RIGHT
    assert [second.counters[name] for name in ("parses", "compiles", "trials")] == [0, 0, 0]
    loaded = next(on_gpu.folder.glob("loaded.*")).read_text()
    assert on_gpu.env.get("TILE_CUDA_DRIVER", "libcuda.so.1") in loaded
    assert "libtile-compiler" not in loaded


def test_sixteen_processes_on_an_empty_cache_search_once(on_gpu):
    results = [on_gpu.finish(p) for p in [on_gpu.start(*RUN) for _ in range(16)]]
    assert {result.out for result in results} == {RIGHT}
    assert sum(result.counters["searches"] for result in results) == 1
    assert sum(result.counters["compiles"] for result in results) == len(on_gpu.entries("code"))
    assert len(on_gpu.entries("tuning")) == 1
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


def test_an_empty_environment_and_a_driver_are_enough(on_gpu):
    finding_the_driver = on_gpu.env.keys() & {"TILE_CUDA_DRIVER", "LD_LIBRARY_PATH"}
    on_gpu.env = {name: on_gpu.env[name] for name in finding_the_driver}
    result = on_gpu(*RUN, PATH="", TILE_ASSEMBLER="driver")
    assert result.out == RIGHT
    assert result.err.count("warning") == 1


FORKS = """
import ctypes, os, tilec

cuda = ctypes.CDLL(os.environ.get("TILE_CUDA_DRIVER", "libcuda.so.1"))
increment = tilec.load("increment.tile").increment

def launch():
    context, address, value = ctypes.c_void_p(), ctypes.c_uint64(), ctypes.c_float(1)
    cuda.cuInit(0)
    cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
    cuda.cuCtxSetCurrent(context)
    cuda.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(4))
    cuda.cuMemcpyHtoD_v2(address, ctypes.byref(value), ctypes.c_size_t(4))
    increment(tilec.Tensor(address.value, "f32", [1], [1], 0))
    cuda.cuMemcpyDtoH_v2(ctypes.byref(value), address, ctypes.c_size_t(4))
    print(value.value, flush=True)

def launch_in_vain():
    try:
        increment(tilec.Tensor(256, "f32", [1], [1], 0))
    except tilec.DriverError as error:
        print(error, flush=True)

def in_a_child(work):
    if os.fork() == 0:
        work()
        os._exit(0)
    assert os.wait()[1] == 0

in_a_child(launch)
cuda.cuInit(0)
in_a_child(launch_in_vain)
launch()
in_a_child(launch_in_vain)
"""


def test_the_child_of_a_fork_launches_unless_its_parent_has_used_cuda(on_gpu, prefix):
    on_gpu.program = sys.executable
    lines = on_gpu("-c", FORKS, PYTHONPATH=str(prefix / "python"), TILE_TUNE="off").out.splitlines()
    assert lines[0::2] == ["2.0", "2.0"]
    assert ["child of a fork" in line for line in lines[1::2]] == [True, True]
