"""Attention's variants, fp8 attention and the decode kernels."""

import torch
from cases import Work, add, normal, spread
from torch.nn.attention.flex_attention import create_block_mask, flex_attention
from torch.nn.functional import scaled_dot_product_attention

import tilec
from library.peers import compiled, copy_of, size_of
from library.triton_peer import TritonPeer
from tilec import kernels

LIKE_RANDOM = """
kernel draws(out y: f32[N], seed: i64) grid n in tiles(N, 1024) { y[n] = random(seed, n.index) }
"""


def scores_of(q, k):
    """Of the last head of the last sequence."""
    return q[-1, -1].double() @ k[-1, -1].double().T * q.shape[-1] ** -0.5


def option_of(name, device, batch, heads, length):
    """Our arguments, then FlexAttention's change to the scores and its rule for allowed keys."""
    if name == "causal":
        return {"causal": True}, None, lambda b, h, i, j: j <= i
    if name == "window":
        return {"window": length // 8}, None, lambda b, h, i, j: (j - i).abs() <= length // 8
    if name == "softcap":
        return {"softcap": 2.0}, lambda e, b, h, i, j: 2 * (e / 2).tanh(), None
    if name == "alibi":
        slopes = torch.logspace(-0.25, -8, heads, base=2, device=device)
        return {"slopes": slopes}, lambda e, b, h, i, j: e - slopes[h] * (i - j).abs(), None
    if name == "key_bias":
        vector = normal(device, batch, heads, 1, length)
        return {"key_bias": vector}, lambda e, b, h, i, j: e + vector[b, h, 0, j], None
    matrix = torch.empty(batch, heads, length, length, dtype=torch.bfloat16, device=device)
    matrix.normal_()
    matrix = matrix if name == "bias" else (matrix > 0.5).view(torch.int8)
    return {name: matrix}, change_by(name, matrix), None


def change_by(name, matrix):
    if name == "bias":
        return lambda e, b, h, i, j: e + matrix[b, h, i, j]
    return lambda e, b, h, i, j: e.where(matrix[b, h, i, j] == 0, -torch.inf)


def variant(device, name, batch, heads, length, depth):
    q, k, v, o = (normal(device, batch, heads, length, depth) for _ in range(4))
    options, change, allowed = option_of(name, device, batch, heads, length)
    positions = torch.arange(length, device=device)
    where = -1, -1, positions[:, None], positions
    blocks = allowed and create_block_mask(allowed, None, None, length, length, device)
    share = allowed(*where).float().mean().item() if allowed else 1

    def reference():
        e = change(scores_of(q, k), *where) if change else scores_of(q, k)
        e = e.where(allowed(*where), -torch.inf) if allowed else e
        return o[-1, -1], e.softmax(1) @ v[-1, -1].double()

    flex = compiled(flex_attention)
    calls = [(q, k, v, change)]
    # FlexAttention cannot index a matrix of 2^31 elements, so it gets a few heads at a time.
    if any(
        getattr(option, "ndim", 0) == 4 and option.numel() >= 2**31 for option in options.values()
    ):
        some = (2**31 - 1) // length**2 // 16 * 16
        pieces = (t.view(-1, 1, some, *t.shape[2:]) for t in (q, k, v, options[name]))
        calls = [(*qkv, change_by(name, matrix)) for *qkv, matrix in zip(*pieces, strict=True)]
    return Work(
        kernels.attention_variants,
        {"q": q, "k": k, "v": v, "o": o, **options},
        o,
        reference,
        {"FlexAttention": lambda: [flex(*call, block_mask=blocks) for call in calls]},
        flops=int(4 * batch * heads * length**2 * depth * share),
    )


def dropout(device, batch, heads, length, depth):
    q, k, v, o = (normal(device, batch, heads, length, depth) for _ in range(4))

    def reference():
        """Of the first head, whose counters start at 0."""
        draws = torch.empty(length, length, device=device)
        tilec.from_source(LIKE_RANDOM).draws(draws.view(-1), seed=7)
        p = scores_of(q[:1, :1], k[:1, :1]).softmax(1) * (draws > 0.125) / 0.875
        return o[0, 0], p @ v[0, 0].double()

    return Work(
        kernels.attention_variants,
        {"q": q, "k": k, "v": v, "o": o, "dropout": 0.125, "seed": 7},
        o,
        reference,
        {"SDPA": lambda: scaled_dot_product_attention(q, k, v, dropout_p=0.125)},
        flops=4 * batch * heads * length**2 * depth,
    )


def fp8(device, batch, heads, length, depth):
    shape = batch, heads, length, depth
    q, k, v = narrow = [normal(device, *shape, dtype=torch.float8_e4m3fn) for _ in range(3)]
    wide, o, attention = [t.bfloat16() for t in narrow], normal(device, *shape), kernels.attention
    theirs, turned = torch.empty_like(o), v.transpose(2, 3).contiguous()
    return Work(
        kernels.fp8_attention,
        {"q": q, "k": k, "v": turned, "o": o},
        o,
        lambda: (o[-1, -1], scores_of(q, k).softmax(1) @ v[-1, -1].double()),
        {
            "bf16 attention": lambda: attention(*wide, theirs),
            "Triton": TritonPeer("library.triton_kernels", "fp8_attention", q, k, turned),
        },
        flops=4 * batch * heads * length**2 * depth,
        tolerance=8e-2,
    )


def decode(device, batch, length, page=None):
    """With the heads of Llama 3 8B."""
    q, o = normal(device, batch, 32, 128), normal(device, batch, 32, 128)
    k, v = normal(device, batch, 8, length, 128), normal(device, batch, 8, length, 128)
    e = q[-1].double().view(8, 4, 128) @ k[-1].double().mT * 128**-0.5
    expected = (e.softmax(2) @ v[-1].double()).flatten(0, 1)
    arguments = {"q": q, "k": k, "v": v, "o": o}
    if page:
        order = torch.randperm(batch * length // page, device=device)
        for name in "kv":
            pages = arguments[name].unflatten(2, (-1, page)).transpose(1, 2).flatten(0, 1)
            arguments[name] = pages[order].contiguous()
        arguments["table"] = order.argsort().int().view(batch, -1)
        arguments["lengths"] = torch.full((batch,), length, dtype=torch.int32, device=device)
    moved = size_of(q, k, v, o)
    return Work(
        kernels.paged_decode_attention if page else kernels.decode_attention,
        arguments,
        o,
        lambda: (o[-1], expected),
        {"copy": copy_of(device, moved)},
        bytes=moved,
    )


def mla(device, batch, heads, length):
    q, qpe, kv, kpe = inputs = [
        torch.empty(batch, rows, depth, dtype=torch.bfloat16, device=device).normal_()
        for rows in (heads, length)
        for depth in (512, 64)
    ]
    o, lse, some = torch.empty_like(q), torch.empty(batch, heads, device=device), spread(batch, 4)

    def reference():
        q, qpe, kv, kpe = (tensor[some].double() for tensor in inputs)
        return o[some], ((q @ kv.mT + qpe @ kpe.mT) / 24).softmax(2) @ kv

    moved = size_of(*inputs, o)
    return Work(
        kernels.mla_decode,
        {"q": q, "qpe": qpe, "kv": kv, "kpe": kpe, "o": o, "lse": lse},
        o,
        reference,
        {
            "copy": copy_of(device, moved),
            "Triton": TritonPeer("library.triton_kernels", "mla_decode", *inputs),
        },
        # Many heads are bound by the tensor cores, and few by memory.
        flops=2 * batch * heads * length * (576 + 512) if heads >= 64 else 0,
        bytes=moved,
    )


for length in (512, 8192):
    sizes, shape = (4, 32, length, 128), f"4x32x{length}x128"
    for name in ("causal", "window", "mask", "bias", "key_bias", "alibi", "softcap"):
        add(f"variants/{shape}-{name}", {"FlexAttention": 1.15}, variant, name, *sizes)
    add(f"variants/{shape}-dropout", {"SDPA": 1.15}, dropout, *sizes)

for depth in (64, 128):
    for length in (2**power for power in range(7, 15)):
        target = {"bf16 attention": 1.4, "Triton": 1.0} if (length, depth) == (8192, 128) else {}
        add(f"fp8_attention/4x48x{length}x{depth}", target, fp8, 4, 48, length, depth)

for batch, length in ((1, 65536), (64, 4096)):
    add(f"decode/{batch}x{length}", {"copy": 0.85}, decode, batch, length)
    for page in (16, 256):
        add(f"decode/{batch}x{length}-page-{page}", {"copy": 0.85}, decode, batch, length, page)

for batch in (1, 128, 1024):
    for heads in (16, 128):
        for length in (1024, 8192):
            target = {"copy": 0.85} if (batch, heads) == (128, 16) else {}
            add(f"mla/{batch}x{heads}x{length}", target, mla, batch, heads, length)
