"""Making models decide on takes, window by window."""

from collections.abc import Iterable, Sequence

import numpy as np

from earpoint.audio.sound import Sound
from earpoint.errors import EarpointError
from earpoint.evaluation.scores import Decisions
from earpoint.models.model import Model
from earpoint.takes.take import Take, excerpt, total_s

WINDOW_S = 0.5

_RUN_UP_S = 0.02
_SMALLEST_SHARE_OF_FULLEST = 0.3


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
    stream = model.stream(window.sample_rate_hz, sources=1, min_confidence=0)
    stream.push(window.audio)
    stream.flush()
    return next((source.azimuth_deg for source in stream.sources), None)
