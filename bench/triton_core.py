"""matmul, softmax and attention in Triton, for comparing compile times.

Each has the tile sizes of the library kernel's default, and takes contiguous tensors that those
divide. That leaves Triton fewer masks to compile than tilec has.
"""

import triton
import triton.language as tl


@triton.jit
def matmul_kernel(a, b, c, N, K, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    m = tl.program_id(0) * BM + tl.arange(0, BM)[:, None]
    n = tl.program_id(1) * BN + tl.arange(0, BN)[None, :]
    acc = tl.zeros([BM, BN], tl.float32)
    for start in range(0, K, BK):
        k = start + tl.arange(0, BK)
        acc = tl.dot(tl.load(a + m * K + k[None, :]), tl.load(b + k[:, None] * N + n), acc)
    tl.store(c + m * N + n, acc)


@triton.jit
def softmax_kernel(x, y, N: tl.constexpr):
    places = tl.program_id(0) * N + tl.arange(0, N)
    v = tl.load(x + places).to(tl.float32)
    e = tl.exp(v - tl.max(v, 0))
    tl.store(y + places, e / tl.sum(e, 0))


@triton.jit
def attention_kernel(q, k, v, o, S, scale, D: tl.constexpr, BM: tl.constexpr, BN: tl.constexpr):
    first, d = tl.program_id(1) * S, tl.arange(0, D)[None, :]
    rows = (first + tl.program_id(0) * BM + tl.arange(0, BM)[:, None]) * D + d
    query = tl.load(q + rows)
    top = tl.full([BM], -float("inf"), tl.float32)
    total = tl.zeros([BM], tl.float32)
    acc = tl.zeros([BM, D], tl.float32)
    for start in range(0, S, BN):
        keys = (first + start + tl.arange(0, BN)[:, None]) * D + d
        e = tl.dot(query, tl.load(k + keys).T) * scale
        higher = tl.maximum(top, tl.max(e, 1))
        p, decay = tl.exp(e - higher[:, None]), tl.exp(top - higher)
        total = total * decay + tl.sum(p, 1)
        acc = tl.dot(p.to(query.dtype), tl.load(v + keys), acc * decay[:, None])
        top = higher
    tl.store(o + rows, acc / total[:, None])


def matmul(a, b, c):
    (m, k), n = a.shape, b.shape[1]
    matmul_kernel[m // 128, n // 256](a, b, c, n, k, 128, 256, 64, num_warps=8)


def softmax(x, y):
    softmax_kernel[(len(x),)](x, y, x.shape[1], num_warps=8)


def attention(q, k, v, o):
    batch, heads, length, depth = q.shape
    attention_kernel[length // 128, batch * heads](
        q, k, v, o, length, depth**-0.5, depth, 128, 128, num_warps=8, num_stages=2
    )
