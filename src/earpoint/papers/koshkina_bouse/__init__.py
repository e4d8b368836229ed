"""Koshkina & Bouse's experiment: Table 1 and Figures 3 to 6."""

from collections.abc import Callable

import numpy as np

from earpoint.errors import EarpointError
from earpoint.heads.responses import Responses
from earpoint.methods.auditory.neighbours import NearestNeighbours
from earpoint.papers.koshkina_bouse.experiment import (
    AZIMUTHS_DEG,
    OLIVES,
    TRAINING_PATTERNS,
    Outcome,
    hear_noise,
    labelled,
)
from earpoint.papers.koshkina_bouse.figures import bars_by_azimuth
from earpoint.papers.report import Report, Row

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
