"""The microphones that a stream may turn out to have, and the cost of mistaking one for another."""

from functools import cache, lru_cache

import numpy as np

from earpoint.heads.cues import path_round_sphere
from earpoint.heads.microphones import FRONT_DEG, Kind, Microphones
from earpoint.util.arrays import Floats

SIZE_STEP = 0.035
_WIDTH_STEP = 0.05
RANGES_M: dict[Kind, tuple[float, float]] = {
    "head": (0.049, 0.255),
    "pair": (0.029, 0.61),
    "ortf": (0.1, 0.32),
}
WIDTHS = (0.4, 3.0)


def _steps(low: float, high: float, step: float) -> list[float]:
    return [float(value) for value in np.exp(np.arange(np.log(low), np.log(high), step))]


CANDIDATES = (
    Microphones(),
    *(Microphones(kind, m) for kind, ends in RANGES_M.items() for m in _steps(*ends, SIZE_STEP)),
    *(Microphones("xy", 0.0, width) for width in _steps(*WIDTHS, _WIDTH_STEP)),
    Microphones("ms", 0.0),
)
HUMAN, MID_SIDE = 0, len(CANDIDATES) - 1
_KINDS = np.array([each.kind for each in CANDIDATES])
_SIZES = np.array([each.spacing_m or each.width for each in CANDIDATES])

GROSS_MISTAKE = 0.2
_WORST_MISTAKE = 0.4
_OTHER_SHAPE = 0.05
# The average head fits people better than a size estimated from a moment of sound does.
_NEEDLESS_SCALING = 0.02
# Sound goes round a head, so its delay at 45 degrees is that of a slightly wider bare pair.
_HEAD_DETOUR = 1.06


@cache
def mistakes() -> Floats:
    """Return (true, assumed) costs: about the share by which a mistake scales the angles."""
    sizes = np.log(_SIZES) + np.log(_HEAD_DETOUR) * (_KINDS == "head")
    families = (_KINDS == "xy") + 2 * (_KINDS == "ms")
    costs = np.abs(sizes[:, None] - sizes) + _OTHER_SHAPE * (_KINDS[:, None] != _KINDS)
    costs[HUMAN, 1:] += _NEEDLESS_SCALING
    costs[families[:, None] != families] = _WORST_MISTAKE
    limited: Floats = np.minimum(costs, _WORST_MISTAKE).astype(np.float32)
    return limited


@lru_cache(maxsize=32)
def misses_deg(assumed: int) -> Floats:
    """Say how far off an answer would be, as (frontal directions, true candidates)."""
    cues = _SIZES[assumed] * _cue_law(_KINDS[assumed]) / _SIZES[:, None]
    true_deg = np.empty_like(cues)
    for kind in set(_KINDS):
        rows = kind == _KINDS
        true_deg[rows] = np.interp(cues[rows], _cue_law(kind), FRONT_DEG)
    # Between a delay and a level there is no law, and only straight ahead is safe.
    alike = np.isin(_KINDS, [*RANGES_M]) == (_KINDS[assumed] in RANGES_M)
    misses: Floats = np.abs(true_deg * alike[:, None] - FRONT_DEG).T
    return misses


def _cue_law(kind: Kind) -> Floats:
    """The delay or the level difference at unit size."""
    if kind == "head":
        return path_round_sphere(FRONT_DEG) / 2
    law: Floats = np.sin(np.radians(FRONT_DEG)) if kind in RANGES_M else np.radians(FRONT_DEG)
    return law
