"""The kernel library, by name: `from tilec.kernels import matmul`."""

import functools
from pathlib import Path

from tilec._context import Module, load
from tilec._installation import ROOT
from tilec._kernel import Kernel


def _files() -> list[Path]:
    return sorted(ROOT.glob("share/tilec/kernels/*.tile"))


@functools.cache
def _module(file: Path) -> Module:
    return load(file)


def __getattr__(name: str) -> Kernel:
    if not name.startswith("_"):
        # Loading a file parses it, so those whose names are part of this one go first.
        for file in sorted(_files(), key=lambda file: -len(file.stem) * (file.stem in name)):
            if name in _module(file):
                kernel = globals()[name] = _module(file)[name]
                return kernel
    raise AttributeError(f"the kernel library has no '{name}'")


def __dir__() -> list[str]:
    return sorted(name for file in _files() for name in _module(file))
