"""The tilec that the benchmarks measure: $TILE_PREFIX, else build/, else the installed one."""

import os
import sys
from pathlib import Path

PREFIX = Path(os.environ.get("TILE_PREFIX") or Path(__file__).parent.parent / "build").resolve()


def put_package_on_path():
    sys.path.insert(0, str(PREFIX / "python"))
