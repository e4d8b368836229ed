import numpy as np
import pytest
from support.scenes import scene, sphere_head

from earpoint.audio.sound import Sound
from earpoint.heads.rooms import diffuse_noise
from earpoint.rendering.scene import render
from earpoint.takes.activity import active_spans_s
from earpoint.takes.bearing import take_bearing
from earpoint.takes.take import Take, split_take, total_s

RATE = 16_000


def background(duration_s):
    return diffuse_noise(sphere_head(15), round(duration_s * RATE), np.random.default_rng(1))


def noise_from(azimuth_deg, duration_s):
    dry = Sound(0.05 * np.random.default_rng(2).standard_normal(round(duration_s * RATE)), RATE)
    return render(dry, sphere_head(15), azimuth_deg).audio[: len(dry.audio)]


def as_take(audio):
    sound = Sound(audio, RATE)
    return Take("take", 30.0, sound, active_spans_s(sound))


@pytest.mark.parametrize("hum", [0, 0.3])
@pytest.mark.parametrize("gain", [1, 1e-4])
def test_pauses_are_left_out_despite_hum_offset_and_level(hum, gain):
    audio = 0.003 * background(4) + hum * (1 + np.sin(np.arange(4 * RATE) * 0.0196))[:, None]
    audio[RATE : 2 * RATE] += noise_from(30, 1)
    np.testing.assert_allclose(active_spans_s(Sound(gain * audio, RATE)), [[1, 2]], atol=0.03)


def test_steady_noise_is_a_source_only_if_it_has_a_direction():
    assert total_s(active_spans_s(Sound(noise_from(60, 2), RATE))) > 1.9
    assert total_s(active_spans_s(Sound(background(2), RATE))) == 0


@pytest.mark.parametrize("samples", [0, 10, RATE])
def test_silence_has_no_spans(samples):
    assert active_spans_s(Sound(np.zeros((samples, 2)), RATE)).shape == (0, 2)


def test_a_bang_from_elsewhere_is_left_out():
    audio = 0.001 * background(4)
    audio[: 2 * RATE] += scene(30, 2).audio
    audio[3 * RATE :][: RATE // 4] += 3 * noise_from(-45, 0.25)
    assert as_take(audio).active_spans_s[-1, 0] > 2.9
    take, bearing = take_bearing(as_take(audio))
    assert 1.5 < take.active_spans_s[-1, 1] < 2.1
    assert 2.5e-4 < bearing.delay_s < 3.5e-4


def test_a_fan_as_loud_as_the_talker_does_not_set_the_bearing():
    talker, fan = scene(30, 3).audio, noise_from(-60, 3)
    assert (
        2.5e-4 < take_bearing(as_take(talker / talker.std() + fan / fan.std()))[1].delay_s < 3.5e-4
    )


def test_held_out_sound_lies_well_after_what_is_learned():
    take = as_take(scene(30, 4).audio)
    learned, held_out = split_take(take, 0.25)
    assert take.sound.duration_s - learned.sound.duration_s - held_out.sound.duration_s > 0.24
    np.testing.assert_array_equal(learned.sound.audio[:99], take.sound.audio[:99])
    np.testing.assert_array_equal(held_out.sound.audio[-99:], take.sound.audio[-99:])
    assert 2 < total_s(learned.active_spans_s) / total_s(held_out.active_spans_s) < 4
