"""One cache for many machines, on a real Redis server on loopback."""

import shutil
import signal
import socket
import subprocess
import time

import pytest

RUN = ("run", "increment.tile", "x=[1,1,1]", "--counters")
RIGHT = "x = [2, 2, 2]\n"
PASSWORD = "se@cret"


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Redis:
    def __init__(self, program, folder):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = str(probe.getsockname()[1])
        self.url = f"redis://:se%40cret@127.0.0.1:{self.port}/2"
        options = ["--bind", "127.0.0.1", "--port", self.port, "--requirepass", PASSWORD]
        self.process = subprocess.Popen(
            ["redis-server", *options, "--save", ""],
            executable=program,
            cwd=folder,
            stdout=subprocess.DEVNULL,
        )

    def __call__(self, *words):
        command = ["redis-cli", "-h", "127.0.0.1", "-p", self.port, "-a", PASSWORD, "-n", "2"]
        result = subprocess.run([*command, *words], capture_output=True, text=True, check=False)
        return result.stdout.split()


@pytest.fixture
def redis(simulated, faulty_compiler):
    # The checker is the same program, and is the server when it is started under that name.
    program = shutil.which("redis-server") or shutil.which("redis-check-rdb")
    if not program:
        pytest.skip("Redis is not installed")
    server = Redis(program, simulated.folder)
    try:
        wait_until(lambda: server("PING") == ["PONG"])
        simulated.env |= faulty_compiler | {"TILE_REDIS": server.url}
        yield server
    finally:
        server.process.kill()
        server.process.wait()


def start_fleet(simulated, count=32):
    return [simulated.start(*RUN, TILE_CACHE_DIR=f"machine{i}") for i in range(count)]


def finish_fleet(simulated, fleet):
    results = [simulated.finish(process) for process in fleet]
    assert {result.out for result in results} == {RIGHT}
    return results


def start_stuck_holder(simulated, redis):
    holder = simulated.start(*RUN, FAULTY_COMPILER_HANGS="1")
    wait_until(lambda: redis("KEYS", "*:lease"))
    return holder


@pytest.mark.parametrize("holder_dies", [False, True])
def test_a_fleet_compiles_and_searches_once(simulated, redis, holder_dies):
    holder = start_stuck_holder(simulated, redis) if holder_dies else None
    fleet = start_fleet(simulated)
    if holder:
        holder.kill()
    results = finish_fleet(simulated, fleet)
    assert sum(result.counters["searches"] for result in results) == 1
    assert sum(result.counters["compiles"] for result in results) == len(redis("KEYS", "*code*"))
    assert len({file.read_bytes() for file in simulated.folder.glob("machine*/v1/tuning*")}) == 1
    assert not any("warning" in result.err for result in results)
    assert redis("KEYS", "*:lease") == []
    again = simulated(*RUN, TILE_CACHE_DIR="machine31", TILE_REDIS="")
    assert again.counters["compiles"] + again.counters["trials"] == 0


def test_all_finish_when_redis_is_killed(simulated, redis):
    start_stuck_holder(simulated, redis)
    fleet = start_fleet(simulated)
    wait_until(lambda: sum(word.startswith("id=") for word in redis("CLIENT", "LIST")) > 16)
    redis.process.kill()
    assert {result.err.count("warning") for result in finish_fleet(simulated, fleet)} == {1}


def test_a_server_that_does_not_answer_costs_one_warning(simulated, redis):
    redis.process.send_signal(signal.SIGSTOP)
    result = simulated(*RUN)
    assert (result.out, result.err.count("warning")) == (RIGHT, 1)
    assert "does not answer" in result.err


def test_damaged_entries_are_rebuilt(simulated, redis):
    simulated(*RUN, TILE_CACHE_DIR="first")
    for key in redis("KEYS", "*"):
        redis("SETRANGE", key, "40", "junk")
    second = simulated(*RUN, TILE_CACHE_DIR="second")
    assert (second.out, second.err.count("warning"), second.counters["searches"]) == (RIGHT, 1, 1)
    assert simulated(*RUN, TILE_CACHE_DIR="third").counters["compiles"] == 0


def test_a_wrong_password_or_url_is_reported_without_the_password(simulated, redis):
    wrong = simulated(*RUN, TILE_REDIS=f"redis://:hunter2@127.0.0.1:{redis.port}")
    assert (wrong.out, "WRONGPASS" in wrong.err) == (RIGHT, True)
    malformed = simulated(*RUN, status=1, TILE_REDIS="redis://:hunter2@127.0.0.1:port")
    assert "not of the form" in malformed.err
    assert "hunter2" not in wrong.err + malformed.err
