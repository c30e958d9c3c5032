"""Kernels as PyTorch operators."""

import pytest

import tilec

torch = pytest.importorskip("torch")

from torch._dynamo.testing import CompileCounterWithBackend  # noqa: E402

from tilec import kernels  # noqa: E402
from tilec.torch import custom_op  # noqa: E402

MODULE = tilec.from_source("""
kernel axpy(x: T[N], y?: T[N], out z: T[N], a: f32 = 2, const negate: bool = false)
  grid n in tiles(N, 64)
{
  var v = a * f32(x[n])
  if present(y) { v += f32(y[n]) }
  z[n] = T(if negate { -v } else { v })
}

kernel tally(step: i64 = 1, inout count: i64[], x: f32[4], out low: f32[], out high?: f32[]) {
  count[] += step
  low[] = min(x[:])
  if present(high) { high[] = max(x[:]) }
}

kernel evens(x: f32[R, N], out y: f32[R, cdiv(N, 2)]) grid r in 0..R, n in 0..cdiv(N, 2) {
  y[r, n] = x[r, 2 * n]
}

kernel head(x: f32[N], out y: f32[count], count: i64 = N // 2) grid i in 0..count { y[i] = x[i] }

kernel awkward(inout self: f32[], lambda: f32, mode: f32, ctx: f32) {
  self[] = self[] * lambda + mode * ctx
}

kernel seven(out y: i32[]) { y[] = 7 }
""")
axpy = custom_op("tests::axpy", MODULE.axpy)
axpy_into = custom_op("tests::axpy_into", MODULE.axpy, returns=())
tally = custom_op("tests::tally", MODULE.tally)
extremes = custom_op("tests::extremes", MODULE.tally, returns=("high", "low"))
evens = custom_op("tests::evens", MODULE.evens)
head = custom_op("tests::head", MODULE.head)


def test_an_operator_takes_the_parameters_that_it_does_not_return(torch_device):
    x = torch.tensor([3.0, -1, 4, 1], device=torch_device)
    assert axpy(x).tolist() == [6, -2, 8, 2]
    assert axpy(x, negate=True, y=x, a=0.5).tolist() == [-4.5, 1.5, -6, -1.5]
    z = torch.zeros_like(x)
    assert axpy_into(x, z=z, a=3) is None
    assert z.tolist() == [9, -3, 12, 3]
    count = torch.tensor(0, device=torch_device)
    assert [value.item() for value in extremes(5, count, x)] == [4, -1]
    assert tally(count=count, x=x).item() == -1
    assert count.item() == 6


def test_operators_keep_the_promises_of_their_schemas(torch_device):
    x = torch.randn(4, device=torch_device)
    torch.library.opcheck(torch.ops.tests.axpy, (x, x, None, True))
    torch.library.opcheck(torch.ops.tests.axpy_into, (x, None, torch.zeros_like(x), 0.5, None))
    count = torch.tensor(0, device=torch_device)
    torch.library.opcheck(torch.ops.tests.tally, (2, count, x, x.new_zeros(())))


def test_a_compiled_graph_sees_what_is_written(torch_device, backend):
    @torch.compile(fullgraph=True, backend=backend)
    def step(x, count):
        halves, high = x.new_zeros(2, 4), x.new_zeros(())
        axpy_into(x + 1, z=halves[1])
        return tally(3, count, halves[1], high) * high + halves.sum()

    x, count = torch.arange(4.0, device=torch_device), torch.tensor(0, device=torch_device)
    assert [step(x, count).item() for _ in range(2)] == [2 * 8 + 20] * 2
    assert count.item() == 6


def test_a_dimension_stays_symbolic_unless_a_formula_reads_it(torch_device, backend):
    counter = CompileCounterWithBackend(backend)
    step = torch.compile(lambda x: evens(x) + 1, fullgraph=True, dynamic=True, backend=counter)
    for shape, graphs in [((3, 7), 1), ((9, 7), 1), ((9, 12), 2)]:
        x = torch.randn(shape, device=torch_device)
        assert torch.equal(step(x), x[:, ::2] + 1)
        assert counter.frame_count == graphs


