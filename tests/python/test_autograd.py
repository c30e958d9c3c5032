"""The functions with gradients, against their formulas in f64."""

import pytest

import tilec

torch = pytest.importorskip("torch")

from tilec.torch import CrossEntropyLoss, cross_entropy, modulated_rms_norm  # noqa: E402

TOLERANCE = {torch.float32: 1e-4, torch.bfloat16: 1e-2}


def assert_near(found, expected, dtype):
    assert (found.dtype, found.shape) == (dtype, expected.shape)
    assert (found - expected).norm() < TOLERANCE[dtype] * expected.norm()


def leaf(*shape, device, dtype=torch.float32):
    return torch.randn(shape, dtype=dtype, device=device).requires_grad_()


def in_f64(tensor):
    return None if tensor is None else tensor.detach().double().requires_grad_()


def logits_and_target(device, dtype=torch.float32):
    return leaf(6, 75, device=device, dtype=dtype), torch.tensor([3, 74, -100, 0, 9, 9]).to(device)


@pytest.mark.parametrize("dtype", TOLERANCE)
@pytest.mark.parametrize("reduction", ["mean", "sum", "none"])
def test_cross_entropy_agrees_with_torch(torch_device, reduction, dtype):
    x, target = logits_and_target(torch_device, dtype)
    weight, exact = torch.rand(75, device=torch_device).to(dtype), in_f64(x)
    options = {"reduction": reduction, "label_smoothing": 0.1}
    loss = CrossEntropyLoss(weight, **options)(x * 2, target)
    expected = torch.nn.functional.cross_entropy(exact * 2, target, weight.double(), **options)
    upstream = torch.randn_like(loss)
    loss.backward(upstream)
    expected.backward(upstream.double())
    assert_near(loss, expected, dtype)
    assert_near(x.grad, exact.grad, dtype)


def test_cross_entropy_gives_its_other_results(torch_device):
    x, target = logits_and_target(torch_device, torch.bfloat16)
    x.data[0, 3] = x.data[4, 9] = 6
    exact, kept = in_f64(x), target >= 0
    found = cross_entropy(
        x.clone(),
        target.int(),
        lse_square_scale=0.1,
        softcap=3.0,
        return_z_loss=True,
        return_token_accuracy=True,
        return_predicted_tokens=True,
        loss_dtype=torch.float32,
    )
    capped = 3 * torch.tanh(exact / 3)
    z_loss = 0.1 * capped.logsumexp(1)[kept].square().mean()
    loss = torch.nn.functional.cross_entropy(capped, target) + z_loss
    (found.loss + loss).backward()
    assert_near(found.loss, loss, torch.float32)
    assert_near(found.z_loss, z_loss, torch.float32)
    assert_near(x.grad, exact.grad, torch.bfloat16)
    assert found.token_accuracy.item() == pytest.approx(2 / 5)
    assert torch.equal(found.predicted_tokens, exact.argmax(1).where(kept, -1))


@pytest.mark.parametrize("reduction", ["mean", "sum", "none"])
def test_cross_entropy_can_stand_in_for_ligers(gpu, reduction):
    liger = pytest.importorskip("liger_kernel.transformers")
    x, target = logits_and_target(gpu)
    arguments = (torch.rand(75, device=gpu), -100, 0.1, 0.2, reduction, 3.0, True, True, True)
    results = []
    for kind in (CrossEntropyLoss, liger.LigerCrossEntropyLoss):
        output = kind(*arguments)(x.clone(), target)
        results.append((vars(output), torch.autograd.grad(3 * output.loss.sum(), x)))
    torch.testing.assert_close(*results, rtol=1e-4, atol=1e-5)


def test_logits_are_overwritten_only_by_a_gradient_that_is_wanted(torch_device):
    x, target = logits_and_target(torch_device)
    before = x.detach().clone()
    cross_entropy(x.detach(), target)
    with torch.no_grad():
        cross_entropy(x, target)
    assert torch.equal(x, before)
    cross_entropy(x, target).backward()
    assert torch.equal(x, x.grad)


def test_overwriting_logits_that_autograd_saved_is_an_error(torch_device):
    x, target = logits_and_target(torch_device)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        cross_entropy(x.tanh(), target).backward()


@pytest.mark.parametrize("view", [lambda x: x[:1].expand(6, -1), lambda x: x.T.contiguous().T])
def test_a_retained_graph_gives_the_gradient_again(torch_device, view):
    x, target = logits_and_target(torch_device)
    exact = in_f64(x)
    loss = 3 * cross_entropy(view(x), target)
    loss.backward(retain_graph=True)
    loss.backward()
    (6 * torch.nn.functional.cross_entropy(view(exact), target)).backward()
    assert_near(x.grad, exact.grad, torch.float32)


