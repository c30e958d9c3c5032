"""Which files the command reads, and that it loses none."""

import resource
import signal
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest

ADD = """kernel add(inout a: T[N], b: T[N], out c: T[N]) grid n in tiles(N, 64) {
  a[n] += b[n]
  c[n] = b[n]
}"""


@pytest.fixture
def add(tilec):
    tilec.write("add.tile", ADD)
    np.save(tilec.folder / "whole.npy", np.arange(3))
    np.save(tilec.folder / "halves.npy", np.float32([0, 0.5, 1]))
    return lambda *args, **options: tilec("run", "add.tile", "--device=cpu", *args, **options)


def contents(tilec):
    return {path.name: path.read_bytes() for path in tilec.folder.iterdir() if path.is_file()}


def test_one_file_does_not_truncate_another(add):
    assert "b=halves.npy: i64 cannot hold 0.5" in add("a=whole.npy", "b=halves.npy", status=1).err
    widened = add("a=halves.npy", "b=whole.npy")
    assert (widened.out.splitlines()[0], widened.err) == ("a = [0, 1.5, 3]", "")
    asked = add("a=whole.npy", "b=halves.npy", "-DT=i32")
    assert asked.out.startswith("a = [0, 1, 3]")
    assert "warning: b=halves.npy: i32 cannot hold 0.5" in asked.err


def test_softmax_refuses_integers(tilec):
    np.save(tilec.folder / "x.npy", np.ones((2, 2), np.int64))
    assert "-D T=f32 converts" in tilec("run", "softmax.tile", "x=x.npy", status=1).err


@pytest.mark.parametrize(
    ("save", "status"),
    [("c=no/folder.npy", 1), ("c=add.tile", 1), ("c=./whole.npy", 2), ("c=", 2)],
)
def test_one_bad_save_changes_no_file(tilec, add, save, status):
    before = contents(tilec)
    add("a=whole.npy", "b=whole.npy", "--save", "a=whole.npy", "--save", save, status=status)
    assert contents(tilec) == before


def test_a_full_disk_leaves_the_old_file(tilec, add):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (65536, 65536))

    np.save(tilec.folder / "a.npy", np.ones(50000, np.float32))
    before = contents(tilec)
    command = [tilec.program, "run", "add.tile", "a=a.npy", "b=a.npy", "--save", "a=a.npy"]
    result = subprocess.run(
        command, cwd=tilec.folder, env=tilec.env, preexec_fn=limit_file_size, capture_output=True
    )
    assert result.returncode == 1
    assert b"cannot write 'a.npy'" in result.stderr
    assert contents(tilec) == before


def test_a_saved_file_keeps_its_link_and_mode(tilec, add):
    file, link = tilec.folder / "whole.npy", tilec.folder / "link.npy"
    file.chmod(0o600)
    link.symlink_to(file)
    add("a=link.npy", "b=link.npy", "--save", "a=link.npy")
    assert np.load(file).tolist() == [0, 2, 4]
    assert file.stat().st_mode & 0o777 == 0o600


def test_a_failure_spares_a_file_in_shared_memory(add):
    with tempfile.NamedTemporaryFile(dir="/dev/shm") as file:
        saves = ("--save", f"a={file.name}", "--save", "c=no/folder.npy")
        add("a=whole.npy", "b=whole.npy", *saves, status=1)
        # By name, since the open file would not show a rename over it.
        assert Path(file.name).read_bytes() == b""


@pytest.mark.parametrize("path", ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"])
def test_an_open_descriptor_gets_the_output(tilec, path):
    with (tilec.folder / "out").open("w+") as file:
        command = [tilec.program, "compile", "copy.tile", "-o", path]
        subprocess.run(command, cwd=tilec.folder, env=tilec.env, stdout=file, check=True)
        assert ".entry" in file.read()


@pytest.mark.parametrize("command", ["compile", "build", "bench"])
def test_a_source_is_not_overwritten(simulated, command):
    before = contents(simulated)
    assert "is a source" in simulated(command, "copy.tile", "-o", "./copy.tile", status=1).err
    assert contents(simulated) == before


def test_tuning_results_are_not_exported_over_a_source(tilec):
    before = contents(tilec)
    assert "named like a source" in tilec("cache", "export", "copy.tile", status=2).err
    assert contents(tilec) == before


def test_a_path_with_a_dot_is_not_tried_in_the_library(tilec):
    tilec("check", "matmul.tile")
    assert "cannot read './matmul.tile'" in tilec("check", "./matmul.tile", status=1).err


def test_a_file_that_hides_its_own_import_is_told(tilec):
    tilec.write("softmax.tile", 'import "softmax.tile"\n')
    assert "warning: 'softmax.tile' is this file itself" in tilec("check", "softmax.tile").err
