"""What the summary of a recording says about its sources."""

import numpy as np
import pytest
from support.scenes import scene, sphere_head

import earpoint

RATE_HZ = 16_000


def test_a_sources_level_is_that_of_its_sound_whatever_the_dc_offset():
    noise = earpoint.Sound(np.random.default_rng(0).normal(0, 0.03, 2 * RATE_HZ), RATE_HZ)
    audio = earpoint.render(noise, sphere_head(), 30).audio
    (source,) = earpoint.locate(audio + 0.2, RATE_HZ).sources
    assert source.level_db == pytest.approx(10 * np.log10(np.mean(audio**2)), abs=2)


def test_a_talker_comes_before_a_faint_fan_that_runs_for_longer():
    noise = earpoint.Sound(np.random.default_rng(0).normal(0, 1, 8 * RATE_HZ), RATE_HZ)
    fan, talker = earpoint.render(noise, sphere_head(), -40).audio, scene(50, 2.0).audio
    audio = fan * talker.std() / fan.std() * 10 ** (-30 / 20)
    audio[3 * RATE_HZ : 5 * RATE_HZ] += talker
    first, second = earpoint.locate(audio, RATE_HZ).sources
    assert (first.azimuth_deg, second.azimuth_deg) == pytest.approx((50, -40), abs=10)


def test_a_seat_keeps_its_number_through_a_recording_but_not_through_a_live_stream():
    turn = scene(30, 0.8).audio
    audio = np.concatenate([turn, np.zeros((32 * RATE_HZ, 2), np.float32), turn])
    assert len(earpoint.locate(audio, RATE_HZ).sources) == 1
    assert len(earpoint.locate(audio, RATE_HZ, memory_s=30).sources) == 2
    stream = earpoint.load().stream(RATE_HZ)
    stream.push(audio)
    assert len(stream.sources) == 2
