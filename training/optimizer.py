"""Muon for the weight matrices and Adam for the rest. Small networks converge far faster so."""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_MOMENTUM = 0.95
_DECAY = 0.02


class Optimizer:
    """Unlike `torch.optim.Muon`, this treats all matrices in one batch: they are many and tiny."""

    def __init__(self, network: nn.Module) -> None:
        named = dict(network.named_parameters())
        self._matrices = [p for name, p in named.items() if "bias" not in name and min(p.shape) > 6]
        others = [p for p in named.values() if all(p is not each for each in self._matrices)]
        self._adam = torch.optim.Adam(others, betas=(0.9, 0.98), fused=True)
        self._shape = [max(sorted(p.shape)[axis] for p in self._matrices) for axis in (0, 1)]
        self._velocity = torch.zeros(len(self._matrices), *self._shape)

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for group in self._adam.param_groups:
            group["lr"] = rate
        self._adam.step()
        gradients = torch.stack(
            [self._padded(p.grad) for p in self._matrices if p.grad is not None]
        )
        self._velocity.lerp_(gradients, 1 - _MOMENTUM)
        steps = gradients.lerp(self._velocity, _MOMENTUM)
        steps = (steps / (steps.norm(dim=(1, 2), keepdim=True) + 1e-12)).bfloat16()
        linear, cubic, quintic = _NEWTON_SCHULZ
        for _ in range(5):
            gram = steps @ steps.mT
            steps = linear * steps + (cubic * gram + quintic * gram @ gram) @ steps
        for matrix, step in zip(self._matrices, steps, strict=True):
            wide = matrix if matrix.shape[0] <= matrix.shape[1] else matrix.T
            wide.mul_(1 - rate * _DECAY)
            wide.sub_(
                step[: wide.shape[0], : wide.shape[1]], alpha=rate * 0.2 * wide.shape[1] ** 0.5
            )

    def _padded(self, gradient: Tensor) -> Tensor:
        wide = gradient if gradient.shape[0] <= gradient.shape[1] else gradient.T
        return pad(wide, (0, self._shape[1] - wide.shape[1], 0, self._shape[0] - wide.shape[0]))

    def state(self) -> dict[str, object]:
        return {"adam": self._adam.state_dict(), "velocity": self._velocity}

    def restore(self, state: dict[str, Tensor]) -> None:
        self._adam.load_state_dict(state["adam"])
        self._velocity.copy_(state["velocity"])
