"""The training loop, with checkpoints."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch

from earpoint.files import atomic_write
from earpoint.methods.contract import Grid
from earpoint.methods.steered.layout import CIRCLE, FRONT
from training.corpus import Corpus
from training.heads import HeadBank
from training.network import Localizer
from training.optimizer import Optimizer
from training.scenes import Scenes, mix_scenes
from training.validation import loss, validate

# Each step takes the next grid and number of pieces. Short pieces teach the first half second.
_ROTA = ((FRONT, 1), (FRONT, 4), (CIRCLE, 4), (FRONT, 1), (FRONT, 8), (FRONT, 2), (CIRCLE, 1))
_WARM_UP_STEPS = 100
_COOLING_SHARE = 0.6
_CHECKPOINT_EVERY_S = 60


@dataclass(frozen=True)
class Recipe:
    steps: int = 60_000
    stages: int = 24
    rate: float = 6e-3
    seed: int = 0

    def rate_at(self, step: int) -> float:
        cooling = (1 - step / self.steps) / _COOLING_SHARE
        return self.rate * min((step + 1) / _WARM_UP_STEPS, 1.0, cooling)


def validation_scenes(recipe: Recipe, bank: HeadBank, corpus: Corpus) -> list[Scenes]:
    torch.manual_seed(recipe.seed)
    return [mix_scenes(recipe.stages, 8, grid, bank, corpus) for grid in (FRONT, FRONT, CIRCLE) * 3]


def _replayed(work: Callable[[], None], memory: "torch.cuda._POOL_HANDLE") -> Callable[[], None]:
    """Record GPU work once. Launching its thousands of small kernels anew would take longer."""
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        work()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, pool=memory, stream=side):
        work()
    return graph.replay


def gradient_jobs(
    network: Localizer, stages: int, bank: HeadBank, corpus: Corpus
) -> list[Callable[[], None]]:
    """Return, for each turn of the rota, a job that renders scenes and leaves their gradient."""

    def job(grid: Grid, pieces: int) -> None:
        scenes = mix_scenes(stages, pieces, grid, bank, corpus)
        network.zero_grad(set_to_none=False)
        loss(network(scenes.audio, scenes.heads), scenes).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)

    jobs: list[Callable[[], None]] = [partial(job, *turn) for turn in _ROTA]
    if torch.get_default_device().type != "cuda":
        return jobs
    memory = torch.cuda.graph_pool_handle()
    return [_replayed(each, memory) for each in jobs]


def fit(
    recipe: Recipe, bank: HeadBank, corpus: Corpus, held_out: list[Scenes], checkpoint: Path
) -> Localizer:
    """Train, going on from the checkpoint if there is one."""
    torch.manual_seed(recipe.seed)
    network = Localizer()
    optimizer, first_step = Optimizer(network), 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=torch.get_default_device())
        network.load_state_dict(saved["network"])
        optimizer.restore(saved["optimizer"])
        first_step = saved["step"]

    jobs = gradient_jobs(network, recipe.stages, bank, corpus)
    saved_at_s = time.monotonic()
    for step in range(first_step, recipe.steps):
        # Seeding each step makes a resumed run the same as an unbroken one.
        torch.manual_seed(recipe.seed * 10**7 + step + 1)
        jobs[step % len(jobs)]()
        optimizer.step(recipe.rate_at(step))

        if time.monotonic() - saved_at_s > _CHECKPOINT_EVERY_S or step + 1 == recipe.steps:
            saved_at_s = time.monotonic()
            state = {"network": network.state_dict(), "optimizer": optimizer.state()}
            with atomic_write(checkpoint) as temporary:
                torch.save({**state, "step": step + 1}, temporary)
            figures = validate(network, held_out).items()
            print(
                f"step {step + 1}", *(f"{name} {value:.3f}" for name, value in figures), flush=True
            )
    return network
