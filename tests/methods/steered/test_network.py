"""The NumPy inference against outputs that the training network stored."""

from pathlib import Path

import numpy as np
import pytest

from earpoint.methods.steered.analyzer import SteeredAnalyzer
from earpoint.methods.steered.layers import WEIGHTS_PATH, shipped_weights
from earpoint.methods.steered.layout import CIRCLE
from earpoint.methods.steered.method import builtin_method
from earpoint.methods.steered.steering import Steering
from earpoint.methods.steered.table import Table


@pytest.fixture(scope="module")
def stored():
    with np.load(Path(__file__).with_name("network-outputs.npz")) as archive:
        return dict(archive)


def assert_agrees(analyzer, audio, expected):
    frames = analyzer.analyze(audio.astype(np.float32))
    outputs = np.column_stack([frames.density, frames.measures["prominence"][:, 0]])
    np.testing.assert_allclose(outputs, expected, rtol=5e-3, atol=1e-6)


def test_the_builtin_head_agrees_with_training(stored):
    assert stored["builtin_outputs"][:, :-1].max() > 0.3
    assert_agrees(builtin_method().analyzer(8000), stored["audio"], stored["builtin_outputs"])


def test_a_full_circle_with_device_noise_agrees_with_training(stored):
    builtin, rows = builtin_method().table, stored["circle_rows"]
    table = Table(
        CIRCLE, builtin.phase_rad[rows], builtin.level_difference_db[rows], "recorded", 15
    )
    analyzer = SteeredAnalyzer(shipped_weights(), Steering(table, stored["ego_covariance"]))
    assert_agrees(analyzer, stored["audio"], stored["circle_outputs"])


def test_what_ships_is_under_two_megabytes():
    assert sum(path.stat().st_size for path in WEIGHTS_PATH.parent.iterdir()) < 2_000_000
