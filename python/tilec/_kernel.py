"""Entry points, and the launches that the native path hands over to Python."""

from dataclasses import dataclass
from typing import Any, Literal

from tilec import _native, _tensors
from tilec._errors import ArgumentError
from tilec._streams import Stream

Tune = Literal["on", "off", "cached"]
_Inferred = tuple[int, int, tuple[int, ...]]
_POLICIES = {None: 0, "on": 1, "off": 2, "cached": 3}


def policy_of(tune: Tune | None) -> int:
    if tune not in _POLICIES:
        raise ArgumentError(f"tune is {tune!r}, but must be 'on', 'off' or 'cached'")
    return _POLICIES[tune]


@dataclass(frozen=True)
class Parameter:
    name: str
    type: str
    """With the shape: "T[M, K]"."""
    kind: Literal["tensor", "scalar", "constant"]
    access: Literal["in", "out", "inout"]
    rank: int
    optional: bool
    has_default: bool

    def __str__(self) -> str:
        words = ["const"] * (self.kind == "constant") + [self.access] * (self.access != "in")
        return " ".join([*words, f"{self.name}{'?' * self.optional}: {self.type}"])


def _parameter(name: str, type_text: str, kind: int, flags: int, rank: int) -> Parameter:
    return Parameter(
        name=name,
        type=type_text,
        kind="tensor" if kind == 1 else "scalar" if kind == 2 else "constant",
        access="inout" if flags & 3 == 3 else "out" if flags & 2 else "in",
        rank=rank,
        optional=bool(flags & 4),
        has_default=bool(flags & 8),
    )


class Kernel(_native.Launcher):
    """A `kernel` or `host`. Call it with its arguments, by position or name, and maybe `stream=`.

    A call gives back the `out` tensors: None, the one, or a tuple. Those that are left out, and
    are not optional, are allocated.
    """

    def __init__(self, handle: "_native.KernelHandle", owner: object) -> None:
        super().__init__(handle)
        self._handle = handle
        self._owner = owner
        self.name, described = _native.describe_kernel(handle)
        self.parameters = tuple(_parameter(*fields) for fields in described)
        self._indices = {parameter.name: i for i, parameter in enumerate(self.parameters)}
        self._outputs = [i for i, p in enumerate(self.parameters) if p.access == "out"]

    def __copy__(self) -> "Kernel":
        return self

    def __deepcopy__(self, memo: object) -> "Kernel":
        return self

    def __repr__(self) -> str:
        return f"<tilec.Kernel {self.name}({', '.join(map(str, self.parameters))})>"

    def pin(self, /, **pins: object) -> "Kernel":
        """A kernel with types, dimensions, constants, tuned names or knobs bound: `pin(BM=128)`."""
        texts = tuple(f"{name}={_tensors.pin_text(value)}" for name, value in pins.items())
        return Kernel(_native.derive_kernel(self._handle, texts, 0, 0), self._owner)

    def options(self, *, tune: Tune | None = None, check: bool | None = None) -> "Kernel":
        """A kernel with another tuning policy, or with checks on or off."""
        checks = 0 if check is None else 1 if check else -1
        return Kernel(_native.derive_kernel(self._handle, (), policy_of(tune), checks), self._owner)

    def prepare(self, /, *args: Any, **kwargs: Any) -> str:
        """Compiles and tunes as a call would, but writes nothing. Gives the configuration."""
        _, values, stream = self._bind(args, kwargs)
        return self._prepare(values, stream.handle)

    def infer(self, name: str, /, *args: Any, **kwargs: Any) -> tuple[str, tuple[int, ...]]:
        """The type and shape that the other arguments imply for the tensor `name`."""
        objects, given = self._arrange(args, kwargs)
        values = self._normalize(objects, Stream(given, objects))
        index = self._index_of(name)
        return self._type_and_shape(index, self._infer(values, index))

    def _call_any(self, args: tuple[Any, ...], kwargs: dict[str, Any] | None) -> Any:
        objects, values, stream = self._bind(args, kwargs or {})
        self._launch(values, stream.handle)
        stream.finish()
        outputs = tuple(objects[index] for index in self._outputs)
        return outputs if len(outputs) > 1 else outputs[0] if outputs else None

    def _index_of(self, name: str) -> int:
        if name not in self._indices:
            names = ", ".join(self._indices)
            raise ArgumentError(f"{self.name}: there is no parameter '{name}'; there are {names}")
        return self._indices[name]

    def _arrange(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[list[Any], Any]:
        """One object for each parameter, and the stream."""
        if len(args) > len(self.parameters):
            names = ", ".join(self._indices)
            raise ArgumentError(f"{self.name}: too many arguments; the parameters are {names}")
        objects = [*args] + [None] * (len(self.parameters) - len(args))
        stream = None
        for name, value in kwargs.items():
            if name == "stream" and name not in self._indices:
                stream = value
            elif self._index_of(name) < len(args):
                raise ArgumentError(f"{self.name}: '{name}' is passed twice")
            else:
                objects[self._indices[name]] = value
        return objects, stream

    def _normalize(self, objects: list[Any], stream: Stream) -> tuple[object, ...]:
        return tuple(
            _tensors.normalize(value, stream.handle, f"{self.name}: '{parameter.name}'")
            for parameter, value in zip(self.parameters, objects, strict=True)
        )

    def _type_and_shape(self, index: int, inferred: _Inferred) -> tuple[str, tuple[int, ...]]:
        code, bits, shape = inferred
        return _tensors.TYPE_BY_CODE[code, bits], shape[: self.parameters[index].rank]

    def _allocate(self, model: Any, index: int, inferred: _Inferred) -> Any:
        return _tensors.allocate(model, *self._type_and_shape(index, inferred))

    def _bind(
        self, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[list[Any], tuple[object, ...], Stream]:
        objects, given = self._arrange(args, kwargs)
        stream = Stream(given, objects)
        values = self._normalize(objects, stream)
        missing = [
            i for i in self._outputs if objects[i] is None and not self.parameters[i].optional
        ]
        if not missing:
            return objects, values, stream
        for parameter, value in zip(self.parameters, objects, strict=True):
            needed = parameter.access != "out" and not (parameter.optional or parameter.has_default)
            if needed and value is None:
                raise ArgumentError(
                    f"{self.name}: the argument '{parameter.name}' ({parameter.type}) is missing"
                )
        tensors = (o for p, o in zip(self.parameters, objects, strict=True) if p.kind == "tensor")
        model = next((tensor for tensor in tensors if tensor is not None), None)
        for index in missing:
            objects[index] = self._allocate(model, index, self._infer(values, index))
        return objects, self._normalize(objects, stream), stream
