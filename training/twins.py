"""The network that tells a source from its twin, as `steered.twins` runs it, and its examples."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from earpoint.methods.steered import twins
from earpoint.methods.steered.layout import FRONT, UNITS_PER_PATCH
from training.layers import bias, matrix
from training.scenes import Scenes, fold_deg

UNIT_WIDTH, PATCH_WIDTH, WHOLE_WIDTH = 16, 12, 24
# The hops of a scene, and the pieces that were cut from it, mostly say the same again.
_MOST_SCENES, _HOPS_PER_EXAMPLE = 48, 8
_NEAR_DEG = 15.0


class Sides(NamedTuple):
    """What the network sees of some sources, and whether each is in front."""

    by_unit: Tensor
    traits: Tensor
    front: Tensor


class Twins(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.unit = matrix(twins.UNIT_TRAITS, UNIT_WIDTH, 1.5)
        self.unit_bias = bias(UNIT_WIDTH, value=0.1)
        self.patch = matrix(UNITS_PER_PATCH * UNIT_WIDTH, PATCH_WIDTH, 1.4)
        self.patch_bias = bias(twins.RANGES, 1, PATCH_WIDTH, value=0.1)
        self.whole = matrix(2 * twins.RANGES * PATCH_WIDTH + twins.PEAK_TRAITS, WHOLE_WIDTH)
        self.whole_bias, self.score = bias(WHOLE_WIDTH, value=0.2), matrix(WHOLE_WIDTH, 1, 0.01)

    def forward(self, by_unit: Tensor, traits: Tensor) -> Tensor:
        """Return the log-odds of the front."""
        units = (by_unit.float() @ self.unit + self.unit_bias).relu()
        patches = units.view(len(units), 2, twins.RANGES, -1, len(self.patch))
        ranges = (patches @ self.patch + self.patch_bias).relu().mean(3)
        own = (ranges + twins.MISFIT_FLOOR).log().flatten(2)
        whole = torch.cat([own - own.flip(1), (own + own.flip(1)) / 4, traits], 2)
        front, back = ((whole @ self.whole + self.whole_bias).relu() @ self.score[:, 0]).T
        log_odds: Tensor = twins.LOG_ODDS_SCALE * traits[:, 0, 0] + front - back
        return log_odds


@torch.no_grad()
def sides(scenes: Scenes, cues: Tensor, density: Tensor, share: Tensor) -> Sides | None:
    """Describe some of the peaks that are true sources."""
    tables, examples = scenes.setup.calibrated, []
    lateral_deg = torch.tensor(FRONT.azimuths_deg)
    sounding = scenes.present.any(2).any(1).nonzero()[:, 0].tolist()
    for n in sounding[:: math.ceil(len(cues) / _MOST_SCENES)]:
        found = twins.find_peaks(density[n].numpy())
        hops, places = map(torch.tensor, found)
        paths_deg = scenes.paths_deg[n, :, hops]
        misses_deg = (fold_deg(paths_deg) - lateral_deg[places]).abs()
        miss_deg, source = torch.where(scenes.present[n, :, hops], misses_deg, 180).min(0)
        true = ((miss_deg < _NEAR_DEG) & scenes.scored[n, hops]).nonzero()[:, 0]
        used = true[torch.randperm(len(true))[: density.shape[1] // _HOPS_PER_EXAMPLE]]
        if len(used):
            table = tables.phase_rad[n].numpy(), tables.level[n].numpy(), tables.gaps_deg[n].numpy()
            residuals = twins.Residuals(*table, bool(tables.recorded[n]))
            peaks = twins.Peaks(hops[used].numpy(), places[used].numpy())
            seen = residuals(peaks, cues[n].numpy(), density[n].numpy(), share[n].numpy())
            examples.append((*seen, (paths_deg[source[used], used].abs() < 90).numpy()))
    if not examples:
        return None
    by_unit, traits, front = (torch.tensor(np.concatenate(e)) for e in zip(*examples, strict=True))
    return Sides(by_unit.half(), traits, front.float())
