"""Makes a random well-typed kernel, with its arguments and pins, from a seed.

A GPU may reorder and fuse float arithmetic, yet the results must equal the interpreter's exactly,
since a tolerance hides a lost element. So floats hold whole numbers only, each value carries a
bound on its magnitude, and an operation is clamped before its result could be rounded.
"""

import math

import numpy as np
from devices import DTYPES
from kernel_writer import KernelWriter, Tile
from values import FLOATS, FP8, INTEGERS, STORED, UNSIGNED, WARPS, is_float, small

# Every whole number up to this is exact.
EXACT = {"f16": 2048, "bf16": 256, "f32": 2**24, "f64": 2**24, "e4m3": 16, "e5m2": 8}
EXTENTS = (1, 2, 3, 4, 5, 7, 8, 12, 16, 16, 24, 32, 32, 33, 48, 64, 64, 96, 128, 200, 256, 1000)
EXTENTS += (2049,)
TYPES = (*STORED, "f32", "f32", "f32", "f32", "i32", "i32", "i64", "bf16", "f16")
MOST_ELEMENTS = 8192
MOST_INPUTS = 10
INPUT_BOUND = 4

HELPERS = """
fn then(first, second) { return (first[0] * second[0], second[0] * first[1] + second[1]) }
fn latest(left, right) { return where(right != 0, right, left) }
"""


def replaced(shape, axis, *extents):
    return (*shape[:axis], *extents, *shape[axis + 1 :])


