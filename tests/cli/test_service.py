"""tilec serve."""

import json
import socket
import stat
import struct

import pytest

RUN = ("run", "increment.tile", "x=[1,1,1]")
RIGHT = "x = [2, 2, 2]\n"
NO_COMPILER = {"TILE_COMPILER_LIBRARY": "/nonexistent"}


@pytest.fixture
def serve(simulated, faulty_compiler):
    simulated.env |= faulty_compiler | {"TILE_SERVICE": "socket", "TILE_TUNE": "off"}

    def start(*options):
        service = simulated.start("serve", *options)
        assert service.stderr.readline() == "tilec serve: listening at socket\n"
        return service

    return start


def test_equal_requests_are_compiled_once_for_clients_with_no_compiler(simulated, serve):
    service = serve()
    assert stat.S_IMODE((simulated.folder / "socket").stat().st_mode) == 0o600
    clients = [simulated.start(*RUN, TILE_CACHE_DIR=f"cache{i}", **NO_COMPILER) for i in range(8)]
    assert {(r.out, r.err) for r in map(simulated.finish, clients)} == {(RIGHT, "")}
    service.terminate()
    assert simulated.finish(service).err.count("compile increment") == 1
    assert not (simulated.folder / "socket").exists()


@pytest.mark.parametrize(
    ("comment", "message"),
    [
        ("# crash", "the compiler crashed"),
        ("# hang", "ran past its limit of 5 s"),
        ("#" * 70000, "a request may have up to 64.0 KiB"),
    ],
    ids=["crash", "hang", "size"],
)
def test_a_bad_request_costs_only_itself(simulated, serve, comment, message):
    serve("--time-limit", "5", "--max-request", "64K")
    simulated.write("bad.tile", (simulated.folder / "increment.tile").read_text() + comment)
    assert message in simulated("run", "bad.tile", "x=[1]", status=1).err
    assert simulated(*RUN, **NO_COMPILER).out == RIGHT


def test_it_runs_no_kernel_and_reads_no_file(simulated, serve, monkeypatch):
    serve()
    monkeypatch.chdir(simulated.folder)

    def ask(request):
        with socket.socket(socket.AF_UNIX) as client, client.makefile("rb") as reader:
            client.connect("socket")
            client.sendall(struct.pack("<Q", len(request)) + request.encode())
            _, reply = (reader.read(*struct.unpack("<Q", reader.read(8))) for _ in range(2))
            return json.loads(reply)

    assert "runs no kernels" in ask('{"interpret": {}}')["diagnostics"]
    assert ask("not JSON")["status"] == "badRequest"
    importer = {"describe": {"sources": [{"path": "a.tile", "text": 'import "copy.tile"'}]}}
    assert ask(json.dumps(importer))["status"] != "ok"
    assert simulated(*RUN, "--device", "cpu").out == RIGHT


def test_clients_compile_for_themselves_with_one_warning(simulated, serve):
    def warning_of(**env):
        simulated("cache", "clear")
        result = simulated(*RUN, **env)
        assert (result.out, result.err.count("\n")) == (RIGHT, 1)
        return result.err

    assert "No such file" in warning_of()
    service = serve()
    assert "another build" in warning_of(TILE_COMPILER_LIBRARY="")
    assert "in use" in simulated("serve", status=1).err
    service.kill()
    service.wait()
    assert "refused" in warning_of()
    serve()
    assert simulated(*RUN, **NO_COMPILER).out == RIGHT
