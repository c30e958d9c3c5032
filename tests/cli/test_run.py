"""tilec run: its inputs, its outputs, and files as people really save them."""

import ast
import io

import numpy as np
import pytest

MATRIX = np.arange(6).reshape(2, 3) * 20 + 1


def run(tilec, *args, **options):
    return tilec("run", "--device", "cpu", *args, **options)


def printed(result):
    return ast.literal_eval(result.out.split("=", 1)[1].strip())


def npy(array, version=None):
    buffer = io.BytesIO()
    np.lib.format.write_array(buffer, array, version)
    return buffer.getvalue()


def test_literals_are_read_and_outputs_printed(tilec):
    result = run(tilec, "copy.tile", "x=[[1, -2.5], [inf, 1e-3,]]")
    assert result.out == "y = [[1, -2.5],\n     [inf, 0.001]]\n"


def test_scalars_and_dimensions_size_an_output_that_starts_as_zeros(tilec):
    source = "kernel k(x?: i32[N], out y: i32[N + 1], at: i64, const v: i32 = 7) { y[at] = v }"
    assert printed(run(tilec, tilec.write("k.tile", source), "-D", "N=2", "at=1")) == [0, 7, 0]
    assert "no argument or pin gives N" in run(tilec, "k.tile", "at=1", status=1).err


def test_the_type_comes_from_a_pin_then_the_file_then_f32(tilec):
    def saved(*args):
        assert run(tilec, "copy.tile", *args, "--save", "y=y.npy").out == ""
        return np.load(tilec.folder / "y.npy")

    tilec.write("x.npy", npy(np.int16([[257, -3]])))
    assert saved("x=x.npy").dtype == np.int16
    assert saved("x=[[257]]").dtype == np.float32
    rounded = saved("x=x.npy", "-D", "T=bf16")
    assert rounded.dtype == np.float32
    assert rounded.tolist() == [[256, -3]]


def test_random_inputs_are_standard_normal_and_follow_the_seed(tilec):
    def draw(*args):
        run(tilec, "copy.tile", "x=random:64x128", "--save", "y=y.npy", *args)
        return np.load(tilec.folder / "y.npy")

    first = draw()
    assert first.shape == (64, 128)
    assert abs(first.mean()) < 0.05
    assert abs(first.std() - 1) < 0.05
    assert np.array_equal(first, draw("--seed", "0"))
    assert not np.array_equal(first, draw("--seed", "1"))


def test_a_large_output_shows_its_corners(tilec):
    assert run(tilec, "copy.tile", "x=random:100x100").out.count("...") == 7


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("dtype", ["<f4", ">f4", ">f2", ">f8", "|i1", ">i2", "<u4", ">i8", "|b1"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_npy_of_any_version_byte_order_and_layout(tilec, version, dtype, order):
    array = np.array(MATRIX % 41, dtype, order=order)
    run(tilec, "copy.tile", "x=" + tilec.write("x.npy", npy(array, version)), "--save", "y=y.npy")
    result = np.load(tilec.folder / "y.npy")
    assert result.dtype == array.dtype.newbyteorder("=")
    assert np.array_equal(result, array)


@pytest.mark.parametrize("shape", [(), (0,), (3,), (2, 3, 4)])
def test_npy_of_any_rank(tilec, shape):
    axes = ", ".join("ABC"[: len(shape)])
    tilec.write("k.tile", f"kernel k(inout x: f32[{axes}]) {{}}")
    array = np.arange(np.prod(shape), dtype="f4").reshape(shape).copy(order="F")
    run(tilec, "k.tile", "x=" + tilec.write("x.npy", npy(array)), "--save", "x=y.npy")
    np.testing.assert_array_equal(np.load(tilec.folder / "y.npy"), array, strict=True)


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"", "no .npy file"),
        (b"PK\3\4 and so on", ".npz archive"),
        (npy(MATRIX)[:40], "ends inside its header"),
        (npy(MATRIX)[:-1], "cut short"),
        (npy(MATRIX).replace(b"NUMPY\1", b"NUMPY\4"), "version 4"),
        (npy(MATRIX).replace(b"shape", b"shade"), "malformed"),
        (npy(MATRIX).replace(b"(2, 3)", b"(2,-3)"), "malformed"),
        (npy(MATRIX.astype(complex)), "'<c16'"),
        (npy(np.zeros(2, "i4,f4")), "records"),
        (npy(np.zeros([1] * 7)), "7 axes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_npy_is_named(tilec, contents, message):
    error = run(tilec, "copy.tile", "x=" + tilec.write("x.npy", contents), status=1).err
    assert error.startswith("tilec: error: x=x.npy: ")
    assert message in error


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ([], "the argument 'x' (T[M, N]) is missing"),
        (["x=[1,2]"], "'x' is f32[2], but must be T[M, N]"),
        (["x=[[1,2],[3]]"], "one row has 2 elements, and another 1"),
        (["x=[[1],2]"], "side by side"),
        (["x=[[1,2]"], "',' or ']' is missing"),
        (["x=[[one]]"], "'one' is no number"),
        (["x=[[300]]", "-D", "T=u8"], "u8 cannot hold 300"),
        (["x=" + "[" * 10000], "up to 6 axes"),
        (["x=random:4x"], "not a shape"),
        (["x=random:9999999x9999999"], "larger than this machine's memory"),
        (["x=gone.npy"], "No such file"),
        (["x=[[1]]", "x=[[2]]"], "given twice"),
        (["x=[[1]]", "z=1"], "no parameter 'z'"),
        (["x=[[1]]", "y=[[1,2]]"], "N is 1 in 'x'"),
        (["x=[[1]]", "--save", "x=x.npy"], "'x' is not written"),
    ],
)
def test_a_wrong_argument_is_named(tilec, args, message):
    assert message in run(tilec, "copy.tile", *args, status=1).err


