"""The two networks in torch, batched over scenes.

Parameter names and arithmetic match `earpoint.methods.steered`, which runs them in NumPy.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import relu

from earpoint.methods.contract import Grid
from earpoint.methods.steered import decoding, features, layout, steering
from training.frontend import Heads, Observation, match

UNIT_WIDTH, PATCH_WIDTH, SCENE_WIDTH, HINT_WIDTH = 16, 56, 64, 4
SQUEEZE_WIDTH, SPREAD_WIDTH, MEMORY_WIDTH = 4, 8, 32
DIRECTION_WIDTH, DIRECTION_MEMORY_WIDTH = 32, 24
DIRECTION_TRAITS = 13
TILE = layout.FRAMES_PER_ROW * layout.UNITS_PER_PATCH


def matrix(inputs: int, outputs: int, gain: float = 1.0) -> nn.Parameter:
    return nn.Parameter(torch.randn(inputs, outputs) * gain / inputs**0.5)


def bias(*shape: int, value: float = 0.0) -> nn.Parameter:
    return nn.Parameter(torch.full(shape, value))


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
        by_keep[:, 0] = 0
        return by_keep, total


def _layer(values: Tensor, weights: Tensor, offset: Tensor) -> Tensor:
    product = values @ weights
    return product.add_(offset.to(product.dtype)).relu_()


class Memory(nn.Module):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.gate, self.value = matrix(inputs, width, 0.3), matrix(inputs, width)
        self.gate_bias = nn.Parameter(torch.linspace(-3.0, 1.0, width))

    def forward(self, inputs: Tensor) -> Tensor:
        gates = torch.sigmoid(inputs @ self.gate + self.gate_bias)
        states: Tensor = _Recurrence.apply(1 - gates, gates * (inputs @ self.value))
        return states


class Weighting(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        units, patches = layout.UNITS, layout.PATCHES
        self.unit = matrix(features.FEATURES + features.EGO_FEATURES, UNIT_WIDTH, 1.4)
        self.unit_bias = bias(units, UNIT_WIDTH, value=0.2)
        self.patch = matrix(TILE * UNIT_WIDTH, PATCH_WIDTH)
        self.patch_bias = bias(patches, PATCH_WIDTH, value=0.2)
        self.generic_bias = bias(patches, PATCH_WIDTH)
        self.patch_memory = Memory(PATCH_WIDTH, MEMORY_WIDTH)
        self.squeeze = matrix(PATCH_WIDTH, SQUEEZE_WIDTH)
        self.scene = matrix(patches * SQUEEZE_WIDTH, SCENE_WIDTH)
        self.scene_bias = bias(SCENE_WIDTH, value=0.2)
        self.scene_memory = Memory(SCENE_WIDTH, MEMORY_WIDTH)
        self.spread = matrix(SCENE_WIDTH + MEMORY_WIDTH, patches * SPREAD_WIDTH)
        self.mix = matrix(PATCH_WIDTH + MEMORY_WIDTH + SPREAD_WIDTH, PATCH_WIDTH)
        self.mix_bias = bias(patches, PATCH_WIDTH, value=0.2)
        self.hint = matrix(PATCH_WIDTH, TILE * HINT_WIDTH)
        self.refine = matrix(UNIT_WIDTH, UNIT_WIDTH)
        self.refine_hint = matrix(HINT_WIDTH, UNIT_WIDTH, 0.5)
        self.refine_bias = bias(units, UNIT_WIDTH, value=0.2)
        self.trust = matrix(UNIT_WIDTH, steering.CUES + 2, 0.5)
        self.trust_bias = nn.Parameter(torch.tensor([-1.0] * steering.CUES + [0.0, 0.0]))

    def forward(self, seen: Tensor, generic: Tensor) -> tuple[Tensor, Tensor]:
        scenes, frames = seen.shape[:2]
        rows, patch_count = frames // layout.FRAMES_PER_ROW, layout.PATCHES
        units = _layer(seen, self.unit, self.unit_bias)
        tiles = units.view(scenes, rows, layout.FRAMES_PER_ROW, patch_count, -1).transpose(2, 3)
        patch_bias = self.patch_bias + generic[:, None, None, None] * self.generic_bias
        patches = _layer(tiles.flatten(3), self.patch, patch_bias)
        scene = _layer((patches @ self.squeeze).flatten(2), self.scene, self.scene_bias)
        scene = torch.cat([scene, self.scene_memory(scene)], 2)
        spread = (scene @ self.spread).view(scenes, rows, patch_count, -1)
        known = torch.cat([patches, self.patch_memory(patches).to(patches.dtype), spread], 3)
        hints = _layer(known, self.mix, self.mix_bias) @ self.hint
        hints = hints.view(scenes, rows, patch_count, layout.FRAMES_PER_ROW, -1).transpose(2, 3)
        hints = hints.reshape(scenes, frames, layout.UNITS, -1)
        both = torch.cat([self.refine, self.refine_hint])
        refined = _layer(torch.cat([units, hints], 3), both, self.refine_bias)
        return torch.sigmoid(refined @ self.trust + self.trust_bias), scene


def _selection(grid: Grid, reach: int, count: int) -> Tensor:
    """Neighbours as a one-hot matrix: a product's gradient is faster than that of indexing."""
    index = torch.from_numpy(layout.neighbours(grid, reach)[:, :count]).flatten()
    return torch.eye(len(grid.azimuths_deg))[index]


