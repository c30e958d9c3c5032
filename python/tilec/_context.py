"""Contexts, and the modules that they load."""

import functools
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Literal

from tilec import _native
from tilec._errors import ArgumentError, NotFoundError
from tilec._kernel import Kernel, Tune, policy_of

Path = str | os.PathLike[str]
LogCallback = Callable[[Literal["warning", "info"], str], object]


class Module:
    """A source file. Its entry points are its attributes and its items; it iterates their names."""

    # Every name without an underscore is left to the entry points.
    def __init__(self, handle: "_native.ModuleHandle", context: "Context") -> None:
        self._handle = handle
        self._context = context
        self._kernels: dict[str, Kernel] = {}

    def __getitem__(self, name: str) -> Kernel:
        if name not in self._kernels:
            self._kernels[name] = Kernel(_native.find_kernel(self._handle, name), self._context)
        return self._kernels[name]

    def __getattr__(self, name: str) -> Kernel:
        if name.startswith("_"):
            raise AttributeError(name)
        try:
            kernel = self[name]
        except NotFoundError as error:
            raise AttributeError(str(error)) from None
        setattr(self, name, kernel)
        return kernel

    def __iter__(self) -> Iterator[str]:
        return iter(_native.kernel_names(self._handle))

    def __dir__(self) -> list[str]:
        return list(self)

    def __copy__(self) -> "Module":
        return self

    def __deepcopy__(self, memo: object) -> "Module":
        return self

    def __repr__(self) -> str:
        return f"<tilec.Module: {', '.join(self)}>"


class Context:
    """Settings, caches and counters. What is left out comes from the TILE_* variables."""

    def __init__(
        self,
        *,
        cache_dir: Path | None = None,
        read_only_cache_dirs: Path | Sequence[Path] | None = None,
        cache_bytes: int = 0,
        tune: Tune | None = None,
        tune_milliseconds: int = 0,
        tune_bytes: int = 0,
        log: LogCallback | None = None,
        service: Path | None = None,
        redis: str | None = None,
    ) -> None:
        if not (0 <= cache_bytes < 2**64 and 0 <= tune_bytes < 2**64):
            raise ArgumentError("cache_bytes and tune_bytes must be from 0 to 2**64 - 1")
        if not 0 <= tune_milliseconds < 2**32:
            raise ArgumentError("tune_milliseconds must be from 0 to 2**32 - 1")
        if isinstance(read_only_cache_dirs, str | os.PathLike):
            read_only_cache_dirs = [read_only_cache_dirs]
        # The library only borrows this. Modules and kernels keep it alive through the context.
        self._log = None if log is None else functools.partial(_forward, log)
        self._handle = _native.create_context(
            None if cache_dir is None else os.fsencode(cache_dir),
            None
            if read_only_cache_dirs is None
            else b":".join(map(os.fsencode, read_only_cache_dirs)),
            cache_bytes,
            tune_bytes,
            tune_milliseconds,
            policy_of(tune),
            self._log,
            None if service is None else os.fsencode(service),
            redis,
        )

    def load(self, path: Path) -> Module:
        """Reads and checks a .tile file, with its imports, or reads a bundle."""
        return Module(_native.load_module(self._handle, os.fsencode(path)), self)

    def from_source(self, text: str | bytes, path: Path = "<source>") -> Module:
        """`path` names the text in messages, and its imports are relative to it."""
        data = text.encode() if isinstance(text, str) else text
        return Module(_native.load_module(self._handle, os.fsencode(path), data), self)

    def counters(self) -> dict[str, int]:
        """Launches, compiles, searches, trials, and misses by their cause."""
        return dict(_native.counters(self._handle))


def _forward(log: LogCallback, level: int, message: bytes) -> None:
    log("warning" if level == 1 else "info", message.decode(errors="replace"))


@functools.cache
def _default_context() -> Context:
    return Context()


def load(path: Path) -> Module:
    """As `Context.load`, in the process's default context."""
    return _default_context().load(path)


def from_source(text: str | bytes, path: Path = "<source>") -> Module:
    """As `Context.from_source`, in the process's default context."""
    return _default_context().from_source(text, path)


def counters() -> dict[str, int]:
    """Those of the process's default context."""
    return _default_context().counters()
