import numpy as np
import pytest

from earpoint.evaluation.decisions import Decisions, Score


def decisions(*pairs):
    return Decisions(*np.array(pairs, float).T)


def test_measures_by_hand():
    found = decisions((0, 3), (0, -4), (10, 2), (10, 22))
    assert found.score == pytest.approx(Score(4, 50, 6.75, np.sqrt(233 / 4), 50, 75, 0.75))
    assert found.per_angle[10] == pytest.approx(Score(2, 100, 10, np.sqrt(104), 0, 50, 2))


def test_errors_and_classes_go_round_the_back():
    score = decisions((180, -176), (-90, -140), (0, 0), (90, 130)).score
    assert (score.error_pct, score.l1_deg) == (25, 23.5)


def test_one_class_has_no_classification_error():
    assert decisions((30, 80)).score.error_pct is None
