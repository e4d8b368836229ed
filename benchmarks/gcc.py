"""Audio to Fisher decisions, beside the straightforward SciPy and scikit-learn pipeline."""

from collections.abc import Iterator

import numpy as np
import scipy.fft
import scipy.signal
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis

import earpoint
from benchmarks.harness import Figure, best_times_s
from earpoint.heads.sounds import synthetic_speech
from earpoint.methods.gcc.fisher import FisherDiscriminant
from earpoint.methods.gcc.waveforms import SAMPLE_RATE_HZ, Correlator
from earpoint.util.arrays import Floats, Integers

MAX_LAG = 13
AZIMUTHS_DEG = np.arange(-90.0, 91.0, 10.0)


def scene(azimuth_deg: float | tuple[float, float], duration_s: float, seed: int) -> Floats:
    dry = synthetic_speech(duration_s, SAMPLE_RATE_HZ, np.random.default_rng(seed))
    wet = earpoint.render(
        earpoint.Sound(dry, SAMPLE_RATE_HZ),
        earpoint.sphere_responses(),
        azimuth_deg,
        t60_s=0.4,
        hiss_db=40,
        seed=seed,
    )
    return wet.audio[: len(dry)]


def plain_waveforms(audio: Floats) -> Floats:
    """PHAT as one would first write it: every segment at once, through the FFT and back."""
    segments = sliding_window_view(audio, 256, axis=0)[::96]
    spectra = scipy.fft.rfft(segments * scipy.signal.get_window("hann", 256), 512)
    cross = spectra[:, 0] * spectra[:, 1].conj()
    correlation: Floats = scipy.fft.irfft(cross / (np.abs(cross) + 1e-20))
    return correlation[:, np.arange(-MAX_LAG, MAX_LAG + 1)]


def run() -> Iterator[Figure]:
    correlator = Correlator(MAX_LAG)
    training = [scene(azimuth_deg, 4, seed) for seed, azimuth_deg in enumerate(AZIMUTHS_DEG)]
    ours = np.concatenate([correlator.waveforms(audio) for audio in training])
    labels = np.repeat(np.arange(len(training)), len(ours) // len(training))
    fisher = FisherDiscriminant.fit(ours, labels, len(training))
    theirs = np.concatenate([plain_waveforms(audio) for audio in training])
    qda = QuadraticDiscriminantAnalysis().fit(theirs, labels)

    duration_s = 120
    audio = scene((-90, 90), duration_s, seed=100)

    def earpoint_decisions() -> Integers:
        blocks = correlator.blocks(audio)
        return np.concatenate([fisher.scores(block).argmax(axis=1) for block in blocks])

    def plain_decisions() -> Integers:
        return np.asarray(qda.predict(plain_waveforms(audio)))

    ours_s, theirs_s = best_times_s(earpoint_decisions, plain_decisions, rounds=5)
    agreement_pct = 100 * np.mean(earpoint_decisions() == plain_decisions())
    yield Figure("audio to Fisher decisions", duration_s / ours_s, "× real time")
    yield Figure("the same in SciPy and scikit-learn", duration_s / theirs_s, "× real time")
    yield Figure("Fisher decisions against that pipeline", theirs_s / ours_s, "×", at_least=4)
    yield Figure("decisions on which the two agree", agreement_pct, "%", at_least=95)