PLAIN = """\
import "lib/step.tile"
# Adds one.
kernel k(x: f32[N], out y: f32[N])
  grid n in tiles(N, 4)
{
  y[n] = step(x[n])
}
"""


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("crlf.tile", PLAIN.replace("\n", "\r\n")),
        ("bom.tile", "\ufeff" + PLAIN),
        ("tabs.tile", PLAIN.replace("  ", "\t")),
        ("unended.tile", PLAIN.rstrip()),
        ("unicode.tile", PLAIN.replace("Adds one", "y ← x + 1, 加一")),
        ("latin1.tile", PLAIN.replace("Adds", "Erhöht").encode("latin-1")),
        ('my "kernels"/größe 2.tile', PLAIN),
    ],
    ids=lambda value: value if str(value).endswith(".tile") else "",
)
def test_source_saved_in_any_way_gives_the_same_result(simulated, name, text):
    simulated.write(name, text)
    simulated.write(
        f"{name.rpartition('/')[0] or '.'}/lib/step.tile", "fn step(v) { return v + 1 }"
    )
    assert printed(run(simulated, name, "x=[1,2]")) == [2, 3]
    assert printed(simulated("run", name, "x=[1,2]", TILE_TUNE="off")) == [2, 3]
    simulated("compile", name, "--emit", "cubin", "-o", "k.cubin")


def test_without_a_driver_the_default_is_the_cpu_and_cuda_is_an_error(tilec):
    missing = {"TILE_CUDA_DRIVER": "libno-such-driver.so"}
    assert printed(tilec("run", "copy.tile", "x=[[4]]", **missing)) == [[4]]
    result = tilec("run", "copy.tile", "x=[[4]]", "--device", "cuda", status=1, **missing)
    assert "cannot load the CUDA driver" in result.err


def test_a_failed_assert_gives_1(simulated):
    simulated.write("k.tile", "kernel k(inout x: i32[]) {\n  assert(x[] > 0)\n  x[] = 1\n}")
    assert run(simulated, "k.tile", "x=0", status=1).err.startswith("k.tile:2:")
    assert simulated("run", "k.tile", "x=0").out == "x = 1\n"
    assert "CUDA_ERROR" in simulated("run", "k.tile", "x=0", "--check", status=1).err


def test_an_older_architecture_can_be_asked_for(simulated):
    simulated.write("k.tile", "kernel k(out y: i64[]) { y[] = 7 }")
    run = ("run", "k.tile", "--device=cuda")
    assert simulated(*run, TILE_ARCH="sm_80").out == "y = 7\n"
    assert "sm_80 has no" in simulated(*run, "-Dcluster=2", status=1, TILE_ARCH="sm_80").err
    assert "cannot run" in simulated(*run, status=1, TILE_ARCH="sm_100").err
    assert "no architecture 'sm_7'" in simulated(*run, status=1, TILE_ARCH="sm_7").err
