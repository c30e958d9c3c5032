"""A sample of each stored format, which every later release must open. Never remake one.

Those of a new format come from stored/layer.tile, on the fake driver with TILE_ASSEMBLER=driver:

    tilec run layer.tile -k layer -D T=f16 a=random:8x256 b=random:256x16 bias=random:16
    tilec cache export layer-FORMAT.tunings
    tilec build layer.tile -k layer -D T=f16 -D M=8 -D K=256 -D N=16 -o layer-FORMAT.bundle
"""

import json
from pathlib import Path

import numpy as np
import pytest

STORED = Path(__file__).with_name("stored")
FORMATS = [1]


def run_layer(tilec, file, **env):
    """Checks the result, and gives the counters."""
    random = np.random.default_rng(0)
    a, b, bias = (random.integers(-4, 5, shape) for shape in ((8, 256), (256, 16), 16))
    arguments = (
        f"{name}={value.tolist()}" for name, value in {"a": a, "b": b, "bias": bias}.items()
    )
    options = ("-k", "layer", "-D", "T=f16", "--save", "y=y.npy", "--counters")
    counters = tilec("run", file, *arguments, *options, **env).counters
    np.testing.assert_array_equal(np.load(tilec.folder / "y.npy"), 2 * (a @ b + bias).sum(axis=1))
    return counters


@pytest.mark.parametrize("version", FORMATS)
def test_a_bundle_runs_without_a_compiler(simulated, version):
    bundle = STORED / f"layer-{version}.bundle"
    counters = run_layer(simulated, bundle, TILE_COMPILER_LIBRARY="/nonexistent")
    assert (counters["cache_hits"], counters["searches"]) == (2, 0)


@pytest.mark.parametrize("version", FORMATS)
def test_tuning_results_spare_the_search(simulated, version):
    simulated("cache", "import", STORED / f"layer-{version}.tunings")
    rows = json.loads(simulated("cache", "list", "--format", "json").out)
    assert "BK=64" in {row["kernel"]: row["winner"] for row in rows}["product"]
    counters = run_layer(simulated, STORED / "layer.tile")
    assert (counters["compiles"], counters["searches"]) == (2, 0)
