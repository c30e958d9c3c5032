"""Makes a random kernel of loops round several products, which is what the scheduler rearranges.

The products feed one another, share operands, and stand in branches and in loops of every kind. As
in random_expressions.py, all values are whole numbers, so the results are exact.
"""

from kernel_writer import KernelWriter, Tile
from values import small

ROWS = (64, 64, 128, 128, 128, 192, 16, 40)
WIDTHS = (16, 32, 32, 64, 64, 64, 128, 24, 80)
KNOBS = {
    "warps": (4, 8, 8, 12, 2),
    "stages": (1, 2, 2, 3),
    "multicast": (1,),
    "persistent": (0, 1),
    "group": (1, 2),
    "overlap": (0,),
    "turns": (0, 1, 2, 2),
}
MOST_INPUTS = 8
MOST_PRODUCTS = 5


class ProductLoops(KernelWriter):
    """Every f32 tile has the rows of the grid's span `m`, and one of a few widths."""

    def __init__(self, seed):
        super().__init__(seed, ["n: i64"])
        self.operand = self.pick("f16", "f16", "bf16", "bf16", "e4m3")
        self.rows = self.pick(*ROWS)
        self.widths = [self.pick(*WIDTHS) for _ in range(self.pick(1, 2, 2))]
        self.batches, self.length = self.pick(1, 2, 3), self.rows * self.pick(1, 2, 3)
        self.length -= self.pick(0, 0, 8, 3)
        self.inputs, self.variables = [], []
        # The start, the step and the span of each loop round the current line.
        self.loops = []
        self.products = 0

    def known(self, dtype, shape):
        return [tile for tile in self.visible if (tile.dtype, tile.shape) == (dtype, shape)]

    def along(self, size):
        """A span that moves with a loop, with the grid or not at all."""
        if self.loops and self.chance(0.75):
            start, step, name = self.pick(*self.loops, self.loops[-1])
            return name if step == size else f"span({start}, {size})"
        return self.pick(
            f"0..{size}", f"0..{size}", f"span(g * 16, {size})", f"span(16, {size}, L)"
        )

    def read(self, dtype, indices, shape):
        alike = [tile for tile in self.inputs if tile.dtype == dtype]
        if not alike or (len(self.inputs) < MOST_INPUTS and self.chance(0.6)):
            extents = (2, self.pick(256, 250), self.pick(256, 256, 256, 208, 251))
            alike = [Tile(self.fresh("x"), dtype, extents)]
            self.inputs += alike
            self.parameters.append(f"{alike[0]}: {dtype}[2, {self.fresh('D')}, {self.fresh('D')}]")
            self.case.arguments[alike[0].name] = small(dtype, extents, self.random.getrandbits(32))
        first = self.pick("0", "1", "g % 2")
        return self.let(f"{self.pick(*alike)}[{first}, {', '.join(indices)}]", dtype, shape)

    def narrowed(self, tile):
        form = self.pick("clamp({}, -2, 2)", "i32({}) & 3", "exp2(clamp({}, 0, 2))")
        return self.let(f"{self.operand}({form.format(tile)})", self.operand, tile.shape)

    def factor(self, shape, is_left):
        if (known := self.known(self.operand, shape)) and self.chance(0.35):
            return self.pick(*known)
        if (known := self.known(self.operand, shape[::-1])) and self.chance(0.25):
            return f"transpose({self.pick(*known)})"
        if (known := self.known("f32", shape)) and self.chance(0.15):
            return self.narrowed(self.pick(*known))
        indices = ["m" if is_left else self.along(shape[0]), self.along(shape[1])]
        if self.chance(0.3):
            return f"transpose({self.read(self.operand, indices[::-1], shape[::-1])})"
        return self.read(self.operand, indices, shape)

    def factors(self, width, scores=None):
        self.products += 1
        inner = scores.shape[1] if scores else self.pick(*self.widths)
        left = self.narrowed(scores) if scores else self.factor((self.rows, inner), True)
        return f"{left}, {self.factor((inner, width), False)}"

    def signs(self):
        """A factor for each row, or for all, that keeps magnitudes as they are."""
        column = (self.rows, 1)
        if (known := self.known("f32", column)) and self.chance(0.6):
            source = self.pick(*known)
        elif self.chance(0.6):
            source = self.read("f32", ["m", self.along(1)], column)
        else:
            source = self.pick("n", "g", *(start for start, _, _ in self.loops))
        return f"f32(1 - (i32({source}) & 2))"

    def scores(self):
        shape = (self.rows, self.pick(*self.widths))
        scores = self.let(f"mma({self.factors(shape[1])})", "f32", shape)
        while self.chance(0.35):
            span = self.along(shape[1])
            if self.chance(0.3):
                text = f"{scores} + f32({self.read(self.pick('f16', 'f32'), ['m', span], shape)})"
            elif self.chance(0.3):
                text = f"{scores} * {self.signs()}"
            else:
                diagonal = f"m.index[:, new] + {self.pick(0, 'n', 70)}"
                text = f"where(({span}).index <= {diagonal}, {scores}, 1)"
            scores = self.let(text, "f32", shape)
        for column in (v for v in self.variables if v.shape[1] == 1 and self.chance(0.6)):
            fold = f"({scores}, axis=1, keep=true)"
            if self.chance(0.3):
                self.line(f"{column} = maximum({column}, max{fold})")
            else:
                scale = f" * {self.signs()}" if self.chance(0.5) else ""
                self.line(f"{column} = {column}{scale} + sum{fold}")
        return scores

    def accumulate(self, scores):
        total = self.pick(*(v for v in self.variables if v.shape[1] > 1))
        forms = ["mma({0}, {1})"] * 4 + ["mma({0}, {1} * {2})", "{1} + mma({0})"]
        forms += ["{1} * {2} + mma({0})", "{1} + mma({0}) * {2}", "-mma({0}, {1})", "mma({0})"]
        form = self.pick(*forms)
        start = total if self.chance(0.9) else self.pick(*self.known("f32", total.shape))
        signs = self.signs() if "{2}" in form else None
        self.line(f"{total} = {form.format(self.factors(total.shape[1], scores), start, signs)}")

    def keep(self, tile, columns=None):
        extents = (self.batches, self.length, 256 if columns else tile.shape[1])
        name, dtype = self.fresh("y"), self.pick("f32", "f32", "f16", "bf16", "i8")
        self.parameters.append(f"inout {name}: {dtype}[{extents[0]}, L, {extents[2]}]")
        self.case.arguments[name] = small(dtype, extents, 0)
        place = f"{name}[g, m, {columns or ':'}]"
        value = f"{tile} + f32({place})" if self.chance(0.2) else tile
        mask = ", mask=m.index[:, new] % 7 != n" if self.chance(0.2) else ""
        # Sums that a loop repeats are exact only in f32.
        adds = (dtype == "f32" or not columns) and self.chance(0.15)
        self.line(f"{'atomic_add' if adds else 'store'}({place}, {dtype}({value}){mask})")

    def condition(self):
        starts = [f"{start} % 96 != 0" for start, _, _ in self.loops]
        return self.pick("n > 1", "g != 1", "m.start > 0", *starts, *starts)

    def loop(self):
        name, step = self.fresh("k"), self.pick(*self.widths)
        end = self.pick(f"n * {step}", f"{3 * step}", f"{4 * step - 5}", "minimum(m.end, 200)")
        if self.loops:
            end = self.pick(f"{2 * step}", f"minimum(n, 2) * {step}")
        if self.chance(0.9):
            opening = f"for {name} in tiles({self.pick('', '', '', 'g * 32, ')}{end}, {step}) {{"
            self.loops.append((f"{name}.start", step, name))
        else:
            self.line(f"var {name} = -{step}")
            opening = f"while {name} + {step} < {end} {{"
            self.loops.append((name, 0, None))

        def trip():
            if opening.startswith("while"):
                self.line(f"{name} += {step}")
            self.statements()

        self.block(opening, trip)
        self.loops.pop()
        self.line("}")

    def statements(self):
        for _ in range(self.pick(1, 1, 1, 1, 2, 3) if self.loops else self.pick(1, 2)):
            if self.products >= MOST_PRODUCTS:
                return
            if self.chance(0.1) and self.indent < 4:
                self.block(f"if {self.condition()} {{", self.statements)
                if self.chance(0.4):
                    self.block("} else {", self.statements)
                self.line("}")
            elif len(self.loops) < 2 and self.chance(0.1 if self.loops else 0.85):
                self.loop()
            elif self.loops and self.chance(0.05):
                self.line(f"if {self.condition()} {{ {self.pick('break', 'continue')} }}")
            else:
                self.accumulate(self.scores() if self.chance(0.6) else None)
            if self.chance(0.1):
                tile = self.pick(*(tile for tile in self.visible if tile.dtype == "f32"))
                self.keep(tile, self.along(tile.shape[1]))

    def generate(self):
        widths = [self.pick(*self.widths) for _ in range(self.pick(1, 1, 2))]
        for width in widths + [1] * self.pick(0, 1, 2):
            variable = Tile(self.fresh("v"), "f32", (self.rows, width))
            self.line(f"var {variable} = full(f32, {list(variable.shape)}, {self.pick(0, 0, 7)})")
            self.variables.append(variable)
        for _ in range(self.pick(0, 1, 2)):
            is_left = self.chance(0.6)
            shape = (self.rows if is_left else self.pick(*self.widths), self.pick(*self.widths))
            self.factor(shape, is_left)
        self.visible += self.variables
        self.statements()
        for variable in self.variables:
            self.keep(variable)
        grid = [f"g in 0..{self.batches}", f"m in tiles(L, {self.rows})"][:: self.pick(1, -1)]
        header = f"kernel k({', '.join(self.parameters)})\n  grid {', '.join(grid)}"
        self.case.source = "\n".join([header, "{", *self.lines, "}"])
        self.case.arguments["n"] = self.pick(0, 1, 2, 3, 4, 5, 9)
        self.case.pins = {k: self.pick(*v) for k, v in KNOBS.items() if self.chance(0.25)}
        return self.case
