"""Users' variations on the library's kernels, which show whether the speed is general."""

import torch
from cases import Work, add, local, normal, spread
from torch.nn.attention.flex_attention import flex_attention
from torch.nn.functional import silu

from library.attention import scores_of
from library.peers import compiled


def gated_gemm(device, m, n, k):
    a, c, both = normal(device, m, k), normal(device, m, n), normal(device, m, 2 * n)
    weights = normal(device, k, 2 * n) * k**-0.5
    gate, up = weights.chunk(2, dim=1)
    rows = spread(m, 512)

    def reference():
        wide = a[rows].double()
        return c[rows], silu(wide @ gate.double()) * (wide @ up.double())

    def unfused():
        g, u = torch.mm(a, weights, out=both).chunk(2, dim=1)
        return silu(g) * u

    return Work(
        local("variations").gated_matmul,
        {"a": a, "gate": gate, "up": up, "c": c},
        c,
        reference,
        # The first is both products in one call, without the gate.
        {"cuBLAS": lambda: torch.mm(a, weights, out=both), "PyTorch": unfused},
        flops=4 * m * n * k,
    )


def batched_gemm(device, batch, n):
    a, b, c, theirs = (normal(device, batch, n, n) for _ in range(4))
    some = spread(batch, 3)
    return Work(
        local("variations").batched_matmul,
        {"a": a, "b": b, "c": c},
        c,
        lambda: (c[some], a[some].double() @ b[some].double()),
        {"cuBLAS": lambda: torch.bmm(a, b, out=theirs)},
        flops=2 * batch * n**3,
    )


def scattered_gemm(device, m, n, k):
    a, b, c, theirs = (normal(device, *shape) for shape in ((m, k), (k, n), (m, n), (m, n)))
    rows, some = torch.randperm(m, device=device).int(), spread(m, 512)
    return Work(
        local("variations").scattered_matmul,
        {"a": a, "b": b, "rows": rows, "c": c},
        c,
        lambda: (c[rows[some]], a[some].double() @ b.double()),
        {"cuBLAS": lambda: torch.mm(a, b, out=theirs)},
        flops=2 * m * n * k,
    )


def added_product(kernel, peer, device, m, n, k, dtype):
    """c += a b, where c has the type `dtype` and about the product's magnitude."""
    a, b, c = normal(device, m, k), normal(device, k, n), normal(device, m, n, dtype=dtype)
    c *= k**0.5
    theirs, some = c.clone(), spread(m, 512)
    expected = c[some].double() + a[some].double() @ b.double()
    return Work(
        kernel,
        {"a": a, "b": b, "c": c},
        c,
        lambda: (c[some], expected),
        {"cuBLAS": lambda: peer(theirs, a, b)},
        flops=2 * m * n * k,
        in_place=True,
    )


def residual_gemm(device, n):
    kernel = local("variations").add_matmul
    return added_product(kernel, torch.Tensor.addmm_, device, n, n, n, torch.bfloat16)


def atomic_gemm(device, m, n, k):
    def peer(c, a, b):
        return torch.addmm(c, a, b, out_dtype=torch.float32, out=c)

    return added_product(local("variations").atomic_matmul, peer, device, m, n, k, torch.float32)


def added_rows(device, m, n, dtype):
    x, y = (normal(device, m, n, dtype=getattr(torch, dtype)) for _ in range(2))
    theirs, rows, some = y.clone(), torch.randint(m, (m,), device=device).int(), spread(n, 64)
    expected = y[:, some].double().index_add(0, rows, x[:, some].double())
    return Work(
        local("variations").add_rows,
        {"x": x, "rows": rows, "y": y},
        y,
        lambda: (y[:, some], expected),
        {"PyTorch": lambda: theirs.index_add_(0, rows, x)},
        bytes=3 * x.nbytes,
        in_place=True,
    )


def relative_attention(device, batch, heads, length, depth, reach):
    q, k, v, o = (normal(device, batch, heads, length, depth) for _ in range(4))
    table = normal(device, heads, 2 * reach + 1, dtype=torch.float32)

    def biased(e, b, h, i, j):
        return e + table[h, reach + (j - i).clamp(-reach, reach)]

    def reference():
        positions = torch.arange(length, device=device)
        e = biased(scores_of(q, k), -1, -1, positions[:, None], positions)
        return o[-1, -1], e.softmax(1) @ v[-1, -1].double()

    flex = compiled(flex_attention)
    return Work(
        local("variations").relative_attention,
        {"q": q, "k": k, "v": v, "table": table, "o": o},
        o,
        reference,
        {"FlexAttention": lambda: flex(q, k, v, score_mod=biased)},
        flops=4 * batch * heads * length**2 * depth,
    )


add("variations/gated-gemm-4096x14336x4096", {}, gated_gemm, 4096, 14336, 4096)
add("variations/batched-gemm-64x1024", {}, batched_gemm, 64, 1024)
add("variations/scattered-gemm-8192x8192x512", {}, scattered_gemm, 8192, 8192, 512)
add("variations/residual-gemm-4096", {}, residual_gemm, 4096)
add("variations/atomic-gemm-4096x4096x4096", {}, atomic_gemm, 4096, 4096, 4096)
add("variations/atomic-gemm-512x512x16384", {}, atomic_gemm, 512, 512, 16384)
add("variations/added-rows-16384x4096-bf16", {}, added_rows, 16384, 4096, "bfloat16")
add("variations/added-rows-16384x4096-f32", {}, added_rows, 16384, 4096, "float32")
add("variations/relative-attention-4x32x4096x128", {}, relative_attention, 4, 32, 4096, 128, 128)
