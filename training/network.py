"""The networks in torch, batched over scenes.

Parameter names and arithmetic match `earpoint.methods.steered`, which runs them in NumPy.
"""

from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor, nn

from earpoint.methods.contract import Grid
from earpoint.methods.steered import decoding, features, layout, steering, weighting
from training.frontend import Ego, Observation, Tables, describe
from training.layers import Memory, bias, dense, layer, matrix, select
from training.recognition import Recognition
from training.twins import Twins

UNIT_WIDTH, PATCH_WIDTH, PATCH_MEMORY_WIDTH = 16, 56, 32
SQUEEZE_WIDTH, SCENE_WIDTH, SCENE_MEMORY_WIDTH, SPREAD_WIDTH = 4, 96, 48, 8
DIRECTION_WIDTH, DIRECTION_MEMORY_WIDTH = 32, 24
PROMINENCE_WIDTH = 64
DIRECTION_TRAITS, BAND_TRAITS = 19, 2 * layout.BANDS + 2
TILE = layout.FRAMES_PER_HOP * layout.UNITS_PER_PATCH
TRUSTS = steering.CUES + 2
MATCHES = steering.CUES * layout.BANDS
SCENE = SCENE_WIDTH + SCENE_MEMORY_WIDTH
CONTEXT = 2 * MATCHES + SCENE


