"""The few kinds of layer that the networks are made of."""

import math
from typing import Any

import torch
from torch import Tensor, nn


def matrix(inputs: int, outputs: int, gain: float = 1.0) -> nn.Parameter:
    return nn.Parameter(torch.randn(inputs, outputs) * gain / math.sqrt(inputs))


def bias(*shape: int, value: float = 0.0) -> nn.Parameter:
    return nn.Parameter(torch.full(shape, value))


def product(left: Tensor, right: Tensor) -> Tensor:
    """Multiply without a gradient. On tall, narrow matrices NumPy's BLAS is twice as fast."""
    return torch.from_numpy(left.detach().numpy() @ right.detach().numpy())


class _Dense(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, weights: Tensor) -> Tensor:
        context.save_for_backward(rows, weights)
        return product(rows, weights)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, Tensor]:
        (rows, weights), gradient = context.saved_tensors, gradients[0].contiguous()
        return product(gradient, weights.T), product(rows.T, gradient)


def dense(values: Tensor, weights: Tensor) -> Tensor:
    """Multiply the last axis by a matrix."""
    if torch.is_autocast_enabled("cpu"):
        flat = values.reshape(len(values), -1, values.shape[-1])
        result = torch.bmm(flat, weights.expand(len(flat), -1, -1))
    else:
        result = _Dense.apply(values.flatten(0, -2), weights)  # type: ignore[no-untyped-call]
    return result.view(*values.shape[:-1], -1)


def layer(values: Tensor, weights: Tensor, offset: Tensor) -> Tensor:
    mixed = dense(values, weights)
    return (mixed + offset.to(mixed.dtype)).relu_()


class _Selection(torch.autograd.Function):
    """The gradient is a product with a one-hot matrix, which is faster than scattering."""

    @staticmethod
    def forward(context: Any, values: Tensor, rows: Tensor) -> Tensor:
        context.one_hot = torch.eye(values.shape[1])[:, rows]
        return values.index_select(1, rows)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return product(context.one_hot, gradients[0].contiguous()), None


def select(values: Tensor, rows: Tensor) -> Tensor:
    """Take some rows of each matrix in a batch."""
    chosen: Tensor = _Selection.apply(values, rows)  # type: ignore[no-untyped-call]
    return chosen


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
