"""How good a summary's guess is, where no source was sure and an answer was forced.

A row's confidence allows for several sources, so a rival elsewhere costs it little. A guess stands
for the only source, and is as good as its share of all that could be that source.
"""

import math

import numpy as np

from earpoint.angles import CONFIDENCE_RADIUS_DEG, arc_deg
from earpoint.methods.contract import Grid
from earpoint.tracking.estimates import Evidence

# Salience covers half a second. Until then each frame holds all that the ones before it did.
_SALIENCE_S = 0.5
_SUPERSEDED_POWER = 16
# Even in hiss some direction has the most salience. The rows know better, so their odds count too.
_ROWS_POWER = 0.25


class Guess:
    """The mean salience over time, where something stood out. `log_odds` corrects its doubt."""

    def __init__(self, grid: Grid, hop_s: float, log_odds: float) -> None:
        self._azimuths_deg, self._hop_s, self._odds = grid.azimuths_deg, hop_s, math.exp(log_odds)
        self._salience = np.zeros(len(grid.azimuths_deg))
        self._heard_s = 0.0

    def add(self, evidence: Evidence) -> None:
        heard = evidence.density.any(axis=1)
        salience, prominence = (evidence.measures[n][heard] for n in ("salience", "prominence"))
        heard_s = self._heard_s + self._hop_s * np.arange(1, len(salience) + 1)
        self._heard_s += self._hop_s * len(salience)
        weights = np.minimum(heard_s / _SALIENCE_S, 1) ** _SUPERSEDED_POWER
        self._salience += weights * (prominence[:, 0] + 1e-6) / salience.sum(axis=1) @ salience

    def confidence(self, azimuth_deg: float, of_rows: float) -> float:
        step_deg = self._azimuths_deg[1] - self._azimuths_deg[0]
        beyond_deg = arc_deg(self._azimuths_deg, azimuth_deg) - CONFIDENCE_RADIUS_DEG
        near = (0.5 - beyond_deg / step_deg).clip(0, 1)
        inside = self._salience @ near * of_rows**_ROWS_POWER * self._odds
        outside = self._salience @ (1 - near) * max(1 - of_rows, 0) ** _ROWS_POWER
        return float(inside / (inside + outside + 1e-300))
