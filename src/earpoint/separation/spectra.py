"""From audio to complex spectra and back, block by block."""

import numpy as np

from earpoint.audio.convolution import SINGLE_PRECISION
from earpoint.audio.stft import Overlap, hann, stft
from earpoint.util.arrays import Complexes, Floats


class Stft:
    """Hann frames, one for each hop. The frame is a whole number of hops, two or more."""

    def __init__(self, frame_samples: int, hop_samples: int) -> None:
        self._window, self._hop_samples = hann(frame_samples), hop_samples
        self._overlap = Overlap(frame_samples - hop_samples)

    def push(self, audio: Floats) -> Complexes:
        """Turn whole hops of float32 (samples, 2) into (2, frames, bins)."""
        return stft(self._overlap.push(audio), self._window, self._hop_samples)


class InverseStft:
    """Undoes `Stft` for one signal, which comes out late by a frame less a hop."""

    def __init__(self, frame_samples: int, hop_samples: int) -> None:
        window = hann(frame_samples).reshape(-1, hop_samples)
        self._window = window / np.square(window).sum(axis=0)
        self._tail = np.zeros_like(window[1:])

    def push(self, spectra: Complexes) -> Floats:
        """Turn (frames, bins) into one hop of float32 samples for each frame."""
        frames = np.fft.irfft(spectra, norm=SINGLE_PRECISION).reshape(-1, *self._window.shape)
        frames *= self._window
        hops = np.concatenate([self._tail, np.zeros_like(frames[:, 0])])
        for lag in range(len(self._window)):
            hops[lag : lag + len(frames)] += frames[:, lag]
        self._tail = hops[len(frames) :].copy()
        return hops[: len(frames)].ravel()
