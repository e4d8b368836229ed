"""Comparing the command's rows with the truth."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from benchmarks.scorecard.stage import Array, Clip

Rows: TypeAlias = list[dict[str, str]]
"""One clip's CSV rows that hold an azimuth."""

Scores: TypeAlias = Iterator[tuple[str, float]]
"""A suite's figures, named as in targets.csv, once for each room, head or device."""

SURE, WRONG_DEG = 0.7, 15
"""An answer is sure and wrong with this much confidence, and farther than this from the truth."""


def arc_deg(one_deg: ArrayLike, other_deg: ArrayLike) -> Array:
    return np.asarray(abs((np.subtract(one_deg, other_deg) + 180) % 360 - 180))


def fold_deg(azimuth_deg: ArrayLike) -> Array:
    """Mirror rear directions to the front."""
    return np.asarray(np.degrees(np.arcsin(np.sin(np.radians(azimuth_deg)))))


def percent(flags: ArrayLike) -> float:
    """Return the share that is true, which is 0 of nothing."""
    return 100 * int(np.count_nonzero(flags)) / max(np.size(flags), 1)


def column(rows: Rows, name: str) -> Array:
    """Return NaN where a cell is empty or the column is absent."""
    return np.array([float(row.get(name) or "nan") for row in rows])


def folded_deg(rows: Rows) -> Array:
    return fold_deg(column(rows, "azimuth_deg"))


def firsts(answers: Sequence[Rows], name: str, unanswered: float = 0.0) -> Array:
    """Return a column of each clip's first row. No answer is by default a guess of 0."""
    return np.array([column(rows[:1], name)[0] if rows else unanswered for rows in answers])


def truths_deg(clips: Sequence[Clip]) -> Array:
    return np.array([clip.azimuths_deg[0] for clip in clips])


def errors_deg(answers: Sequence[Rows], clips: Sequence[Clip]) -> Array:
    """Return how far each clip's first answer, folded to the front, lies from its source."""
    return arc_deg(fold_deg(firsts(answers, "azimuth_deg")), truths_deg(clips))


def count_tracks(rows: Rows) -> int:
    return len({row["source"] for row in rows})
