"""An installed tree, moved elsewhere and used by a project of its own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples/terse.c"
SOFTMAX = "[0.090, 0.245, 0.665]"


def run(*command, cwd=None, **env):
    result = subprocess.run(command, cwd=cwd, env=os.environ | env, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def installed(prefix, tmp_path_factory):
    if not (prefix / "cmake_install.cmake").exists():
        pytest.skip("this is no build tree")
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", prefix, "--prefix", folder / "first", "--strip")
    return (folder / "first").rename(folder / "moved")


def test_the_command_and_the_package_work(installed, tmp_path):
    command = (installed / "bin/tilec", "run", "softmax.tile", "x=[[0,0]]", "--device", "cpu")
    assert run(*command, cwd=tmp_path) == "y = [[0.5, 0.5]]\n"
    script = "import numpy; from tilec.kernels import softmax; print(softmax(numpy.zeros((1, 2))))"
    path = str(installed / "python")
    assert run(sys.executable, "-c", script, cwd=tmp_path, PYTHONPATH=path) == "[[0.5 0.5]]\n"


def test_pkg_config_finds_it(installed, tmp_path):
    path = str(installed / "lib/pkgconfig")
    flags = run("pkg-config", "--cflags", "--libs", "tile", PKG_CONFIG_PATH=path).split()
    run("cc", "-std=c99", "-pedantic-errors", EXAMPLE, *flags, "-o", tmp_path / "terse")
    assert SOFTMAX in run(tmp_path / "terse", LD_LIBRARY_PATH=str(installed / "lib"))


def test_cmake_finds_it_and_rebuilds_a_bundle_when_an_import_changes(installed, tmp_path):
    (tmp_path / "step.tile").write_text("fn step(v) { return v + 1 }")
    (tmp_path / "k.tile").write_text(
        'import "step.tile"\nkernel k(inout x: T[]) { x[] = step(x[]) }'
    )
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.25)
        project(user C)
        find_package(tile 0.1 REQUIRED)
        add_executable(terse {EXAMPLE})
        target_link_libraries(terse PRIVATE tile::tile)
        tile_add_bundle(steps k.tile ARCHITECTURES sm_80 sm_90a DEFINES T=f32,i32)
    """)
    run("cmake", "-GNinja", "-B", "build", f"-DCMAKE_PREFIX_PATH={installed}", cwd=tmp_path)
    assert "4 variants" in run("ninja", cwd=tmp_path / "build")
    assert SOFTMAX in run(tmp_path / "build/terse")
    assert "no work to do" in run("ninja", cwd=tmp_path / "build")
    (tmp_path / "step.tile").write_text("fn step(v) { return v + 2 }")
    run("ninja", cwd=tmp_path / "build")
    assert b"v + 2" in (tmp_path / "build/steps.bundle").read_bytes()
