"""Cues and their interpolation, against a rigid sphere computed at the very angles."""

import numpy as np
import pytest
from support.scenes import sphere_head

from earpoint.heads.interaural import (
    cues_of,
    direct_part,
    interaural_delays_s,
    interpolate_responses,
)
from earpoint.heads.responses import Responses
from earpoint.heads.sphere import sphere_responses

FREQUENCIES_HZ = np.linspace(200, 6000, 60)


def test_the_left_ear_leads_for_a_source_on_the_left():
    taps = np.zeros((2, 64, 2))
    taps[0, [20, 28], [0, 1]] = taps[1, [25, 21], [0, 1]] = 1
    delays_s = interaural_delays_s(Responses(np.array([60.0, -30]), taps, 16_000))
    assert delays_s == pytest.approx([8 / 16_000, -4 / 16_000], abs=4e-6)


def test_interpolation_matches_directions_that_were_not_measured():
    between_deg = np.array([-52.0, -7.0, 22.0, 38.0])
    guessed = cues_of(interpolate_responses(sphere_head(15), between_deg), FREQUENCIES_HZ)
    true = cues_of(sphere_responses(azimuths_deg=between_deg), FREQUENCIES_HZ)
    assert np.abs(np.angle(guessed.phase / true.phase)).mean() < 0.06
    assert np.abs(guessed.level_difference_db - true.level_difference_db).mean() < 0.5


def test_the_delay_goes_on_growing_past_the_last_measured_direction():
    narrow = sphere_responses(azimuths_deg=np.arange(-45.0, 46, 15))
    guessed_s = cues_of(narrow, FREQUENCIES_HZ).at(np.array([75.0])).delays_s
    true_s = interaural_delays_s(sphere_responses(azimuths_deg=np.array([75.0])))
    assert guessed_s == pytest.approx(true_s, rel=0.06)


def test_the_direct_part_leaves_the_room_out():
    head = sphere_head(30)
    taps = np.pad(head.taps, ((0, 0), (300, 600), (0, 0)))
    room = Responses(head.azimuths_deg, taps + 0.8 * np.roll(taps[::-1], 160, axis=1), 16_000)
    np.testing.assert_allclose(direct_part(room).taps, direct_part(head).taps, atol=1e-6)
