"""Where bin/, lib/ and share/ are: inside the package in a wheel, else beside python/."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
ROOT = _PACKAGE if (_PACKAGE / "lib").is_dir() else _PACKAGE.parent.parent
