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

kernel one_is_wrong(x: f32[N], out y: f32[N]) tune B in (32, 64, 128) grid n in tiles(N, B) {
  static_assert(B != 64)
  var v = x[n]
  if B == 32 { for i in 0..N { v += x[i] } }
  y[n] = v
}

host filled(out y: f64[]) tune COUNT in (100, 1000) {
  let tenths = scratch(f64, [COUNT], fill=0.1)
  add_up(tenths[0..100], y)
}
"""


def patient_context(cache, **options):
    """Every candidate gets its trial, however busy the machine is."""
    return tilec.Context(cache_dir=cache, tune_milliseconds=600_000, **options)


@pytest.fixture
def gpu(device, tmp_path):
    """A GPU with a cold cache."""
    if not device.is_gpu:
        pytest.skip("the CPU does not tune")
    device.context, usual = patient_context(tmp_path), device.context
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


def test_a_candidate_that_is_fast_and_wrong_does_not_win(gpu, tmp_path):
    messages = []
    gpu.context = patient_context(tmp_path, log=lambda _, text: messages.append(text))
    y = gpu.run(SOURCE, "one_is_wrong", x=np.ones(300, np.float32), tune="on")
    np.testing.assert_array_equal(y, 301)
    assert any("B=64: dropped: " in text for text in messages)
    assert any("B=128 is dropped, since it gives 1" in text for text in messages)


def test_over_the_memory_budget_the_default_runs_and_nothing_is_saved(gpu, tmp_path):
    gpu.context = patient_context(tmp_path, tune_bytes=1024)
    x = gpu.run(SOURCE, "increment", x=np.ones(1000, np.float32), tune="on")
    np.testing.assert_array_equal(x, 2)
    assert gpu.context.counters()["trials"] == 0
    assert {path.name[:4] for path in tmp_path.glob("*/*-*")} == {"code", "sign"}


def test_a_host_is_tuned_with_its_scratch(gpu):
    assert gpu.run(SOURCE, "filled", tune="on") == pytest.approx(10, abs=1e-12)
    assert gpu.context.counters()["searches"] >= 1


def new_stream(gpu):
    stream = ctypes.c_void_p()
    gpu.call("cuStreamCreate", ctypes.byref(stream), 1)
    return stream


def captured(gpu, stream, enqueue):
    """Gives a function that replays what `enqueue` puts on the stream."""
    graph, executable = ctypes.c_void_p(), ctypes.c_void_p()
    gpu.call("cuStreamBeginCapture_v2", stream, 0)
    try:
        enqueue()
    finally:
        gpu.call("cuStreamEndCapture", stream, ctypes.byref(graph))
    gpu.call("cuGraphInstantiateWithFlags", ctypes.byref(executable), graph, ctypes.c_uint64())
    return lambda: gpu.call("cuGraphLaunch", executable, stream)


def test_a_cold_launch_is_captured_and_a_later_one_tunes(gpu):
    increment = gpu.module(SOURCE).increment
    zeros = np.zeros(1000, np.float32)
    stream = new_stream(gpu)
    with gpu.placed(zeros.view(np.uint8)) as (address, read):
        x = gpu.tensor(zeros, address)
        replay = captured(gpu, stream, lambda: increment(x, stream=stream.value))
        for _ in range(3):
            replay()
        np.testing.assert_array_equal(read().view(np.float32), 3)
        assert gpu.context.counters()["searches"] == 0

        increment(x, stream=stream.value)
        replay()
        np.testing.assert_array_equal(read().view(np.float32), 5)
        assert gpu.context.counters()["searches"] == 1


def test_a_cold_host_is_captured_with_its_scratch(gpu):
    filled, stream, y = gpu.module(SOURCE).filled, new_stream(gpu), np.zeros(1)
    with gpu.placed(y.view(np.uint8)) as (address, read):
        total = gpu.tensor(y.reshape(()), address)
        replay = captured(gpu, stream, lambda: filled(total, stream=stream.value))
        assert read().view(np.float64) == 0
        replay()
        replay()
        assert read().view(np.float64) == pytest.approx(10, abs=1e-12)


def test_scratch_does_not_spoil_a_capture_on_another_stream(gpu):
    filled, eager, y = gpu.module(SOURCE).filled, new_stream(gpu), np.zeros(1)
    with gpu.placed(y.view(np.uint8)) as (address, read):
        total = gpu.tensor(y.reshape(()), address)
        captured(gpu, new_stream(gpu), lambda: filled(total, stream=eager.value))
        assert read().view(np.float64) == pytest.approx(10, abs=1e-12)


def test_a_search_does_not_spoil_a_capture_on_another_stream(gpu):
    increment, zeros = gpu.module(SOURCE).increment, np.zeros(1000, np.float32)
    stream, eager = new_stream(gpu), new_stream(gpu)
    with gpu.placed(zeros.view(np.uint8)) as (address, read):
        x = gpu.tensor(zeros, address)
        replay = captured(
            gpu, stream, lambda: [increment(x, stream=s.value) for s in (eager, stream)]
        )
        np.testing.assert_array_equal(read().view(np.float32), 1)
        replay()
        np.testing.assert_array_equal(read().view(np.float32), 2)
    assert gpu.context.counters()["searches"] == 1


def test_a_stream_of_another_context_leaves_the_current_one(gpu):
    increment, ones = gpu.module(SOURCE).increment, np.ones(1000, np.float32)
    stream, other, current = new_stream(gpu), ctypes.c_void_p(), ctypes.c_void_p()
    with gpu.placed(ones.view(np.uint8)) as (address, read):
        gpu.call("cuCtxCreate_v4", ctypes.byref(other), None, 0, 0)
        try:
            increment(gpu.tensor(ones, address), stream=stream.value)
            gpu.call("cuCtxGetCurrent", ctypes.byref(current))
        finally:
            gpu.call("cuCtxDestroy_v2", other)
        assert current.value == other.value
        with gpu.selected():
            np.testing.assert_array_equal(read().view(np.float32), 2)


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
