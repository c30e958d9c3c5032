"""The benchmark's cases and report, at small sizes on the CPU."""

import importlib
from pathlib import Path

import pytest


@pytest.fixture
def bench(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "bench")
    return importlib.import_module


@pytest.mark.parametrize(
    ("function", "sizes"),
    [
        ("gemm", (9, 24, 40, True)),
        ("gemm_bias_relu", (24,)),
        ("gemm_fp8", (32,)),
        ("attention", (2, 2, 20, 16, True)),
        ("softmax", (3, 50)),
        ("rms_norm", (3, 50)),
    ],
)
def test_each_kind_of_case_agrees_with_its_reference(bench, function, sizes):
    pytest.importorskip("torch")
    work = getattr(bench("cases"), function)("cpu", *sizes)
    assert 0 < bench("measure").relative_error(work) < work.tolerance


@pytest.mark.parametrize(
    ("module", "function", "sizes"),
    [
        ("rows", "cross_entropy", (5, 70)),
        ("rows", "modulated_forward", (8, 48, 2)),
        ("rows", "modulated_backward", (8, 48, 2)),
        ("rows", "residual_rms_norm", (3, 50)),
        ("rows", "layer_norm", (3, 50)),
        ("rows", "swiglu", (3, 50)),
        ("rows", "rope", (2, 5)),
        *[
            ("attention", "variant", (option, 2, 2, 40, 16))
            for option in ("causal", "window", "mask", "bias", "key_bias", "alibi", "softcap")
        ],
        ("attention", "dropout", (2, 2, 40, 16)),
        ("attention", "fp8", (2, 2, 40, 16)),
        ("attention", "decode", (2, 48)),
        ("attention", "decode", (2, 48, 16)),
        ("attention", "mla", (2, 4, 20)),
        ("mamba2", "conv_prefill", (2, 9, 12)),
        ("mamba2", "conv_update", (2, 12)),
        ("mamba2", "scan", (2, 70, 4, 2)),
        ("mamba2", "state_update", (2, 4, 2)),
        ("products", "split_k", (3, 24, 600)),
        ("products", "fp8_per_tensor", (32,)),
        ("products", "fp8_per_block", (256,)),
        ("products", "moe", (9, 32, 16, 4, 2)),
        ("variations", "gated_gemm", (9, 24, 40)),
        ("variations", "batched_gemm", (3, 24)),
        ("variations", "relative_attention", (1, 2, 300, 16, 5)),
    ],
)
def test_each_library_case_agrees_with_its_reference(bench, module, function, sizes):
    pytest.importorskip("torch")
    work = getattr(bench(f"library.{module}"), function)("cpu", *sizes)
    assert 0 < bench("measure").relative_error(work) < work.tolerance


@pytest.mark.parametrize(
    ("function", "sizes"),
    [("fp8", (2, 2, 256, 128)), ("mla", (2, 16, 1024)), ("mla", (128, 128, 128))],
)
def test_the_triton_baselines_compute_the_same(bench, function, sizes):
    if not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("there is no GPU")
    work = getattr(bench("library.attention"), function)("cuda", *sizes)
    for _ in range(3):
        theirs = work.peers["Triton"]()
    work.output.copy_(theirs)
    found, expected = work.reference()
    assert (found - expected).norm() < work.tolerance * expected.norm()


def test_the_report_marks_misses_and_failures(bench):
    peer = {"microseconds": 9.0, "ratio": 0.9, "target": 0.95}
    timed = {"name": "a/x", "microseconds": 10.0, "rate": 5, "unit": "GB/s", "config": "B=1"}
    timed |= {"peers": {"copy": peer}, "skipped_peers": {}}
    text = bench("report").markdown({}, [timed, {"name": "a/y", "failure": "wrong\nmore"}])
    assert "| a/x | 10.0 | 5 GB/s | copy | 9.0 | 0.900 | 0.95 (missed) | B=1 |" in text
    assert "**wrong**" in text
    assert "| a | copy | 1 | 0.900 | 0.900 |" in text
