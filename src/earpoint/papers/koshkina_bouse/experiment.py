"""The paper's protocol: bursts of white noise from 37 azimuths, as the olives hear them."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from earpoint.audio.convolution import convolve
from earpoint.auditory import SAMPLE_RATE_HZ, AuditoryModel, rms_pa
from earpoint.auditory.inputs import LEVEL_DB_SPL
from earpoint.heads.directions import responses_along, responses_at_rate
from earpoint.heads.responses import Responses
from earpoint.methods.auditory.features import PATTERN_SAMPLES, Feature
from earpoint.util.arrays import Floats, Integers
from earpoint.util.process import one_blas_thread

AZIMUTHS_DEG = np.arange(-90.0, 91.0, 5.0)
TRAINING_PATTERNS = 20
OLIVES = ("LSO", "MSO")

_STEP_DEG = 5.0


def hear_noise(
    head: Responses,
    feature_names: Sequence[str],
    count: int,
    rng: np.random.Generator,
    *,
    level_db_spl: float = LEVEL_DB_SPL,
    on_progress: Callable[[float], None] | None = None,
) -> dict[str, Floats]:
    """Return each feature of `count` fresh bursts: (azimuths, count, rows, olives, bands).

    The level is that of a frontal source at the ears. The model starts each burst from rest,
    with its internal noise on.
    """
    used, steps = responses_along(head, AZIMUTHS_DEG)
    taps = responses_at_rate(used, SAMPLE_RATE_HZ).taps[steps]
    gain = rms_pa(level_db_spl) / np.sqrt(np.sum(taps[AZIMUTHS_DEG == 0] ** 2) / 2)
    features = [Feature(name) for name in feature_names]

    def hear_direction(pair: Floats, rng: np.random.Generator) -> list[Floats]:
        patterns = []
        for _ in range(count):
            burst = convolve(rng.standard_normal(PATTERN_SAMPLES), gain * pair)
            olives = AuditoryModel(noise_seed=rng).process(burst[:PATTERN_SAMPLES])
            outputs = np.stack(olives, axis=1, dtype=np.float32)
            patterns.append([feature.extract(outputs) for feature in features])
        return [np.array(values) for values in zip(*patterns, strict=True)]

    heard = []
    with one_blas_thread, ThreadPoolExecutor(os.cpu_count()) as pool:
        for direction in pool.map(hear_direction, taps, rng.spawn(len(taps))):
            heard.append(direction)
            if on_progress is not None:
                on_progress(len(heard) / len(taps))
    return dict(zip(feature_names, map(np.array, zip(*heard, strict=True)), strict=True))


def labelled(patterns: Floats) -> tuple[Floats, Integers]:
    """Turn (azimuths, count, ...) into one list of patterns, and the azimuth's index for each."""
    labels = np.repeat(np.arange(len(patterns)), patterns.shape[1])
    return patterns.reshape(len(labels), *patterns.shape[2:]), labels


@dataclass(frozen=True)
class Outcome:
    """A classifier's `answers_deg` for test patterns, shaped (azimuths, count)."""

    answers_deg: Floats

    @classmethod
    def of(cls, scores: Callable[[Floats], Floats], patterns: Floats) -> "Outcome":
        """Classify (azimuths, count, ...) with a function from patterns to scores."""
        return cls(AZIMUTHS_DEG[[scores(direction).argmax(axis=1) for direction in patterns]])

    @property
    def errors_deg(self) -> Floats:
        return np.abs(self.answers_deg - AZIMUTHS_DEG[:, None])

    @property
    def success_pct(self) -> Floats:
        """The share of exactly right answers at each azimuth."""
        share: Floats = 100 * np.mean(self.errors_deg == 0, axis=1)
        return share

    def kinds_of_error_pct(self) -> dict[str, float]:
        """Say where the wrong answers fall, as shares of them; empty if there are none."""
        wrong = self.errors_deg > 0
        truths_deg = np.broadcast_to(AZIMUTHS_DEG[:, None], wrong.shape)[wrong]
        answers_deg = self.answers_deg[wrong]
        kinds = {
            "on the wrong side": answers_deg * truths_deg < 0,
            "one class off": np.abs(answers_deg - truths_deg) == _STEP_DEG,
            "for sources beyond 60°": np.abs(truths_deg) > 60,
        }
        return {kind: 100 * float(flags.mean()) for kind, flags in kinds.items() if wrong.any()}
