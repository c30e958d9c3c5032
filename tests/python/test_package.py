"""The Python package, on the CPU."""

import copy
import gc
import shutil
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import pytest

import tilec

SOURCE = """
kernel axpy(x: T[N], y?: T[N], out z: T[N], a: f32 = 2, const negate: bool = false)
  tune B in (8, 16)
  grid n in tiles(N, B)
{
  var v = a * f32(x[n])
  if present(y) { v += f32(y[n]) }
  z[n] = T(if negate { -v } else { v })
}

kernel extremes(x: f32[4], out low: f32[], out high: f32[], out count?: i64[]) {
  low[] = min(x[:])
  high[] = max(x[:])
  if present(count) { count[] = 4 }
}

kernel seed(inout x: u64[], stream: u64) {
  assert(stream > 0)
  x[] = stream
}
"""
X = np.float32([1, 2, 3])


@pytest.fixture(scope="module")
def module():
    return tilec.from_source(SOURCE, "sample.tile")


class Exporter:
    """An array of a library that offers DLPack and nothing else."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


class OldExporter(Exporter):
    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()


def test_a_module_lists_its_kernels_and_they_their_parameters(module):
    assert list(module) == ["axpy", "extremes", "seed"]
    assert repr(module.axpy) == (
        "<tilec.Kernel axpy(x: T[N], y?: T[N], out z: T[N], a: f32, const negate: bool)>"
    )
    with pytest.raises(AttributeError, match="no entry point 'axpb'; it has axpy"):
        _ = module.axpb


def test_arguments_go_by_position_or_name(module):
    z = np.zeros(3, np.float32)
    assert module.axpy(X, None, z) is z
    assert z.tolist() == [2, 4, 6]
    module.axpy(z=z, y=X, x=X, a=np.float32(0.5), negate=np.True_)
    assert z.tolist() == [-1.5, -3, -4.5]


def test_outputs_that_are_left_out_are_allocated(module):
    z = module.axpy(X.astype(ml_dtypes.bfloat16)[::-1])
    assert (z.dtype, z.tolist()) == (ml_dtypes.bfloat16, [6, 4, 2])
    low, high, count = module.extremes(np.float32([3, -1, 4, 1]))
    assert (low.shape, low, high, count) == ((), -1, 4, None)
    assert module.axpy.infer("z", X) == ("f32", (3,))


@pytest.mark.parametrize("wrap", [Exporter, OldExporter])
def test_any_dlpack_exporter_serves(module, wrap):
    z = np.zeros(6, np.float32)
    module.axpy(wrap(X), z=wrap(z[1::2]))
    assert z.tolist() == [0, 2, 0, 4, 0, 6]


def test_torch_tensors_take_the_native_path(module, monkeypatch):
    torch = pytest.importorskip("torch")
    x = torch.arange(8, dtype=torch.bfloat16)
    assert torch.equal(module.axpy(x[1::2]), 2 * x[1::2])
    if not hasattr(torch.Tensor, "__dlpack_c_exchange_api__"):
        pytest.skip("this PyTorch has no C exchange interface")
    monkeypatch.delattr(tilec.Kernel, "_call_any")
    z = torch.zeros(8, dtype=torch.bfloat16)
    assert module.axpy(torch.nn.Parameter(x)[1::2], None, z[4:], a=3) is not None
    assert z.tolist() == [0, 0, 0, 0, 3, 9, 15, 21]
    low, high, count = module.extremes(torch.tensor([3.0, -1, 4, 1]))
    assert (low.shape, low, high, count) == ((), -1, 4, None)
    # The call keeps no reference to what it allocated.
    reference = weakref.ref(module.axpy(x))
    assert reference() is None


def test_torch_tensors_whose_memory_is_not_their_values_are_refused(module):
    torch = pytest.importorskip("torch")
    x, z = torch.ones(8), torch.zeros(4)
    with pytest.raises(tilec.ArgumentError, match="'x' is negated lazily"):
        module.axpy(torch.complex(x, x).conj().imag[4:], None, z)
    with pytest.raises(tilec.ArgumentError, match="'x' is a MaskedTensor"), pytest.warns():
        module.axpy(torch.masked.masked_tensor(x, x > 0)[4:], None, z)
    with pytest.raises(tilec.ArgumentError, match="'x' is on meta"):
        module.axpy(torch.ones(4, device="meta"), None, z)
    with pytest.raises(tilec.ArgumentError, match="'x' is not a dense tensor"):
        module.axpy(z.to_sparse(), None, z)


def test_a_numpy_scalar_of_any_width_serves(module):
    assert module.axpy(X, a=np.longdouble(3)).tolist() == [3, 6, 9]


def test_what_holds_a_kernel_can_be_copied(module):
    held = [module, module.axpy]
    assert copy.deepcopy(held) == held == [copy.copy(item) for item in held]


def test_one_read_only_cache_needs_no_list(tmp_path):
    tilec.Context(cache_dir=tmp_path).from_source(SOURCE)
    context = tilec.Context(cache_dir="", read_only_cache_dirs=str(tmp_path))
    context.from_source(SOURCE)
    assert context.counters()["parses"] == 0


def test_importing_it_imports_no_array_library(prefix):
    script = "import sys, tilec.kernels; assert not {'torch', 'numpy'} & set(sys.modules)"
    subprocess.run(
        [sys.executable, "-c", script], env={"PYTHONPATH": prefix / "python"}, check=True
    )


def test_a_parameter_wins_over_the_stream_keyword_and_takes_64_bits(module):
    x = np.zeros((), np.uint64)
    assert module.seed(x, stream=2**64 - 1) is None
    assert x == 2**64 - 1
    with pytest.raises(tilec.ArgumentError, match="'stream' does not fit in 64 bits"):
        module.seed(x, stream=2**64)


def test_pins_derive_a_kernel(module):
    pinned = module.axpy.pin(B=4, negate=True, T=np.float32)
    assert pinned(X).tolist() == [-2, -4, -6]
    assert (pinned.prepare(X), module.axpy.prepare(X)) == ("B=4", "B=8")


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    ("args", "kwargs", "message"),
    [
        ([], {}, r"the argument 'x' \(T\[N\]\) is missing"),
        ([X, X[:2]], {}, "N is 3 in 'x'.*but 2 in 'y'"),
        ([X] * 6, {}, "too many arguments"),
        ([X], {"x": X}, "'x' is passed twice"),
        ([X], {"b": 1}, "no parameter 'b'"),
        ([[1, 2]], {}, "'x' is a list"),
        ([X], {"a": "2"}, "'a' is a str"),
        ([X.astype(">f4")], {}, "byte order"),
        ([X.astype(complex)], {}, "complex128, which is not supported"),
        ([np.zeros(3, "f4,i1")["f0"]], {}, "not whole elements"),
        ([X], {"z": read_only(X.copy())}, "'z' is written by the kernel, but is read-only"),
        ([X], {"z": Exporter(read_only(X.copy()))}, "read-only"),
        ([X], {"stream": "main"}, "neither a stream nor its handle"),
    ],
)
def test_a_wrong_argument_raises(module, args, kwargs, message):
    with pytest.raises(tilec.ArgumentError, match=message):
        module.axpy(*args, **kwargs)


def test_an_error_has_its_place_in_the_source(module):
    with pytest.raises(tilec.SourceError) as caught:
        tilec.from_source("kernel k() {\n  let = 1\n}", "a b.tile")
    assert (caught.value.file, caught.value.line, caught.value.column) == ("a b.tile", 2, 7)
    with pytest.raises(tilec.RunError) as caught:
        module.seed(np.zeros((), np.uint64), 0)
    assert (caught.value.file, caught.value.line) == ("sample.tile", 18)


def test_a_kernel_keeps_its_context_and_log_alive(tmp_path):
    messages = []
    source = "kernel k(out y: i64[]) tune B in (1, 2) { static_assert(B == 2); y[] = B }"
    context = tilec.Context(cache_dir=tmp_path, log=lambda *message: messages.append(message))
    kernel = context.from_source(source).k
    del context
    gc.collect()
    assert kernel() == 2
    assert [level for level, text in messages if "B=1: dropped" in text] == ["warning"]


def test_threads_share_a_kernel_and_its_counters(tmp_path):
    context = tilec.Context(cache_dir=tmp_path)
    axpy = context.from_source(SOURCE).axpy
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda a: axpy(X, a=a)[2], range(32))) == list(range(0, 96, 3))
    assert context.counters()["launches"] == 32


def test_the_library_is_importable_by_name():
    from tilec.kernels import softmax

    assert softmax(np.zeros((1, 4), np.float32)).tolist() == [[0.25] * 4]
    with pytest.raises(ImportError):
        from tilec.kernels import hardmax  # noqa: F401


@pytest.mark.parametrize("order", [("other", "ours"), ("ours", "other")])
def test_it_works_beside_another_llvm(prefix, tmp_path, order):
    if not shutil.which("llvm-config-22"):
        pytest.skip("there is no other LLVM")
    steps = {
        "other": "assert ctypes.CDLL('libLLVM-22.so', ctypes.RTLD_GLOBAL).LLVMContextCreate() != 0",
        "ours": "assert tilec.from_source('kernel k(out y: i32[]) { y[] = 7 }').k() == 7",
    }
    script = "\n".join(["import ctypes, tilec", *(steps[step] for step in order), steps["ours"]])
    env = {"PYTHONPATH": str(prefix / "python"), "TILE_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", script], env=env, check=True)
