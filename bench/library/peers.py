"""Peers that several of the library's cases have."""

import torch


def copy_of(device, moved):
    """A copy that reads and writes `moved` bytes in all."""
    source, target = torch.empty((2, moved // 32 * 16), dtype=torch.uint8, device=device)
    return lambda: target.copy_(source)


def compiled(function):
    # PyTorch stops compiling a function once it has seen a few shapes.
    torch.compiler.reset()
    return torch.compile(function, dynamic=False)


def size_of(*tensors):
    return sum(tensor.nbytes for tensor in tensors)
