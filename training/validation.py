"""Figures on heads, voices and noises that training never meets. Models are chosen by these."""

import torch
from torch import Tensor

from earpoint.angles import CONFIDENCE_RADIUS_DEG
from earpoint.methods.steered.layout import STEP_DEG
from training.losses import confidence_loss, density_loss
from training.network import Localizer
from training.scenes import Scenes, arc_deg


def _answers(density: Tensor, grid_deg: Tensor) -> tuple[Tensor, Tensor]:
    """The mean direction around the best peak, and the density there."""
    near = arc_deg(grid_deg[:, None], grid_deg)
    peak_deg = grid_deg[(density @ (1 - near / 2 / STEP_DEG).clamp(min=0)).argmax(1)]
    offsets_deg = (grid_deg - peak_deg[:, None] + 180) % 360 - 180
    around = density * (offsets_deg.abs() <= CONFIDENCE_RADIUS_DEG)
    return peak_deg + (around * offsets_deg).sum(1) / around.sum(1), around.sum(1).clamp(max=1)


@torch.no_grad()
def validate(network: Localizer, batches: list[Scenes]) -> dict[str, float]:
    """Score the last row of half-second clips."""
    pooled: dict[str, list[Tensor]] = {}
    for scenes in batches:
        logits, heads = network(scenes.observation, scenes.heads)[0], scenes.heads
        answer_deg, confidence = _answers(
            logits[:, -1].sigmoid(), torch.tensor(heads.grid.azimuths_deg).float()
        )
        present, whole = scenes.present[:, :, -1], scenes.scored[:, -1]
        truth_deg = (scenes.paths_deg[:, :, -1] * present).sum(1)
        error_deg = arc_deg(answer_deg, truth_deg)
        alone = (present.sum(1) == 1) & whole
        noisy, quiet = alone & (scenes.snr_db.abs() < 3), alone & (scenes.snr_db > 20)
        generic = heads.generic > 0
        figures = {
            each.__name__: each(logits, scenes)[None] for each in (density_loss, confidence_loss)
        }
        if heads.grid.mirrored:
            figures["noisy_deg"] = error_deg[noisy & ~generic]
            figures["quiet_deg"] = error_deg[quiet & ~generic]
            figures["builtin_noisy_deg"] = error_deg[noisy & generic]
            figures["builtin_quiet_deg"] = error_deg[quiet & generic]
            figures["false_alarm_pct"] = 100.0 * (confidence > 0.5)[~present.any(1) & whole]
        else:
            flipped = arc_deg(answer_deg, 180 - truth_deg) < error_deg
            figures["front_back_pct"] = 100.0 * flipped[alone & (scenes.snr_db > 5)]
        for name, values in figures.items():
            pooled.setdefault(name, []).append(values)
    return {name: float(torch.cat(values).mean()) for name, values in pooled.items()}
