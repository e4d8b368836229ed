"""The waveforms against the paper's equations, written out directly."""

import numpy as np
import pytest
from support.scenes import scene, sphere_head

from earpoint.methods.gcc.waveforms import Correlator, max_lag_for

LAGS = np.arange(-13, 14)


@pytest.fixture(scope="module")
def audio():
    return scene(40, 2.0, t60_s=0.3, hiss_db=25).audio


def segments_of(audio):
    window = np.hanning(257)[:-1]
    segments = np.array([audio[n : n + 256].T for n in range(0, len(audio) - 255, 96)], float)
    return (segments - (segments @ window / window.sum())[..., None]) * window


def spectra_of(audio):
    return np.fft.rfft(segments_of(audio), 512).transpose(1, 0, 2)


def assert_same(waveforms, weighted_cross):
    expected = np.fft.irfft(weighted_cross)[:, LAGS]
    np.testing.assert_allclose(waveforms, expected, atol=0.005 * np.abs(expected).max())


def test_plain_is_the_correlation_in_time(audio):
    expected = [np.correlate(left, right, "full")[255 + LAGS] for left, right in segments_of(audio)]
    np.testing.assert_allclose(Correlator(13, "plain").waveforms(audio), expected, atol=1e-5)


def test_phat_is_equation_4(audio):
    left, right = spectra_of(audio)
    assert_same(Correlator(13).waveforms(audio), np.exp(1j * np.angle(left * right.conj())))


def test_equalized_divides_by_the_mean_power(audio):
    spectra = spectra_of(audio)
    mean_power = np.mean(np.abs(spectra) ** 2, axis=(0, 1))
    mean_power[0] = np.inf  # Without its DC offset, no segment holds anything at 0 Hz.
    waveforms = Correlator(13).equalized_by([audio]).waveforms(audio)
    assert_same(waveforms, spectra[0] * spectra[1].conj() / mean_power)


@pytest.mark.parametrize("every", [1, 7, 41])
@pytest.mark.parametrize("weighting", ["phat", "scot"])
def test_smoothing_averages_spectra_before_weighting(audio, weighting, every):
    left, right = spectra_of(audio)

    def mean(values):
        return np.array([values[n : n + 41].mean(axis=0) for n in range(0, len(left) - 40, every)])

    cross = mean(left * right.conj())
    scot = np.sqrt(mean(np.abs(left) ** 2) * mean(np.abs(right) ** 2))
    waveforms = Correlator(13, weighting, smoothing=41).waveforms(audio, every)
    assert_same(waveforms, cross / (scot if weighting == "scot" else np.abs(cross)))


@pytest.mark.parametrize("weighting", ["plain", "phat", "scot"])
@pytest.mark.parametrize(("gain", "offset"), [(1e-6, 0), (3e4, 0), (1, 0.2)])
def test_level_and_offset_do_not_matter(audio, weighting, gain, offset):
    correlator = Correlator(13, weighting, level_free=True)
    changed = correlator.waveforms(audio * gain + offset)
    np.testing.assert_allclose(changed, correlator.waveforms(audio), atol=0.01)


def test_a_left_ear_that_leads_peaks_at_a_negative_lag():
    noise = np.random.default_rng(0).standard_normal(4000)
    waveforms = Correlator(13).waveforms(np.column_stack([noise[5:], noise[:-5]]))
    assert set(LAGS[waveforms.argmax(axis=1)]) == {-5}


def test_silence_gives_zeros_and_too_little_audio_gives_nothing():
    assert not Correlator(13).waveforms(np.full((1000, 2), 0.3)).any()
    assert Correlator(13).waveforms(np.ones((255, 2))).shape == (0, 27)


@pytest.mark.parametrize(("radius_m", "lags"), [(0.0875, (12, 14)), (0.035, (5, 7))])
def test_the_lags_follow_from_the_head(radius_m, lags):
    assert lags[0] <= max_lag_for(sphere_head(radius_m=radius_m)) <= lags[1]
