"""What the default method must hear, and must not."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import butter, lfilter, sosfilt
from support.scenes import scene, speech, sphere_head

import earpoint
from earpoint import Sound, render
from earpoint.angles import arc_deg
from earpoint.methods.contract import Material
from earpoint.methods.steered.layout import FREQUENCIES_HZ
from earpoint.methods.steered.method import Steered

RATE_HZ = 16_000


@pytest.fixture(scope="module")
def model():
    return earpoint.calibrate(sphere_head(15))


def locate(audio, model, **options):
    return earpoint.locate(audio, RATE_HZ, model=model, **options)


def fan(seed, duration_s=3):
    rng, times_s = np.random.default_rng(seed), np.arange(duration_s * RATE_HZ) / RATE_HZ
    dry = lfilter([1], [1, -0.7], rng.standard_normal(len(times_s))) + np.sin(1150 * times_s)
    audio = render(Sound(dry, RATE_HZ), sphere_head(), -60, hiss_db=30, seed=seed).audio
    return audio[: len(times_s)] / audio.std()


@pytest.mark.parametrize("truth_deg", [-37.0, 2.0, 21.5, 53.0])
def test_answers_lie_between_the_calibrated_directions(model, truth_deg):
    result = locate(scene(truth_deg).audio, model)
    assert result.azimuth_deg == pytest.approx(truth_deg, abs=1.2)
    assert result.mirror_deg == pytest.approx(np.copysign(180, truth_deg) - result.azimuth_deg)


def test_gain_does_not_matter(model):
    audio = scene(25, t60_s=0.4, snr_db=10).audio
    loud, faint = (locate(gain * audio, model).evidence.density for gain in (1e3, 1e-4))
    np.testing.assert_allclose(faint, loud, atol=2e-3)


def test_copies_at_other_rates_agree_within_a_degree(model):
    sound = scene(-40, sample_rate_hz=48_000, t60_s=0.4, snr_db=15)
    answers_deg = [
        earpoint.locate(sound.at_rate(rate_hz), rate_hz, model=model).azimuth_deg
        for rate_hz in (16_000, 44_100, 48_000)
    ]
    assert np.ptp(answers_deg) < 1


def test_a_talker_is_found_in_a_room_as_loud_as_the_noise(model):
    truths_deg = np.arange(-60.0, 61, 15)
    scenes = (scene(a, t60_s=0.6, snr_db=0, seed=n) for n, a in enumerate(truths_deg))
    answers_deg = np.array([locate(each.audio, model).azimuth_deg for each in scenes], float)
    assert arc_deg(truths_deg, answers_deg).mean() < 3


@pytest.mark.parametrize("radius_m", [0.025, 0.125])
def test_heads_from_five_to_twenty_five_centimetres(radius_m):
    head = sphere_head(radius_m=radius_m)
    result = locate(scene(40, head=head, t60_s=0.3, snr_db=15).audio, earpoint.calibrate(head))
    assert result.azimuth_deg == pytest.approx(40, abs=4)


def test_two_talkers_are_counted_and_found(model):
    audio = scene(-35, 2, seed=1, snr_db=20).audio + scene(20, 2, seed=2).audio
    found_deg = sorted(source.azimuth_deg for source in locate(audio, model).sources)
    assert found_deg == pytest.approx([-35, 20], abs=3)
    limited = locate(audio, model, sources=1).frames
    assert len({row.time_s for row in limited}) == len(limited)


def test_a_walker_keeps_one_number(model):
    result = locate(scene((-60, 60), 4, t60_s=0.3, snr_db=15).audio, model)
    rows = [row for row in result.frames if row.source]
    assert {row.source for row in rows} == {1}
    assert np.mean([abs(row.azimuth_deg - (30 * row.time_s - 60)) for row in rows]) < 3


def test_one_clap_is_a_source(model):
    dry = np.zeros(RATE_HZ)
    dry[8000:8400] = np.random.default_rng(0).standard_normal(400) * np.exp(-np.arange(400) / 70)
    audio = render(Sound(dry, RATE_HZ), sphere_head(), 50, t60_s=0.5, snr_db=10).audio
    assert [source.azimuth_deg for source in locate(audio, model).sources] == [
        pytest.approx(50, abs=3)
    ]


def test_a_steady_tone_in_a_room_gets_no_angle(model):
    for seed, pitch_hz in enumerate(np.geomspace(300, 5000, 12)):
        tone = Sound(np.sin(2 * np.pi * pitch_hz / RATE_HZ * np.arange(2 * RATE_HZ)), RATE_HZ)
        audio = render(tone, sphere_head(), 45, t60_s=0.6, snr_db=20, seed=seed).audio
        result = locate(audio[RATE_HZ : 2 * RATE_HZ], model)
        assert result.sources == []
        assert "steady tone" in result.why_no_source


def test_a_loud_hum_does_not_hide_a_talker(model):
    talker = scene(-30, 2, t60_s=0.3).audio
    hum = 6 * talker.std() * np.sin(2 * np.pi * 400 / RATE_HZ * np.arange(len(talker)))
    assert locate(talker + hum[:, None], model).azimuth_deg == pytest.approx(-30, abs=3)


def test_telephone_band_sound_is_found(model):
    band = butter(8, [300, 3400], "bandpass", fs=RATE_HZ, output="sos")
    audio = sosfilt(band, scene(-55, t60_s=0.3, snr_db=20).audio, axis=0)
    assert locate(audio, model).azimuth_deg == pytest.approx(-55, abs=3)


def test_the_devices_own_noise_is_neither_reported_nor_in_the_way(model):
    assert locate(0.1 * fan(1), model).azimuth_deg == pytest.approx(-60, abs=3)
    material = Material(sphere_head(15), ego_noise=Sound(0.01 * fan(0), RATE_HZ))
    with_fan = earpoint.Model(Steered.fit(material))
    assert locate(0.1 * fan(1), with_fan).sources == []
    talker = scene(-30, 3).audio
    found = locate(0.1 * (fan(2) + talker / talker.std()), with_fan).sources
    assert [source.azimuth_deg for source in found] == [pytest.approx(-30, abs=2)]


def test_a_head_that_sounds_the_same_from_behind_gives_both_twins():
    model = earpoint.calibrate(earpoint.sphere_responses())
    result = locate(scene(150).audio, model)
    assert (result.azimuth_deg, result.mirror_deg) == pytest.approx((30, 150), abs=2)


def test_one_calibrated_side_serves_both():
    model = earpoint.calibrate(earpoint.sphere_responses(azimuths_deg=np.arange(0.0, 91, 15)))
    assert locate(scene(-50).audio, model).azimuth_deg == pytest.approx(-50, abs=2)


def test_a_full_circle_mostly_gives_a_side_and_never_the_wrong_one(data):
    head = earpoint.read_sofa(data / "test/heads/ari-nh2.sofa")
    dry, model = earpoint.read_mono(min((data / "test/speech").iterdir())), earpoint.calibrate(head)
    sided = []
    for truth_deg in (-140, -35, 20, 175):
        audio = render(Sound(dry.audio[: 3 * RATE_HZ], RATE_HZ), head, truth_deg, snr_db=20).audio
        result = locate(audio, model)
        sided.append(result.mirror_deg is None)
        answers_deg = [result.azimuth_deg] + [result.mirror_deg] * (not sided[-1])
        assert arc_deg(truth_deg, np.array(answers_deg)).min() < 3
    assert sum(sided) >= 3


def test_the_builtin_head_fits_a_manikin_that_it_never_met(data):
    room = earpoint.read_sofa(data / "test/rooms/surrey-c.sofa")
    for seed, truth_deg in enumerate(range(-60, 61, 30)):
        audio = render(speech(seed=seed), room, truth_deg, snr_db=15).audio
        assert locate(audio, None).azimuth_deg == pytest.approx(truth_deg, abs=4)


def test_directions_that_teach_nothing_about_the_sides_are_refused():
    with pytest.raises(earpoint.EarpointError, match="from left to right"):
        earpoint.calibrate(earpoint.sphere_responses(azimuths_deg=np.array([0.0, 180])))


@pytest.mark.parametrize("spacing_m", [0.05, 0.6])
def test_spoiled_bass_in_a_measured_table_becomes_the_true_delay(spacing_m):
    true = earpoint.calibrate(mics=f"{spacing_m}m").method.table
    spoiled = true.phase_rad + np.where(FREQUENCIES_HZ < 300, 0.8, 0).astype(np.float32)
    repaired = replace(true, phase_rad=spoiled).repaired_phase_rad()
    np.testing.assert_allclose(np.exp(1j * repaired), np.exp(1j * true.phase_rad), atol=1e-3)