class Weighting(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        units, patches = layout.UNITS, layout.PATCHES
        self.unit = matrix(features.FEATURES + features.EGO_FEATURES, UNIT_WIDTH, 1.4)
        self.unit_bias = bias(units, UNIT_WIDTH, value=0.2)
        self.patch = matrix(TILE * UNIT_WIDTH, PATCH_WIDTH)
        self.patch_bias = bias(patches, PATCH_WIDTH, value=0.2)
        self.ego_bias = bias(2, patches, PATCH_WIDTH)
        self.patch_memory = Memory(PATCH_WIDTH, PATCH_MEMORY_WIDTH)
        self.squeeze = matrix(PATCH_WIDTH, SQUEEZE_WIDTH)
        self.scene = matrix(patches * SQUEEZE_WIDTH, SCENE_WIDTH)
        self.scene_bias = bias(SCENE_WIDTH, value=0.2)
        self.settling_bias = nn.Parameter(torch.randn(SCENE_WIDTH))
        self.scene_memory = Memory(SCENE_WIDTH, SCENE_MEMORY_WIDTH)
        self.spread = matrix(SCENE, patches * SPREAD_WIDTH)
        self.mix = matrix(PATCH_WIDTH + PATCH_MEMORY_WIDTH + SPREAD_WIDTH, PATCH_WIDTH)
        self.mix_bias = bias(patches, PATCH_WIDTH, value=0.2)
        self.hint = matrix(PATCH_WIDTH, TRUSTS * TILE, 0.5)
        self.trust = matrix(UNIT_WIDTH, TRUSTS, 0.5)
        self.trust_bias = nn.Parameter(torch.tensor([-1.0] * steering.CUES + [0.0, 0.0]))

    def forward(self, seen: Tensor, ego: Ego) -> tuple[Tensor, Tensor]:
        """Return (trusts, scenes, frames, units) trust and the (scenes, hops, n) scene."""
        scenes, frames = seen.shape[:2]
        hops, count = frames // layout.FRAMES_PER_HOP, layout.PATCHES
        units = layer(seen, self.unit, self.unit_bias)
        tiles = units.view(scenes, hops, layout.FRAMES_PER_HOP, count, -1).transpose(2, 3)
        ego_bias = (torch.stack([ego.known, ego.varies], 1)[..., None, None] * self.ego_bias).sum(1)
        patches = layer(tiles.flatten(3), self.patch, self.patch_bias + ego_bias[:, None])
        settling = torch.exp(-torch.arange(hops)[:, None] / weighting.SETTLING_HOPS)
        scene_bias = self.scene_bias + settling * self.settling_bias
        scene = layer(dense(patches, self.squeeze).flatten(2), self.scene, scene_bias)
        scene = torch.cat([scene, self.scene_memory(scene)], 2)
        spread = (scene @ self.spread).view(scenes, hops, count, -1)
        known = torch.cat([patches, self.patch_memory(patches).to(patches.dtype), spread], 3)
        hints = dense(layer(known, self.mix, self.mix_bias), self.hint)
        hints = hints.view(scenes, hops, count, TRUSTS, layout.FRAMES_PER_HOP, -1)
        hints = hints.permute(3, 0, 1, 4, 2, 5).reshape(TRUSTS, scenes, frames, -1)
        own = dense(units, self.trust).movedim(3, 0)
        return (hints + own + self.trust_bias.view(-1, 1, 1, 1)).sigmoid(), scene


@cache
def _neighbours(directions: int, reach: int, count: int) -> Tensor:
    grid = layout.FRONT if directions == len(layout.FRONT.azimuths_deg) else layout.CIRCLE
    return torch.tensor(layout.neighbours(grid, reach)[:, :count]).flatten()


def _around(values: Tensor, reach: int, count: int) -> Tensor:
    chosen = select(values.flatten(0, 1), _neighbours(values.shape[2], reach, count))
    return chosen.view(*values.shape[:3], -1)


class Block(nn.Module):
    def __init__(self, reach: int) -> None:
        super().__init__()
        width, held = DIRECTION_WIDTH, DIRECTION_MEMORY_WIDTH
        self.reach, self.memory = reach, Memory(width, held)
        self.nearby, self.own = matrix(4 * held, width), matrix(width, width, 0.5)
        self.best, self.bias = matrix(held, width, 0.5), bias(width, value=0.3)
        self.back = matrix(width, width, 0.5)

    def forward(self, hidden: Tensor) -> Tensor:
        held = self.memory(hidden)
        best = held.max(2, keepdim=True).values
        mixed = dense(_around(held - best, self.reach, 4), self.nearby) + dense(hidden, self.own)
        return hidden + dense((mixed + (best @ self.best + self.bias)).relu_(), self.back)


class Prominence(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        width, inputs = PROMINENCE_WIDTH, 3 * DIRECTION_WIDTH + MATCHES + CONTEXT
        self.seen, self.seen_bias = matrix(inputs, width, 0.5), bias(width, value=0.2)
        self.memory = Memory(width, width)
        self.mix, self.mix_bias = matrix(2 * width, width), bias(width, value=0.2)
        self.logit, self.logit_bias = matrix(width, 1, 0.5), bias(1)

    def forward(self, at_best: Tensor) -> Tensor:
        seen = (at_best @ self.seen + self.seen_bias).relu()
        mixed = (torch.cat([seen, self.memory(seen)], 2) @ self.mix + self.mix_bias).relu()
        return (mixed @ self.logit)[..., 0] + self.logit_bias


class Decoding(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        width = DIRECTION_WIDTH
        self.matches, self.traits = matrix(MATCHES, width), matrix(DIRECTION_TRAITS, width, 0.5)
        self.context, self.bias = matrix(CONTEXT, width, 0.2), bias(width)
        self.blocks = nn.ModuleList(Block(reach) for reach in decoding.REACHES)
        self.final, self.final_best = matrix(3 * width, width), matrix(width, width, 0.3)
        self.final_bias = bias(width, value=0.2)
        self.answer = matrix(width, 5, 0.5)
        self.answer_bias = nn.Parameter(torch.tensor([-3.7, 2.0, -1.0, 0.0, 0.0]))

    def forward(self, matches: Tensor, context: Tensor, traits: Tensor) -> tuple[Tensor, Tensor]:
        """Return the (scenes, hops, directions, 5) answers, and all that is known at the best."""
        hidden = dense(matches, self.matches) + (traits @ self.traits + self.bias)[:, None]
        hidden = hidden + (context @ self.context)[:, :, None]
        for block in self.blocks:
            hidden = block(hidden)
        highest = hidden.max(2).values
        overall = (highest @ self.final_best + self.final_bias)[:, :, None]
        mixed = layer(_around(hidden, decoding.REACHES[-1], 3), self.final, overall)
        answers = dense(mixed, self.answer) + self.answer_bias
        peak = answers[..., 0].argmax(2)[..., None, None]
        known = [
            each.take_along_dim(peak, 2)[:, :, 0] for each in (hidden, mixed, matches.detach())
        ]
        return answers, torch.cat([*known, highest, context], 2)


class Emphasis(nn.Module):
    """How much each cue and band counts with a table. Phase says nothing on a coincident pair."""

    def __init__(self) -> None:
        super().__init__()
        self.seen, self.seen_bias = matrix(BAND_TRAITS, 32), bias(32, value=0.2)
        self.gains = matrix(32, MATCHES, 0.1)

    def forward(self, bands: Tensor) -> Tensor:
        hidden = (bands @ self.seen + self.seen_bias).relu()
        return (steering.MOST_EMPHASIS * (hidden @ self.gains).tanh()).exp()


class Answers(NamedTuple):
    """(scenes, hops, directions), and (scenes, hops) for prominence."""

    density_logit: Tensor
    log_margin_deg: Tensor
    log_share: Tensor
    salience_logit: Tensor
    confidence_logit: Tensor
    prominence_logit: Tensor


class Locator(nn.Module):
    """All that meets a table. Frontal tables have one, and those that go all round another."""

    def __init__(self) -> None:
        super().__init__()
        self.emphasis, self.decoding, self.prominence = Emphasis(), Decoding(), Prominence()

    def forward(
        self, cues: Tensor, totals: Tensor, scene: Tensor, tables: Tables, ego: Ego
    ) -> Answers:
        templates, traits, bands = describe(tables, ego)
        gains = self.emphasis(bands).view(-1, steering.CUES, 1, 1, layout.BANDS, 1)
        by_band = templates.unflatten(4, (layout.BANDS, -1))
        by_band = by_band * (steering.MATCH_SCALE * gains).movedim(0, 2)
        matches = torch.einsum("srcbpu,cpsdbu->srdcb", cues, by_band).flatten(3)
        context = torch.cat([totals, scene, matches[:, :, -1]], 2)
        answers, at_best = self.decoding(matches[:, :, :-1], context, traits)
        density, margin, share, salience, confidence = answers.unbind(3)
        return Answers(density, margin, share, salience, confidence, self.prominence(at_best))


class Localizer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.weighting, self.recognition = Weighting(), Recognition()
        self.front, self.circle, self.twins = Locator(), Locator(), Twins()

    def weigh(self, observation: Observation, ego: Ego) -> tuple[Tensor, Tensor]:
        # Trust needs few digits, so half precision is free speed. Angles need all of theirs.
        with torch.autocast(ego.known.device.type, torch.bfloat16, self.training, False):
            trust, scene = self.weighting(observation.features, ego)
        return trust.float(), scene.float()

    def locator(self, grid: Grid) -> Locator:
        return self.front if grid.mirrored else self.circle
