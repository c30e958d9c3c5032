"""tilec check, compile and explain, and the exit statuses."""

import re

import pytest

SCALE = "kernel k(x: f32[N], out y: f32[N]) grid n in tiles(N, 64) { y[n] = twice(x[n]) }\n"
EXTERN = 'extern fn twice(x: f32) -> f32 from "twice.cu"\n' + SCALE


def test_check_is_silent_on_a_good_file(tilec):
    result = tilec("check", "copy.tile")
    assert result.out + result.err == ""


def test_a_diagnostic_starts_with_its_place(tilec):
    tilec.write("bad.tile", "kernel k(out y: f32[]) {\n  y[] = missing\n}\n")
    assert tilec("check", "bad.tile", status=1).err.startswith("bad.tile:2:9: error:")
    tilec.write("odd.tile", "kernel k(x: f32[]) {\n  exp(x[])\n}\n")
    assert tilec("check", "odd.tile").err.startswith("odd.tile:2:3: warning:")


@pytest.mark.parametrize(
    "args",
    [
        [],
        ["frobnicate"],
        ["check"],
        ["compile", "copy.tile", "--emit", "sass"],
        ["compile", "copy.tile", "-D", "T"],
        ["run", "copy.tile", "x"],
        ["run", "copy.tile", "--seed", "010"],
        ["serve", "socket", "--jobs", "010"],
        ["serve", "socket", "--time-limit", "0x10"],
        ["run", "copy.tile", "--device", "tpu"],
        ["run", "copy.tile", "--fast"],
    ],
)
def test_wrong_usage_gives_2(tilec, args):
    assert tilec(*args, status=2).err


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["nothing.tile"], "cannot read 'nothing.tile'"),
        (["copy.tile", "-k", "paste"], "no entry point 'paste'; it has copy"),
        (["copy.tile", "--arch", "sm_75"], "there are sm_80, sm_86"),
        (["copy.tile", "-D", "Q=1"], "no 'Q' to pin"),
        (["copy.tile", "--without", "x"], "no optional parameter 'x'"),
        (["copy.tile", "-o", "no/folder/k.ptx"], "cannot write 'no/folder/k.ptx'"),
        (["softmax.tile"], "N is compiled in, so it needs a value"),
        (["matmul.tile", "-D", "T=f32"], "must be one of f16, bf16"),
        (["attention.tile", "-DD=64", "-DDV=64", "-DH=8", "-DG=3"], "requires H % G == 0"),
    ],
)
def test_a_wrong_request_gives_1_and_its_cause(tilec, args, message):
    assert message in tilec("compile", *args, status=1).err


def test_each_form_is_emitted(tilec):
    def emit(form, *more):
        return tilec("compile", "-D", "T=bf16", "matmul.tile", "--emit", form, *more).out

    assert "tile." in emit("tile")
    assert "define" in emit("llvm")
    assert "wgmma" in emit("ptx")
    assert ".target sm_80" in emit("ptx", "--arch", "sm_80")
    assert emit("cubin", "-o", "k.cubin") == ""
    assert (tilec.folder / "k.cubin").read_bytes().startswith(b"\x7fELF")


def test_a_host_gives_the_kernels_that_it_calls(tilec):
    calls = "host both(inout x: f32[R, C]) { copy(x, x); increment(x[0]) }"
    tilec.write("both.tile", f'import "copy.tile"\nimport "increment.tile"\n{calls}')
    entries = re.findall(r"\.entry \w*?(copy|increment)", tilec("compile", "both.tile").out)
    assert entries == ["copy", "increment"]


def test_explain_gives_resources_and_the_path_of_each_line(tilec):
    text = tilec("explain", "matmul.tile", "-D", "T=bf16").out
    assert re.search(r"shared memory +\d{6} bytes\n +registers +\d+ .*\n +spills +0 bytes", text)
    assert re.search(r"matmul.tile:\d+: acc = mma\(.*\n(    .*\n)*    wgmma", text)
    # This is what a linker in the assembler's place would bring.
    assert "C7504" not in text


@pytest.mark.parametrize("linkage", ["", 'extern "C"', "static inline"])
def test_an_extern_function_is_compiled_in(simulated, linkage):
    simulated.write("k.tile", EXTERN)
    simulated.write("twice.cu", f"{linkage} __device__ float twice(float x) {{ return x + x; }}")
    simulated("compile", "k.tile", "--emit", "cubin", "-o", "k.cubin")
    assert simulated("run", "k.tile", "x=[1,2.5]").out == "y = [2, 5]\n"
    simulated.write("twice.cu", f"{linkage} __device__ float twice(float x) {{ return x * x; }}")
    assert simulated("run", "k.tile", "x=[1,2.5]").out == "y = [1, 6.25]\n"


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("__device__ float twice(float x) { return y; }", '"y" is undefined'),
        ("__device__ float thrice(float x) { return x; }", '"twice" is undefined'),
        ("__device__ float twice(float x, float y) { return x; }", "too few arguments"),
        ('extern "C" __device__ float twice(float);', "'twice' is declared, but not defined"),
    ],
)
def test_a_wrong_extern_function_is_named(tilec, code, message):
    tilec.write("k.tile", EXTERN)
    tilec.write("twice.cu", code)
    assert message in tilec("compile", "k.tile", status=1).err


def test_an_extern_function_gets_and_gives_its_declared_types(simulated):
    declaration = 'extern fn f(x: f16, n: i8) -> bf16 from "f.cu"\n'
    simulated.write("k.tile", declaration + "kernel k(x: f16[], out y: f32[]) { y[] = f(x[], -3) }")
    code = "#include <cuda_fp16.h>\n__device__ double f(__half x, int n) { return float(x) * n; }"
    simulated.write("f.cu", code)
    assert simulated("run", "k.tile", "x=1.5").out == "y = -4.5\n"
