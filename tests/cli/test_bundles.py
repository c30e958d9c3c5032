"""tilec build, and bundles at work with no compiler."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples/explained.c"
NO_COMPILER = {"TILE_COMPILER_LIBRARY": "/nonexistent", "TILE_CACHE_DIR": "empty"}
NO_GPU = {"TILE_CUDA_DRIVER": "/nonexistent", "TILE_ASSEMBLER": ""}


def test_a_range_covers_every_shape_in_it_on_each_architecture(simulated):
    sweep = ("-D", "T=f16,i32", "-D", "M=1..3", "-D", "N=1..70", "--arch", "sm_80,sm_90a")
    simulated("build", "copy.tile", *sweep, "-o", "copy.bundle", **NO_GPU)
    (simulated.folder / "copy.tile").unlink()
    every = ("-D", "T=f16,i32", "-D", "M=1..3:1", "-D", "N=1..70:1", "--runs", "1")
    for architecture in ("80", "90"):
        simulated("bench", "copy.bundle", *every, TILE_FAKE_ARCH=architecture, **NO_COMPILER)
    run = ("run", "copy.bundle", "x=[[1,2]]")
    assert simulated(*run, "-D", "T=i32", **NO_COMPILER).out == "y = [[1, 2]]\n"
    missing = simulated(*run, "-D", "T=f32", status=1, **NO_COMPILER).err
    assert "no cache has copy" in missing
    assert "(T=f32, x contiguous along axis 1" in missing


def test_a_stored_winner_goes_in(simulated):
    # The simulator counts instructions, so the candidate that loops less wins.
    body = "for i in 0..TRIPS { x[i] = x[i + 1] * 0 }"
    simulated.write("k.tile", f"kernel k(inout x: i32[N]) tune TRIPS in (9000, 8) {{ {body} }}")

    def bundled_config():
        simulated("build", "k.tile", "-D", "N=1..8", "-o", "k.bundle", **NO_GPU)
        return simulated("bench", "k.bundle", "-D", "N=8", "--runs", "1", **NO_COMPILER).out

    assert "TRIPS=9000" in bundled_config()
    simulated("run", "k.tile", "x=random:8")
    assert "TRIPS=8" in bundled_config()


def test_a_host_goes_in_with_its_kernels_and_their_winners(simulated):
    calls = "host twice(inout x: f32[N]) tune UNUSED in (1, 2) { increment(x); increment(x) }"
    simulated.write("twice.tile", f'import "increment.tile"\n{calls}')
    simulated("run", "twice.tile", "x=[1,1,1]")
    report = simulated("build", "twice.tile", "-D", "N=1..64", "-o", "twice.bundle", **NO_GPU)
    assert "2 tuning results" in report.err
    assert simulated("run", "twice.bundle", "x=[1,1,1]", **NO_COMPILER).out == "x = [3, 3, 3]\n"


def test_a_c_program_runs_a_bundle_with_libtile_alone(on_gpu, prefix):
    layouts = ("-D", "T=bf16", "-D", "M,N,K=72", "--transposed", "b")
    architectures = "sm_80,sm_86,sm_89,sm_90a,sm_100,sm_120"
    program = prefix / "bin/embed-explained-fake"
    if "TILE_CUDA_DRIVER" in on_gpu.env:
        architectures = "sm_90a"
    elif not shutil.which("nvcc"):
        pytest.skip("there is no nvcc to build the example with")
    else:
        program = on_gpu.folder / "explained"
        flags = f"-I{prefix}/include", f"-L{prefix}/lib", "-ltile", "-lcuda", "-cudart=none"
        subprocess.run(["nvcc", EXAMPLE, *flags, "-o", program], check=True)
    on_gpu("build", "matmul.tile", *layouts, "--arch", architectures, "-o", "a.bundle", **NO_GPU)

    (on_gpu.folder / "lib").mkdir()
    shutil.copy(prefix / "lib/libtile.so.0", on_gpu.folder / "lib")
    on_gpu.program = program
    on_gpu.env |= {
        "LD_LIBRARY_PATH": f"lib:{on_gpu.env.get('LD_LIBRARY_PATH', 'lib')}",
        "TILE_COMPILER_LIBRARY": "",
        "TILE_CACHE_DIR": "new",
    }
    assert "after 0 compiles and 0 trials\n0 of 72" in on_gpu("72", "a.bundle").out
    assert "compiler is needed" in on_gpu("72", "copy.tile", status=1).err


def test_libtile_is_small_and_exports_only_the_header(prefix, tmp_path):
    library = tmp_path / "libtile.so"
    subprocess.run(["strip", "-o", library, prefix / "lib/libtile.so"], check=True)
    assert library.stat().st_size < 2_000_000
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    header = (prefix / "include/tile/tile.h").read_text()
    assert set(symbols.split()[2::3]) == set(re.findall(r"^TILE_API .*?(\w+)\(", header, re.M))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[: len(data) // 2], "'bad.bundle' is damaged"),
        (lambda data: data[:-9] + b"?" + data[-8:], "'bad.bundle' is damaged"),
        (lambda data: data[:13], "'bad.bundle' is damaged"),
        (lambda data: data.replace(b"bundle 1", b"bundle 2", 1), "has format 2, but this tilec"),
    ],
)
def test_a_damaged_or_newer_bundle_is_refused_by_name(tilec, damage, message):
    tilec("build", "copy.tile", "-o", "copy.bundle")
    tilec.write("bad.bundle", damage((tilec.folder / "copy.bundle").read_bytes()))
    assert message in tilec("check", "bad.bundle", status=1).err


def test_points_that_break_a_requirement_are_left_out(tilec):
    tilec.write(
        "k.tile", "kernel k(inout x: f32[N], const by: i64) require by % 2 == 0 { x[0] += by }"
    )
    assert "3 variants" in tilec("build", "k.tile", "-D", "by=0..5", "-o", "k.bundle").err
    assert "requires by % 2" in tilec("build", "k.tile", "-Dby=1,3", "-o", "k.bundle", status=1).err
    assert "has a 'bye'" in tilec("build", "k.tile", "-Dby=2", "-Dbye=2", "-o", "b", status=1).err
