"""The error bounds of docs/language.md. A GPU is searched over all 2^32 values of f32.

With `-rP`, pytest shows how much of each bound was used.
"""

import math

import numpy as np
import pytest
from values import INF, compute, expect

# Each form, and the error that it may have. The texts are read both as .tile and as NumPy.
BOUNDS = {
    "x / y": "2 * ulp",
    "sqrt(x)": "2 * ulp",
    "rsqrt(x)": "2 * ulp",
    "exp2(x)": "2 * ulp",
    "exp(x)": "(2 + 1.2 * abs(x)) * ulp",
    "sigmoid(x)": "(5 + 1.2 * abs(x)) * ulp",
    "log2(x)": "maximum(2 * ulp, 1 / (1 << 22))",
    "log(x)": "maximum(3 * ulp, 1 / (1 << 21))",
    "tanh(x, fast=true)": "(1 << 13) * ulp",
    "div(x, y)": "0.5 * ulp",
    "sqrt(x, exact=true)": "0.5 * ulp",
    "rsqrt(x, exact=true)": "2 * ulp",
    "exp2(x, exact=true)": "2 * ulp",
    "exp(x, exact=true)": "2 * ulp",
    "sigmoid(x, exact=true)": "3 * ulp",
    "log2(x, exact=true)": "2 * ulp",
    "log(x, exact=true)": "2 * ulp",
    "log1p(x)": "2 * ulp",
    "sin(x)": "2 * ulp",
    "cos(x)": "2 * ulp",
    "tanh(x)": "2 * ulp",
    "erf(x)": "2 * ulp",
    "pow(x, y)": "4 * ulp",
}
# The bounds hold where operands and result are normal, and no error carries the result beyond.
LEAST, MOST = 2.0**-126, float(np.finfo(np.float32).max)
MARGIN = 1.001

SEARCH = """
fn form(x, y) {{ return {form} }}
fn is_normal(v, margin) {{ return abs(v) >= {least} * margin and abs(v) <= {most} / margin }}

kernel hardest(out xs: f32[B], out ys: f32[B], per_block: i64) grid b in 0..B {{
  var (worst, worst_x, worst_y) = (zeros(f64, [512]), full(f32, [512], 1), full(f32, [512], 1))
  for s in tiles(b * per_block, (b + 1) * per_block, 512) {{
    let bits = u32(s.index)
    let (narrow_x, narrow_y) = (bitcast(f32, bits), bitcast(f32, (bits ^ bits >> 15) * 0x9E3779B1))
    let (x, y) = (f64(narrow_x), f64(narrow_y))
    let exact = form(x, y)
    let ulp = abs(exact) / (1 << 23)
    let used = abs(form(narrow_x, narrow_y) - exact) / ({bound})
    let counts = is_normal(x, 1) and is_normal(exact, {margin}) and {uses_y}
    let worse = counts and not used <= worst and not isnan(worst)
    worst = where(worse, used, worst)
    (worst_x, worst_y) = (where(worse, narrow_x, worst_x), where(worse, narrow_y, worst_y))
  }}
  let at = argmax(where(isnan(worst), inf, worst))
  (xs[b], ys[b]) = (worst_x[at], worst_y[at])
}}"""


def hardest_operands(device, form, blocks=4096):
    """For each stretch of the values of `x`, where the form strays furthest from its f64 self."""
    source = SEARCH.format(
        form=form,
        bound=BOUNDS[form],
        least=LEAST,
        most=MOST,
        margin=MARGIN,
        uses_y="is_normal(y, 1)" if "y" in form else "true",
    )
    xs, ys = np.zeros((2, blocks), np.float32)
    return device.run(source, xs=xs, ys=ys, per_block=2**32 // blocks)


def sampled_operands():
    magnitudes = np.concatenate([np.geomspace(1e-30, 1e30, 200), np.linspace(0.5, 2, 200)])
    x = np.concatenate([magnitudes, np.linspace(-80, 80, 300), np.linspace(-4, 4, 100)])
    return x.astype(np.float32), np.random.default_rng(0).permutation(x).astype(np.float32)


def in_numpy(text, **values):
    functions = vars(np) | {
        "rsqrt": lambda x: x**-0.5,
        "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
        "erf": np.vectorize(math.erf),
        "div": np.divide,
    }
    with np.errstate(all="ignore"):
        return eval(text.replace(", exact=true", "").replace(", fast=true", ""), functions | values)


@pytest.mark.parametrize("form", BOUNDS)
def test_error_bound(device, form):
    x, y = sampled_operands()
    if device.is_gpu and not device.is_simulated:
        x, y = map(np.concatenate, zip((x, y), hardest_operands(device, form), strict=True))
    actual = compute(device, "f32", {form: x.shape}, x=x, y=y)[form]

    with np.errstate(invalid="ignore"):
        x, y = x.astype(np.float64), y.astype(np.float64)
    exact = in_numpy(form, x=x, y=y)
    counts = (abs(exact) >= LEAST * MARGIN) & (abs(exact) <= MOST / MARGIN)
    assert counts.sum() > 200
    x, y, exact, actual = x[counts], y[counts], exact[counts], actual[counts]
    used = abs(actual - exact) / in_numpy(BOUNDS[form], x=x, ulp=abs(exact) * 2.0**-23)
    worst = used.argmax()
    print(f"{form}: {used[worst]:.3f} of {BOUNDS[form]}, at x = {x[worst]:.9g}, y = {y[worst]:.9g}")
    assert used[worst] <= 1


def test_only_the_fast_forms_flush_subnormals(device):
    x = np.array([2.0**-140], np.float32)
    kept = {
        "sqrt(x, exact=true)": [2.0**-70],
        "log2(x, exact=true)": [-140],
        "div(x, 2)": x / 2,
        "x * 0.5": x / 2,
        "tanh(x, fast=true)": x,
    }
    expect(device, "f32", kept, x=x)
    if device.is_gpu:
        flushed = {"sqrt(x)": [0], "rsqrt(x)": [INF], "log(x)": [-INF], "exp2(x - 140)": [0]}
        expect(device, "f32", flushed, x=x)
