"""Arrays and streams of other libraries, on a GPU."""

import os
import subprocess
import sys

import numpy as np
import pytest

import tilec

SOURCE = """
kernel axpy(x: T[M, N], y: T[M, N], out z: T[M, N], a: f32) grid m in 0..M, n in tiles(N, 1024) {
  z[m, n] = T(a * x[m, n] + y[m, n])
}
"""
X, Y = np.random.default_rng(0).integers(-50, 50, (2, 300, 2000)).astype(np.float32)


@pytest.fixture
def axpy(gpu):
    return tilec.from_source(SOURCE).axpy


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_jax_arrays(axpy, dtype, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jax = pytest.importorskip("jax")
    x, y = (jax.numpy.asarray(array, dtype) for array in (X, Y))
    assert x.device.platform == "gpu"
    results = [axpy(x + step, y, a=2) for step in range(3)]
    for step, z in enumerate(results):
        assert (isinstance(z, jax.Array), z.dtype, z.device) == (True, x.dtype, x.device)
        np.testing.assert_array_equal(np.float32(z - y), 2 * (X + step))


def test_cupy_arrays_on_their_current_stream(axpy):
    cupy = pytest.importorskip("cupy")
    spin = cupy.RawKernel(
        'extern "C" __global__ void spin() { for (auto t = clock64(); clock64() - t < 1e8;); }',
        "spin",
    )
    with cupy.cuda.Stream(non_blocking=True):
        x, y = cupy.asarray(X), cupy.asarray(Y)
        for step in (1, 2):
            spin((1,), (1,), ())
            x += 1
            z = axpy(x[::-1, ::2], y[:, 1::2], a=3)
            assert isinstance(z, cupy.ndarray)
            np.testing.assert_array_equal(z.get(), 3 * (X[::-1, ::2] + step) + Y[:, 1::2])


def test_torch_tensors_on_their_current_stream(axpy):
    torch = pytest.importorskip("torch")
    with torch.cuda.stream(torch.cuda.Stream()):
        x, y = torch.from_numpy(X).cuda(), torch.from_numpy(Y).cuda()
        for step, given in enumerate([None, torch.empty_like(x)] * 2, 1):
            torch.cuda._sleep(10**8)
            x += 1
            np.testing.assert_array_equal(axpy(x, y, given, 3).cpu(), 3 * (X + step) + Y)


def test_torch_launches_follow_the_current_stream_into_a_graph(axpy):
    torch = pytest.importorskip("torch")
    x = torch.ones(3, 1000, dtype=torch.bfloat16, device="cuda")
    y, graph = torch.zeros_like(x), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        z = axpy(axpy(x, x, y, 1), x, a=2)
    assert (y == 0).all()
    x.fill_(3)
    graph.replay()
    assert (z == 15).all()


STEPS = {
    "triton": """
import torch, triton, triton.language as tl

@triton.jit
def fill{n}(x):
    tl.store(x, {n})

x = torch.zeros((), dtype=torch.int32, device="cuda")
fill{n}[(1,)](x)
assert x.item() == {n}
""",
    # The first kernel loads the compiler, before anything else is imported.
    "tilec": """
import tilec
fill = tilec.from_source("kernel fill(out x: i32[]) {{ x[] = {n} }}").fill

import torch
assert fill(torch.zeros((), dtype=torch.int32, device="cuda")).item() == {n}
""",
}


@pytest.mark.parametrize("order", [("triton", "tilec"), ("tilec", "triton")])
def test_it_compiles_beside_triton(gpu, prefix, tmp_path, order):
    pytest.importorskip("triton")
    script = tmp_path / "both.py"
    script.write_text("".join(STEPS[name].format(n=n) for n, name in enumerate(order * 2, 2)))
    caches = {name: str(tmp_path / name) for name in ("TILE_CACHE_DIR", "TRITON_CACHE_DIR")}
    env = os.environ | caches | {"PYTHONPATH": str(prefix / "python")}
    subprocess.run([sys.executable, script], env=env, check=True)
