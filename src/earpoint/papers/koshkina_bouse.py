"""Koshkina & Bouse's experiment, on bursts of white noise: Table 1 and Figures 3 to 6."""

import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure

from earpoint.audio.convolution import convolve
from earpoint.auditory import SAMPLE_RATE_HZ, AuditoryModel, rms_pa
from earpoint.auditory.inputs import LEVEL_DB_SPL
from earpoint.errors import EarpointError
from earpoint.heads.directions import responses_along, responses_at_rate
from earpoint.heads.responses import Responses
from earpoint.methods.auditory.classifiers import NearestNeighbours
from earpoint.methods.auditory.features import PATTERN_SAMPLES, Feature
from earpoint.output.figures import new_figure
from earpoint.papers.report import Report, Row
from earpoint.util.arrays import Floats, Integers
from earpoint.util.process import one_blas_thread

_COLUMNS = ("model", "feature", "success_pct", "paper_success_pct")
_PAPER_SUCCESS_PCT = {
    ("LSO", "decimation"): 100.0,
    ("LSO", "rms"): 60.0,
    ("MSO", "decimation"): 73.5,
    ("MSO", "rms"): 46.0,
}
_FEATURES = {"decimation": "decimation", "rms": "RMS"}
_SHOWN_DEG = -15.0  # The paper's 15 degrees, which it counts to the right.
_MOST_TEST_PATTERNS = 1000

AZIMUTHS_DEG = np.arange(-90.0, 91.0, 5.0)
TRAINING_PATTERNS = 20
OLIVES = ("LSO", "MSO")

_STEP_DEG = 5.0

_TICKS = {90: "90°\nleft", 45: "45°", 0: "0°", -45: "−45°", -90: "−90°\nright"}


def reproduce(
    head: Responses,
    *,
    seed: int = 0,
    test_patterns: int = 100,
    on_progress: Callable[[float], None] | None = None,
) -> Report:
    """Train on 20 bursts of noise from each of 37 azimuths, and test on fresh ones.

    Parameters
    ----------
    head
        Responses that cover -90 to 90 degrees.
    on_progress
        Called with the share of the work that is done.
    """
    if not 1 <= test_patterns <= _MOST_TEST_PATTERNS:
        raise EarpointError(
            f"`test_patterns` must lie from 1 to {_MOST_TEST_PATTERNS}; got {test_patterns}"
        )
    count, rng = TRAINING_PATTERNS + test_patterns, np.random.default_rng(seed)
    heard = hear_noise(head, list(_FEATURES), count, rng, on_progress=on_progress)

    rows: list[Row] = []
    notes, shares_pct, success_pct = [], {}, {}
    for (olive, feature), paper_pct in _PAPER_SUCCESS_PCT.items():
        patterns = heard[feature][..., OLIVES.index(olive), :]
        training, test = np.split(patterns, [TRAINING_PATTERNS], axis=1)
        classifier = NearestNeighbours(*labelled(training), len(AZIMUTHS_DEG))
        outcome = Outcome.of(classifier.scores, test)
        rows.append((olive, feature, float(outcome.success_pct.mean()), paper_pct))
        success_pct[olive, feature] = outcome.success_pct
        shown = test[AZIMUTHS_DEG.searchsorted(_SHOWN_DEG)]
        shares_pct[olive, feature] = 100 * classifier.shares(shown).mean(axis=0)
        if kinds := outcome.kinds_of_error_pct():
            where = ", ".join(f"{pct:.0f}% {kind}" for kind, pct in kinds.items())
            notes.append(f"Errors of {olive} with {_FEATURES[feature]}: {where}.")

    figures = {}
    for number, (feature, name) in enumerate(_FEATURES.items()):
        figures[f"figure-{3 + number}"] = bars_by_azimuth(
            {olive: shares_pct[olive, feature] for olive in OLIVES},
            f"Neighbours of a source 15° to the right, with {name}",
            "share of neighbours (%)",
            _SHOWN_DEG,
        )
        figures[f"figure-{5 + number}"] = bars_by_azimuth(
            {olive: success_pct[olive, feature] for olive in OLIVES},
            f"Recognition success with {name}",
            "success (%)",
        )
    return Report(_COLUMNS, rows, dict(sorted(figures.items())), notes)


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


def bars_by_azimuth(
    percents: Mapping[str, Floats], title: str, label: str, marked_deg: float | None = None
) -> Figure:
    """Draw one panel for each olive, of a percentage at each azimuth, with left on the left."""
    figure = new_figure(9, 3.4)
    figure.suptitle(title)
    panels = figure.subplots(1, len(percents), sharey=True)
    for letter, axes, (olive, values) in zip("ab", panels, percents.items(), strict=True):
        axes.bar(AZIMUTHS_DEG, values, width=4)
        if marked_deg is not None:
            axes.axvline(marked_deg, color="#e6550d", linestyle=":", label="true azimuth")
            axes.legend(loc="upper left", frameon=False)
        axes.set(title=f"({letter}) {olive}", xlabel="azimuth", xlim=(95, -95), ylim=(0, 104))
        axes.set_xticks(list(_TICKS), list(_TICKS.values()))
    panels[0].set_ylabel(label)
    return figure