class Neighbours(nn.Module):
    front: Tensor
    circle: Tensor

    def __init__(self, reach: int, count: int) -> None:
        super().__init__()
        self.register_buffer("front", _selection(layout.FRONT, reach, count), persistent=False)
        self.register_buffer("circle", _selection(layout.CIRCLE, reach, count), persistent=False)

    def forward(self, values: Tensor) -> Tensor:
        selection = self.front if values.shape[2] == self.front.shape[1] else self.circle
        flat = values.flatten(0, 1)
        return torch.bmm(selection.expand(len(flat), -1, -1), flat).view(*values.shape[:3], -1)


class Block(nn.Module):
    def __init__(self, reach: int) -> None:
        super().__init__()
        width, held = DIRECTION_WIDTH, DIRECTION_MEMORY_WIDTH
        self.memory, self.around = Memory(width, held), Neighbours(reach, 4)
        self.nearby, self.own = matrix(4 * held, width), matrix(width, width, 0.5)
        self.best, self.bias = matrix(held, width, 0.5), bias(width, value=0.3)
        self.back = matrix(width, width, 0.5)

    def forward(self, hidden: Tensor) -> Tensor:
        held = self.memory(hidden)
        best = held.max(2, keepdim=True).values
        mixed = self.around(held - best) @ self.nearby + hidden @ self.own
        return hidden + relu(mixed + (best @ self.best + self.bias)) @ self.back


class Decoding(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        width, matches = DIRECTION_WIDTH, steering.CUES * layout.BANDS
        self.matches, self.traits = matrix(matches, width), matrix(DIRECTION_TRAITS, width, 0.5)
        self.context = matrix(matches + SCENE_WIDTH + MEMORY_WIDTH, width, 0.2)
        self.bias = bias(width)
        self.blocks = nn.ModuleList(Block(reach) for reach in decoding.REACHES)
        self.around = Neighbours(decoding.REACHES[-1], 3)
        self.final, self.final_best = matrix(3 * width, width), matrix(width, width, 0.3)
        self.final_bias = bias(width, value=0.2)
        self.logit, self.logit_bias = matrix(width, 1, 0.5), bias(1, value=-3.7)

    def forward(
        self, matches: Tensor, totals: Tensor, scene: Tensor, traits: Tensor
    ) -> tuple[Tensor, Tensor]:
        hidden = matches @ self.matches + (traits @ self.traits + self.bias)[:, None]
        hidden = hidden + (torch.cat([totals, scene], 2) @ self.context)[:, :, None]
        for block in self.blocks:
            hidden = block(hidden)
        best = hidden.max(2, keepdim=True).values @ self.final_best + self.final_bias
        mixed = relu(self.around(hidden) @ self.final + best)
        logits = (mixed @ self.logit)[..., 0] + self.logit_bias
        peak = logits.argmax(2)[..., None, None]
        known = [
            each.detach().take_along_dim(peak, 2)[:, :, 0] for each in (hidden, mixed, matches)
        ]
        return logits, torch.cat([*known, totals, scene], 2)


class Localizer(nn.Module):
    """Gives the (scenes, rows, directions) logits of the density, and what is known at the peak."""

    def __init__(self) -> None:
        super().__init__()
        self.weighting, self.decoding = Weighting(), Decoding()

    def forward(self, observation: Observation, heads: Heads) -> tuple[Tensor, Tensor]:
        # Trust needs few digits, so half precision is free speed. Angles need all of theirs.
        with torch.autocast(
            heads.level.device.type, torch.bfloat16, self.training, cache_enabled=False
        ):
            trust, scene = self.weighting(observation.features, heads.generic)
        matches, totals, traits = match(observation, trust.float(), heads)
        return self.decoding.forward(matches, totals, scene.float(), traits)
