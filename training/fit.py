"""The training loop, with checkpoints. One thread renders scenes while the other learns."""

import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, fields
from pathlib import Path

import torch
from torch import Tensor

from earpoint.methods.contract import Grid
from earpoint.methods.steered.layout import CIRCLE, FRONT
from training.corpus import Corpus
from training.heads import HeadBank
from training.losses import WEIGHTS, Examples, example_losses, judge
from training.network import Localizer
from training.optimizer import Optimizer
from training.recognition import mirrored
from training.scenes import Scenes, mix_scenes
from training.stages import Stages, render_stages
from training.twins import Sides
from training.validation import validate

# Each step takes the next grid and number of pieces. Short pieces teach the first half second.
_ROTA = (
    (FRONT, 1), (FRONT, 8), (CIRCLE, 2), (FRONT, 1), (FRONT, 4), (CIRCLE, 8),
    (FRONT, 1), (FRONT, 8), (CIRCLE, 2), (FRONT, 1), (CIRCLE, 8), (CIRCLE, 2),
)  # fmt: skip
_STAGES_KEPT = 64
_EXAMPLES_KEPT = 400_000
_DEVICES_PER_SCENE, _SIDES_PER_SCENE = 5, 5
_WARM_UP_STEPS = 100
_COOLING_SHARE = 0.8
_STEPS_AHEAD = 3
_CHECKPOINT_EVERY_S = 240


@dataclass(frozen=True)
class Recipe:
    """A step renders `stages` new rooms on average and learns from `scenes`, at up to `rate`."""

    steps: int = 20_000
    stages: float = 1.0
    scenes: int = 12
    rate: float = 2e-3
    seed: int = 0

    def rate_at(self, step: int, first_step: int) -> float:
        cooling = (1 - step / self.steps) / _COOLING_SHARE
        return self.rate * min((step - first_step + 1) / _WARM_UP_STEPS, 1.0, cooling)


def _tensors(stages: Stages) -> list[Tensor]:
    own = (getattr(stages, field.name) for field in fields(stages)[1:])
    return [*own, *stages.devices.tensors()]


class Repertory:
    """Recent stages. Rendering is costly, and a step learns more from many rooms than from one."""

    def __init__(self, grid: Grid, bank: HeadBank, corpus: Corpus) -> None:
        self._material = grid, bank, corpus
        self._stages = render_stages(1, *self._material)
        for kept in _tensors(self._stages):
            kept.data = kept.expand(_STAGES_KEPT, *kept.shape[1:]).contiguous()
        for slot in range(1, _STAGES_KEPT):
            self._renew(torch.tensor([slot]))

    @torch.no_grad()
    def _renew(self, slots: Tensor) -> None:
        new = render_stages(len(slots), *self._material)
        for kept, fresh in zip(_tensors(self._stages), _tensors(new), strict=True):
            kept.index_copy_(0, slots, fresh)

    @torch.no_grad()
    def draw(self, recipe: Recipe, pieces: int) -> Scenes:
        slots = torch.rand(_STAGES_KEPT).argsort()[: int(recipe.stages + torch.rand(()))]
        if len(slots):
            self._renew(slots)
        stage = torch.cat([slots, torch.randint(_STAGES_KEPT, (recipe.scenes - len(slots),))])
        return mix_scenes(self._stages, stage.flip(0), pieces, self._material[0])


class Replay:
    """Past examples of one kind. Devices and their tables vary far more than those of one step."""

    def __init__(self, kept: list[Tensor] | None = None, count: int = 0) -> None:
        self.kept, self.count = kept or [], count
        self._generator = torch.Generator().manual_seed(count)

    def add(self, new: Examples | Sides) -> None:
        self.kept = self.kept or [each.new_zeros(_EXAMPLES_KEPT, *each.shape[1:]) for each in new]
        slots = (self.count + torch.arange(len(new[0]))) % _EXAMPLES_KEPT
        for kept, fresh in zip(self.kept, new, strict=True):
            kept[slots] = fresh
        self.count += len(slots)

    def draw(self, count: int) -> list[Tensor]:
        slots = torch.randint(min(self.count, _EXAMPLES_KEPT), (count,), generator=self._generator)
        return [each[slots] for each in self.kept]


