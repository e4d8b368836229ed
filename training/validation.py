"""Figures on heads, voices and noises that training never meets. Models are chosen by these."""

from collections import defaultdict
from collections.abc import Iterator

import torch
from torch import Tensor

from earpoint.methods.steered.layout import CIRCLE, FRONT
from training.corpus import Corpus
from training.devices import HUMAN, KINDS, MS
from training.heads import HeadBank
from training.losses import Outcome, example_losses, judge, peaks, true_candidates
from training.network import Localizer
from training.recognition import mistake_costs
from training.scenes import Scenes, arc_deg, draw_scenes, fold_deg
from training.twins import Sides

_STAGES_AT_ONCE = 4


def validation_scenes(stages: int, bank: HeadBank, corpus: Corpus) -> list[Scenes]:
    torch.manual_seed(0)
    kinds = (FRONT, 8), (FRONT, 1), (FRONT, 1), (CIRCLE, 2)
    rounds = range(0, stages, _STAGES_AT_ONCE)
    return [
        draw_scenes(_STAGES_AT_ONCE, 3, pieces, grid, bank, corpus)
        for _ in rounds
        for grid, pieces in kinds
    ]


def _figures(scenes: Scenes, outcome: Outcome) -> Iterator[tuple[str, Tensor]]:
    """Score each clip's last hop."""
    heights, means_deg, _ = peaks(outcome.answers.density_logit[:, -1].sigmoid(), scenes)
    answer_deg = means_deg.gather(1, heights.argmax(1, keepdim=True))[:, 0]
    present, setup, snr_db = scenes.present[:, :, -1], scenes.setup, scenes.snr_db
    truth_deg = (scenes.paths_deg[:, :, -1] * present).sum(1)
    error_deg = (fold_deg(answer_deg) - fold_deg(truth_deg)).abs()
    alone, human = (present.sum(1) == 1) & scenes.scored[:, -1], setup.kind == HUMAN
    if not scenes.grid.mirrored:
        flipped = arc_deg(answer_deg, 180 - truth_deg) < arc_deg(answer_deg, truth_deg)
        yield "front_back_pct", 100.0 * flipped[alone & (snr_db > 5)]
        yield "circle_density", outcome.losses["density"][None]
    elif scenes.scored.shape[1] <= 8:
        yield from ((name, loss[None]) for name, loss in outcome.losses.items())
        for name, within in (("noisy", snr_db.abs() < 3), ("quiet", snr_db > 20)):
            yield f"{name}_deg", error_deg[alone & human & within & ~setup.unannounced]
            yield f"auto_{name}_deg", error_deg[alone & human & within & setup.unannounced]
    else:
        yield "long_density", outcome.losses["density"][None]
        clear = scenes.present.any(2).any(1) & (snr_db > 10)
        mistake = (
            true_candidates(setup.kind, setup.size) * mistake_costs().T[outcome.candidate]
        ).sum(1)
        for kind in range(MS):
            yield f"{KINDS[kind]}_mistake", mistake[clear & (setup.kind == kind)]
        yield "unknown_deg", error_deg[alone & clear & ~human & setup.unannounced]


@torch.no_grad()
def validate(network: Localizer, batches: list[Scenes]) -> dict[str, float]:
    pooled = defaultdict(list)
    for scenes in batches:
        outcome = judge(network, scenes)
        for name, values in _figures(scenes, outcome):
            pooled[name].append(values)
        if isinstance(outcome.examples, Sides):
            pooled["side"].append(example_losses(network, outcome.examples)["side"][None])
    return {name: float(torch.cat(values).mean()) for name, values in pooled.items()}
