"""The stages against numbers that the model's authors' own code produced."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import signal

from earpoint.auditory import (
    Cochlea,
    Drnl,
    Ear,
    HairCells,
    SuperiorOlives,
    erb_centres_hz,
    middle_ear_taps,
    outer_ear_taps,
    rms_pa,
)

RATE_HZ = 44_100
SETTLED = slice(4410, None)


def reference(name):
    return np.genfromtxt(Path(__file__).with_name(name), delimiter=",", names=True)


def tone(frequency_hz, rms, lead_s=0.0):
    n = np.arange(8820)
    ramp = 0.5 * (1 - np.cos(np.pi * np.minimum(n, 441) / 441))
    return np.sqrt(2) * rms * ramp * np.sin(2 * np.pi * frequency_hz * (n / RATE_HZ + lead_s))


def both_ears(samples):
    return np.column_stack([samples, samples])


def basilar(row, stapes=None, **changes):
    if stapes is None:
        stapes = both_ears(tone(row["tone_hz"], row["stapes_rms_m_per_s"]))
    drnl = replace(Drnl.human([row["cf_hz"]]), **changes)
    return Cochlea(drnl).process(stapes)[:, 0, 0]


def linear_path(row):
    return basilar(row, stick_gain=np.zeros(1))


def nonlinear_path(row):
    return basilar(row, linear_gain=np.zeros(1))


def with_a_third_gammatone(row):
    biquad = Drnl.human([row["cf_hz"]]).coefficients(RATE_HZ)["linear_gammatone"][:, 0]
    return signal.lfilter(biquad[:3], [1, *biquad[3:]], linear_path(row)) + nonlinear_path(row)


def through_the_ear(row, outer_ear):
    pressure_pa = both_ears(tone(row["tone_hz"], rms_pa(row["level_db_spl"])))
    return basilar(row, Ear(outer_ear=outer_ear).process(pressure_pa))


@pytest.mark.parametrize(
    ("column", "chain", "tolerance_db"),
    [
        ("drnl_db", basilar, 0.01),
        ("linear_path_db", linear_path, 0.01),
        ("nonlinear_path_db", nonlinear_path, 0.01),
        ("drnl_3gt_db", with_a_third_gammatone, 0.01),
        ("middle_drnl_db", lambda row: through_the_ear(row, outer_ear=False), 0.1),
        ("outer_middle_drnl_db", lambda row: through_the_ear(row, outer_ear=True), 0.1),
    ],
)
def test_cochlea_matches_the_reference(column, chain, tolerance_db):
    rows = reference("drnl-reference.csv")
    levels_db = [10 * np.log10(np.mean(chain(row)[SETTLED] ** 2)) for row in rows]
    assert len(rows) == 84
    np.testing.assert_allclose(levels_db, rows[column], atol=tolerance_db, rtol=0)


def test_olives_match_the_reference():
    rows = reference("binaural-reference.csv")
    assert len(rows) == 56
    for row in rows:
        ears = [
            tone(row["cf_hz"], 1e-5 * 10 ** (side * row["ild_db"] / 40), side * row["itd_us"] / 2e6)
            for side in (-1, 1)
        ]
        velocity = Cochlea(Drnl.human([row["cf_hz"]])).process(np.column_stack(ears))
        lso, mso = SuperiorOlives(1).process(HairCells(1).process(velocity))
        assert lso[SETTLED].mean() == pytest.approx(row["lso_mean"], abs=1e-3), row
        assert mso[SETTLED].mean() == pytest.approx(row["mso_mean"], abs=1e-3), row


@pytest.mark.parametrize(
    ("taps", "gains_db"),
    [
        (outer_ear_taps, [0.01, 0.00, -0.04, 1.94, 1.58, -11.32]),
        (middle_ear_taps, [-76.88, -70.27, -67.45, -74.50, -82.18, -88.43]),
    ],
)
def test_ear_filters_have_the_published_gains(taps, gains_db):
    _, response = signal.freqz(taps(), worN=[250, 500, 1000, 2000, 4000, 8000], fs=RATE_HZ)
    assert len(taps()) == 513
    np.testing.assert_allclose(20 * np.log10(np.abs(response)), gains_db, atol=0.02)


def test_bands_lie_one_erb_apart():
    centres_hz = erb_centres_hz()
    assert len(centres_hz) == 27
    np.testing.assert_allclose(centres_hz[[0, 9, 26]], [259.1, 1060.2, 7846.6], atol=0.05)
    assert len(erb_centres_hz(80, 8000)) == 31
