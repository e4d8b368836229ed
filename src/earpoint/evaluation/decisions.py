"""Models' decisions on takes, window by window, and the error measures that follow from them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from earpoint.angles import arc_deg, fold_deg, wrap_deg
from earpoint.audio.sound import Sound
from earpoint.errors import EarpointError
from earpoint.models.model import Model
from earpoint.takes.take import Take, excerpt, total_s
from earpoint.util.arrays import Flags, Floats

WINDOW_S = 0.5

_RUN_UP_S = 0.02
_SMALLEST_SHARE_OF_FULLEST = 0.3


class Score(NamedTuple):
    """Error measures over some decisions.

    Attributes
    ----------
    error_pct
        Ben-Reuven & Singer's Err: the share of answers in the wrong class, the classes being the
        labelled azimuths. None where there is only one.
    l1_deg
        Their ℓ1: the mean absolute error.
    bias_deg
        The mean signed error, positive where answers lie too far counter-clockwise.
    """

    decisions: int
    error_pct: float | None
    l1_deg: float
    rms_deg: float
    within_5_pct: float
    within_10_pct: float
    bias_deg: float


@dataclass(frozen=True)
class Decisions:
    """One model's answers and their truths, each (decisions,), in degrees.

    For a model that cannot tell front from back, the truth is folded to the front.
    """

    true_deg: Floats
    estimated_deg: Floats

    @property
    def classes_deg(self) -> Floats:
        """The distinct true azimuths, ascending."""
        return np.unique(self.true_deg)

    @property
    def score(self) -> Score:
        """The measures over all decisions."""
        return self._score(np.ones(len(self.true_deg), bool), self._wrong_class())

    @property
    def per_angle(self) -> dict[float, Score]:
        """The measures at each true azimuth."""
        wrong = self._wrong_class()
        return {float(a): self._score(self.true_deg == a, wrong) for a in self.classes_deg}

    @property
    def folded(self) -> "Decisions":
        """The same decisions, with no regard to front and back."""
        return Decisions(fold_deg(self.true_deg).round(6), fold_deg(self.estimated_deg))

    def _wrong_class(self) -> Flags | None:
        """A class reaches halfway to each neighbour, and as far outwards if it is the last."""
        classes_deg = self.classes_deg
        if len(classes_deg) < 2:
            return None
        gaps_deg = np.diff(classes_deg, append=classes_deg[0] + 360)
        above_deg, below_deg = gaps_deg.copy(), np.roll(gaps_deg, 1)
        if gaps_deg[last := int(gaps_deg.argmax())] >= 180:
            first = (last + 1) % len(classes_deg)
            above_deg[last], below_deg[first] = below_deg[last], gaps_deg[first]
        own = np.searchsorted(classes_deg, self.true_deg)
        errors_deg = wrap_deg(self.estimated_deg - self.true_deg)
        wrong: Flags = (errors_deg > above_deg[own] / 2) | (errors_deg < -below_deg[own] / 2)
        return wrong

    def _score(self, chosen: Flags, wrong: Flags | None) -> Score:
        true_deg, estimated_deg = self.true_deg[chosen], self.estimated_deg[chosen]
        errors_deg = arc_deg(true_deg, estimated_deg)
        return Score(
            decisions=len(errors_deg),
            error_pct=None if wrong is None else 100 * float(wrong[chosen].mean()),
            l1_deg=float(errors_deg.mean()),
            rms_deg=float(np.sqrt(np.mean(errors_deg**2))),
            within_5_pct=100 * float(np.mean(errors_deg <= 5)),
            within_10_pct=100 * float(np.mean(errors_deg <= 10)),
            bias_deg=float(wrap_deg(estimated_deg - true_deg).mean()),
        )


def decide(
    models: Sequence[Model], takes: Iterable[Take], window_s: float = WINDOW_S
) -> list[Decisions]:
    """Return each model's forced answers on the same windows.

    Each window starts a new stream, so the decisions share nothing, and each is what
    `locate --summary --sources 1 --min-confidence 0` gives for a file that holds only the window.
    """
    rows = []
    for take in takes:
        for window in _windows(take, window_s):
            answers_deg = [_answer_deg(model, window) for model in models]
            if None not in answers_deg:
                rows.append([take.azimuth_deg, *answers_deg])
    if not rows:
        raise EarpointError("the takes hold nothing to decide on; use longer ones")
    true_deg, *estimates_deg = np.array(rows).T
    decisions = [Decisions(true_deg, answers_deg) for answers_deg in estimates_deg]
    return [
        each.folded if model.method.grid.mirrored else each
        for model, each in zip(models, decisions, strict=True)
    ]


def _windows(take: Take, window_s: float) -> list[Sound]:
    """Cut a take into windows that start where its source sounds, and do not overlap.

    A short take is one window. One in which no source stands out counts from end to end, as
    leaving out what is hard to hear would flatter the model.
    """
    duration_s = take.sound.duration_s
    if duration_s < 1.5 * window_s:
        return [take.sound]
    spans_s = take.active_spans_s if len(take.active_spans_s) else np.array([[0, duration_s]])
    windows, free_s = [], 0.0
    for start_s, end_s in spans_s:
        start_s = max(start_s - _RUN_UP_S, free_s)
        while start_s < end_s:
            free_s = start_s + window_s
            windows.append(excerpt(take, start_s, free_s))
            start_s = free_s
    heard_s = [
        total_s(window.active_spans_s) if len(take.active_spans_s) else window.sound.duration_s
        for window in windows
    ]
    least_s = _SMALLEST_SHARE_OF_FULLEST * max(heard_s)
    return [window.sound for window, s in zip(windows, heard_s, strict=True) if s >= least_s]


def _answer_deg(model: Model, window: Sound) -> float | None:
    """Return the best guess, which only digital silence lacks."""
    stream = model.stream(window.sample_rate_hz, look_ahead=True, sources=1, min_confidence=0)
    stream.push(window.audio)
    stream.flush()
    return next((source.azimuth_deg for source in stream.sources), None)