def _lessons(recipe: Recipe, steps: range, bank: HeadBank, corpus: Corpus) -> Iterator[Scenes]:
    torch.manual_seed(recipe.seed * 10**7 + steps.start + 1)
    repertories = {grid.mirrored: Repertory(grid, bank, corpus) for grid in (FRONT, CIRCLE)}

    def render(step: int) -> Scenes:
        grid, pieces = _ROTA[step % len(_ROTA)]
        torch.set_flush_denormal(True)
        return repertories[grid.mirrored].draw(recipe, pieces)

    with ThreadPoolExecutor(1) as renderer:
        waiting: deque[Future[Scenes]] = deque()
        for step in steps:
            waiting.append(renderer.submit(render, step))
            if len(waiting) > _STEPS_AHEAD:
                yield waiting.popleft().result()
        yield from (each.result() for each in waiting)


def _add_gradients(network: Localizer, losses: dict[str, Tensor]) -> None:
    """Add the gradients of some losses, clipped apart from those that are already there."""
    fresh = [each for each in network.parameters() if each.grad is None]
    torch.autograd.backward(
        torch.stack([WEIGHTS[name] * each for name, each in losses.items()]).sum()
    )
    for each in fresh:
        if each.grad is not None:
            # Scenes are random, and a rare one is degenerate. It must not end the run.
            each.grad.nan_to_num_(0, 0, 0)
    torch.nn.utils.clip_grad_norm_(fresh, 2.0)


def learn(
    network: Localizer, scenes: Scenes, devices: Replay, sides: Replay, recipe: Recipe
) -> None:
    """Work out one step's gradients, from new scenes and from past examples."""
    network.zero_grad()
    outcome = judge(network, scenes)
    _add_gradients(network, outcome.losses)
    if outcome.examples is not None:
        (devices if scenes.grid.mirrored else sides).add(outcome.examples)
    if devices.count:
        drawn = Examples(*devices.draw(_DEVICES_PER_SCENE * recipe.scenes))
        drawn.seen[::2], drawn.gain_db[::2] = mirrored(drawn.seen[::2]), -drawn.gain_db[::2]
        _add_gradients(network, example_losses(network, drawn))
    if sides.count:
        past = Sides(*sides.draw(_SIDES_PER_SCENE * recipe.scenes))
        _add_gradients(network, example_losses(network, past))


def fit(
    network: Localizer,
    recipe: Recipe,
    taught: tuple[HeadBank, Corpus],
    held_out: list[Scenes],
    checkpoint: Path,
) -> None:
    """Train, going on from the checkpoint if there is one."""
    first_step, replays = 0, [Replay(), Replay()]
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        network.load_state_dict(saved["network"])
        first_step, replays = saved["step"], [Replay(*each) for each in saved["replays"]]
    optimizer, steps = Optimizer(network), range(first_step, recipe.steps)
    saved_at_s = time.monotonic()
    for step, scenes in zip(steps, _lessons(recipe, steps, *taught), strict=True):
        learn(network, scenes, replays[0], replays[1], recipe)
        optimizer.rate.fill_(recipe.rate_at(step, first_step))
        optimizer.step()

        if time.monotonic() - saved_at_s > _CHECKPOINT_EVERY_S or step + 1 == recipe.steps:
            saved_at_s, kept = time.monotonic(), [(each.kept, each.count) for each in replays]
            state = {"network": network.state_dict(), "step": step + 1, "replays": kept}
            torch.save(state, checkpoint.with_suffix(".new"))
            checkpoint.with_suffix(".new").replace(checkpoint)
            figures = (f"{name} {value:.3f}" for name, value in validate(network, held_out).items())
            print(f"step {step + 1}", *figures, flush=True)
