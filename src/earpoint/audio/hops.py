"""From users' blocks, of any size, type and rate, to whole hops at a method's rate."""

import numpy as np
from numpy.typing import ArrayLike

from earpoint.arrays import Floats
from earpoint.errors import EarpointError


def as_ears(block: ArrayLike) -> Floats:
    """Check a block and return it as contiguous float32 (samples, 2), full scale being 1."""
    given = np.asarray(block)
    if given.ndim != 2 or given.shape[1] != 2 or given.dtype.kind not in "fiu":
        raise EarpointError(
            f"audio must be real numbers shaped (samples, 2), left ear first; "
            f"got {given.dtype} shaped {given.shape}"
        )
    audio = np.ascontiguousarray(given, np.float32)
    if given.dtype.kind != "f":
        audio = audio / np.float32(2.0 ** (8 * min(given.itemsize, 4) - 1))
        return audio - 1 if given.dtype.kind == "u" else audio
    if not np.isfinite(audio).all():
        raise EarpointError("the audio holds NaN or infinite samples; repair or drop them first")
    return audio


class HopCutter:
    """Resamples a stream and holds back whatever does not fill a hop."""

    def __init__(self, rate_in_hz: float, rate_out_hz: float, hop_samples: int) -> None:
        self._hop_samples = hop_samples
        self._held: Floats = np.zeros((0, 2), np.float32)
        self._resampler = None
        if rate_in_hz != rate_out_hz:
            import soxr

            self._resampler = soxr.ResampleStream(rate_in_hz, rate_out_hz, 2, "float32")

    def push(self, audio: Floats) -> Floats:
        """Return all whole hops so far, as float32 (samples, 2)."""
        if self._resampler is not None:
            audio = self._resampler.resample_chunk(audio)
        if len(self._held):
            audio = np.concatenate([self._held, audio])
        whole = len(audio) - len(audio) % self._hop_samples
        self._held = audio[whole:].copy()
        return audio[:whole]

    def flush(self) -> Floats:
        """Return the rest, filled up with its last sample: zeros would click on a DC offset."""
        audio = self._held
        if self._resampler is not None:
            audio = np.concatenate([audio, self._resampler.resample_chunk(audio[:0], last=True)])
        return np.concatenate([audio, audio[-1:].repeat(-len(audio) % self._hop_samples, axis=0)])
