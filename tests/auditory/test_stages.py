import numpy as np
import pytest
from scipy import signal

from earpoint.auditory import (
    AuditoryModel,
    Cochlea,
    Drnl,
    Ear,
    HairCells,
    SuperiorOlives,
    at_level,
    middle_ear_taps,
    outer_ear_taps,
)
from earpoint.errors import EarpointError


def noise_pa(samples=4410, lead_samples=5, right_gain=1.0):
    """Noise that reaches the right ear first."""
    noise = np.random.default_rng(0).standard_normal(samples + lead_samples)
    return at_level(np.column_stack([noise[:samples], right_gain * noise[lead_samples:]]))


def test_fused_model_equals_its_stages_in_series():
    hair = HairCells().process(Cochlea().process(Ear().process(noise_pa())))
    olives, fused_hair = AuditoryModel(noise_seed=3).process_with_hair_cells(noise_pa())
    np.testing.assert_array_equal(fused_hair, hair)
    np.testing.assert_array_equal(olives, SuperiorOlives(noise_seed=3).process(hair))


def test_blocks_change_nothing_even_with_internal_noise():
    audio = np.vstack([np.zeros((500, 2)), noise_pa()])
    model = AuditoryModel(noise_seed=1)
    parts = [model.process(block) for block in np.split(audio, [1, 1, 3, 64, 700, 2750])]
    whole = AuditoryModel(noise_seed=1).process(audio)
    np.testing.assert_array_equal(np.concatenate(parts, axis=1), whole)


def test_ear_is_the_two_filters_in_series():
    expected = signal.lfilter(np.convolve(outer_ear_taps(), middle_ear_taps()), 1, noise_pa(), 0)
    np.testing.assert_allclose(Ear().process(noise_pa()), expected, atol=1e-16)


def test_identical_ears_give_zero_and_swapping_negates():
    assert np.abs(AuditoryModel().process(noise_pa(lead_samples=0))).max() < 1e-9
    straight, swapped = (AuditoryModel().process(noise_pa()[:, ::step]) for step in (1, -1))
    np.testing.assert_allclose(straight, np.negative(swapped), atol=1e-9)


def test_earlier_or_louder_on_the_right_is_positive():
    assert np.all(AuditoryModel().process(noise_pa()).mso[1000:, :10].mean(axis=0) > 0.1)
    louder = noise_pa(lead_samples=0, right_gain=2)
    assert np.all(AuditoryModel().process(louder).lso[1000:].mean(axis=0) > 0)


def test_internal_noise_has_the_stated_size_and_follows_its_seed():
    silence = np.zeros((4000, 2))
    lso, mso = AuditoryModel(noise_seed=0).process(silence)
    assert (lso.std(), mso.std()) == pytest.approx((0.0126, 0.08), rel=0.02)
    assert not np.array_equal(lso, AuditoryModel(noise_seed=1).process(silence).lso)


def test_silence_decays_to_zero_without_denormal_numbers():
    audio = np.vstack([noise_pa(), np.zeros((3 * 44_100, 2))])
    olives, hair = AuditoryModel().process_with_hair_cells(audio)
    assert not hair[-1].any()
    assert np.abs(hair[hair != 0]).min() > 1e-100
    assert np.abs(olives).max() <= 1


def test_more_bands_than_one_bank_holds_are_independent():
    centres_hz = np.geomspace(100, 12_000, 70)
    many = AuditoryModel(Drnl.human(centres_hz)).process(noise_pa())
    few = AuditoryModel(Drnl.human(centres_hz[[3, 40, 69]])).process(noise_pa())
    np.testing.assert_allclose(np.array(many)[..., [3, 40, 69]], few, atol=1e-9)


@pytest.mark.parametrize("rate_hz", [16_000, 96_000, 192_000])
def test_other_rates_hear_much_the_same(rate_hz):
    def mean_mso(rate_hz):
        times_s = np.arange(rate_hz // 5)[:, None] / rate_hz + [0, 2e-4]
        model = AuditoryModel(Drnl.human([500]), rate_hz)
        return (
            model.process(at_level(np.sin(2 * np.pi * 500 * times_s))).mso[rate_hz // 10 :].mean()
        )

    assert mean_mso(rate_hz) == pytest.approx(mean_mso(44_100), abs=0.08)


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: AuditoryModel().process(np.zeros(100)), r"shaped \(samples, 2\)"),
        (lambda: HairCells().process(np.zeros((9, 2, 5))), r"shaped \(samples, 2, 27\)"),
        (lambda: AuditoryModel().process(np.full((9, 2), np.nan)), "NaN"),
        (lambda: AuditoryModel(sample_rate_hz=8000), "does not fit a sample rate"),
        (lambda: AuditoryModel(sample_rate_hz=400_000), "resample"),
        (lambda: Drnl.human([]), "positive frequencies"),
        (lambda: at_level(noise_pa(), 300), "dB SPL"),
    ],
)
def test_unusable_input_is_refused(attempt, cause):
    with pytest.raises(EarpointError, match=cause):
        attempt()


@pytest.mark.parametrize(("right_gain", "side"), [(1, 0), (-1, 0), (0.3, -1), (0, -1)])
def test_laboratory_stimuli_are_taken_without_complaint(right_gain, side):
    noise = np.random.default_rng(0).normal(0, 0.02, 4410)
    lso, mso = AuditoryModel().process(np.column_stack([noise, right_gain * noise]))
    assert np.isfinite(mso).all()
    assert np.sign(np.round(lso.mean(), 1)) == side
