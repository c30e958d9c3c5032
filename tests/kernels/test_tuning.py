"""First-launch tuning where it meets a real driver: copies, graphs and threads."""

import contextlib
import ctypes
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tilec

SOURCE = """
kernel increment(inout x: f32[N]) tune B in (128, 256, 512) grid n in tiles(N, B) { x[n] += 1 }

kernel count(inout total: i32[1], ones: i32[N]) tune B in (64, 128) grid n in tiles(N, B) {
  atomic_add(total[n.index * 0], ones[n])
}

kernel double(x: f32[N], out y: f32[N]) tune B in (64, 128) grid n in tiles(N, B) {
  y[n] = 2 * x[n]
}

kernel add_up(x: f64[N], out y: f64[]) {
  var parts = zeros(f64, [64])
  for n in tiles(N, 64) { parts += x[n] }
  y[] = sum(parts)
}

host filled(out y: f64[]) tune COUNT in (100, 1000) {
  let tenths = scratch(f64, [COUNT], fill=0.1)
  add_up(tenths[0..100], y)
}
"""


@pytest.fixture
def gpu(device, tmp_path):
    """A GPU with a cold cache."""
    if not device.is_gpu:
        pytest.skip("the CPU does not tune")
    device.context, usual = tilec.Context(cache_dir=tmp_path), device.context
    device.module.cache_clear()
    yield device
    device.context = usual
    device.module.cache_clear()


def test_tuning_leaves_no_trace_in_the_tensors(gpu):
    ones = np.ones(1000, np.float32)
    np.testing.assert_array_equal(gpu.run(SOURCE, "increment", x=ones, tune="on"), 2)
    np.testing.assert_array_equal(gpu.run(SOURCE, "double", x=ones, y=ones, tune="on"), 2)
    total = gpu.run(SOURCE, "count", total=np.int32([5]), ones=ones.astype(np.int32), tune="on")
    assert total == 1005
    assert gpu.context.counters()["searches"] == 3


def test_a_host_is_tuned_with_its_scratch(gpu):
    assert gpu.run(SOURCE, "filled", tune="on") == pytest.approx(10, abs=1e-12)
    assert gpu.context.counters()["searches"] >= 1


def new_stream(gpu):
    stream = ctypes.c_void_p()
    gpu.call("cuStreamCreate", ctypes.byref(stream), 1)
    return stream


def test_a_cold_launch_is_captured_and_a_later_one_tunes(gpu):
    increment = gpu.module(SOURCE).increment
    zeros = np.zeros(1000, np.float32)
    stream, graph, executable = new_stream(gpu), ctypes.c_void_p(), ctypes.c_void_p()
    with gpu.placed(zeros.view(np.uint8)) as (address, read):
        x = gpu.tensor(zeros, address)
        gpu.call("cuStreamBeginCapture_v2", stream, 0)
        increment(x, stream=stream.value)
        gpu.call("cuStreamEndCapture", stream, ctypes.byref(graph))
        gpu.call("cuGraphInstantiateWithFlags", ctypes.byref(executable), graph, ctypes.c_uint64())
        for _ in range(3):
            gpu.call("cuGraphLaunch", executable, stream)
        np.testing.assert_array_equal(read().view(np.float32), 3)
        assert gpu.context.counters()["searches"] == 0

        increment(x, stream=stream.value)
        gpu.call("cuGraphLaunch", executable, stream)
        np.testing.assert_array_equal(read().view(np.float32), 5)
        assert gpu.context.counters()["searches"] == 1


def test_sixteen_threads_on_a_cold_kernel_search_once(gpu):
    increment = gpu.module(SOURCE).increment
    ones = np.ones(1000, np.float32)
    with contextlib.ExitStack() as stack, ThreadPoolExecutor(16) as pool:
        buffers = [stack.enter_context(gpu.placed(ones.view(np.uint8))) for _ in range(16)]
        launches = [
            pool.submit(increment, gpu.tensor(ones, address), stream=new_stream(gpu).value)
            for address, _ in buffers
        ]
        for launch, (_, read) in zip(launches, buffers, strict=True):
            launch.result()
            np.testing.assert_array_equal(read().view(np.float32), 2)
    assert gpu.context.counters()["searches"] == 1
