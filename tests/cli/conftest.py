import ctypes
import os
import re
import subprocess
from dataclasses import dataclass

import pytest

SOURCES = {
    "copy.tile": """\
kernel copy(x: T[M, N], out y: T[M, N])
  grid m in 0..M, n in tiles(N, 32)
{
  y[m, n] = x[m, n]
}
""",
    "increment.tile": """\
kernel increment(inout x: f32[N])
  tune B in (128, 256, 512)
  grid n in tiles(N, B)
{
  x[n] += 1
}
""",
}


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def counters(self):
        last = self.err.splitlines()[-1]
        return {name: int(value) for name, value in re.findall(r"(\w+)=(\d+)", last)}


class Tilec:
    """Runs the command in a folder of its own, which has SOURCES and the cache."""

    def __init__(self, program, folder):
        self.program = program
        self.folder = folder
        self.started = []
        self.env = os.environ | {"TILE_CACHE_DIR": str(folder / "cache")}

    def start(self, *args, **env):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        command = [self.program, *args]
        self.started.append(subprocess.Popen(command, cwd=self.folder, env=self.env | env, **pipes))
        return self.started[-1]

    @staticmethod
    def finish(process, status=0):
        out, err = process.communicate(timeout=600)
        assert process.returncode == status, err
        return Outcome(process.returncode, out, err)

    def __call__(self, *args, status=0, **env):
        return self.finish(self.start(*args, **env), status)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return name

    def entries(self, kind):
        return sorted(self.folder.glob(f"cache/v1/{kind}*"))


@pytest.fixture
def tilec(prefix, tmp_path):
    command = Tilec(prefix / "bin/tilec", tmp_path)
    for name, text in SOURCES.items():
        command.write(name, text)
    yield command
    for process in command.started:
        process.kill()
        process.wait()


@pytest.fixture
def faulty_compiler(prefix):
    return {"TILE_COMPILER_LIBRARY": str(prefix / "lib/libtile-faulty-compiler.so")}


@pytest.fixture
def simulated(tilec, fake_gpu):
    """The same command, with the fake driver as its GPU."""
    tilec.env |= fake_gpu
    return tilec


def has_gpu():
    try:
        return ctypes.CDLL("libcuda.so.1").cuInit(0) == 0
    except OSError:
        return False


@pytest.fixture(params=["fake", "cuda"])
def on_gpu(request, tilec):
    """The same command, once on the fake driver and once on a GPU."""
    if request.param == "fake":
        return request.getfixturevalue("simulated")
    if not has_gpu():
        pytest.skip("there is no GPU")
    return tilec
