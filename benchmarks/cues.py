"""Binaural cues against the same measurement made with SciPy, and on short and long files."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, signal

import earpoint
from benchmarks.harness import Figure, best_times_s, scratch
from benchmarks.processes import EARPOINT, both_ways, cost
from benchmarks.workloads import HEAD, write_recording
from earpoint.util.arrays import Floats

RATE_HZ = 48_000
SHORT_S, LONG_S = 5, 600
WINDOW, LAGS = 960, 53


def with_scipy(audio: Floats, centres_hz: Floats, summary: bool) -> Floats:
    """Return (bands, cues, rows), from gammatone filters and cross-correlations by FFT."""
    ears, cues = np.ascontiguousarray(audio.T), []
    for centre_hz in centres_hz:
        bands = signal.lfilter(*signal.gammatone(centre_hz, "iir", fs=RATE_HZ), ears)
        frames = bands.astype(np.float32)[:, None]
        if not summary:
            frames = sliding_window_view(frames[:, 0], WINDOW, axis=1)[:, :: WINDOW // 2]
            frames = frames * np.hanning(WINDOW).astype(np.float32)
        size = fft.next_fast_len(frames.shape[2] + LAGS, real=True)
        left, right = fft.rfft(frames, size)
        correlation = fft.irfft(left.conj() * right, size)[:, np.arange(-LAGS, LAGS + 1)]
        energies = np.einsum("efs,efs->ef", frames, frames)
        itd_s = (correlation.argmax(axis=1) - LAGS) / RATE_HZ
        coherence = correlation.max(axis=1) / np.sqrt(energies).prod(axis=0)
        cues.append([itd_s, 10 * np.log10(energies[0] / energies[1]), coherence])
    return np.array(cues)


def run() -> Iterator[Figure]:
    with scratch() as folder:
        paths = {s: write_recording(folder / f"{s}.wav", s, RATE_HZ) for s in (SHORT_S, LONG_S)}
        sound = earpoint.read_ears(paths[SHORT_S])
        # SciPy's recursive gammatones are unstable in the lowest bands at this rate.
        centres_hz = earpoint.cues(sound, summary=True, low_hz=250).frequency_hz
        for kind, summary in (("over time", False), ("summary", True)):
            ours_s, theirs_s = best_times_s(
                partial(earpoint.cues, sound, summary=summary, low_hz=250),
                partial(with_scipy, sound.audio, centres_hz, summary),
            )
            yield Figure(f"cues, {kind}", SHORT_S / ours_s, "× real time")
            yield Figure(f"cues, {kind}, against SciPy", theirs_s / ours_s, "× as fast", at_least=5)
            for duration_s, path in paths.items():
                yield from both_ways(
                    f"cues, {kind}, {duration_s} s at 48 kHz",
                    ["cues", path, *["--summary"] * summary],
                    partial(earpoint.cues, path, summary=summary),
                )
        yield from both_ways("cues of a SOFA file", ["cues", HEAD], partial(earpoint.cues, HEAD))
        minute = write_recording(folder / "minute.wav", 60, RATE_HZ)
        short, long = (
            cost([*EARPOINT, "cues", path, "--plot", folder / "cues.png"]).peak_mb
            for path in (minute, paths[LONG_S])
        )
        yield Figure("cues --plot, peak memory for ten minutes", long, "MB", at_most=400)
        yield Figure("the same, against one minute", long / short, "× as much", at_most=1.1)
