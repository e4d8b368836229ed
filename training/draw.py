"""Random draws, on torch's default generator, so that a seed decides a run."""

import math
from functools import cache

import torch
from torch import Tensor


def uniform(low: float, high: float, *shape: int) -> Tensor:
    return torch.empty(shape).uniform_(low, high)


def log_uniform(low: float, high: float, *shape: int) -> Tensor:
    return uniform(math.log(low), math.log(high), *shape).exp()


def chance(probability: float, *shape: int) -> Tensor:
    return torch.rand(shape) < probability


def sometimes(probability: float, values: Tensor, otherwise: Tensor | float = 0.0) -> Tensor:
    """Keep each value with a probability."""
    return torch.where(chance(probability, *values.shape), values, otherwise)


def choice(weights: tuple[float, ...], *shape: int) -> Tensor:
    """Draw indices in proportion to their weights."""
    return torch.bucketize(torch.rand(shape), _edges(weights), right=True)


@cache
def _edges(weights: tuple[float, ...]) -> Tensor:
    return torch.tensor(weights, dtype=torch.float32).cumsum(0)[:-1] / sum(weights)


def amplitude(level_db: Tensor) -> Tensor:
    return (level_db * (math.log(10) / 20)).exp()
