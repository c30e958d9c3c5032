"""Points the Python tests at a build or installed tree: $TILE_PREFIX, else build/."""

import os
import sys
import tempfile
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


def pytest_configure(config):
    """No test reads or fills the user's caches, not even while it is collected."""
    folder = tempfile.TemporaryDirectory(prefix="tilec-tests-")
    config.add_cleanup(folder.cleanup)
    os.environ["TILE_CACHE_DIR"] = folder.name
    for name in ("TILE_REDIS", "TILE_SERVICE", "TILE_CACHE_READ_ONLY"):
        os.environ.pop(name, None)


@pytest.fixture(scope="session")
def prefix():
    return PREFIX


@pytest.fixture
def fake_gpu(prefix):
    """The variables that put a child process on the fake driver."""
    driver = prefix / "lib/libtile-fake-cuda.so"
    if not driver.exists():
        pytest.skip("the fake driver is only in a build tree")
    return {"TILE_CUDA_DRIVER": str(driver), "TILE_ASSEMBLER": "driver", "TILE_TUNE_MS": "600000"}
