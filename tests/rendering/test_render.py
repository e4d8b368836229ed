import numpy as np
import pytest
from pyroomacoustics.experimental import measure_rt60
from scipy.signal import butter, coherence, fftconvolve, sosfilt
from support.scenes import speech, sphere_head

from earpoint.audio.convolution import convolve
from earpoint.audio.sound import Sound
from earpoint.errors import EarpointError, EarpointWarning
from earpoint.heads.interaural import interaural_delays_s
from earpoint.heads.responses import Responses
from earpoint.heads.rooms import diffuse_noise, reverberation
from earpoint.heads.sphere import sphere_responses
from earpoint.rendering.scene import Scene, Surroundings, render

HEAD = sphere_head(15, frontal=False)


def rng():
    return np.random.default_rng(0)


def level_db(audio):
    return 10 * np.log10(np.mean(audio**2))


def clicks(times_s, rate_hz=16_000):
    audio = np.zeros(round((max(times_s) + 0.1) * rate_hz))
    audio[np.round(np.multiply(times_s, rate_hz)).astype(int)] = 0.1
    return Sound(audio, rate_hz)


def delay_s(sound, at_s):
    taps = sound.audio[round(at_s * sound.sample_rate_hz) :][:1000]
    return interaural_delays_s(Responses(np.zeros(1), taps[None], sound.sample_rate_hz))[0]


def true_delays_s(azimuths_deg):
    return interaural_delays_s(sphere_responses(0.0875, np.array(azimuths_deg), 16_000, 100))


@pytest.mark.parametrize(("samples", "taps"), [(1, 1), (5, 300), (30_000, 7), (9000, 20_000)])
def test_convolution_agrees_with_scipy(samples, taps):
    dry, pair = rng().standard_normal(samples), rng().standard_normal((taps, 2))
    np.testing.assert_allclose(convolve(dry, pair), fftconvolve(dry[:, None], pair), atol=1e-3)


def test_a_measured_direction_is_plain_convolution():
    dry = speech(0.5)
    expected = fftconvolve(dry.audio[:, None], HEAD.taps[HEAD.azimuths_deg == 30][0])
    wet = render(dry, HEAD, 30, hiss_db=None).audio[: len(expected)]
    np.testing.assert_allclose(wet / wet.std(), expected / expected.std(), atol=1e-4)


@pytest.mark.parametrize("rate_hz", [16_000, 44_100])
def test_directions_in_between_are_interpolated_at_any_rate(rate_hz):
    wet = render(clicks([0.1], rate_hz), HEAD, 22.5, hiss_db=None)
    assert delay_s(wet, 0.1) == pytest.approx(true_delays_s([22.5])[0], abs=1e-5)


def test_a_moving_source_is_where_its_path_says():
    wet = render(clicks([0.25, 0.5, 0.9]), HEAD, (-60, 60), hiss_db=None)
    heard_s = [delay_s(wet, time_s) for time_s in (0.25, 0.5, 0.9)]
    assert heard_s == pytest.approx(true_delays_s([-30.0, 0.0, 48.0]), abs=1e-5)


def test_motion_makes_no_clicks():
    tone = Sound(0.1 * np.sin(2 * np.pi * 500 * np.arange(16_000) / 16_000), 16_000)
    left = render(tone, HEAD, (-90, 90), hiss_db=None).audio[2000:14_000, 0]
    power = abs(np.fft.rfft(left * np.hanning(len(left)))) ** 2
    assert power[len(power) // 4 :].sum() < 1e-6 * power.sum()


def test_blocks_do_not_change_the_scene():
    dry = speech(1.0).audio
    scene = Scene(HEAD, (-50, 70), len(dry), 16_000, Surroundings(t60_s=0.2))
    whole, split = (
        np.concatenate(list(scene.hear(blocks)))
        for blocks in ([dry], np.split(dry, [1, 160, 7777]))
    )
    np.testing.assert_allclose(split, whole, atol=1e-6)


@pytest.mark.parametrize(("options", "below_db"), [({"snr_db": 10}, 10), ({}, 60)])
def test_noise_and_hiss_have_their_stated_level(options, below_db):
    clean = render(speech(2), HEAD, 45, hiss_db=None).audio
    noisy = render(speech(2), HEAD, 45, **options).audio
    assert level_db(clean) - level_db(noisy - clean) == pytest.approx(below_db, abs=0.5)


def test_diffuse_noise_matches_unrelated_sources_all_round():
    noises = rng().standard_normal((len(HEAD.taps), 64_000, 1))
    summed = fftconvolve(noises, HEAD.taps, axes=1).sum(axis=0)
    drawn = diffuse_noise(HEAD, 64_000, rng())
    expected, found = (coherence(*field.T, nperseg=128)[1][2:50] for field in (summed, drawn))
    np.testing.assert_allclose(found, expected, atol=0.08)


@pytest.mark.parametrize("t60_s", [0.3, 1.5])
def test_a_room_decays_in_its_stated_time(t60_s):
    room = reverberation(HEAD, t60_s, rng())
    middle = sosfilt(butter(4, (350, 1400), "band", fs=16_000, output="sos"), room[:, 0])
    assert measure_rt60(middle, 16_000, decay_db=30) == pytest.approx(t60_s, rel=0.15)


def test_a_measured_room_uses_its_nearest_direction_and_says_so():
    room = reverberation(HEAD, 0.3, rng())
    taps = np.pad(HEAD.taps, ((0, 0), (0, len(room) - HEAD.taps.shape[1]), (0, 0))) + room
    measured = Responses(HEAD.azimuths_deg, taps, 16_000)
    with pytest.warns(EarpointWarning, match="rendered at 30°"):
        between = render(speech(0.2), measured, 33)
    np.testing.assert_array_equal(between.audio, render(speech(0.2), measured, 30).audio)


def test_a_loud_sound_is_turned_down_and_not_clipped():
    loud = Sound(np.sign(speech(0.3).audio), 16_000)
    assert abs(render(loud, HEAD, 90).audio).max() == pytest.approx(0.99)


@pytest.mark.parametrize(
    ("azimuth_deg", "options", "message"),
    [
        (150, {}, "nothing was measured near 150°"),
        (np.nan, {}, "number of degrees"),
        (0, {"t60_s": 500}, "`t60_s`"),
        (0, {"snr_db": np.nan}, "`snr_db`"),
    ],
)
def test_impossible_scenes_are_refused(azimuth_deg, options, message):
    with pytest.raises(EarpointError, match=message):
        render(speech(0.1), sphere_head(15), azimuth_deg, **options)
