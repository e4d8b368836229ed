"""Made-up sounds that the recordings lack: knocks, alarms, sweeps, music, noises and motors."""

import numpy as np
from numpy.random import Generator

from earpoint.heads import sounds
from earpoint.methods.steered.layout import SAMPLE_RATE_HZ
from earpoint.util.arrays import Floats

CLIP_SAMPLES = 65_536
_TIMES_S = np.arange(CLIP_SAMPLES) / SAMPLE_RATE_HZ
_DURATION_S = CLIP_SAMPLES / SAMPLE_RATE_HZ
_OCTAVES = np.log2(np.maximum(np.fft.rfftfreq(CLIP_SAMPLES, 1 / SAMPLE_RATE_HZ), 40) / 1000)


def _log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def coloured_noise(rng: Generator) -> Floats:
    """Steady noise: white, tilted, or, now and then, a band."""
    gain_db = rng.uniform(-7, 2) * _OCTAVES * (rng.random() < 0.7)
    if rng.random() < 0.25:
        distance = (_OCTAVES - rng.uniform(-2.5, 2.5)) / _log_uniform(rng, 0.05, 1.5)
        gain_db = gain_db - 10 * np.log10(1 + distance**8)
    spectrum = np.fft.rfft(rng.standard_normal(CLIP_SAMPLES)) * 10 ** (gain_db / 20)
    noise: Floats = np.fft.irfft(spectrum)
    noise /= noise.std()
    return noise


def noise_bursts(rng: Generator) -> Floats:
    period_s = _log_uniform(rng, 0.15, 4)
    gate = (_TIMES_S / period_s) % 1 < rng.uniform(0.2, 1.6)
    swell = 1 + rng.uniform(-1, 1) ** 3 * np.sin(2 * np.pi * rng.uniform(1, 8) * _TIMES_S)
    bursts: Floats = coloured_noise(rng) * gate * swell
    return bursts


def knocks(rng: Generator) -> Floats:
    """Claps, clicks and knocks."""
    envelope = np.zeros(CLIP_SAMPLES)
    decay_s = _log_uniform(rng, 0.0005, 0.04)
    for start in rng.integers(CLIP_SAMPLES, size=rng.integers(2, 10)):
        envelope[start:] += rng.uniform(0.4, 1) * np.exp(
            -_TIMES_S[: CLIP_SAMPLES - start] / decay_s
        )
    return coloured_noise(rng) * envelope


def _harmonics(rng: Generator, pitch_hz: Floats, count: int) -> Floats:
    turns = np.cumsum(pitch_hz) / SAMPLE_RATE_HZ
    slope, tone = rng.uniform(0.3, 2), np.zeros(len(pitch_hz))
    for order in range(1, min(count, int(0.49 * SAMPLE_RATE_HZ / pitch_hz.max())) + 1):
        angle = (2 * np.pi * ((order * turns + rng.random()) % 1)).astype(np.float32)
        tone += rng.uniform(0.3, 1) / order**slope * np.sin(angle)
    return tone


def alarm(rng: Generator) -> Floats:
    """Beeps and sirens. Pure tones are included so that the network learns to doubt them."""
    sweep = np.sin(2 * np.pi * _log_uniform(rng, 0.3, 6) * _TIMES_S) * (rng.random() < 0.3)
    pitch_hz = rng.choice([_log_uniform(rng, 150, 5000), rng.uniform(400, 4500)]) * (
        1 + rng.uniform(0, 0.4) * sweep
    )
    cycle = np.sin(
        2 * np.pi * (_TIMES_S / _log_uniform(rng, 0.15, 3) + rng.random())
    ) + rng.uniform(-0.7, 1.2)
    gate = np.clip(cycle * _log_uniform(rng, 5, 30_000), 0, 1)
    beeps: Floats = _harmonics(rng, pitch_hz, int(rng.choice([1, 1, 1, 3, 8, 30]))) * gate
    return beeps


def whistle(rng: Generator) -> Floats:
    """One steady or pulsing frequency: too little to go on, wherever there are echoes."""
    pitch_hz = _log_uniform(rng, 150, 7000)
    drift = rng.standard_normal(int(_log_uniform(rng, 2, 300)))
    drift_hz = np.interp(_TIMES_S, np.linspace(0, _DURATION_S, len(drift)), drift)
    swell = np.sin(2 * np.pi * _TIMES_S / _log_uniform(rng, 0.3, 4)) + rng.uniform(0, 4)
    tone = _harmonics(rng, pitch_hz * (1 + 0.02 * rng.random() ** 6 * drift_hz), 1)
    pulsing: Floats = tone * np.clip(4 * swell, 0, 1)
    return pulsing