class Expressions(KernelWriter):
    """Each `make_*` writes lines that give a tile of the type and shape asked for, or declines."""

    def __init__(self, seed):
        super().__init__(seed, ["n: i64", "H: i64"])
        self.inputs = []
        self.indices = ["n", "g", "h"]
        self.makers = [getattr(self, name) for name in dir(self) if name.startswith("make_")]
        self.makers += [self.make_arithmetic, self.make_product, self.make_product]

    def extent(self, beside=()):
        room = MOST_ELEMENTS // math.prod(beside)
        return self.pick(*(extent for extent in EXTENTS if extent <= max(room, 1)))

    def shape(self):
        shape = []
        for _ in range(self.pick(0, 1, 1, 2, 2, 2, 2, 3)):
            shape.append(self.extent(shape))
        self.random.shuffle(shape)
        return tuple(shape)

    def narrower(self, shape):
        """One that broadcasts to `shape`."""
        if self.chance(0.5):
            return shape
        kept = shape[self.random.randint(0, len(shape)) :]
        return tuple(self.pick(extent, 1) for extent in kept)

    def within(self, tile, bound):
        if tile.bound <= bound:
            return tile
        return self.let(f"clamp({tile}, -{bound}, {bound})", tile.dtype, tile.shape, bound)

    def tile(self, dtype, shape, depth):
        known = [t for t in self.visible if (t.dtype, t.shape) == (dtype, shape)]
        if known and self.chance(0.3):
            return self.pick(*known)
        while depth > 0:
            if made := self.pick(*self.makers)(dtype, shape, depth - 1):
                return made
        return self.load(dtype, shape) if self.chance(0.8) else self.pattern(dtype, shape)

    # Memory

    def tensor(self, prefix, access, dtype, extents):
        """A parameter whose elements lie in memory in any order, with any gaps and alignment."""
        values = small(dtype, extents, self.random.getrandbits(32), INPUT_BOUND)
        if extents and self.chance(0.6):
            order = list(range(len(extents)))
            if self.chance(0.4):
                self.random.shuffle(order)
            steps = [self.pick(1, 1, 1, 1, 1, 1, 2, -1) for _ in order]
            room = [extents[axis] * abs(step) for axis, step in zip(order, steps, strict=True)]
            room[-1] += self.pick(0, 0, 1, -room[-1] % 16)
            memory = np.zeros(math.prod(room) + 32, DTYPES[dtype])
            start = -memory.ctypes.data % 16 // memory.itemsize + self.pick(0, 0, 0, 1, 2)
            view = memory[start : start + math.prod(room)].reshape(room)
            view = view[tuple(slice(None, None, step) for step in steps)]
            view = view[tuple(slice(extents[axis]) for axis in order)].transpose(np.argsort(order))
            view[...] = values
            values = view
        name = self.fresh(prefix)
        dimensions = [self.fresh("D") if self.chance(0.7) else str(extent) for extent in extents]
        self.parameters.append(f"{access}{name}: {dtype}[{', '.join(dimensions)}]")
        self.case.arguments[name] = values
        return Tile(name, dtype, tuple(extents))

    def around(self, extent):
        return max(1, extent + self.pick(0, 0, 0, extent, 16, 3, -1, -extent // 3))

    def position(self):
        index = self.pick(*self.indices)
        return self.pick("0", index, index, f"{index} * 8", f"{index} * 16", f"{index} - 2")

    def span(self, size):
        start = self.position()
        if self.chance(0.6):
            return self.pick(f"span({start}, {size})", f"{start}..{start} + {size}")
        return f"span({start}, {size}, {self.position()} + {self.random.randint(0, size)})"

    def input(self, dtype, extents):
        alike = [t for t in self.inputs if (t.dtype, len(t.shape)) == (dtype, len(extents))]
        if alike and self.chance(0.3):
            return self.pick(*alike)
        if len(self.inputs) < MOST_INPUTS:
            self.inputs.append(self.tensor("x", "", dtype, [self.around(e) for e in extents]))
            return self.inputs[-1]
        return self.pick(*alike) if alike else None

    def load(self, dtype, shape, indices=None):
        indices, extents = list(indices or map(self.span, shape)), list(shape)
        if self.chance(0.3):
            axis = self.random.randint(0, len(shape))
            indices.insert(axis, self.pick(*self.indices))
            extents.insert(axis, 4)
        if not (source := self.input(dtype, extents)):
            return self.pattern(dtype, shape)
        text = f"{source}[{', '.join(indices)}]"
        if self.chance(0.2):
            mask = (
                f", mask={self.pattern('bool', self.narrower(shape))}" if self.chance(0.6) else ""
            )
            text = f"load({text}, pad=1{mask})"
        return self.let(text, dtype, shape, INPUT_BOUND)

    def pattern(self, dtype, shape):
        terms = [self.pick(*self.indices)]
        for axis, extent in enumerate(shape):
            spread = ", new" * (len(shape) - 1 - axis)
            terms.append(f"iota({extent})[:{spread}] * {self.pick(1, 1, -1, 2, 3)}")
        text = " + ".join(terms)
        if dtype == "bool":
            limit = self.random.randint(0, max(shape, default=2))
            return self.let(self.pick(f"{text} < {limit}", f"({text}) % 3 != 0"), dtype, shape)
        return self.let(f"{dtype}(({text}) % 5)", dtype, shape, 4)

    def make_gather(self, dtype, shape, depth):
        if not shape:
            return None
        axis = self.random.randrange(len(shape))
        picks = self.tile(self.pick("i32", "i64", "u8"), shape[axis : axis + 1], depth)
        offsets = f"i64({picks}) + iota({shape[axis]}) * {self.pick(0, 1)}"
        if self.chance(0.5):
            return self.load(dtype, shape, replaced([*map(self.span, shape)], axis, offsets))
        source = self.tile(dtype, replaced(shape, axis, self.extent(replaced(shape, axis))), depth)
        indices = ", ".join(replaced([":"] * len(shape), axis, offsets))
        return self.let(f"{source}[{indices}]", dtype, shape, source.bound)

    # Element by element

    def operands(self, dtype, shape, depth):
        pair = [self.tile(dtype, shape, depth), self.tile(dtype, self.narrower(shape), depth)]
        self.random.shuffle(pair)
        return pair

    def make_arithmetic(self, dtype, shape, depth):
        a, b = self.operands(dtype, shape, depth)
        forms = ["minimum({}, {})", "maximum({}, {})"]
        if dtype == "bool":
            forms += ["{} and {}", "{} or not {}", "{} ^ {}"]
        elif dtype in INTEGERS:
            forms += ["{} + {}", "{} - {}", "{} * {} * 37", "{} // {}", "{} % {}", "cdiv({}, {})"]
            forms += ["{} & ~{}", "{} | {}", "{} ^ {}", "{} << {}", "{} >> {}", "abs({}) - {} // 3"]
        elif dtype in FLOATS and self.chance(0.8):
            limit = math.isqrt(EXACT[dtype]) - 1
            a, b = self.within(a, limit), self.within(b, limit)
            form = self.pick("{} + {}", "{} - abs({})", "-{} * {}", "fma({}, {}, 1)")
            return self.let(form.format(a, b), dtype, shape, (a.bound + 1) * (b.bound + 1))
        return self.let(self.pick(*forms).format(a, b), dtype, shape, max(a.bound, b.bound))

    def make_choice(self, dtype, shape, depth):
        if dtype == "bool":
            a, b = self.operands(self.pick(*TYPES), shape, depth)
            return self.let(f"{a} {self.pick('<', '<=', '==', '!=', '>')} {b}", dtype, shape)
        condition = self.tile("bool", self.narrower(shape), self.pick(0, depth))
        a, b = self.operands(dtype, shape, depth)
        return self.let(f"where({condition}, {a}, {b})", dtype, shape, max(a.bound, b.bound))

    def convert(self, source, dtype):
        if source.dtype == dtype:
            return source
        if not is_float(dtype):
            return self.let(f"{dtype}({source})", dtype, source.shape)
        if is_float(source.dtype):
            source = self.within(source, EXACT[dtype])
            return self.let(f"{dtype}({source})", dtype, source.shape, source.bound)
        return self.let(f"{dtype}({source} % 9)", dtype, source.shape, 8)

    def make_cast(self, dtype, shape, depth):
        return self.convert(self.tile(self.pick(*TYPES), shape, depth), dtype)

    # Shapes

    def make_reshape(self, dtype, shape, depth):
        rest, other = math.prod(shape), []
        for _ in range(self.pick(0, 1, 1, 2)):
            other.append(self.pick(*(d for d in range(1, min(rest, 128) + 1) if rest % d == 0)))
            rest //= other[-1]
        source = self.tile(dtype, (*other, rest), depth)
        return self.let(f"reshape({source}, {list(shape)})", dtype, shape, source.bound)

    def make_permute(self, dtype, shape, depth):
        if len(shape) < 2:
            return None
        order = self.random.sample(range(len(shape)), len(shape))
        source = self.tile(dtype, tuple(shape[axis] for axis in np.argsort(order)), depth)
        return self.let(f"permute({source}, {order})", dtype, shape, source.bound)

    def make_broadcast(self, dtype, shape, depth):
        source = self.tile(dtype, self.narrower(shape), depth)
        return self.let(f"broadcast({source}, {list(shape)})", dtype, shape, source.bound)

    def make_concat(self, dtype, shape, depth):
        if max(shape, default=1) == 1:
            return None
        axis = self.pick(*(axis for axis, extent in enumerate(shape) if extent > 1))
        cut = self.pick(shape[axis] // 2, self.random.randrange(1, shape[axis]))
        a, b = (self.tile(dtype, replaced(shape, axis, n), depth) for n in (cut, shape[axis] - cut))
        return self.let(f"concat({a}, {b}, axis={axis})", dtype, shape, max(a.bound, b.bound))

    def with_extra_axis(self, shape):
        axis = self.random.randint(0, len(shape))
        return axis, (*shape[:axis], self.extent(shape), *shape[axis:])

    def make_slice(self, dtype, shape, depth):
        if shape and math.prod(shape) * 2 <= MOST_ELEMENTS and self.chance(0.6):
            axis = self.random.randrange(len(shape))
            size = shape[axis]
            larger = replaced(shape, axis, size + self.pick(size, 1, min(size, 8)))
            start = self.pick(0, larger[axis] - size)
            index = self.pick(f"{start}..{start + size}", f"span(n - 2, {size})")
        elif len(shape) < 3:
            axis, larger = self.with_extra_axis(shape)
            index = self.pick(str(self.random.randrange(larger[axis])), "n", "g")
        else:
            return None
        source = self.tile(dtype, larger, depth)
        indices = ", ".join(replaced([":"] * len(larger), axis, index))
        return self.let(f"{source}[{indices}]", dtype, shape, source.bound)

    # Folds and products

    def fold(self, kind, dtype, shape, axis, depth):
        """The source and text of a reduction or scan, and the bound on its result."""
        source = self.tile(dtype, shape, depth)
        option = f"axis={axis}" + (", reverse=true" if kind == "scan" and self.chance(0.3) else "")
        if dtype in INTEGERS and self.chance(0.3):
            return f"{kind}(then, ({source} | 1, {source}), (1, 0), {option})[1]", 0
        if dtype in INTEGERS + FLOATS and self.chance(0.7):
            source = self.within(source, max(1, 2**23 // shape[axis]))
            wide = "f32" if dtype in ("f16", "bf16") else dtype
            text = f"{wide}({'sum' if kind == 'reduce' else 'cumsum'}({source}, {option}))"
            bound = source.bound * shape[axis]
            if wide != dtype:
                return f"{dtype}(clamp({text}, -{EXACT[dtype]}, {EXACT[dtype]}))", EXACT[dtype]
            return text, bound
        if kind == "scan":
            return f"scan(latest, {source}, 0, {option})", source.bound
        return f"{self.pick('max', 'min')}({source}, {option})", source.bound

    def make_reduction(self, dtype, shape, depth):
        if len(shape) > 2:
            return None
        axis, larger = self.with_extra_axis(shape)
        if dtype == "i64" and self.chance(0.4):
            source = self.tile(self.pick(*TYPES), larger, depth)
            return self.let(f"{self.pick('argmax', 'argmin')}({source}, axis={axis})", dtype, shape)
        text, bound = self.fold("reduce", dtype, larger, axis, depth)
        return self.let(text, dtype, shape, bound)

    def make_scan(self, dtype, shape, depth):
        if not shape:
            return None
        text, bound = self.fold("scan", dtype, shape, self.random.randrange(len(shape)), depth)
        return self.let(text, dtype, shape, bound)

    def make_order(self, dtype, shape, depth):
        if not shape or math.prod(shape) > 512 or self.chance(0.5):
            return None
        source = self.tile(dtype, (*shape[:-1], shape[-1] * self.pick(1, 2, 3)), depth)
        text = f"sort({source})" if source.shape == shape else f"topk({source}, {shape[-1]})"
        return self.let(f"{text}[{self.pick(0, int(dtype == 'i64'))}]", dtype, shape, source.bound)

    def make_product(self, dtype, shape, depth):
        if len(shape) != 2 or max(shape) > 256:
            return None
        operand = self.pick("f16", "f16", "bf16", "bf16", "f32", "tf32", "f64", "i8", "u8", *FP8)
        stored = "f32" if operand == "tf32" else operand
        total = "f64" if operand == "f64" else "f32" if is_float(stored) else "i32"
        inner = min(self.extent((max(shape),)), 128)

        def factor(rows, columns, indices=None):
            flip = self.chance(0.4)
            own = (columns, rows) if flip else (rows, columns)
            if indices and self.chance(0.8):
                tile = self.load(stored, own, indices[::-1] if flip else indices)
            else:
                tile = self.within(self.tile(stored, own, self.pick(0, 0, depth)), INPUT_BOUND)
            return f"{operand}(transpose({tile}))" if flip else f"{operand}({tile})"

        bound = inner * INPUT_BOUND**2
        if self.chance(0.4):
            text = f"mma({factor(shape[0], inner)}, {factor(inner, shape[1])})"
            return self.convert(self.let(text, total, shape, bound), dtype)

        def step(accumulator, span):
            a = factor(shape[0], inner, [self.span(shape[0]), span])
            b = factor(inner, shape[1], [span, self.span(shape[1])])
            self.line(f"{accumulator} = mma({a}, {b}, {accumulator})")

        start = self.within(self.tile(total, shape, self.pick(0, depth)), 1024)
        end = self.pick(f"n * {inner} // 2", f"(g + 1) * {inner}", str(self.around(2 * inner)))
        name, span = self.fresh("v"), self.fresh("k")
        self.line(f"var {name} = {start}")
        self.block(f"for {span} in tiles({end}, {inner}) {{", lambda: step(name, span))
        self.line("}")
        return self.convert(self.let(name, total, shape, 1024 + 5 * bound), dtype)

    # Control flow

    def assign(self, variable, depth):
        value = self.tile(variable.dtype, self.narrower(variable.shape), depth)
        if variable.dtype in INTEGERS:
            self.line(f"{variable} = {variable} * 3 + {value}")
        elif variable.dtype in FLOATS:
            value = self.within(value, variable.bound)
            self.line(f"{variable} = clamp({variable} + {value}, -100, 100)")
        else:
            self.line(f"{variable} = {self.within(value, variable.bound)}")

    def make_control(self, dtype, shape, depth):
        bound = 100 if dtype in FLOATS else EXACT.get(dtype, 0)
        start = self.within(self.tile(dtype, shape, depth), bound)
        variable, index = Tile(self.fresh("v"), dtype, shape, bound), self.fresh("trip")
        self.line(f"var {variable} = {start}")
        self.visible.append(variable)

        def update():
            self.assign(variable, depth)

        def trip():
            if self.chance(0.3):
                jump = self.pick("break", "continue")
                self.line(f"if {self.tile('bool', (), self.pick(0, depth))} {{ {jump} }}")
            update()

        kind = self.pick("if", "for", "for", "while")
        if kind == "if":
            self.block(f"if {self.tile('bool', (), depth)} {{", update)
            if self.chance(0.5):
                self.block("} else {", update)
        elif kind == "for":
            self.block(f"for {index} in {self.pick('0..n', '0..3', 'g..h + 2')} {{", trip, index)
        else:
            self.line(f"var {index} = 0")
            self.block(f"while {index} < n {{", lambda: (self.line(f"{index} += 1"), trip()), index)
        self.line("}")
        return variable

    # Results

    def write(self, grid):
        dtype, shape = self.pick(*TYPES), self.shape()
        value = self.tile(dtype, shape, self.pick(1, 2, 2, 3, 3))
        mask = f", mask={self.tile('bool', self.narrower(shape), 1)}" if self.chance(0.2) else ""
        indices, extents = [*map(self.span, shape)], [*map(self.around, shape)]
        if dtype in INTEGERS + FLOATS and self.chance(0.15):
            # Sums of 16 bits are exact only while they are few and small.
            is_narrow = dtype in ("f16", "bf16")
            if shape and not is_narrow and self.chance(0.5):
                indices[0] = f"iota({shape[0]}) % 3"
            name = self.pick("add", "add", "max", "min" if dtype not in UNSIGNED else "xor")
            target = self.tensor("y", "inout ", dtype, extents)
            value = self.within(value, 32 if is_narrow else 1024)
            self.line(f"atomic_{name}({target}[{', '.join(indices)}], {value}{mask})")
            return
        if shape and self.chance(0.15):
            axis = self.random.randrange(len(shape))
            indices[axis] = f"({shape[axis]} + n - iota({shape[axis]})) % {shape[axis]}"
        target = self.tensor("y", "inout ", dtype, [*grid, *extents])
        self.line(f"store({target}[{', '.join(['g', 'h', *indices])}], {value}{mask})")
        if self.chance(0.2):
            indices = ", ".join(["g", "h", *map(self.span, shape)])
            back = self.let(f"{target}[{indices}]", dtype, shape, max(value.bound, INPUT_BOUND))
            self.line(f"{target}[{', '.join(['g', 'h', *map(self.span, shape)])}] = {back}")

    def generate(self):
        grid = (self.pick(1, 2, 3), self.pick(1, 1, 2))
        for _ in range(self.pick(1, 1, 2, 3)):
            self.write(grid)
        header = f"kernel k({', '.join(self.parameters)})\n  grid g in 0..{grid[0]}, h in 0..H"
        self.case.source = "\n".join([HELPERS + header, "{", *self.lines, "}"])
        self.case.arguments |= {"n": self.random.randint(0, 4), "H": grid[1]}
        if self.chance(0.7):
            self.case.pins["warps"] = self.pick(*WARPS)
        if self.chance(0.3):
            self.case.pins["stages"] = self.pick(1, 2, 3, 4)
        for knob in ("multicast", "prefetch", "persistent"):
            if self.chance(0.3):
                self.case.pins[knob] = 1
        return self.case
