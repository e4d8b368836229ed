"""What `locate` makes of stimuli, shared hum and two clocks."""

import numpy as np
import pytest
import soxr
from support.scenes import scene

import earpoint

RATE_HZ = 16_000
NOISE = np.random.default_rng(0).normal(0, 0.05, RATE_HZ).astype(np.float32)


@pytest.mark.parametrize(
    ("right", "cause"),
    [
        (NOISE, "diotic"),
        (NOISE / 3, "differ only in level"),
        (-NOISE, "antiphase"),
        (np.roll(NOISE, 80), "5.0 ms early"),
    ],
)
def test_a_stimulus_is_named_for_what_it_is_and_can_be_forced(right, cause):
    stimulus = np.column_stack([NOISE, right])
    with pytest.warns(earpoint.EarpointWarning, match=f"{cause}.*min_confidence=0") as warned:
        assert earpoint.locate(stimulus, RATE_HZ).azimuth_deg is None
    assert len(warned) == 1
    with pytest.warns(earpoint.EarpointWarning):
        assert earpoint.locate(stimulus, RATE_HZ, min_confidence=0).azimuth_deg is not None


def test_a_pure_delay_that_a_head_can_give_is_located():
    stimulus = np.column_stack([NOISE, np.roll(NOISE, 5)])
    result = earpoint.locate(stimulus, RATE_HZ, min_confidence=0)
    assert result.findings == []
    assert result.azimuth_deg > 0


@pytest.mark.parametrize("kind", ["buzz", "hiss"])
def test_noise_that_both_channels_share_in_the_pauses_is_no_fault(kind):
    ears = np.pad(scene(40, 2).audio, ((3 * RATE_HZ, RATE_HZ), (0, 0)))
    times_s = np.arange(len(ears)) / RATE_HZ
    buzz = sum(np.sin(2 * np.pi * n * (50 * times_s + n / 7)) / n for n in range(1, 40))
    shared = buzz if kind == "buzz" else np.resize(NOISE, len(ears))
    ears = ears + (0.03 * ears.std() / shared.std() * shared)[:, None]
    result = earpoint.locate(ears, RATE_HZ)
    assert result.findings == []
    assert result.azimuth_deg == pytest.approx(40, abs=8)
    assert all(row.source is None for row in result.frames if not 2.9 < row.time_s < 5.1)


@pytest.mark.parametrize(("drift", "duration_s"), [(1e-3, 6), (-1e-4, 40)])
def test_channels_that_drift_apart_get_no_angle_from_the_start(drift, duration_s):
    left, right = scene(20, duration_s, t60_s=0.3, snr_db=25).audio.T
    right = soxr.resample(right, RATE_HZ, RATE_HZ * (1 + drift))
    samples = min(len(left), len(right))
    with pytest.warns(earpoint.EarpointWarning):
        result = earpoint.locate(np.column_stack([left[:samples], right[:samples]]), RATE_HZ)
    assert {finding.check for finding in result.findings} <= {"drift", "delay"}
    (problem,) = [finding.problem for finding in result.findings if finding.check == "drift"]
    ms_a_minute = float(problem.split(" by ")[1].split()[0])
    assert ms_a_minute == pytest.approx(60_000 * abs(drift), rel=0.15)
    assert result.sources == []
    assert all(row.source is None for row in result.frames)


def test_samples_lost_from_one_channel_leave_the_earlier_answers():
    ears = scene(20, 12, t60_s=0.3, snr_db=25).audio
    ears[4 * RATE_HZ :, 1] = np.roll(ears[:, 1], -256)[4 * RATE_HZ :]
    with pytest.warns(earpoint.EarpointWarning, match="out of step"):
        result = earpoint.locate(ears, RATE_HZ)
    assert result.azimuth_deg == pytest.approx(20, abs=8)
