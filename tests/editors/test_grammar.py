"""The TextMate grammar. It has only `match` rules, in syntax that Python's `re` shares."""

import json
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
RULES = json.loads((ROOT / "editors/vscode/tile.tmLanguage.json").read_text())["patterns"]


def scopes_in(line):
    """As TextMate: the match that starts first wins, and then the rule that stands first."""
    found, start = [], 0
    while True:
        matches = [(re.compile(rule["match"]).search(line, start), rule) for rule in RULES]
        matches = [(match, rule) for match, rule in matches if match]
        if not matches:
            return found
        match, rule = min(matches, key=lambda pair: pair[0].start())
        for group, capture in rule.get("captures", {"0": rule}).items():
            found.append((match[int(group)], capture["name"].removesuffix(".tile")))
        start = match.end()


@pytest.mark.parametrize(
    ("line", "text", "scope"),
    [
        ("kernel sum(out y: f32[N])", "kernel", "storage.type.function"),
        ("kernel sum(out y: f32[N])", "sum", "entity.name.function"),
        ("kernel sum(out y: f32[N])", "out", "storage.modifier"),
        ("  where T in (f16, bf16)", "where", "keyword.other.clause"),
        ("  where T in (f16, bf16)", "bf16", "support.type"),
        ("s = where(n.valid, s, -inf)", "where", "support.function"),
        ("static for i in 0..10 {", "static", "keyword.control"),
        ("static for i in 0..10 {", "..", "keyword.operator"),
        ("static for i in 0..10 {", "10", "constant.numeric"),
        ("let eps = 1.5e-6 + 0xFF", "1.5e-6", "constant.numeric"),
        ('print("a \\" # b") # c', '"a \\" # b"', "string.quoted.double"),
        ('print("a \\" # b") # c', "# c", "comment.line.number-sign"),
        ('import "other.tile"', "import", "keyword.control.import"),
    ],
)
def test_scopes(line, text, scope):
    assert (text, scope) in scopes_in(line)


def test_words_that_start_nothing_are_plain_names():
    assert scopes_in("out[grid] = max") == [("=", "keyword.operator")]


def test_every_built_in_function_is_known():
    frontend = ROOT / "compiler/frontend"
    tables = "".join(path.read_text() for path in frontend.rglob("*Builtins.cpp"))
    names = re.findall(r'^    \{"(\w+)", ', tables, re.MULTILINE)
    names += re.findall(r"^fn ([a-z]\w*)", (frontend / "prelude.tile").read_text(), re.MULTILINE)
    assert len(names) > 60
    for name in names:
        assert scopes_in(f"{name}(x)") == [(name, "support.function")]
