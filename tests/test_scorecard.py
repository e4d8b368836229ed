"""The scorecard's own measures, on cases whose answers are known."""

import sys

import numpy as np
import pytest

from benchmarks.scorecard.__main__ import SUITES, measure, read_targets
from benchmarks.scorecard.bench import Bench
from benchmarks.scorecard.speakers import diarization_error_pct, sdr_db


def test_sdr_forgives_a_short_filter_and_counts_noise():
    rng = np.random.default_rng(0)
    dry = np.pad(rng.standard_normal(64_000), (0, 400))
    filtered = np.convolve(dry, np.r_[np.zeros(300), 0.5, -0.3, 0.1])[: len(dry)]
    noise = 0.1 * filtered.std() * rng.standard_normal(len(dry))
    assert sdr_db(filtered + noise, dry) == pytest.approx(20, abs=0.2)


def test_diarization_error_ignores_names_and_counts_confusion():
    truth = np.kron([[1, 0, 0], [0, 1, 0]], np.ones(1000)).astype(bool)
    assert diarization_error_pct(truth, truth[::-1]) == 0
    assert diarization_error_pct(truth, truth.any(axis=0)[None]) == pytest.approx(50, abs=0.1)
    assert diarization_error_pct(truth, truth[:0]) == 100


def test_every_suite_has_targets():
    assert [suite for suite in SUITES if not read_targets(suite)] == []


def test_a_command_that_fails_misses_its_targets(data, tmp_path, capsys):
    bench = Bench([sys.executable, "-c", "exit('out of order')"], data / "test", tmp_path)
    assert [figure.short for figure in measure("robot", bench)] == [True]
    assert "out of order" in capsys.readouterr().err
