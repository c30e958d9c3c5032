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
    assert 0 < bench("measure").relative_error(work) < bench("measure").TOLERANCE


def test_the_report_marks_misses_and_failures(bench):
    peer = {"microseconds": 9.0, "ratio": 0.9, "target": 0.95}
    timed = {"name": "a/x", "microseconds": 10.0, "rate": 5, "unit": "GB/s", "config": "B=1"}
    timed |= {"peers": {"copy": peer}, "skipped_peers": {}}
    text = bench("report").markdown({}, [timed, {"name": "a/y", "failure": "wrong\nmore"}])
    assert "| a/x | 10.0 | 5 GB/s | copy | 9.0 | 0.900 | 0.95 (missed) | B=1 |" in text
    assert "**wrong**" in text
    assert "| a | copy | 1 | 0.900 | 0.900 |" in text
