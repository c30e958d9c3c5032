"""Random nests of branches, loops and jumps, against the same program in Python.

Jumps become flags, and conditions may be fixed, known by chance or left to the run. The random
kernels cannot show a fault in that, because both of their devices run what the front end made.
"""

import random

import numpy as np
import pytest

VARIABLES = ("a", "b", "c")
INPUTS = np.arange(-3, 9)


class Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.tile, self.python = [], []
        self.loops = 0

    def line(self, depth, tile, python):
        self.tile.append("  " * depth + tile)
        self.python.append("    " * depth + python)

    def value(self, names):
        x, y = self.random.choices([*names, "0", "1", "2", "5"], k=2)
        return self.random.choice([x, x, f"{x} + {y}", f"({x} * 3 - {y}) % 11"])

    def condition(self, names):
        test = f"{self.value(names)} {self.random.choice(['<', '==', '!='])} {self.value(names)}"
        return self.random.choice(
            [test, test, "p", "q", "not p", "N > 3", "N < 3", f"on and {test}"]
        )

    def nested(self, depth, tile, python, names, in_loop, first=None):
        self.line(depth, tile + " {", python + ":")
        self.line(depth + 1, first or "", first or "pass")
        self.block(depth + 1, names, in_loop)
        self.line(depth, "}", "")

    def block(self, depth, names, in_loop):
        for _ in range(self.random.randint(0, 3) if depth > 1 else 4):
            kinds = ["assign", "assign"] + ["if", "if", "loop"] * (depth < 5)
            kinds += ["return"] * (depth > 1) + ["break", "continue"] * in_loop
            kind = self.random.choice(kinds)
            if kind == "if":
                test = f"if {self.condition(names)}"
                self.nested(depth, test, test, names, in_loop)
                if self.random.random() < 0.5:
                    self.nested(depth, "else", "else", names, in_loop)
            elif kind == "loop":
                self.loop(depth, names)
            elif kind == "assign":
                text = f"{self.random.choice(VARIABLES)} = {self.value(names)}"
                self.line(depth, text, text)
            else:
                text = f"return {self.value(names)}" if kind == "return" else kind
                self.line(depth, text, text)
                return

    def loop(self, depth, names):
        self.loops += 1
        index = f"i{self.loops}"
        kind = self.random.choice(["for", "static for", "while"])
        end = self.random.choice(["2", "3", "N - 10"] if kind == "static for" else ["3", "n", "0"])
        if kind == "while":
            self.line(depth, f"var {index} = 0", f"{index} = 0")
            test = f"while {index} < {end}"
            self.nested(depth, test, test, [*names, index], True, f"{index} += 1")
        else:
            tile, python = f"{kind} {index} in 0..{end}", f"for {index} in range({end})"
            self.nested(depth, tile, python, [*names, index], True)

    def function(self, name):
        self.line(0, f"fn {name}(n, N, on, p, q) {{", f"def {name}(n, N, on, p, q):")
        self.line(1, "var (a, b, c) = (n, 1, 2)", "a, b, c = n, 1, 2")
        self.block(1, ["n", "N", *VARIABLES], False)
        self.line(1, "return a + 100 * b + 10000 * c", "return a + 100 * b + 10000 * c")
        self.line(0, "}", "")


@pytest.mark.parametrize("seed", range(4))
def test_random_control_flow(device, seed):
    program = Program(seed)
    names = [f"program{number}" for number in range(8 if device.is_gpu else 150)]
    for name in names:
        program.function(name)
    calls = [f"y[{row}, i] = {name}(n, N, on, p, q)" for row, name in enumerate(names)]
    kernel = [
        "kernel k(x: i64[N], out y: i64[R, N], const on: bool) grid i in 0..N {",
        "let n = x[i]; let (p, q) = (n % 2 == 0, n > 2)",
    ]
    source = "\n".join([*program.tile, *kernel, *calls, "}"])
    functions = {}
    exec("\n".join(program.python), functions)

    on = seed % 2 == 0
    y = device.run(source, x=INPUTS, y=np.zeros((len(names), INPUTS.size), np.int64), on=on)
    for name, row in zip(names, y.tolist(), strict=True):
        expected = [functions[name](n, INPUTS.size, on, n % 2 == 0, n > 2) for n in INPUTS.tolist()]
        assert row == expected, source[source.index(f"fn {name}(") :].split("\nfn ")[0]
