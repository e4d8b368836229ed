"""Front and back, with a table that goes all round."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.fft import irfft, rfft, rfftfreq
from support.scenes import scene

import earpoint
from earpoint.angles import arc_deg

RATE_HZ = 16_000


def head_with_pinnae(notch_hz=4000):
    """A sphere whose ears each have a notch, which rises with the source's angle from that ear."""
    ball = earpoint.sphere_responses(sample_rate_hz=RATE_HZ)
    hertz = rfftfreq(ball.taps.shape[1], 1 / RATE_HZ)[:, None]
    from_ears_rad = np.radians(ball.azimuths_deg[:, None, None] * [1, -1] - 50)
    octaves = np.log2(np.maximum(hertz, 1) / notch_hz) + 0.5 * np.cos(from_ears_rad)
    gains = 1 - 0.75 * np.exp(-((octaves / 0.25) ** 2))
    return replace(ball, taps=irfft(rfft(ball.taps, axis=1) * gains, ball.taps.shape[1], axis=1))


@pytest.fixture(scope="module")
def head():
    return head_with_pinnae()


@pytest.fixture(scope="module")
def model(head):
    return earpoint.calibrate(head)


@pytest.mark.parametrize("gain_db", [0, 5])
@pytest.mark.parametrize("truth_deg", [-150, -55, 25, 130])
def test_the_calibrated_head_gives_the_side_whatever_the_gain(head, model, truth_deg, gain_db):
    audio = scene(truth_deg, 2.0, head=head, snr_db=25).audio * [10 ** (gain_db / 20), 1]
    result = earpoint.locate(audio, RATE_HZ, model=model)
    assert result.mirror_deg is None
    assert arc_deg(result.azimuth_deg, truth_deg) < 5


@pytest.mark.parametrize("truth_deg", [-150, -55, 25, 130])
def test_a_head_that_fits_neither_side_keeps_the_mirror(model, truth_deg):
    audio = scene(truth_deg, 2.0, head=head_with_pinnae(1800), snr_db=25).audio
    assert earpoint.locate(audio, RATE_HZ, model=model).mirror_deg is not None


def test_a_talker_who_takes_over_at_the_twin_is_not_left_on_the_first_ones_side(head, model):
    turns = [scene(deg, 3.0, head=head, snr_db=25, seed=deg).audio for deg in (35, 145)]
    rows = [row for row in model.stream(RATE_HZ).push(np.concatenate(turns)) if row.source]
    later_deg = [row.azimuth_deg for row in rows if row.time_s > 4 and row.mirror_deg is None]
    assert later_deg
    assert later_deg == pytest.approx([145] * len(later_deg), abs=5)


def test_the_size_of_the_blocks_changes_no_side(head, model):
    audio, stream = scene(130, 2.0, head=head, snr_db=10).audio, model.stream(RATE_HZ)
    whole = model.stream(RATE_HZ).push(audio)
    pieces = [row for block in np.array_split(audio, 47) for row in stream.push(block)]
    assert any(row.source and row.mirror_deg is None for row in whole)
    for one, other in zip(whole, pieces, strict=True):
        assert one[:5] == pytest.approx(other[:5], abs=1e-2)
