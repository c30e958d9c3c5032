"""Triton kernels for the cases that no published package covers, written for this benchmark.

Each follows the usual Triton form for its job, and is autotuned over the configurations that suit
an H100.
"""

import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

LOG2_E = 1.4426950408889634


def set_boxes(arguments):
    rows, keys, depth = (arguments[name] for name in ("BM", "BN", "D"))
    arguments["q"].block_shape = arguments["o"].block_shape = [rows, depth]
    arguments["k"].block_shape, arguments["v"].block_shape = [keys, depth], [depth, keys]


@triton.autotune(
    [
        triton.Config({"BM": rows, "BN": keys}, warps, stages, pre_hook=set_boxes)
        for rows, keys, warps, stages in (
            (128, 128, 8, 3),
            (128, 128, 8, 2),
            (128, 64, 8, 3),
            (128, 64, 4, 3),
            (64, 128, 4, 2),
            (64, 64, 4, 3),
        )
    ],
    key=["length", "D"],
)
@triton.jit
def fp8_attention_kernel(
    q, k, v, o, length, log2_scale, D: tl.constexpr, BM: tl.constexpr, BN: tl.constexpr
):
    head = tl.program_id(1)
    row = head * length + tl.program_id(0) * BM
    query = q.load([row, 0])
    top = tl.full([BM], -float("inf"), tl.float32)
    total = tl.zeros([BM], tl.float32)
    acc = tl.zeros([BM, D], tl.float32)
    for start in tl.range(0, length, BN):
        e = tl.dot(query, k.load([head * length + start, 0]).T)
        higher = tl.maximum(top, tl.max(e, 1) * log2_scale)
        p = tl.exp2(e * log2_scale - higher[:, None])
        decay = tl.exp2(top - higher)
        total = total * decay + tl.sum(p, 1)
        acc = tl.dot(p.to(query.dtype), v.load([head * D, start]).T, acc * decay[:, None])
        top = higher
    o.store([row, 0], (acc / total[:, None]).to(tl.bfloat16))


def fp8_attention(q, k, v):
    """As the library's kernel, with TMA, for a length that is a multiple of 128."""
    batch, heads, length, depth = q.shape
    assert length % 128 == 0
    o = torch.empty_like(q, dtype=torch.bfloat16)
    maps = [TensorDescriptor.from_tensor(t.flatten(0, 2), [16, 16]) for t in (q, k, v, o)]
    fp8_attention_kernel[lambda config: (length // config["BM"], batch * heads)](
        *maps, length, depth**-0.5 * LOG2_E, D=depth
    )
    return o


@triton.autotune(
    [
        triton.Config({"BN": keys}, warps, stages)
        for keys, warps, stages in ((64, 8, 2), (64, 4, 2), (32, 8, 3), (32, 4, 3), (32, 4, 2))
    ],
    key=["heads", "length", "share"],
)
@triton.jit
def mla_splits_kernel(
    q, qpe, kv, kpe, parts, sums, heads, length, share, log2_scale,
    D: tl.constexpr, DP: tl.constexpr, BH: tl.constexpr, BN: tl.constexpr,
):  # fmt: skip
    split, b = tl.program_id(1), tl.program_id(2).to(tl.int64)
    rows = b * heads + tl.program_id(0) * BH + tl.arange(0, BH)
    d, dp = tl.arange(0, D)[None, :], tl.arange(0, DP)[None, :]
    query, query_pe = tl.load(q + rows[:, None] * D + d), tl.load(qpe + rows[:, None] * DP + dp)
    kv += b * length * D
    kpe += b * length * DP
    top = tl.full([BH], -float("inf"), tl.float32)
    total = tl.zeros([BH], tl.float32)
    acc = tl.zeros([BH, D], tl.float32)
    for start in tl.range(split * share, tl.minimum(split * share + share, length), BN):
        t = start + tl.arange(0, BN)[:, None]
        latent = tl.load(kv + t * D + d)
        e = tl.dot(query_pe, tl.load(kpe + t * DP + dp).T, tl.dot(query, latent.T))
        higher = tl.maximum(top, tl.max(e, 1) * log2_scale)
        p = tl.exp2(e * log2_scale - higher[:, None])
        decay = tl.exp2(top - higher)
        total = total * decay + tl.sum(p, 1)
        acc = tl.dot(p.to(latent.dtype), latent, acc * decay[:, None])
        top = higher
    places = rows * tl.num_programs(1) + split
    tl.store(parts + places[:, None] * D + d, acc / total[:, None])
    tl.store(sums + places, top + tl.log2(total))


@triton.jit
def merge_kernel(parts, sums, o, splits, D: tl.constexpr, BS: tl.constexpr, BD: tl.constexpr):
    row, s = tl.program_id(0).to(tl.int64), tl.arange(0, BS)
    d = tl.program_id(1) * BD + tl.arange(0, BD)
    log2_sums = tl.load(sums + row * splits + s, s < splits, -float("inf"))
    weights = tl.exp2(log2_sums - tl.max(log2_sums, 0))[:, None]
    values = tl.load(parts + (row * splits + s[:, None]) * D + d, s[:, None] < splits, 0.0)
    tl.store(o + row * D + d, tl.sum(weights * values, 0) / tl.sum(weights, 0))


def mla_decode(q, qpe, kv, kpe):
    """As the library's kernel, for 16, 32 or 64 n heads and a length that is a multiple of 64."""
    (batch, heads, depth), (_, length, extra) = q.shape, kpe.shape
    rows = min(heads, 64)
    assert heads % rows == 0 and length % 64 == 0
    # An SM holds two blocks of 16 heads, or one of more.
    room = torch.cuda.get_device_properties(q.device).multi_processor_count * (1 + (rows == 16))
    share = 64 * triton.cdiv(length // 64, max(room // (batch * heads // rows), 1))
    splits = triton.cdiv(length, share)
    o, sums = torch.empty_like(q), q.new_empty(batch, heads, splits, dtype=torch.float32)
    parts = o if splits == 1 else sums.new_empty(batch, heads, splits, depth)
    log2_scale = (depth + extra) ** -0.5 * LOG2_E
    mla_splits_kernel[heads // rows, splits, batch](
        q, qpe, kv, kpe, parts, sums, heads, length, share, log2_scale, D=depth, DP=extra, BH=rows
    )
    if splits > 1:
        lanes = triton.next_power_of_2(splits)
        columns = min(depth, max(4096 // lanes, 32))
        merge_kernel[batch * heads, depth // columns](parts, sums, o, splits, depth, lanes, columns)
    return o
