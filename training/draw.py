"""Random draws, on torch's default device and generator, so that a seed decides a step."""

import math

import torch
from torch import Tensor


def uniform(low: float, high: float, *shape: int) -> Tensor:
    return torch.empty(shape).uniform_(low, high)


def log_uniform(low: float, high: float, *shape: int) -> Tensor:
    return uniform(math.log(low), math.log(high), *shape).exp()


def chance(probability: float, *shape: int) -> Tensor:
    return torch.rand(shape) < probability


def choice(weights: Tensor, *shape: int) -> Tensor:
    """Draw indices in proportion to their weights."""
    edges = weights.cumsum(0).float()
    return torch.bucketize(torch.rand(shape) * edges[-1], edges[:-1].contiguous(), right=True)


def amplitude(level_db: Tensor) -> Tensor:
    return 10 ** (level_db / 20)
