"""The benchmark's cases and report, at small sizes on the CPU."""

import importlib
import json
from pathlib import Path
from xml.etree import ElementTree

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
    work = getattr(bench("library.core"), function)("cpu", *sizes)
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
        ("variations", "scattered_gemm", (9, 24, 40)),
        ("variations", "residual_gemm", (24,)),
        ("variations", "atomic_gemm", (9, 24, 200)),
        ("variations", "added_rows", (9, 24, "bfloat16")),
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


def timed(name, ratio):
    peer = {"microseconds": 10 * ratio, "ratio": ratio, "target": 0.95}
    ours = {"name": name, "microseconds": 10.0, "rate": 5, "unit": "GB/s", "config": "B=1"}
    return ours | {"peers": {"copy": peer}, "skipped_peers": {}}


def test_the_report_takes_the_later_result_and_marks_misses(bench, tmp_path):
    def results_file(name, *results, gpu="H100"):
        document = {"format": 1, "machine": {"GPU": gpu}, "results": results}
        (tmp_path / name).write_text(json.dumps(document))
        return tmp_path / name

    slow = {"name": "latency/start", "microseconds": 12e3, "limit_microseconds": 1e4}
    files = [
        results_file("1", timed("softmax/a", 0.1), timed("softmax/b", 1.6)),
        results_file("2", timed("softmax/a", 0.9), {"name": "new/c", "failure": "wrong\nmore"}),
        results_file("3", slow | {"peers": {}, "note": "cold"}, gpu="H200"),
    ]
    page, chart, publish = tmp_path / "page.md", tmp_path / "chart.svg", bench("report").publish
    page.write_text("before\n<!-- results -->\nstale\n<!-- /results -->\nafter\n")
    publish(files, page, chart)
    lines = page.read_text().splitlines()
    assert (lines[0], lines[-1], "stale" in lines) == ("before", "after", False)
    assert "| a | 10.0 | 5 GB/s | **0.90** < 0.95 |" in lines
    assert "| Softmax | copy | 2 | 1.20 | 0.90 | 1.60 | 1 of 2 |" in lines
    assert "| c | **wrong** |  |" in lines
    assert "| start (H200) | **12.0 ms** > 10.0 ms |  |  | cold |" in lines
    assert {"1.20", "0.90 to 1.60"} < set(ElementTree.parse(chart).getroot().itertext())

    with pytest.raises(ValueError, match="lacks the lines"):
        publish(files, chart, chart)


def test_the_transformer_benchmark_checks_logits_before_it_times(bench, tmp_path, monkeypatch):
    sizes = {"vocab_size": 200, "hidden_size": 64, "intermediate_size": 32, "num_hidden_layers": 1}
    sizes |= {"num_attention_heads": 4, "num_key_value_heads": 2, "initializer_range": 0.15}
    pytest.importorskip("transformers").Qwen2Config(**sizes).save_pretrained(tmp_path)
    out = tmp_path / "out.json"
    arguments = f"--random --device cpu --batch 4 --prompt 12 --rounds 1 --also --out {out}"
    bench("transformer").main([str(tmp_path), *arguments.split()])
    found = json.loads(out.read_text())
    assert 0 < found["decode"]["tilec"]["error_to_unpatched"] < 0.03
    assert found["prefill"]["unpatched"]["ratio"] == 1

    monkeypatch.setattr("tilec.transformers._rope", lambda *_: None)
    with pytest.raises(SystemExit, match="tilec: wrong logits in prefill"):
        bench("transformer").main([str(tmp_path), *arguments.split()])
