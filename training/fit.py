"""The training loop, with checkpoints. One core renders scenes while the other learns from them."""

import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import torch

from earpoint.files import atomic_write
from earpoint.methods.steered.layout import CIRCLE, FRONT
from training.corpus import Corpus
from training.heads import HeadBank
from training.losses import confidence_loss, density_loss
from training.network import Localizer
from training.optimizer import Optimizer
from training.scenes import Scenes, mix_scenes
from training.syllabus import Syllabus
from training.validation import validate

# Each step takes the next grid and number of pieces. Short pieces teach the first half second.
_ROTA = (
    (FRONT, 1), (FRONT, 4), (CIRCLE, 4), (FRONT, 1), (FRONT, 8),
    (FRONT, 2), (CIRCLE, 1), (FRONT, 4), (FRONT, 8),
)  # fmt: skip
_WARM_UP_STEPS = 100
_COOLING_SHARE = 0.75
_CONFIDENCE_WEIGHT = 0.3
_STEPS_AHEAD = 3
_CHECKPOINT_EVERY_S = 180


@dataclass(frozen=True)
class Recipe:
    steps: int = 24_000
    stages: int = 1
    rate: float = 2.5e-3
    seed: int = 0

    def syllabus_at(self, step: int) -> Syllabus:
        return Syllabus.at(step / self.steps)

    @property
    def prominence_steps(self) -> range:
        return range(self.steps, self.steps + self.steps // 10)

    def rate_at(self, step: int) -> float:
        cooling = (1 - step / self.steps) / _COOLING_SHARE
        return self.rate * min((step + 1) / _WARM_UP_STEPS, 1.0, cooling)


def _use_one_core() -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)


def validation_scenes(recipe: Recipe, bank: HeadBank, corpus: Corpus) -> list[Scenes]:
    _use_one_core()
    torch.manual_seed(recipe.seed)
    return [
        mix_scenes(2, 8, grid, bank, corpus, Syllabus())
        for grid in (FRONT, FRONT, FRONT, CIRCLE) * 6
    ]


def lessons(recipe: Recipe, steps: range, bank: HeadBank, corpus: Corpus) -> Iterator[Scenes]:
    def render(step: int) -> Scenes:
        # Seeding each step makes a resumed run the same as an unbroken one.
        torch.manual_seed(recipe.seed * 10**7 + step + 1)
        grid, pieces = _ROTA[step % len(_ROTA)]
        return mix_scenes(recipe.stages, pieces, grid, bank, corpus, recipe.syllabus_at(step))

    with ThreadPoolExecutor(1, initializer=_use_one_core) as renderer:
        waiting: deque[Future[Scenes]] = deque()
        for step in steps:
            waiting.append(renderer.submit(render, step))
            if len(waiting) > _STEPS_AHEAD:
                yield waiting.popleft().result()
        yield from (each.result() for each in waiting)


def fit(
    recipe: Recipe, bank: HeadBank, corpus: Corpus, held_out: list[Scenes], checkpoint: Path
) -> Localizer:
    """Train, going on from the checkpoint if there is one."""
    _use_one_core()
    torch.manual_seed(recipe.seed)
    network = Localizer()
    optimizer, first_step = Optimizer(network), 0
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        network.load_state_dict(saved["network"])
        optimizer.restore(saved["optimizer"])
        first_step = saved["step"]

    saved_at_s = time.monotonic()
    steps = range(first_step, recipe.steps)
    for step, scenes in zip(steps, lessons(recipe, steps, bank, corpus), strict=True):
        network.zero_grad()
        logits, _ = network(scenes.observation, scenes.heads)
        loss = density_loss(logits, scenes)
        if recipe.syllabus_at(step).doubt:
            loss = loss + _CONFIDENCE_WEIGHT * confidence_loss(logits, scenes)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0, error_if_nonfinite=True)
        optimizer.step(recipe.rate_at(step))

        if time.monotonic() - saved_at_s > _CHECKPOINT_EVERY_S or step + 1 == recipe.steps:
            saved_at_s = time.monotonic()
            state = {"network": network.state_dict(), "optimizer": optimizer.state()}
            with atomic_write(checkpoint) as temporary:
                torch.save({**state, "step": step + 1}, temporary)
            figures = (f"{name} {value:.3f}" for name, value in validate(network, held_out).items())
            print(f"step {step + 1}", *figures, flush=True)
    return network
