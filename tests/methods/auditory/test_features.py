import numpy as np
import pytest
from scipy import signal

from earpoint.auditory import AuditoryModel, rms_pa
from earpoint.methods.auditory.features import PATTERN_SAMPLES, Feature
from earpoint.methods.auditory.options import AuditoryOptions
from earpoint.methods.auditory.patterns import (
    HOP_SAMPLES,
    Normalizer,
    PatternExtractor,
    bands_below,
    salience,
)

OUTPUTS = np.random.default_rng(0).standard_normal((PATTERN_SAMPLES, 3)) + np.array([-0.5, 0, 1])


def test_decimation_is_scipys_with_silence_around_the_pattern():
    padded = np.pad(OUTPUTS, ((30_000, 30_000), (0, 0)))
    expected = signal.decimate(padded, 500, axis=0)[60:78]
    np.testing.assert_allclose(Feature("decimation").extract(OUTPUTS), expected, atol=1e-4)


def test_rms_takes_whole_segments_of_512_samples():
    expected = np.sqrt(np.mean(OUTPUTS[: 17 * 512].reshape(17, 512, 3) ** 2, axis=1))
    np.testing.assert_allclose(Feature("rms").extract(OUTPUTS), expected, rtol=1e-5)


def test_mean_keeps_the_sign_and_skips_the_onset():
    np.testing.assert_allclose(Feature("mean").extract(OUTPUTS)[0], OUTPUTS[1024:].mean(0), 0, 1e-5)


def test_both_is_one_after_the_other():
    parts = [Feature(name).extract(OUTPUTS) for name in ("decimation", "rms")]
    np.testing.assert_array_equal(Feature("both").extract(OUTPUTS), np.vstack(parts))


def noise(samples):
    lowpass = signal.butter(4, 5000, fs=44_100, output="sos")
    return signal.sosfilt(lowpass, np.random.default_rng(1).standard_normal((samples, 2)), axis=0)


@pytest.mark.parametrize(("gain", "offset"), [(1e-5, 0), (1, 0), (0.01, 0.3)])
def test_normalizer_reaches_the_level_and_keeps_the_level_difference(gain, offset):
    pressure_pa = Normalizer(60).push(gain * noise(22_050) * [2, 1] + offset)[0][2000:]
    left, right = pressure_pa.std(axis=0)
    assert np.sqrt(np.mean(pressure_pa**2)) == pytest.approx(rms_pa(60), rel=0.05)
    assert left / right == pytest.approx(2, rel=0.05)


def test_normalizer_does_not_look_ahead():
    audio = noise(8000)
    louder_later = audio * np.where(np.arange(8000) < 5000, 1, 100)[:, None]
    first, second = (Normalizer(60).push(each)[0][:5000] for each in (audio, louder_later))
    np.testing.assert_array_equal(first, second)


def test_an_onset_outweighs_steady_sound_and_its_decay():
    envelope = np.concatenate([np.zeros(6), np.ones(10), 0.8 ** np.arange(1, 9)])[:, None]
    weights = salience(envelope)[:, 0]
    assert weights.argmax() == 2
    assert weights[2] > 50 * weights[10] > 50 * weights[-1] > 0


def test_bands_above_the_bandwidth_get_no_weight():
    extractor = PatternExtractor(AuditoryOptions(), ["lso"], 27, bands_below(4000), 0)
    weights = extractor.push(noise(4 * HOP_SAMPLES)).weights[-1].sum(axis=(0, 1))
    assert np.flatnonzero(weights).tolist() == list(range(20))


def test_patterns_with_internal_noise_do_not_depend_on_blocks():
    def extractor(internal_noise):
        return PatternExtractor(
            AuditoryOptions(internal_noise=internal_noise), ["lso", "mso"], 27, 27, 5
        )

    audio, split = noise(6 * HOP_SAMPLES), extractor(True)
    parts = [split.push(part).values for part in np.split(audio, [HOP_SAMPLES, 4 * HOP_SAMPLES])]
    np.testing.assert_array_equal(np.concatenate(parts), extractor(True).push(audio).values)
    assert not np.array_equal(np.concatenate(parts), extractor(False).push(audio).values)


@pytest.mark.parametrize("olives", [["lso"], ["mso"], ["lso", "mso"]])
def test_a_pattern_is_the_feature_of_the_public_models_latest_output(olives):
    audio, options = noise(6 * HOP_SAMPLES), AuditoryOptions(feature="both", internal_noise=True)
    heard = AuditoryModel(noise_seed=5).process(Normalizer(60).push(audio)[0])
    outputs = np.stack([getattr(heard, olive) for olive in olives], axis=1)
    expected = Feature("both").extract(outputs[-PATTERN_SAMPLES:])
    values = PatternExtractor(options, olives, 27, 27, 5).push(audio).values
    np.testing.assert_allclose(values[-1], expected, atol=1e-5)
