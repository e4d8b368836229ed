"""The NumPy inference against outputs that the training network stored."""

from pathlib import Path

import numpy as np
import pytest

from earpoint.methods.steered.analyzer import SteeredAnalyzer
from earpoint.methods.steered.features import EgoNoise, Observer
from earpoint.methods.steered.layers import WEIGHTS_PATH, shipped_weights
from earpoint.methods.steered.layout import CIRCLE, pool_bins
from earpoint.methods.steered.method import builtin_method
from earpoint.methods.steered.recognition import Recognition, clues, cue_sums
from earpoint.methods.steered.spectra import Spectra
from earpoint.methods.steered.steering import Steering
from earpoint.methods.steered.table import Table
from earpoint.methods.steered.twins import Twins
from earpoint.methods.steered.weighting import Weighting


@pytest.fixture(scope="module")
def stored():
    with np.load(Path(__file__).with_name("network-outputs.npz")) as archive:
        return {**archive, "audio": archive["audio"].astype(np.float32)}


def assert_agrees(steering, ego, stored, name):
    frames = SteeredAnalyzer(shipped_weights(), steering, ego).analyze(stored["audio"])
    np.testing.assert_allclose(frames.density, stored[f"{name}_density"], rtol=5e-3, atol=1e-6)
    margins_deg = stored[f"{name}_margin_deg"].clip(0.5, 180)
    np.testing.assert_allclose(frames.measures["margin_deg"], margins_deg, rtol=5e-3)
    confidence = frames.measures["confidence"]
    np.testing.assert_allclose(confidence, stored[f"{name}_confidence"], atol=2e-3)
    prominence = frames.measures["prominence"][:, 0]
    np.testing.assert_allclose(prominence, stored[f"{name}_prominence"], atol=1e-3)


def test_a_doubtful_human_head_agrees_with_training(stored):
    assert stored["front_density"].max() > 0.2
    steering = Steering(shipped_weights(), builtin_method().table, None)
    doubtful = steering.traits(doubt=0.1, gross=0.2)
    steering.traits = lambda: doubtful
    assert_agrees(steering, None, stored, "front")


def test_a_full_circle_with_device_noise_agrees_with_training(stored, monkeypatch):
    monkeypatch.setattr(Twins, "__call__", lambda *_: 1)  # They have the next test to themselves.
    human, ego = builtin_method().table, EgoNoise(stored["ego_covariance"], varies=True)
    rows = np.arange(len(CIRCLE.azimuths_deg)) % len(human.phase_rad)
    table = Table(CIRCLE, human.phase_rad[rows], human.level_difference_db[rows], "recorded", 16)
    assert_agrees(Steering(shipped_weights(), table, ego), ego, stored, "circle")


def test_the_odds_of_the_front_agree_with_training(stored):
    log_odds = Twins(shipped_weights(), None).log_odds(stored["by_unit"], stored["peak_traits"])
    np.testing.assert_allclose(log_odds, stored["log_odds"].clip(-15, 15), atol=0.01)


def test_recognition_agrees_with_training(stored):
    observation = Observer().observe(pool_bins(Spectra().covariances(stored["audio"])))
    trust, _ = Weighting(shipped_weights())(observation.features)
    sums = cue_sums(clues(observation, trust, slice(None)))
    logits, gain_db = Recognition(shipped_weights())(sums)
    np.testing.assert_allclose(logits, stored["logits"] - stored["logits"].max(), atol=0.02)
    assert gain_db == pytest.approx(stored["gain_db"], abs=0.01)


def test_what_ships_is_under_two_megabytes():
    assert WEIGHTS_PATH.stat().st_size < 2_000_000
