"""What the generators of random kernels share: seeded choices, lines, names and their scopes."""

import random
from dataclasses import dataclass, field

from values import is_float


@dataclass(frozen=True)
class Tile:
    name: str
    dtype: str
    shape: tuple
    bound: int = 0
    """On the magnitude of a float's elements."""

    def __str__(self):
        return self.name


@dataclass
class Case:
    source: str = ""
    arguments: dict = field(default_factory=dict)
    pins: dict = field(default_factory=dict)


class KernelWriter:
    def __init__(self, seed, parameters):
        self.random = random.Random(seed)
        self.case = Case()
        self.parameters = parameters
        self.lines = []
        self.indent = 1
        self.visible = []
        self.indices = []
        self.count = 0

    def pick(self, *choices):
        return self.random.choice(choices)

    def chance(self, probability):
        return self.random.random() < probability

    def fresh(self, prefix):
        self.count += 1
        return f"{prefix}{self.count}"

    def line(self, text):
        self.indent -= text.startswith("}")
        self.lines.append("  " * self.indent + text)
        self.indent += text.endswith("{")

    def let(self, text, dtype, shape, bound=0):
        tile = Tile(self.fresh("t"), dtype, tuple(shape), bound if is_float(dtype) else 0)
        self.line(f"let {tile} = {text}")
        self.visible.append(tile)
        return tile

    def block(self, opening, body, index=None):
        self.line(opening)
        visible, indices = list(self.visible), list(self.indices)
        self.indices += [index] if index else []
        body()
        self.visible, self.indices = visible, indices
