"""Cross entropy, the norms, SwiGLU and RoPE."""

import torch
from cases import Work, add, normal, spread
from torch.nn import functional

from library.core import row_work
from library.peers import compiled, copy_of, size_of
from tilec import kernels


def cross_entropy(device, rows, classes):
    logits = normal(device, rows, classes)
    target = torch.randint(classes, (rows,), device=device)
    some = spread(rows, 64)
    expected = logits[some].double().softmax(1) - functional.one_hot(target[some], classes)
    theirs = logits.clone().requires_grad_()
    loss_of = compiled(functional.cross_entropy)

    def liger():
        from liger_kernel.transformers import LigerCrossEntropyLoss

        # Its forward pass leaves the gradient in the logits, as ours does.
        return LigerCrossEntropyLoss()(theirs, target)

    return Work(
        kernels.cross_entropy,
        {"logits": logits, "target": target, "loss": torch.empty(1, device=device)},
        logits,
        lambda: (logits[some], expected / rows),
        {
            "copy": copy_of(device, 2 * logits.nbytes),
            "Liger": liger,
            "torch.compile": lambda: torch.autograd.grad(loss_of(theirs, target), theirs),
        },
        bytes=2 * logits.nbytes,
        in_place=True,
    )


def rstd_of(x):
    return (x.square().mean(-1, keepdim=True) + 1e-6).rsqrt()


def modulated(x, scale, weight, shift):
    wide = x.to(torch.promote_types(x.dtype, torch.float32)).unflatten(0, (len(scale), -1))
    y = wide * rstd_of(wide) * weight * (1 + scale[:, None]) + shift[:, None]
    return y.flatten(0, 1).to(x.dtype)


def modulated_inputs(device, rows, width, groups):
    shapes = (rows, width), (groups, width), (width,), (groups, width)
    return [normal(device, *shape) for shape in shapes]


def modulated_forward(device, rows, width, groups):
    x, scale, weight, shift = inputs = modulated_inputs(device, rows, width, groups)
    y, rstd, theirs = torch.empty_like(x), torch.empty(rows, device=device), compiled(modulated)
    moved = size_of(*inputs, y, rstd)
    return Work(
        kernels.modulated_rms_norm,
        {"x": x, "scale": scale, "y": y, "rstd": rstd, "weight": weight, "shift": shift},
        y,
        lambda: (y, modulated(*(tensor.double() for tensor in inputs))),
        {"copy": copy_of(device, moved), "torch.compile": lambda: theirs(*inputs)},
        bytes=moved,
    )


def modulated_backward(device, rows, width, groups):
    x, scale, weight, _ = inputs = modulated_inputs(device, rows, width, groups)
    dy, names = normal(device, rows, width), ("dx", "dscale", "dweight", "dshift")
    gradients = dict(zip(names, map(torch.empty_like, inputs), strict=True))
    rstd = rstd_of(x.float())[:, 0]
    moved = size_of(dy, x, scale, weight, rstd, *gradients.values())

    def reference():
        wide = [tensor.double().requires_grad_() for tensor in inputs]
        return gradients["dx"], torch.autograd.grad(modulated(*wide), wide, dy.double())[0]

    leaves, forward = [tensor.detach().requires_grad_() for tensor in inputs], []

    def theirs():
        # A graph that gives its saved tensors away cannot be run twice.
        with torch._functorch.config.patch(donated_buffer=False):
            # The first call is not timed.
            if not forward:
                forward.append(compiled(modulated)(*leaves))
            return torch.autograd.grad(forward, leaves, dy, retain_graph=True)

    return Work(
        kernels.modulated_rms_norm_backward,
        {"dy": dy, "x": x, "scale": scale, "rstd": rstd, "weight": weight, **gradients},
        gradients["dx"],
        reference,
        {"copy": copy_of(device, moved), "torch.compile": theirs},
        bytes=moved,
    )


def residual_rms_norm(device, rows, n):
    x, residual, y = (normal(device, rows, n) for _ in range(3))
    weight, some = normal(device, n), spread(rows, 512)
    h = x[some].double() + residual[some].double()
    return Work(
        kernels.rms_norm,
        {"x": x, "y": y, "weight": weight, "residual": residual},
        y,
        lambda: (y[some], h * rstd_of(h) * weight),
        {"copy": copy_of(device, 4 * x.nbytes)},
        bytes=4 * x.nbytes,
    )


def layer_norm(device, rows, n):
    weight, bias = normal(device, n), normal(device, n)
    return row_work(
        kernels.layer_norm,
        normal(device, rows, n),
        lambda x: functional.layer_norm(x, (n,), weight.double(), bias.double()),
        weight=weight,
        bias=bias,
    )


def swiglu(device, rows, n):
    gate, up, y = (normal(device, rows, n) for _ in range(3))
    some = spread(rows, 512)
    return Work(
        kernels.swiglu,
        {"gate": gate, "up": up, "y": y},
        y,
        lambda: (y[some], functional.silu(gate[some].double()) * up[some]),
        {"copy": copy_of(device, 3 * y.nbytes)},
        bytes=3 * y.nbytes,
    )


def rope(device, batch, length):
    """With the heads of Llama 3 8B, laid out as its projections leave them."""
    q, k = (normal(device, batch, length, heads, 128).transpose(1, 2) for heads in (32, 8))
    angles = 3 * normal(device, 1, length, 64)
    cos, sin = angles.cos(), angles.sin()
    low, high = q[-1].double().chunk(2, dim=-1)
    moved = 2 * size_of(q, k) + size_of(cos, sin)
    return Work(
        kernels.rope,
        {"q": q, "k": k, "cos": cos, "sin": sin},
        q,
        lambda: (q[-1], torch.cat([low * cos - high * sin, high * cos + low * sin], dim=-1)),
        {"copy": copy_of(device, moved)},
        bytes=moved,
        in_place=True,
    )


for classes in (32000, 50257, 128256):
    faster = {"Liger": 1.3, "torch.compile": 1.3} if classes == 128256 else {}
    add(f"cross_entropy/8192x{classes}", {"copy": 0.85, **faster}, cross_entropy, 8192, classes)

for width in (3072, 4096, 8192):
    for groups in (1, 4, 16384):
        sizes, name = (16384, width, groups), f"16384x{width}-{groups}-groups"
        add(f"modulated_forward/{name}", {"copy": 0.95}, modulated_forward, *sizes)
        add(f"modulated_backward/{name}", {"torch.compile": 1.0}, modulated_backward, *sizes)

add("layer/residual_rms_norm-16384x4096", {"copy": 0.90}, residual_rms_norm, 16384, 4096)
add("layer/layer_norm-16384x4096", {"copy": 0.90}, layer_norm, 16384, 4096)
add("layer/swiglu-8192x14336", {"copy": 0.90}, swiglu, 8192, 14336)
add("layer/rope-4x4096", {"copy": 0.90}, rope, 4, 4096)
