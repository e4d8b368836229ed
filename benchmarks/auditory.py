"""The auditory model against the same equations run band by band through SciPy."""

from collections.abc import Iterator

import numpy as np
from scipy import signal

from benchmarks.harness import Figure, best_times_s
from earpoint import auditory
from earpoint.util.arrays import Floats

RATE_HZ = auditory.SAMPLE_RATE_HZ
DURATION_S = 2


def smooth(values: Floats, time_constant_s: float) -> Floats:
    decay = np.exp(-1 / (RATE_HZ * time_constant_s))
    return np.asarray(signal.lfilter([1 - decay], [1, -decay], values))


def weighted(values: Floats, weights: Floats, time_constant_s: float) -> Floats:
    squares = weights**2
    return smooth(values * squares, time_constant_s) / (
        smooth(squares, time_constant_s) + 2.0**-126
    )


def delayed(values: Floats, samples: int) -> Floats:
    return np.pad(values, ((0, 0), (samples, 0)))[:, :-samples]


class BandByBand:
    """The straightforward version. Signals are (2, samples), and filters are designed once."""

    def __init__(self) -> None:
        self.ear = np.convolve(auditory.outer_ear_taps(), auditory.middle_ear_taps())
        self.bands = auditory.Drnl.human().coefficients(RATE_HZ)
        self.hair = np.tile(signal.butter(1, 2000, fs=RATE_HZ, output="sos"), (5, 1))
        self.mso_lowpass = signal.butter(3, 1100, fs=RATE_HZ, output="sos")

    def sections(self, band: int, **counts: int) -> Floats:
        biquads = [self.bands[name][:, band] for name in counts for _ in range(counts[name])]
        return np.insert(biquads, 3, 1, axis=1)

    def cochlea(self, stapes: Floats, band: int) -> Floats:
        linear = signal.sosfilt(self.sections(band, linear_gammatone=2, linear_lowpass=4), stapes)
        x = signal.sosfilt(self.sections(band, nonlinear_gammatone=3), stapes)
        size = np.abs(x)
        compressed = self.bands["stick_compressed_gain"][band] * np.sqrt(np.sqrt(size))
        x = np.copysign(np.minimum(self.bands["stick_gain"][band] * size, compressed), x)
        x = signal.sosfilt(self.sections(band, nonlinear_gammatone=3, nonlinear_lowpass=3), x)
        return np.asarray(self.bands["linear_gain"][band] * linear + x)

    def lso(self, hair: Floats) -> Floats:
        c = smooth(np.maximum(hair, 0) ** 0.24, 1e-4)
        left, right = weighted(np.maximum(np.tanh(100 * (c - delayed(c, 8)[::-1])), 0), c, 6e-3)
        return np.asarray(right - left)

    def mso(self, hair: Floats) -> Floats:
        u = signal.sosfilt(self.mso_lowpass, hair)
        d = delayed(u, 13)
        q = np.maximum(d * (d - u)[::-1], 0)
        q *= q.all(axis=0)
        left, right = weighted(q, q, 1 / (2 * np.pi * 64))
        larger: Floats = np.maximum(np.maximum(left, right), np.finfo(float).tiny)
        return np.asarray((left - right) / larger)

    def process(self, pressure_pa: Floats) -> Floats:
        """Return (olive, band, sample)."""
        stapes = signal.oaconvolve(pressure_pa.T, self.ear[None], axes=1)[:, : len(pressure_pa)]
        olives = np.empty((2, 27, len(pressure_pa)))
        for band in range(27):
            hair = signal.sosfilt(self.hair, np.maximum(self.cochlea(stapes, band), 0))
            olives[:, band] = self.lso(hair), self.mso(hair)
        return olives


def run() -> Iterator[Figure]:
    noise = np.random.default_rng(0).standard_normal(DURATION_S * RATE_HZ + 9)
    sound = auditory.at_level(np.column_stack([noise[9:], 0.6 * noise[:-9]]))
    # Denormal numbers arise as a sound dies away, not in silence from the start.
    silence = sound * (np.arange(len(sound)) < 441)[:, None]
    baseline = BandByBand()

    fused_s, silence_s, noisy_s, baseline_s = best_times_s(
        lambda: auditory.AuditoryModel().process(sound),
        lambda: auditory.AuditoryModel().process(silence),
        lambda: auditory.AuditoryModel(noise_seed=0).process(sound),
        lambda: baseline.process(sound),
    )
    yield Figure("auditory model", DURATION_S / fused_s, "× real time")
    yield Figure("auditory model with internal noise", DURATION_S / noisy_s, "× real time")
    yield Figure("band-by-band sosfilt", DURATION_S / baseline_s, "× real time")
    yield Figure("auditory model against sosfilt", baseline_s / fused_s, "× as fast", at_least=12)
    yield Figure("silence against sound", silence_s / fused_s, "× the time", at_most=1.1)

    fused = np.swapaxes(auditory.AuditoryModel().process(sound), 1, 2)
    # Until sound has crossed the ear's filters, the baseline's MSO hears its FFT's rounding.
    difference = np.abs(fused - baseline.process(sound))[..., 1024:].max()
    yield Figure("largest difference from sosfilt", difference * 1e6, "millionths", at_most=100)
