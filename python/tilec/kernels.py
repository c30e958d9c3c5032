"""The kernel library, by name: `from tilec.kernels import matmul`."""

import functools
from pathlib import Path

from tilec._context import Module, load
from tilec._kernel import Kernel


def _files() -> list[Path]:
    # A wheel keeps share/ inside the package; other trees have it beside python/.
    package = Path(__file__).parent
    roots = (package, package.parent.parent)
    return [file for root in roots for file in sorted(root.glob("share/tilec/kernels/*.tile"))]


@functools.cache
def _module(file: Path) -> Module:
    return load(file)


def __getattr__(name: str) -> Kernel:
    if not name.startswith("_"):
        for file in sorted(_files(), key=lambda file: file.stem != name):
            if name in _module(file):
                return _module(file)[name]
    raise AttributeError(f"the kernel library has no '{name}'")


def __dir__() -> list[str]:
    return sorted(name for file in _files() for name in _module(file))
