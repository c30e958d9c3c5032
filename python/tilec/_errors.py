"""One exception for each tile_status."""

import re
from typing import NoReturn

_LOCATION = re.compile(r"^(.*?):(\d+):(\d+): error: ", re.MULTILINE)


class Error(Exception):
    """`file`, `line` and `column` say where in the .tile source, if the error has a place."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        found = _LOCATION.search(message)
        self.file = found[1] if found else None
        self.line = int(found[2]) if found else None
        self.column = int(found[3]) if found else None


class ArgumentError(Error, ValueError):
    """A wrong argument, pin or setting, or a failed `require`."""


class SourceError(Error):
    """The .tile source is wrong, at least for these arguments."""


class NotFoundError(Error, LookupError):
    """There is no such file or entry point."""


class DoesNotFitError(Error):
    """Every configuration needs more than the GPU has."""


class DriverError(Error):
    """There is no driver or GPU, it is too old, or CUDA was lost in a fork."""


class DeviceError(Error):
    """A CUDA call failed."""


class CompilerError(Error):
    """The compiler, the assembler or NVRTC is missing, or failed."""


class NotCachedError(Error):
    """Code is needed that the policy forbids compiling."""


class RunError(Error):
    """An `assert` or a check failed on the CPU."""


class OutOfMemoryError(Error):
    """Host or device memory ran out."""


class FormatError(Error):
    """A stored file is damaged, or of a newer format."""


_BY_STATUS = {
    1: ArgumentError,
    2: SourceError,
    3: NotFoundError,
    4: DoesNotFitError,
    5: DriverError,
    6: DeviceError,
    7: CompilerError,
    8: NotCachedError,
    9: RunError,
    10: OutOfMemoryError,
    11: FormatError,
}


def raise_status(status: int, message: bytes) -> NoReturn:
    raise _BY_STATUS.get(status, Error)(message.decode(errors="replace"))
