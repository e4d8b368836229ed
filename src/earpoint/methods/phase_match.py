"""How well the interaural phase of a stream fits each direction around a head."""

import numpy as np

from earpoint.arrays import Floats
from earpoint.heads.cues import unit_phasor
from earpoint.heads.responses import Responses
from earpoint.methods.apparent_head import frame_samples
from earpoint.methods.segments import MovingSum, Overlap, hann, phase_transform, segment_spectra

_BAND_HZ = (100.0, 7500.0)


class PhaseMatch:
    """Matches one stream against a head, over a sliding window of hops.

    A match is near 1 for a clean broadband source in that direction, and near 0 for silence, hiss
    and diffuse noise. It shrinks with the share of the band and of the time that a source fills.
    """

    def __init__(
        self, head: Responses, hop_samples: int, window_hops: int, bandwidth_hz: float
    ) -> None:
        size = max(frame_samples(head.sample_rate_hz), hop_samples)
        frequencies_hz = np.fft.rfftfreq(size, 1 / head.sample_rate_hz)
        low, high = np.searchsorted(frequencies_hz, _BAND_HZ)
        self._band = slice(low, min(high, np.searchsorted(frequencies_hz, bandwidth_hz)))
        spectra = np.fft.rfft(head.taps, size, axis=1)[:, self._band]
        phases = unit_phasor(spectra[..., 0] * spectra[..., 1].conj())
        # What all directions share is what diffuse noise has too, so it is no sign of a source.
        phases = (phases - phases.mean(axis=0)) / ((high - low) * window_hops**2)
        self._patterns = np.ascontiguousarray(phases, np.complex64).view(np.float32).T
        self._window = hann(size)
        self._hop_samples, self._window_hops = hop_samples, window_hops
        self.reset()

    def reset(self) -> None:
        """Start on a new stream."""
        self._overlap = Overlap(len(self._window) - self._hop_samples)
        self._history = MovingSum(self._window_hops)

    def push(self, audio: Floats) -> Floats:
        """Turn whole hops, (samples, 2), into (hops, the head's directions)."""
        audio = self._overlap.push(audio)
        spectra = segment_spectra(audio, self._window, self._hop_samples, len(self._window))
        cross = phase_transform(spectra[0, :, self._band] * spectra[1, :, self._band].conj())
        steady = np.ascontiguousarray(self._history.push(cross))
        # A bin counts as far as its phase holds still, which quiets the bins of mere noise.
        steady *= np.abs(steady)
        matches: Floats = steady.view(np.float32) @ self._patterns
        return matches
