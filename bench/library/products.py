"""Split-K and scaled fp8 products, and the mixture of experts."""

from dataclasses import replace

import torch
from cases import Work, add, normal, spread
from torch.nn.functional import silu

from library.core import gemm
from tilec import kernels


def split_k(device, m, n, k):
    return replace(gemm(device, m, n, k), kernel=kernels.split_k_matmul)


def fp8_work(kernel, n, a_scale, w_scale, spread_a, spread_w):
    """The spread scales broadcast against their operands."""
    a, w = (normal(a_scale.device, n, n, dtype=torch.float8_e4m3fn) for _ in range(2))
    c, rows = normal(a_scale.device, n, n), spread(n, 512)
    return Work(
        kernel,
        {"a": a, "w": w, "a_scale": a_scale, "w_scale": w_scale, "c": c},
        c,
        lambda: (c[rows], (a.double() * spread_a)[rows] @ (w.double() * spread_w).T),
        {"cuBLASLt": lambda: torch._scaled_mm(a, w.T, a_scale, w_scale.t(), out_dtype=c.dtype)},
        flops=2 * n**3,
    )


def fp8_per_tensor(device, n):
    scales = [torch.tensor(value, device=device) for value in (0.25, 1.5)]
    return fp8_work(kernels.fp8_matmul, n, *scales, *scales)


def fp8_per_block(device, n):
    # cuBLASLt wants the activations' scales contiguous along M.
    a_scale = torch.rand(n // 128, n, device=device).T
    w_scale = torch.rand(n // 128, n // 128, device=device)
    spread_a = a_scale.repeat_interleave(128, dim=1)
    spread_w = w_scale.repeat_interleave(128, dim=0).repeat_interleave(128, dim=1)
    return fp8_work(kernels.fp8_block_matmul, n, a_scale, w_scale, spread_a, spread_w)


def moe(device, tokens, width, inner, experts, top_k):
    x, y = normal(device, tokens, width), normal(device, tokens, width)
    logits = normal(device, tokens, experts, dtype=torch.float32)
    w1 = normal(device, experts, 2 * inner, width) * width**-0.5
    w2 = normal(device, experts, width, inner) * inner**-0.5

    def reference():
        some, expected = spread(tokens, 8), []
        for t in some:
            expected.append(0)
            for gamma, e in zip(*logits[t].double().softmax(0).topk(top_k), strict=True):
                gate, up = (w1[e].double() @ x[t].double()).chunk(2)
                expected[-1] += gamma * (w2[e].double() @ (silu(gate) * up))
        return y[some], torch.stack(expected)

    numbers = torch.arange(experts, device=device)

    def grouped():
        gamma, chosen = logits.softmax(1).topk(top_k)
        owners, order = chosen.flatten().sort()
        ends = torch.searchsorted(owners, numbers, right=True, out_int32=True)
        gate, up = torch._grouped_mm(x[order // top_k], w1.mT, ends).chunk(2, dim=1)
        results = torch._grouped_mm(silu(gate) * up, w2.mT, ends)[order.argsort()]
        return (gamma.to(x.dtype)[:, None] @ results.view(tokens, top_k, width))[:, 0]

    return Work(
        kernels.fused_moe,
        {"x": x, "logits": logits, "w1": w1, "w2": w2, "y": y, "top_k": top_k},
        y,
        reference,
        {"grouped GEMM": grouped},
        flops=6 * tokens * top_k * width * inner,
    )


for m in (1, 16, 128):
    add(f"split_k/{m}x8192x8192", {"cuBLAS": 0.95}, split_k, m, 8192, 8192)

for n in (4096, 8192):
    add(f"scaled_fp8/{n}-per-tensor", {"cuBLASLt": 0.90}, fp8_per_tensor, n)
    add(f"scaled_fp8/{n}-per-block", {"cuBLASLt": 0.90}, fp8_per_block, n)

for sizes in ((16, 2048, 1408, 64, 6), (512, 2048, 1408, 64, 6), (4096, 4096, 14336, 8, 2)):
    add(f"moe/{'x'.join(map(str, sizes))}", {"grouped GEMM": 1.1}, moe, *sizes)
