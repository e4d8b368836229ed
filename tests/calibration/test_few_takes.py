"""Few takes refine a fitted geometry, and the reported error is that between them."""

import tracemalloc
import warnings

import numpy as np
import pytest
from support.scenes import pair_responses, scene, sphere_head, takes

import earpoint
from earpoint import EarpointWarning, Responses, calibrate, calibrate_with_report
from earpoint.heads.interaural import cues_of
from earpoint.methods.steered.layout import FREQUENCIES_HZ
from earpoint.methods.steered.table import Table

BARE = pair_responses(0.14)
DEVICES = {
    "bare": BARE,
    "wide": pair_responses(0.6),
    "askew": pair_responses(0.12, yaw_deg=20),
    "ortf": pair_responses(0.17, aim_deg=55),
    "ball": sphere_head(radius_m=0.06),
    "unequal gains": Responses(BARE.azimuths_deg, BARE.taps * np.float32([1, 0.6]), 16_000),
}


def recorded(head, azimuths_deg):
    made = takes(azimuths_deg, 2, head=head, t60_s=0.3, snr_db=25)
    return [(take.sound, take.azimuth_deg) for take in made]


def errors_deg(model, head, azimuths_deg):
    options = {"model": model, "sources": 1, "min_confidence": 0}
    found = [earpoint.locate(scene(a, head=head, seed=50), **options) for a in azimuths_deg]
    return np.abs([result.azimuth_deg for result in found] - np.array(azimuths_deg))


@pytest.mark.parametrize("device", DEVICES)
def test_two_takes_give_the_directions_between_and_beyond(device):
    model = calibrate(recorded(DEVICES[device], (-45, 45)))
    assert errors_deg(model, DEVICES[device], (-25, 10, 25)).max() < 2.5
    assert errors_deg(model, DEVICES[device], (60,)).max() < 5


def test_takes_ahead_and_at_the_sides_give_the_right_shape_and_no_flattering_figure():
    model, report = calibrate_with_report(recorded(BARE, (-90, 0, 90)))
    assert errors_deg(model, BARE, (-45, 45)).max() < 3
    assert report.held_out is None
    assert "too few directions" in report.lines()[-1]


def test_the_held_out_error_is_that_at_directions_left_out():
    """Each take would be given its own label, but the labels are 6° off, left and right in turn."""
    true_deg = np.arange(-60, 61, 20)
    labels_deg = true_deg + 6 * (-1) ** np.arange(len(true_deg))
    pairs = [(s, a) for (s, _), a in zip(recorded(BARE, true_deg), labels_deg, strict=True)]
    with warnings.catch_warnings(action="ignore", category=EarpointWarning):
        model, report = calibrate_with_report(pairs)
    on_the_same_takes_deg = earpoint.evaluate(pairs, {"own": model}).scores["own"].l1_deg
    assert on_the_same_takes_deg < 6 < report.held_out.score.l1_deg


def test_a_rear_twin_is_left_out_with_its_direction():
    report = calibrate_with_report(recorded(BARE, (-60, 30, 60, 150)))[1]
    assert list(report.held_out.classes_deg) == [30]
    assert "front and back left aside" in report.lines()[1]


def test_a_room_does_not_shrink_the_level_differences():
    xy = pair_responses(0.0, aim_deg=45)
    table = calibrate(recorded(xy, (-60, 0, 60))).method.table
    true_db = cues_of(xy, FREQUENCIES_HZ).at(np.array([60.0])).level_difference_db[0, 20:200]
    found_db = table.level_difference_db[table.grid.azimuths_deg == 60][0, 20:200]
    assert found_db.mean() == pytest.approx(true_db.mean(), rel=0.25)


def test_a_table_knows_how_far_each_direction_is_from_a_measured_one():
    head = earpoint.sphere_responses(azimuths_deg=np.array([-45, 0, 150]))
    table = Table.from_cues(cues_of(head, FREQUENCIES_HZ), "measured")
    gaps_deg = dict(zip(table.grid.azimuths_deg, table.gaps_deg, strict=True))
    assert list(table.measured_deg) == [-45, 0, 150]
    assert [gaps_deg[a] for a in (-90, -45, -20, 30, 90)] == [45, 0, 20, 0, 60]


@pytest.mark.parametrize("end_deg", [90, 180])
def test_directions_every_hundredth_of_a_degree_take_little_memory(end_deg):
    coarse = earpoint.sphere_responses(azimuths_deg=np.arange(-end_deg + 0.5, end_deg, 0.5))
    azimuths_deg = np.arange(-100 * end_deg + 1, 100 * end_deg + 1) / 100
    nearest = np.interp(azimuths_deg, coarse.azimuths_deg, range(len(coarse.taps))).round()
    head = Responses(azimuths_deg, coarse.taps[nearest.astype(int)], 16_000)
    tracemalloc.start()
    try:
        model, sound = calibrate(head), scene(40.005, head=head)
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak_bytes < 200e6
    assert earpoint.locate(sound, model=model).azimuth_deg == pytest.approx(40, abs=2)
