"""Points the Python tests at a build or installed tree: $TILE_PREFIX, else build/."""

import os
import sys
from pathlib import Path

import pytest

PREFIX = Path(os.environ.get("TILE_PREFIX") or Path(__file__).parent.parent / "build").resolve()
sys.path.insert(0, str(PREFIX / "python"))


def pytest_addoption(parser):
    parser.addoption(
        "--device",
        default="cpu,sim90,sim80,cuda",
        help="the devices of the value tests, with commas between them",
    )


@pytest.fixture(scope="session")
def prefix():
    return PREFIX


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    """No test reads or fills the user's cache."""
    os.environ["TILE_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def fake_gpu(prefix):
    """The variables that put a child process on the fake driver."""
    driver = prefix / "lib/libtile-fake-cuda.so"
    if not driver.exists():
        pytest.skip("the fake driver is only in a build tree")
    return {"TILE_CUDA_DRIVER": str(driver), "TILE_ASSEMBLER": "driver", "TILE_TUNE_MS": "600000"}
