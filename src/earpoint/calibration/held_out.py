"""A calibration's error at directions that it has not learned."""

from collections.abc import Callable
from dataclasses import replace
from itertools import compress

import numpy as np

from earpoint.angles import fold_deg
from earpoint.errors import held_warnings
from earpoint.evaluation.decisions import Decisions, decide
from earpoint.methods.contract import Material, Method
from earpoint.models.model import Model
from earpoint.takes.take import Take, excerpt

Fit = Callable[[Material], Method]

_SAME_DIRECTION_DEG = 5.0
# Straight ahead follows from symmetry, so getting it right proves nothing.
_OBLIQUE_DEG = 10.0
_ENOUGH_S = 4.0


def decide_held_out(
    fit: Fit, material: Material, old: Model | None, trials: int
) -> list[Decisions]:
    """Return the answers of trial models at the directions left out of them, and then `old`'s.

    Each of one or two trials leaves out every second direction, with its rear twin, but keeps the
    outermost two. Where that leaves no direction worth testing, the list is empty.
    """
    lateral_deg = fold_deg(np.array([take.azimuth_deg for take in material.takes]))
    cells, ranks = np.unique(np.round(lateral_deg / _SAME_DIRECTION_DEG), return_inverse=True)
    inner = (ranks > 0) & (ranks < len(cells) - 1)
    oblique = inner & (np.abs(lateral_deg) >= _OBLIQUE_DEG)
    if not oblique.any():
        return []
    first = ranks % 2 == ranks[oblique].min() % 2

    takes = [_beginning(take) for take in material.takes]
    decided, mirrored = [], set()
    for left_out in filter(np.any, [inner & first, inner & ~first][:trials]):
        # The fit on everything comes next, and gives any warning that this one would.
        with held_warnings():
            trial = Model(fit(replace(material, takes=tuple(compress(takes, ~left_out)))))
        decided.append(decide([trial] if old is None else [trial, old], compress(takes, left_out)))
        mirrored.add(trial.method.grid.mirrored)
    joined = [
        Decisions(
            np.concatenate([part.true_deg for part in parts]),
            np.concatenate([part.estimated_deg for part in parts]),
        )
        for parts in zip(*decided, strict=True)
    ]
    return [decisions.folded if True in mirrored else decisions for decisions in joined]


def _beginning(take: Take) -> Take:
    """Return as much of a take as a trial needs, so that long ones cost no more."""
    spans_s = take.active_spans_s
    heard_s = np.cumsum(np.diff(spans_s)[:, 0])
    if heard_s[-1] <= _ENOUGH_S:
        return take
    last = np.searchsorted(heard_s, _ENOUGH_S)
    return excerpt(take, 0, spans_s[last, 1] - (heard_s[last] - _ENOUGH_S))
