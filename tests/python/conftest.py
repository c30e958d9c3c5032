import pytest


@pytest.fixture
def gpu():
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("there is no GPU")
    return "cuda"


@pytest.fixture(params=["cpu", "cuda"])
def torch_device(request):
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    torch.compiler.reset()
    return request.getfixturevalue("gpu") if request.param == "cuda" else "cpu"


@pytest.fixture
def backend(torch_device):
    """Of torch.compile. Inductor's C++ builds for the CPU would take minutes."""
    return "inductor" if torch_device == "cuda" else "aot_eager"