@pytest.mark.parametrize("count", [1, 3])
def test_the_loss_may_be_taken_in_chunks(torch_device, count):
    x, target = logits_and_target(torch_device)
    exact = in_f64(x)
    for logits, loss in [(x * 2, cross_entropy), (exact * 2, torch.nn.functional.cross_entropy)]:
        sum(map(loss, logits.chunk(count), target.chunk(count))).backward()
    assert_near(x.grad, exact.grad, torch.float32)


def test_the_other_results_compile_too(torch_device, backend):
    x, target = logits_and_target(torch_device)
    loss = CrossEntropyLoss(None, -100, 0.1, 0.2, "none", 3.0, True, True, True)
    results = []
    for step in (torch.compile(loss, fullgraph=True, backend=backend), loss):
        output = step(x.clone(), target)
        assert not output.z_loss.requires_grad
        results.append((vars(output), torch.autograd.grad(output.loss.square().sum(), x)))
    torch.testing.assert_close(*results)


def reference_norm(x, weight, scale, shift, offset=0.0):
    y = x * (x.square().mean(-1, keepdim=True) + 1e-6).rsqrt()
    y = y if weight is None else y * (weight + offset)
    groups = scale.numel() // x.shape[-1]
    y = y.reshape(groups, -1, x.shape[-1]) * (1 + scale.reshape(groups, 1, -1))
    return (y if shift is None else y + shift.reshape(groups, 1, -1)).view(x.shape)


@pytest.mark.parametrize(
    ("rows", "groups", "affine", "mode", "dtype"),
    [
        ((2, 5), (2,), True, "llama", torch.bfloat16),
        ((2, 5), (2, 1), True, "gemma", torch.float32),
        ((2, 5), (2, 5), False, "none", torch.float32),
        ((2, 5), (), True, "llama", torch.float32),
        ((12,), (3,), False, "gemma", torch.bfloat16),
    ],
)
def test_modulated_rms_norm_has_all_gradients(torch_device, rows, groups, affine, mode, dtype):
    x, scale = (leaf(*shape, 40, device=torch_device, dtype=dtype) for shape in (rows, groups))
    weight = leaf(40, device=torch_device, dtype=dtype) if affine else None
    shift = leaf(*groups, 40, device=torch_device, dtype=dtype) if affine else None
    ours = [x, weight, scale, shift]
    exact = [in_f64(tensor) for tensor in ours]
    y, expected = modulated_rms_norm(*ours, 1e-6, 1.0, mode), reference_norm(*exact, 1.0)
    upstream = torch.randn_like(y)
    y.backward(upstream)
    expected.backward(upstream.double())
    assert_near(y, expected, dtype)
    for tensor, other in zip(ours, exact, strict=True):
        if tensor is not None:
            assert_near(tensor.grad, other.grad, dtype)


def test_a_training_step_compiles_into_one_graph(torch_device, backend):
    def step(norm, loss, x, weight, scale, target):
        logits = norm(x, weight, scale, None).flatten(0, 1)
        return 3 * loss(logits, target) + logits.square().mean()

    compiled = torch.compile(step, fullgraph=True, dynamic=True, backend=backend)
    for length in (3, 5):
        ours = [leaf(*shape, device=torch_device) for shape in [(2, length, 40), (40,), (2, 40)]]
        exact = [in_f64(tensor) for tensor in ours]
        target = torch.randint(40, (2 * length,), device=torch_device)
        loss = compiled(modulated_rms_norm, CrossEntropyLoss(), *ours, target)
        expected = step(reference_norm, torch.nn.CrossEntropyLoss(), *exact, target)
        (loss + expected).backward()
        assert_near(loss, expected, torch.float32)
        for tensor, other in zip(ours, exact, strict=True):
            assert_near(tensor.grad, other.grad, torch.float32)


X, TARGET = torch.ones(2, 3, 8), torch.zeros(3, dtype=torch.int64)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: CrossEntropyLoss(reduction="avg"), "reduction is 'avg'"),
        (lambda: CrossEntropyLoss(label_smoothing=2), "from 0 to 1"),
        (lambda: CrossEntropyLoss(softcap=0), "above 0"),
        (lambda: CrossEntropyLoss(loss_dtype=torch.float16), "loss_dtype"),
        (lambda: cross_entropy(X[0], TARGET, reduce=False), "use reduction"),
        (lambda: cross_entropy(X, TARGET), r"logits \[R, V\]"),
        (lambda: cross_entropy(X[0], TARGET.float()), "class numbers"),
        (lambda: cross_entropy(X[0], TARGET[:2]), "R is 3"),
        (lambda: modulated_rms_norm(X, None, X[:1]), "runs of rows"),
        (lambda: modulated_rms_norm(X, None, X[0]), "runs of rows"),
        (lambda: modulated_rms_norm(X[0], None, X[:, 0]), "R % M == 0"),
        (lambda: modulated_rms_norm(X, None, X, X[0]), "shift is"),
        (lambda: modulated_rms_norm(X, None, X, casting_mode="t5"), "casting_mode"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(tilec.ArgumentError, match=message):
        call()
