"""FileCheck tests. CMake passes the folders: `ctest -R lit` runs them."""

import os
from pathlib import Path

import lit.formats

config = globals()["config"]
parameters = globals()["lit_config"].params
build = Path(parameters["build"])

config.name = "tilec"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".tile", ".test"]
config.test_exec_root = str(build / "tests/lit")
config.environment["PATH"] = os.pathsep.join(
    [str(build / "bin"), parameters["llvm_tools"], os.environ["PATH"]]
)
config.environment["TILE_CACHE_DIR"] = str(build / "tests/lit/cache")
config.substitutions.append(("%kernels", str(Path(__file__).parents[2] / "kernels")))
