"""The few kinds of layer that the networks are made of."""

import math
from typing import Any

import torch
from torch import Tensor, nn


def matrix(inputs: int, outputs: int, gain: float = 1.0) -> nn.Parameter:
    return nn.Parameter(torch.randn(inputs, outputs) * gain / math.sqrt(inputs))


def bias(*shape: int, value: float = 0.0) -> nn.Parameter:
    return nn.Parameter(torch.full(shape, value))


def dense(values: Tensor, weights: Tensor) -> Tensor:
    """Multiply the last axis by a matrix, scene by scene."""
    flat = values.reshape(len(values), -1, values.shape[-1])
    return torch.bmm(flat, weights.expand(len(flat), -1, -1)).view(*values.shape[:-1], -1)


def layer(values: Tensor, weights: Tensor, offset: Tensor) -> Tensor:
    product = dense(values, weights)
    return (product + offset.to(product.dtype)).relu()


class _Recurrence(torch.autograd.Function):
    """state[t] = keep[t] * state[t - 1] + fresh[t], with one operation a step in each direction."""

    @staticmethod
    def forward(context: Any, keep: Tensor, fresh: Tensor) -> Tensor:
        states = fresh.clone()
        steps = states.unbind(1)
        for state, previous, kept in zip(steps[1:], steps, keep.unbind(1)[1:], strict=False):
            state.addcmul_(kept, previous)
        context.save_for_backward(keep, states)
        return states

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, Tensor]:
        keep, states = context.saved_tensors
        total = gradients[0].clone()
        steps = total.unbind(1)[::-1]
        for step, later, kept in zip(steps[1:], steps, keep.unbind(1)[::-1], strict=False):
            step.addcmul_(kept, later)
        by_keep = total * states.roll(1, 1)
        by_keep[:, 0].zero_()
        return by_keep, total


class Memory(nn.Module):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.gate, self.value = matrix(inputs, width, 0.3), matrix(inputs, width)
        self.gate_bias = nn.Parameter(torch.linspace(-3.0, 1.0, width))

    def forward(self, inputs: Tensor) -> Tensor:
        gates = torch.sigmoid(dense(inputs, self.gate) + self.gate_bias)
        fresh = gates * dense(inputs, self.value)
        states: Tensor = _Recurrence.apply(1 - gates, fresh)  # type: ignore[no-untyped-call]
        return states
