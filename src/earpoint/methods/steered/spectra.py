"""From audio to the two ears' powers and their cross-spectrum, frame by frame."""

from collections.abc import Iterator

import numpy as np

from earpoint.audio.sound import Sound
from earpoint.audio.stft import hann, stft
from earpoint.methods.steered.layout import (
    FADE_IN_SAMPLES,
    FRAME_SAMPLES,
    FRAME_STEP_SAMPLES,
    FRAMING,
    HOP_SAMPLES,
    SAMPLE_RATE_HZ,
)
from earpoint.util.arrays import Floats

_WINDOW = hann(FRAME_SAMPLES)


class Spectra:
    """A streaming short-time Fourier transform with half-overlapping Hann frames."""

    def __init__(self) -> None:
        self._last_step: Floats | None = None

    def covariances(self, audio: Floats) -> Floats:
        """Turn whole hops of float32 (samples, 2) into (4, frames, bins).

        The four are the left power, the right power, and the real and imaginary parts of left
        times conjugate right.
        """
        ears = np.empty((2, FRAME_STEP_SAMPLES + len(audio)), np.float32)
        ears[:, FRAME_STEP_SAMPLES:] = audio.T
        if self._last_step is None:
            # An abrupt start, above all from a DC offset, would be a click straight ahead.
            first_step = ears[:, FRAME_STEP_SAMPLES : 2 * FRAME_STEP_SAMPLES]
            offset, start = first_step.mean(axis=1, keepdims=True), first_step[:, :FADE_IN_SAMPLES]
            start[:] = offset + (start - offset) * np.linspace(0, 1, FADE_IN_SAMPLES)
            self._last_step = offset
        ears[:, :FRAME_STEP_SAMPLES] = self._last_step
        self._last_step = ears[:, -FRAME_STEP_SAMPLES:]

        spectra = stft(ears.T, _WINDOW, FRAME_STEP_SAMPLES)
        covariances = np.empty((4, *spectra.shape[1:]), np.float32)
        np.square(np.abs(spectra, out=covariances[:2]), out=covariances[:2])
        cross = np.conjugate(spectra[1], out=spectra[1])
        cross *= spectra[0]
        covariances[2], covariances[3] = cross.real, cross.imag
        return covariances


def covariances_of(sound: Sound) -> Iterator[Floats]:
    """Yield a whole sound's (4, frames, bins) covariances, block by block."""
    audio = sound.at_rate(SAMPLE_RATE_HZ).astype(np.float32)
    audio = np.pad(audio, ((0, -len(audio) % HOP_SAMPLES), (0, 0)), mode="edge")
    spectra, step = Spectra(), HOP_SAMPLES * FRAMING.hops_per_call
    for start in range(0, len(audio), step):
        yield spectra.covariances(audio[start : start + step])
