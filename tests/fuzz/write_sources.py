"""Writes sources that parse, but put any value anywhere: write_sources.py FOLDER COUNT [SEED]

Mutated bytes seldom get past the parser, so the fuzzer starts from these to reach the evaluator.
"""

import random
import sys
from pathlib import Path

START = """
const K = 2
fn id(a) { return a }
fn pick(a, b, c?) { if present(c) { return c }; if a { return b }; return b + b }
fn typed(a: U[P, Q], const b: i64 = 1) -> U { return a * (P + Q + b) }
fn add(a, b) { return a + b }
kernel inner(a: U[L], out b?: U[L], c: U = 1) {}
"""
PARAMETERS = "x: T[R, N], w?: f32[N], inout y: f32[N], n: i64, s?: f32, const c: bool, const m: i64"
LOCALS = "let t = x[:, :]; let u = y[0..4]; var v = iota(4); var a = 1; var z = (n, span(n, 4))\n"
SCALARS = "n n N R B K m c c s 0 1 2 -1 4 0.5 inf true false present(w) (T==f16) SM_COUNT"
OTHERS = 'x y w T f32 i8 u64 e4m3 bool new id add exp [] [4] [N,1] [2,-1] (0..4) (n..n+m) "text"'
TILES = "t t u u v v a z z[1] t.shape u.dtype"
ARITIES = {
    1: "id typed abs exp round sigmoid isnan sum max any argmax cumsum sort transpose iota f32 T"
    " i32 bool present print assert static_assert next_pow2 load inner",
    2: "pick add typed maximum cdiv mma reshape permute broadcast concat bitcast zeros topk random"
    " span tiles sum argmin store atomic_add scratch inner",
    3: "pick where clamp fma full mma reduce scan span tiles atomic_cas",
}


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.is_host = self.random.random() < 0.3
        self.atoms = f"{SCALARS} {OTHERS}".split() + TILES.split() * (0 if self.is_host else 2)

    def word(self, words):
        return self.random.choice(words.split())

    def expression(self, depth):
        if depth == 0:
            return self.random.choice(self.atoms)

        def part():
            return self.expression(self.random.randrange(depth))

        def index():
            return self.random.choice([part(), ":", "0", "n", "new"])

        def call():
            count = self.random.randint(1, 3)
            label = self.word("axis keep reverse mask pad fill exact")
            extra = [f"{label}={part()}"] * (self.random.random() < 0.15)
            return (
                f"{self.word(ARITIES[count])}({', '.join([part() for _ in range(count)] + extra)})"
            )

        forms = [
            *[call] * 4,
            lambda: f"({part()} {self.word('+ - * / // % & << < == and or ..')} {part()})",
            lambda: f"({self.word('- ~ not')} {part()})",
            lambda: f"{self.word('x y w t u v z')}[{index()}]",
            lambda: f"({part()})[{index()}, {index()}]",
            lambda: f"({part()}).{self.word('start end index valid shape dtype')}",
            lambda: f"({part()}, {part()})",
            lambda: f"[{part()}, {part()}]",
            *[lambda: f"(if {self.condition()} {{ {part()} }} else {{ {part()} }})"] * 2,
        ]
        return self.random.choice(forms)()

    def condition(self):
        return self.word("c c n>0 N>2 m==1 B==2 present(w) present(s) T==f16 true false")

    def statement(self, depth, in_loop):
        value = self.expression(self.random.randint(0, 2))
        forms = [
            *[f"let {self.word('q t u n')} = {value}"] * 3,
            f"var {self.word('q a v')} = {value}",
            f"{self.word('a v z y[n] y[:] y[v] (a,v)')} {self.word('= +=')} {value}",
            self.word("break continue return") if in_loop else "return",
        ]
        if depth == 0 or self.random.random() < 0.5:
            return self.random.choice(forms)
        if self.random.random() < 0.5:
            sides = [self.block(depth - 1, in_loop) for _ in range(2)]
            return f"if {self.condition()} {sides[0]} else {sides[1]}"
        ends = self.word(f"0..2 0..m 0..N tiles(R,B) {value.replace(' ', '')}")
        loops = [f"for q in {ends}", f"static for n in {ends}", f"while {self.condition()}"]
        return f"{self.random.choice(loops)} {self.block(depth - 1, True)}"

    def block(self, depth, in_loop):
        count = self.random.choice([0, 1, 1, 1, 2])
        return "{ " + "\n".join(self.statement(depth, in_loop) for _ in range(count)) + " }"

    def source(self):
        header = f"{'host' if self.is_host else 'kernel'} k({PARAMETERS}) tune B in (2, 4)"
        body = "\n".join(self.statement(2, False) for _ in range(self.random.randint(1, 2)))
        return f"{START}{header} {{\n{'' if self.is_host else LOCALS}{body}\n}}\n"


if __name__ == "__main__":
    folder, count, first = Path(sys.argv[1]), int(sys.argv[2]), int((sys.argv[3:] or [0])[0])
    folder.mkdir(parents=True, exist_ok=True)
    for seed in range(first, first + count):
        (folder / f"{seed}.tile").write_text(Writer(seed).source())
