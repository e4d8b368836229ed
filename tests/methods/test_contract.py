"""What every method owes its users, whatever it does inside."""

from functools import cache

import numpy as np
import pytest
from support.scenes import scene, sphere_head, takes

import earpoint
from earpoint.audio.sound import Sound
from earpoint.heads.rooms import diffuse_noise
from earpoint.methods.contract import Material
from earpoint.methods.registry import METHOD_NAMES, method_class, method_options
from earpoint.rendering.scene import render

RATE_HZ = 16_000
FORCED = {"sources": 1, "min_confidence": 0}


@cache
def calibrated(name):
    return earpoint.calibrate(sphere_head(10), method=name)


@pytest.fixture(params=METHOD_NAMES)
def model(request):
    return calibrated(request.param)


def estimates(model, audio, cuts=(), sample_rate_hz=RATE_HZ, **options):
    stream = model.stream(sample_rate_hz, **options)
    found = [each for block in np.split(audio, cuts) for each in stream.push(block)]
    return np.array([*found, *stream.flush()], float)


def azimuth_deg(model, sound):
    return earpoint.locate(sound.audio, sound.sample_rate_hz, model=model).azimuth_deg


@pytest.mark.parametrize("rate_hz", [16_000, 48_000])
def test_any_split_into_blocks_gives_the_same_estimates(model, rate_hz):
    audio = scene((-20, 20), 1.2, snr_db=20, sample_rate_hz=rate_hz).audio
    cuts = np.sort([0, 1, 1, *np.random.default_rng(0).integers(len(audio), size=40)])
    whole = estimates(model, audio, (), rate_hz, **FORCED)
    assert np.isfinite(whole[:, 2]).mean() > 0.8
    np.testing.assert_allclose(estimates(model, audio, cuts, rate_hz, **FORCED), whole, atol=0.02)


def test_a_saved_model_gives_the_same_estimates(model, tmp_path):
    model.save(tmp_path / "head.earpoint")
    loaded, audio = earpoint.load(tmp_path / "head.earpoint"), scene(30).audio
    assert loaded.describe() == model.describe()
    np.testing.assert_array_equal(estimates(loaded, audio), estimates(model, audio))


@pytest.mark.parametrize("truth_deg", [-50, 0, 30])
def test_left_is_positive(model, truth_deg):
    assert azimuth_deg(model, scene(truth_deg)) == pytest.approx(truth_deg, abs=5)


def test_steady_noise_from_one_direction_is_a_source(model):
    noise = Sound(np.random.default_rng(1).standard_normal(RATE_HZ), RATE_HZ)
    assert azimuth_deg(model, render(noise, sphere_head(), 40)) == pytest.approx(40, abs=5)


@pytest.mark.parametrize("level", [1e-4, 0.2])
def test_hiss_gives_no_source(model, level):
    hiss = level * np.random.default_rng(2).standard_normal((3 * RATE_HZ, 2))
    assert np.isnan(estimates(model, hiss)[:, 2]).all()


def test_diffuse_noise_gives_no_source(model):
    noise = diffuse_noise(sphere_head(frontal=False), 3 * RATE_HZ, np.random.default_rng(3))
    assert np.isnan(estimates(model, 0.1 * noise)[:, 2]).all()


@pytest.mark.parametrize("offset", [0, 0.1])
def test_digital_silence_gives_no_angle_even_when_forced(model, offset):
    rows = estimates(model, np.full((RATE_HZ, 2), offset), **FORCED)
    assert len(rows) == np.ceil(1 / model.method.framing.hop_s)
    assert np.isnan(rows[:, 2]).all()


def test_a_guess_can_be_forced_on_hiss(model):
    hiss = 0.1 * np.random.default_rng(4).standard_normal((RATE_HZ, 2))
    result = earpoint.locate(hiss, RATE_HZ, model=model, **FORCED)
    assert result.azimuth_deg is not None
    assert result.confidence < 0.3


@pytest.mark.parametrize(("gain", "offset"), [(0.003, 0), (1, 0.2)])
def test_level_and_offset_do_not_move_the_answer(model, gain, offset):
    sound = scene(-30)
    changed = Sound(gain * sound.audio + offset, RATE_HZ)
    assert azimuth_deg(model, changed) == pytest.approx(azimuth_deg(model, sound), abs=2)


@pytest.mark.parametrize("rate_hz", [8_000, 44_100, 96_000])
def test_any_sample_rate_works(model, rate_hz):
    sound = Sound(scene(30).at_rate(rate_hz), rate_hz)
    assert azimuth_deg(model, sound) == pytest.approx(30, abs=5)


def test_evidence_is_a_posterior_with_a_presence(model):
    evidence = earpoint.locate(scene(30).audio, RATE_HZ, model=model).evidence
    np.testing.assert_allclose(evidence.posterior.sum(axis=1), 1, atol=1e-4)
    assert evidence.presence.min() >= 0
    assert 0.8 < evidence.presence.max() <= 1
    assert (np.diff(evidence.times_s) > 0).all()


@pytest.mark.parametrize("name", METHOD_NAMES)
def test_recordings_calibrate_it_too(name):
    method = method_class(name)
    model = earpoint.Model(method.fit(Material(takes=takes()), method_options(method.name)))
    assert azimuth_deg(model, scene(-45, seed=99)) == pytest.approx(-45, abs=5)
