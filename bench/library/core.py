"""matmul, attention, softmax and RMS norm."""

import torch
from cases import Work, add, local, normal, spread
from torch.nn.attention import SDPBackend, flex_attention, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

from library.peers import compiled
from tilec import kernels


def gemm(device, m, n, k, transposed=False):
    a, c, theirs = normal(device, m, k), normal(device, m, n), normal(device, m, n)
    b = normal(device, n, k).T if transposed else normal(device, k, n)
    rows = spread(m, 512)
    return Work(
        kernels.matmul,
        {"a": a, "b": b, "c": c},
        c,
        lambda: (c[rows], a[rows].double() @ b.double()),
        {"cuBLAS": lambda: torch.mm(a, b, out=theirs)},
        flops=2 * m * n * k,
    )


def gemm_bias_relu(device, n):
    a, b, c, theirs = (normal(device, n, n) for _ in range(4))
    bias = normal(device, n) * n**0.5
    rows, matmul = spread(n, 512), kernels.matmul
    return Work(
        local("gemm").matmul_bias_relu,
        {"a": a, "b": b, "bias": bias, "c": c},
        c,
        lambda: (c[rows], (a[rows].double() @ b.double() + bias.double()).relu()),
        {"plain matmul": lambda: matmul(a, b, theirs)},
        flops=2 * n**3,
    )


def gemm_fp8(device, n):
    a = normal(device, n, n, dtype=torch.float8_e4m3fn)
    b = normal(device, n, n, dtype=torch.float8_e4m3fn).T
    c, one, rows = normal(device, n, n), torch.ones((), device=device), spread(n, 512)
    return Work(
        local("gemm").matmul_fp8,
        {"a": a, "b": b, "c": c},
        c,
        lambda: (c[rows], a.float()[rows].double() @ b.float().double()),
        {"cuBLASLt": lambda: torch._scaled_mm(a, b, one, one, out_dtype=torch.bfloat16)},
        flops=2 * n**3,
    )


def attention(device, batch, heads, length, depth, causal):
    q, k, v, o = (normal(device, batch, heads, length, depth) for _ in range(4))

    def reference():
        ends = [0, -1], [0, -1]
        expected = scaled_dot_product_attention(
            *(t[ends].double() for t in (q, k, v)), None, 0, causal
        )
        return o[ends], expected

    def cudnn():
        with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
            return scaled_dot_product_attention(q, k, v, is_causal=causal)

    flex = compiled(flex_attention.flex_attention)
    mask = None
    if causal:
        mask = flex_attention.create_block_mask(
            lambda b, h, row, column: column <= row, None, None, length, length, device
        )
    return Work(
        kernels.attention,
        {"q": q, "k": k, "v": v, "o": o, "causal": causal},
        o,
        reference,
        {"cuDNN": cudnn, "FlexAttention": lambda: flex(q, k, v, block_mask=mask)},
        flops=4 * batch * heads * length**2 * depth // (2 if causal else 1),
    )


def row_work(kernel, x, formula, **more):
    y, theirs, rows = torch.empty_like(x), torch.empty_like(x), spread(len(x), 512)
    return Work(
        kernel,
        {"x": x, "y": y, **more},
        y,
        lambda: (y[rows], formula(x[rows].double())),
        {"copy": lambda: theirs.copy_(x)},
        bytes=2 * x.nbytes,
    )


def softmax(device, rows, n):
    return row_work(kernels.softmax, normal(device, rows, n), lambda x: x.softmax(1))


def rms_norm(device, rows, n):
    weight = normal(device, n)
    return row_work(
        kernels.rms_norm,
        normal(device, rows, n),
        lambda x: x * (x.square().mean(1, keepdim=True) + 1e-6).rsqrt() * weight.double(),
        weight=weight,
    )


# The main targets.
for n in (4096, 8192):
    add(f"main/gemm-{n}", {"cuBLAS": 0.95}, gemm, n, n, n)
    add(f"main/gemm-{n}-transposed", {"cuBLAS": 0.95}, gemm, n, n, n, transposed=True)
add("main/gemm-4096-bias-relu", {"plain matmul": 0.95}, gemm_bias_relu, 4096)
add("main/softmax-16384x8192", {"copy": 0.95}, softmax, 16384, 8192)

CUBES = [(n, n, n) for n in (1024, 2048, 4096, 8192)]
for m, n, k in [*CUBES, (4096, 14336, 4096), (4096, 4096, 14336), (5000, 3000, 4104)]:
    add(f"gemm/{m}x{n}x{k}", {"cuBLAS": 0.90}, gemm, m, n, k)
for m in (1, 16, 128):
    add(f"skinny/{m}x8192x8192", {"cuBLAS": 0.95}, gemm, m, 8192, 8192)
for n in (4096, 8192):
    add(f"fp8/{n}", {"cuBLASLt": 0.97}, gemm_fp8, n)

for length in (2048, 8192):
    for depth in (64, 128):
        for causal in (False, True):
            name = f"attention/4x32x{length}x{depth}{'-causal' * causal}"
            add(
                name, {"cuDNN": 0.90, "FlexAttention": 1.2}, attention, 4, 32, length, depth, causal
            )

for function in (softmax, rms_norm):
    for n in (128, 1000, 4096, 32768, 50257, 128256, 151936, 262144):
        rows, target = -(-(2**27) // n), 0.95 if n in (4096, 32768) else 0.90
        add(f"{function.__name__}/{rows}x{n}", {"copy": target}, function, rows, n)