def test_a_shape_may_follow_a_scalar_or_its_default(torch_device, backend):
    def both(x, count):
        return torch.cat([head(x, count), head(x)])

    step = torch.compile(both, fullgraph=True, dynamic=True, backend=backend)
    for length, count in [(8, 3), (8, 5), (12, 5)]:
        found = step(torch.arange(float(length), device=torch_device), count)
        assert found.tolist() == [*range(count), *range(length // 2)]


def test_a_size_may_depend_on_data(torch_device, backend):
    step = torch.compile(lambda x: axpy(x[x > 0]), fullgraph=True, backend=backend)
    assert step(torch.tensor([1.0, -1, 3], device=torch_device)).tolist() == [2, 6]


def test_parameters_may_have_names_that_python_or_torch_reserve(torch_device, backend):
    awkward = custom_op("tests::awkward", MODULE.awkward)
    x = torch.ones((), device=torch_device)
    step = torch.compile(lambda x: awkward(x, 2, mode=3, ctx=5), fullgraph=True, backend=backend)
    step(x)
    assert x.item() == 17


def test_a_gradient_can_be_registered_and_is_an_error_until_then():
    double = custom_op("tests::double", MODULE.axpy)
    x = torch.ones(3, requires_grad=True)
    with pytest.raises(RuntimeError, match="no autograd formula"):
        double(x).sum().backward()
    torch.library.register_autograd("tests::double", lambda _, dz: (double(dz), None, None, None))
    double(x).sum().backward()
    assert x.grad.tolist() == [2, 2, 2]


def test_mistakes_are_named():
    for returns in (["x"], ["z", "z"]):
        with pytest.raises(tilec.ArgumentError, match=r"must list some of \['z'\]"):
            custom_op("tests::wrong", MODULE.axpy, returns=returns)
    with pytest.raises(tilec.ArgumentError, match="must take a tensor"):
        custom_op("tests::wrong", MODULE.seven)
    with pytest.raises(tilec.ArgumentError, match=r"N is 3 in 'x'.*but 2 in 'y'"):
        axpy(torch.ones(3), torch.ones(2))
    with pytest.raises(tilec.ArgumentError, match=r"'x'.*T\[N\]"):
        axpy(torch.ones(3, 3))
    with pytest.raises(tilec.ArgumentError, match="takes x, y, a, negate, each at most once"):
        axpy(torch.ones(3), z=torch.ones(3))
    with pytest.raises(tilec.ArgumentError, match="'z' is missing"):
        axpy_into(torch.ones(4))


def test_a_cuda_graph_replays_operators_on_new_data(gpu):
    # The kernel is cold, and has scratch tensors.
    matmul = custom_op("tests::split_k", kernels.split_k_matmul)
    a, b = (
        torch.zeros(shape, dtype=torch.bfloat16, device=gpu) for shape in [(8, 2048), (2048, 72)]
    )
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        c = matmul(a + 1, b, splits=4)
    for _ in range(3):
        expected = (a.normal_() + 1).double() @ b.normal_().double()
        graph.replay()
        assert (c - expected).norm() < 1e-2 * expected.norm()


def test_torch_compile_captures_operators_in_its_own_cuda_graphs(gpu):
    context = tilec.Context()
    matmul = custom_op("tests::matmul", context.load("split_k_matmul.tile").split_k_matmul)
    step = torch.compile(
        lambda a, b: matmul(a.relu(), b) * 2, fullgraph=True, mode="reduce-overhead"
    )
    for _ in range(6):
        a, b = torch.randn(2, 512, 512, dtype=torch.bfloat16, device=gpu)
        expected = a.relu().double() @ b.double() * 2
        assert (step(a, b) - expected).norm() < 1e-2 * expected.norm()
    # One run to warm up and one to record: the others were replays.
    assert context.counters()["launches"] == 2
