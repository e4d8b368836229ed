"""What training minimizes. Cross-entropy rewards honest probabilities."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from earpoint.angles import CONFIDENCE_RADIUS_DEG
from earpoint.methods.steered.layout import STEP_DEG
from training.scenes import Scenes, arc_deg

_NEARLY_SURE = 0.96


def _over_rows(each: Tensor, scenes: Scenes) -> Tensor:
    return (each.sum(2) * scenes.scored).sum() / scenes.scored.sum()


def density_loss(logits: Tensor, scenes: Scenes) -> Tensor:
    """Cross-entropy on each direction."""
    each = binary_cross_entropy_with_logits(logits, scenes.density(), reduction="none")
    return _over_rows(each, scenes)


def confidence_loss(logits: Tensor, scenes: Scenes) -> Tensor:
    """Cross-entropy on the density within 10 degrees of each direction, which users see.

    The density loss barely tells a sum of 0.85 from one of 1, yet detection turns on that.
    """
    grid_deg = torch.tensor(scenes.heads.grid.azimuths_deg).float()
    beyond_deg = arc_deg(grid_deg[:, None], grid_deg) - CONFIDENCE_RADIUS_DEG
    window = (0.5 - beyond_deg / STEP_DEG).clamp(0, 1)
    stated, true = logits.sigmoid() @ window, (scenes.density() @ window).clamp(max=1)
    capped = stated.clamp(1e-8, _NEARLY_SURE)
    # Past the cap the logarithm of the doubt goes on as a straight line, to keep its gradient.
    log_doubt = (1 - capped).log() - (stated - capped) / (1 - _NEARLY_SURE)
    each = -true * stated.clamp(1e-8, 1).log() - (1 - true) * log_doubt
    return _over_rows(each, scenes) * STEP_DEG / (2 * CONFIDENCE_RADIUS_DEG)
