"""What a case is. To add one to library/, write a function that gives a `Work`, and `add` it."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch

import tilec


@dataclass
class Work:
    kernel: tilec.Kernel
    arguments: dict
    """Among them `output`."""
    output: torch.Tensor
    reference: Callable[[], tuple[torch.Tensor, torch.Tensor]]
    """A part of `output`, and the same part computed in f64."""
    peers: dict[str, Callable[[], object]]
    flops: int = 0
    bytes: int = 0
    tolerance: float = 1e-2
    in_place: bool = False
    """Whether `output` is an input too. Only the first run then agrees with `reference`."""


@dataclass
class Case:
    name: str
    make: Callable[[str], Work]
    """From the name of a PyTorch device."""
    targets: dict[str, float]
    """For some peers, the least that their time over ours should be."""


CASES: list[Case] = []


def add(name, targets, function, *args, **kwargs):
    CASES.append(Case(name, lambda device: function(device, *args, **kwargs), targets))


@functools.cache
def local(name):
    return tilec.load(Path(__file__).parent / "kernels" / f"{name}.tile")


def normal(device, *shape, dtype=torch.bfloat16):
    return torch.randn(shape, device=device).to(dtype)


def spread(count, most):
    """Positions from the first to the last, at uneven places within tiles."""
    return torch.linspace(0, count - 1, min(count, most), dtype=torch.float64).long()
