"""How well the interaural phase of a stream fits each direction around a head."""

import math

import numpy as np

from earpoint.audio.stft import Overlap, hann
from earpoint.heads.cues import unit_phasor
from earpoint.heads.responses import Responses
from earpoint.methods.supervised.apparent_head import frame_samples
from earpoint.methods.supervised.segments import MovingSum, phase_transform, segment_spectra
from earpoint.util.arrays import Floats

_BAND_HZ = (100.0, 7500.0)
_LONGEST_STEP_S = 0.025
_MOST_STEPS_PER_HOP = 8


class PhaseMatch:
    """Matches one stream against a head, over a sliding window of hops.

    A match is near 1 for a clean broadband source in that direction, and near 0 for silence, hiss
    and diffuse noise. It shrinks with the share of the band and of the time that a source fills.
    """

    def __init__(
        self, head: Responses, hop_samples: int, window_hops: int, bandwidth_hz: float
    ) -> None:
        # A window of only a few segments cannot tell a steady phase from chance.
        fewest = math.ceil(hop_samples / head.sample_rate_hz / _LONGEST_STEP_S)
        splits = (n for n in range(fewest, _MOST_STEPS_PER_HOP + 1) if hop_samples % n == 0)
        self._steps_per_hop = next(splits, 1)
        self._step_samples = hop_samples // self._steps_per_hop
        self._window_steps = window_hops * self._steps_per_hop
        size = max(frame_samples(head.sample_rate_hz), self._step_samples)
        frequencies_hz = np.fft.rfftfreq(size, 1 / head.sample_rate_hz)
        low, high = np.searchsorted(frequencies_hz, _BAND_HZ)
        self._band = slice(low, min(high, np.searchsorted(frequencies_hz, bandwidth_hz)))
        spectra = np.fft.rfft(head.taps, size, axis=1)[:, self._band]
        phases = unit_phasor(spectra[..., 0] * spectra[..., 1].conj())
        # What all directions share is what diffuse noise has too, so it is no sign of a source.
        phases = (phases - phases.mean(axis=0)) / ((high - low) * self._window_steps**2)
        self._patterns = np.ascontiguousarray(phases, np.complex64).view(np.float32).T
        self._window = hann(size)
        self.reset()

    def reset(self) -> None:
        """Start on a new stream."""
        self._overlap = Overlap(len(self._window) - self._step_samples)
        self._history = MovingSum(self._window_steps)

    def push(self, audio: Floats) -> Floats:
        """Turn whole hops, (samples, 2), into (hops, the head's directions)."""
        audio = self._overlap.push(audio)
        spectra = segment_spectra(audio, self._window, self._step_samples, len(self._window))
        cross = phase_transform(spectra[0, :, self._band] * spectra[1, :, self._band].conj())
        steady = np.ascontiguousarray(self._history.push(cross, self._steps_per_hop))
        # A bin counts as far as its phase holds still, which quiets the bins of mere noise.
        steady *= np.abs(steady)
        matches: Floats = steady.view(np.float32) @ self._patterns
        return matches
