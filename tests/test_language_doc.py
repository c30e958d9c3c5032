"""The examples of docs/language.md: each is checked, and prints what the page says it does."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest

PAGE = (Path(__file__).parent.parent / "docs/language.md").read_text()
EXAMPLES = re.findall(r"```tile\n(.*?)```\n(?:```console\n\$ (.*?)\n(.*?)```)?", PAGE, re.DOTALL)


def test_every_example_is_found():
    assert len(EXAMPLES) == PAGE.count("```tile") > 0
    assert sum(bool(command) for _, command, _ in EXAMPLES) == PAGE.count("```console")


@pytest.mark.parametrize(
    ("source", "command", "output"),
    EXAMPLES,
    ids=[re.search(r"kernel (\w+)", source)[1] for source, _, _ in EXAMPLES],
)
def test_example(prefix, tmp_path, source, command, output):
    _, action, name, *rest = shlex.split(command or "tilec check example.tile")
    (tmp_path / name).write_text(source)
    device = ["--device", "cpu"] if action == "run" else []
    result = subprocess.run(
        [prefix / "bin/tilec", action, name, *device, *rest],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert result.stdout == output
    assert result.returncode == int(": error: " in output)
