"""Muon for the weight matrices and Adam for the rest. Small networks converge far faster so."""

from collections import defaultdict

import torch
from torch import Tensor, nn

_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_MOMENTUM = 0.95
_DECAY = 0.03
_SMALL = 64


class Optimizer:
    """Unlike `torch.optim.Muon`, this treats matrices in batches: they are many and tiny."""

    def __init__(self, network: nn.Module) -> None:
        self.rate = torch.zeros(())
        named = dict(network.named_parameters())
        matrices = {n: p for n, p in named.items() if "bias" not in n and min(p.shape) > 6}
        others = [p for name, p in named.items() if name not in matrices]
        self._adam = torch.optim.Adam(others, self.rate, (0.9, 0.98), fused=True)
        groups = defaultdict(list)
        for name, matrix in matrices.items():
            groups[name.split(".")[0], max(matrix.shape) <= _SMALL].append(matrix)
        self._groups = [_Group(each) for each in groups.values()]

    @torch.no_grad()
    def step(self) -> None:
        self._adam.step()
        for group in self._groups:
            group.step(self.rate)


def _wide(matrix: Tensor) -> Tensor:
    return matrix if matrix.shape[0] <= matrix.shape[1] else matrix.T


class _Group:
    def __init__(self, matrices: list[nn.Parameter]) -> None:
        self._matrices = matrices
        shape = [max(_wide(each).shape[axis] for each in matrices) for axis in (0, 1)]
        self._velocity = torch.zeros(len(matrices), *shape)

    def step(self, rate: Tensor) -> None:
        gradients = torch.zeros_like(self._velocity)
        for matrix, padded in zip(self._matrices, gradients, strict=True):
            if matrix.grad is None:
                return
            height, width = _wide(matrix).shape
            padded[:height, :width] = _wide(matrix.grad)
        self._velocity.lerp_(gradients, 1 - _MOMENTUM)
        steps = gradients.lerp(self._velocity, _MOMENTUM)
        steps = (steps / (steps.norm(dim=(1, 2), keepdim=True) + 1e-12)).bfloat16()
        linear, cubic, quintic = _NEWTON_SCHULZ
        for _ in range(5):
            gram = steps @ steps.mT
            steps = linear * steps + (cubic * gram + quintic * gram @ gram) @ steps
        steps, kept = steps.float() * rate, 1 - rate * _DECAY
        for wide, step in zip(map(_wide, self._matrices), steps, strict=True):
            height, width = wide.shape
            # Equal steps for each weight would shake a wide layer's outputs too much.
            wide.mul_(kept).sub_(step[:height, :width], alpha=0.2 * min(width, 256) ** 0.5)
