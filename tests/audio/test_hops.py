"""Resampling into hops: true to the signal, prompt, and the same however the audio is split."""

import numpy as np
import pytest
import soxr

from earpoint.audio.hops import HopCutter, silent_hops

RATES = [(rate_hz, 16_000) for rate_hz in (8000, 11_025, 16_000, 44_100, 48_000, 96_000)]
ODD_RATES = [(48_000, 44_100), (16_000, 44_100), (22_254.5, 16_000)]


def cut(audio, rates_hz, block_samples):
    cutter, buffer, hops = HopCutter(*rates_hz, 1024), np.empty_like(audio), []
    for start in range(0, len(audio), block_samples):
        block = audio[start : start + block_samples]
        buffer[: len(block)] = block
        hops.append(cutter.push(buffer[: len(block)]).copy())
    return np.concatenate([*hops, cutter.flush()])


@pytest.mark.parametrize("rates_hz", RATES + ODD_RATES)
def test_it_agrees_with_soxr_however_the_audio_is_split(rates_hz):
    rate_in_hz, rate_out_hz = rates_hz
    rng = np.random.default_rng(0)
    times_s = np.arange(round(rate_in_hz / 2))[:, None, None] / rate_in_hz
    tones = np.sin(2 * np.pi * rng.uniform(0, 0.43 * min(rates_hz), (2, 8)) * times_s)
    audio = tones.mean(axis=2).astype(np.float32)
    expected = soxr.resample(audio, rate_in_hz, rate_out_hz, "VHQ")
    whole = cut(audio, rates_hz, len(audio))
    assert len(whole) == len(expected) + -len(expected) % 1024
    np.testing.assert_allclose(whole[: len(expected)][500:-500], expected[500:-500], atol=5e-4)
    for block_samples in (61, 4097):
        np.testing.assert_allclose(cut(audio, rates_hz, block_samples), whole, atol=1e-6)


@pytest.mark.parametrize("rates_hz", RATES)
def test_a_hop_comes_out_4_ms_after_its_end_at_any_rate(rates_hz):
    samples = round((0.064 + 0.0041) * rates_hz[0])
    assert len(HopCutter(*rates_hz, 1024).push(np.ones((samples, 2), np.float32))) == 1024


def test_what_lies_above_the_new_rate_is_removed():
    sweep = np.sin(2 * np.pi * np.cumsum(np.linspace(8300, 24_000, 48_000)) / 48_000)
    audio = np.column_stack([sweep, sweep]).astype(np.float32)
    assert np.abs(cut(audio, (48_000, 16_000), 4800)[100:15_900]).max() < 10 ** (-68 / 20)


@pytest.mark.parametrize("rates_hz", RATES)
def test_a_dc_offset_stays_digital_silence(rates_hz):
    audio = np.tile(np.float32([0.3, -0.01]), (5000, 1))
    assert silent_hops(cut(audio, rates_hz, 480), 1024).all()