def music(rng: Generator) -> Floats:
    """Plucked or bowed notes, several at a time."""
    tune = np.zeros(2 * CLIP_SAMPLES)
    attack_s, decay_s = _log_uniform(rng, 0.002, 0.08), _log_uniform(rng, 0.08, 1.0)
    times_s = _TIMES_S[: int(min(4 * decay_s, _DURATION_S / 2) * SAMPLE_RATE_HZ)]
    envelope = (
        (1 - np.exp(-times_s / attack_s))
        * np.exp(-times_s / decay_s)
        * np.hanning(2 * len(times_s))[len(times_s) :]
    )
    for start in rng.integers(CLIP_SAMPLES, size=rng.integers(4, 16)):
        vibrato = 1 + rng.uniform(0, 0.01) * np.sin(2 * np.pi * 5.5 * times_s)
        note = _harmonics(rng, 110 * 2 ** (rng.integers(40) / 12) * vibrato, 16)
        tune[start : start + len(note)] += note * envelope
    return tune[:CLIP_SAMPLES] + tune[CLIP_SAMPLES:]


def fan(rng: Generator) -> Floats:
    """A motor's hum in a rush of air, in any proportion."""
    wobble = 1 + rng.uniform(0, 0.15) ** 2 * np.sin(2 * np.pi * rng.uniform(0.1, 2) * _TIMES_S)
    hum = _harmonics(rng, _log_uniform(rng, 45, 700) * wobble, int(rng.integers(1, 25)))
    whole: Floats = coloured_noise(rng) + _log_uniform(rng, 0.05, 4) * hum / hum.std()
    return whole


def synthetic_speech(rng: Generator) -> Floats:
    """A machine's voice: purer than a person's, with true silence in its pauses."""
    return sounds.synthetic_speech(_DURATION_S + 0.01, SAMPLE_RATE_HZ, rng)[:CLIP_SAMPLES]


def sweep(rng: Generator) -> Floats:
    """A sine that glides through the spectrum, as when a room is measured."""
    duration_s = _log_uniform(rng, 0.5, 12)
    done = (_TIMES_S / duration_s + rng.random()) % rng.uniform(1.02, 1.5)
    low_hz, high_hz = _log_uniform(rng, 20, 300), rng.uniform(4000, 7800)
    along = np.minimum(done, 1) if rng.random() < 0.8 else 1 - np.minimum(done, 1)
    evenly_hz, by_octaves_hz = (
        low_hz + along * (high_hz - low_hz),
        low_hz * (high_hz / low_hz) ** along,
    )
    tone = _harmonics(rng, evenly_hz if rng.random() < 0.25 else by_octaves_hz, 1)
    faded: Floats = tone * np.clip(np.minimum(done, 1 - done) * duration_s / 0.02, 0, 1)
    return faded


def servo(rng: Generator) -> Floats:
    """A geared motor that starts, changes speed and stops."""
    knots = rng.integers(4, 24)
    knots_s = np.linspace(0, _DURATION_S, knots)
    speed = np.interp(_TIMES_S, knots_s, 1 + rng.uniform(0, 0.5) * rng.uniform(-1, 1, knots))
    whine = _harmonics(rng, _log_uniform(rng, 90, 1500) * speed, int(rng.integers(2, 20)))
    running = np.interp(_TIMES_S, knots_s, rng.permutation(np.linspace(-1, 1, knots)))
    whole = _log_uniform(rng, 0.1, 3) * coloured_noise(rng) + whine / whine.std()
    gated: Floats = whole * np.clip(running * _log_uniform(rng, 3, 100), 0, 1)
    return gated


def buzz(rng: Generator) -> Floats:
    """Mains hum, a dimmer's buzz or a converter's whine: a steady comb of harmonics."""
    pitch_hz = rng.choice([50, 60, 100, 120, _log_uniform(rng, 40, 1000)]) * rng.normal(1, 0.002)
    orders = np.arange(1, min(_log_uniform(rng, 5, 600), 7900 / pitch_hz))
    weights = orders ** -rng.uniform(0, 1.3) * np.where(orders % 2, 1, rng.choice([0.1, 1, 1]))
    phases = np.exp(2j * np.pi * rng.random(len(orders)) * (rng.random() < 0.7))
    cycle = np.fft.irfft(np.append(0, weights * phases), 8192)
    hum: Floats = np.interp(_TIMES_S * pitch_hz % 1, np.arange(8192) / 8192, cycle, period=1)
    return hum
