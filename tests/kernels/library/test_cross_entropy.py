import numpy as np
import pytest
from devices import KERNELS, poisoned
from numerics import assert_accurate, normals, wide

NONE, MEAN, SUM = range(3)


def reference(logits, target, weight=None, reduction=MEAN, **options):
    """Gives the gradient, and each row's loss and z-loss."""
    s, z, cap = options.get("smoothing", 0), options.get("z_scale", 0), options.get("softcap")
    classes = logits.shape[1]
    w = np.ones(classes) if weight is None else wide(weight)
    kept = target != options.get("ignore_index", -100)
    y = np.where(kept, target, 0)
    n, dw = (kept.sum(), w[y][kept].sum()) if reduction == MEAN else (1, 1)

    u = cap * np.tanh(wide(logits) / cap) if cap else wide(logits)
    lse = np.logaddexp.reduce(u, axis=1, keepdims=True)
    p = np.exp(u - lse)
    hit, w_y = np.arange(classes) == y[:, None], w[y][:, None]
    z_loss = z * lse**2 / n
    loss = (((1 - s) * w_y * hit + s / classes * w) * (lse - u)).sum(axis=1, keepdims=True) / dw
    gradient = ((1 - s) * w_y * (p - hit) + s / classes * (p * w.sum() - w)) / dw
    gradient += 2 * z * lse * p / n
    if cap:
        gradient *= 1 - (u / cap) ** 2
    return gradient * kept[:, None], (loss + z_loss)[:, 0] * kept, z_loss[:, 0] * kept


def inputs(dtype, rows, classes, ignore_index=-100):
    (logits,) = normals(dtype, (rows, classes))
    target = np.random.default_rng(1).integers(classes, size=rows)
    target[1::4] = ignore_index
    return logits, target


def reduced(rows, reduction):
    return rows if reduction == NONE else rows.sum(keepdims=True)


def run(device, **arguments):
    return device.run(KERNELS / "cross_entropy.tile", "cross_entropy", **arguments)


def check(device, logits, target, **options):
    gradient, loss = run(device, logits=logits, target=target, **options)
    expected_gradient, expected_loss, _ = reference(logits, target, **options)
    assert_accurate(loss, reduced(expected_loss, options.get("reduction", MEAN)))
    assert_accurate(gradient, expected_gradient)
    # The targets' entries make up nearly all of the norm, and would hide the others.
    others = np.arange(logits.shape[1]) != target[:, None]
    assert_accurate(gradient[others], expected_gradient[others])


WEIGHT = np.random.default_rng(2).uniform(0.2, 2, 517).astype(np.float32)
OPTIONS = {
    "sum": {"reduction": SUM},
    "none": {"reduction": NONE},
    "weight": {"weight": WEIGHT},
    "smoothing": {"smoothing": 0.2},
    "z_loss": {"z_scale": 0.05},
    "softcap": {"softcap": 1.5},
    "ignore_index": {"ignore_index": 3},
    "all": {"weight": WEIGHT, "smoothing": 0.2, "z_scale": 0.05, "softcap": 1.5},
}


@pytest.mark.parametrize("name", OPTIONS)
def test_option(device, name):
    options = OPTIONS[name]
    check(device, *inputs("f32", 11, 517, options.get("ignore_index", -100)), **options)


@pytest.mark.parametrize(("rows", "classes"), [(3, 50257), (2100, 5)])
def test_long_rows_and_many_rows(device, rows, classes):
    check(device, *inputs("bf16", rows, classes))


@pytest.mark.parametrize("reduction", [NONE, MEAN])
def test_optional_outputs(device, reduction):
    logits, target = inputs("f32", 11, 517)
    best = logits.argmax(axis=1)
    target[::2] = best[::2]
    kept = target != -100
    length = 11 if reduction == NONE else 1
    _, _, z_loss, accuracy, predicted = run(
        device,
        logits=logits,
        target=target,
        z_loss=poisoned("f32", length),
        accuracy=poisoned("f32", length),
        predicted=poisoned("i64", 11),
        z_scale=0.05,
        reduction=reduction,
    )
    expected = reference(logits, target, reduction=reduction, z_scale=0.05)[2]
    assert_accurate(z_loss, reduced(expected, reduction))
    correct = wide(best == target)
    assert_accurate(accuracy, correct if reduction == NONE else correct[kept].mean(keepdims=True))
    np.testing.assert_array_equal(predicted, np.where(kept, best, -1))


def test_every_row_ignored(device):
    logits, _ = inputs("f32", 4, 517)
    gradient, loss = run(device, logits=logits, target=np.full(4, -100), weight=WEIGHT)
    np.testing.assert_array_equal(loss, [0])
    np.testing.assert_array_equal(gradient, 0)


def test_a_target_out_of_range_spoils_only_its_own_loss(device):
    logits, _ = inputs("f32", 5, 517)
    target = np.array([7, 517, -1, 2**40, 516])
    wild = np.array([False, True, True, True, False])
    gradient, loss = run(device, logits=logits, target=target, reduction=NONE)
    expected = reference(logits, np.where(wild, -100, target), reduction=NONE)
    np.testing.assert_array_equal(np.isnan(loss), wild)
    assert_accurate(loss[~wild], expected[1][~wild])
    assert_accurate(gradient, expected[0])


def test_logits_of_minus_infinity_count_for_nothing(device):
    logits, target = inputs("f32", 11, 517)
    expected = reference(logits[:, :500], target % 500)
    logits[:, 500:] = -np.inf
    gradient, loss = run(device, logits=logits, target=target % 500)
    assert_accurate(loss, reduced(expected[1], MEAN))
    assert_accurate(gradient, np.pad(expected[0], ((0, 0), (0, 17))))


def test_the_mean_of_no_rows_is_zero(device):
    logits, target = inputs("f32", 0, 517)
    np.testing.assert_array_equal(run(device, logits=logits, target=target)[1], [0])
