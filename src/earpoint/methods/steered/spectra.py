"""From audio to the two ears' powers and their cross-spectrum, frame by frame."""

import numpy as np

from earpoint.audio.stft import hann, stft
from earpoint.methods.steered.layout import FADE_IN_SAMPLES, FRAME_HOP_SAMPLES, FRAME_SAMPLES
from earpoint.util.arrays import Floats

_WINDOW = hann(FRAME_SAMPLES)


class Spectra:
    """A streaming short-time Fourier transform with half-overlapping Hann frames."""

    def __init__(self) -> None:
        self._last_hop: Floats | None = None

    def covariances(self, audio: Floats) -> Floats:
        """Turn whole hops of float32 (samples, 2) into (4, frames, bins).

        The four are the left power, the right power, and the real and imaginary parts of left
        times conjugate right.
        """
        ears = np.empty((2, FRAME_HOP_SAMPLES + len(audio)), np.float32)
        ears[:, FRAME_HOP_SAMPLES:] = audio.T
        if self._last_hop is None:
            # An abrupt start, above all from a DC offset, would be a click straight ahead.
            first_hop = ears[:, FRAME_HOP_SAMPLES : 2 * FRAME_HOP_SAMPLES]
            offset, start = first_hop.mean(axis=1, keepdims=True), first_hop[:, :FADE_IN_SAMPLES]
            start[:] = offset + (start - offset) * np.linspace(0, 1, FADE_IN_SAMPLES)
            self._last_hop = offset
        ears[:, :FRAME_HOP_SAMPLES] = self._last_hop
        self._last_hop = ears[:, -FRAME_HOP_SAMPLES:]

        spectra = stft(ears.T, _WINDOW, FRAME_HOP_SAMPLES)
        covariances = np.empty((4, *spectra.shape[1:]), np.float32)
        squares = np.square(spectra.view(np.float32))
        np.add(squares[..., 0::2], squares[..., 1::2], out=covariances[:2])
        cross = spectra[0] * spectra[1].conj()
        covariances[2], covariances[3] = cross.real, cross.imag
        return covariances
