"""From users' blocks, of any size, type and rate, to whole hops at a method's rate."""

import math

import numpy as np
from numpy.typing import ArrayLike

from earpoint.errors import EarpointError
from earpoint.util.arrays import Flags, Floats

_RESAMPLER_MARGIN_S = 0.02
_RESAMPLER_RIPPLE = 1e-5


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


def silent_hops(audio: Floats, hop_samples: int) -> Flags:
    """Say which hops are digital silence: constant in both ears, at zero or at any DC offset."""
    hops = audio.reshape(-1, hop_samples, 2)
    tolerance = _RESAMPLER_RIPPLE * np.abs(hops[:, :1])
    # A look at one sample clears nearly every hop of real sound.
    silent = np.asarray((np.abs(hops[:, -1:] - hops[:, :1]) <= tolerance).all(axis=(1, 2)))
    if silent.any():
        steady = np.abs(hops[silent] - hops[silent, :1]) <= tolerance[silent]
        silent[silent] = steady.all(axis=(1, 2))
    return silent


class HopCutter:
    """Resamples a stream and holds back whatever does not fill a hop.

    The stream is extended at each end by its own first and last sample. Zeros there would turn a
    DC offset into a click straight ahead.
    """

    def __init__(self, rate_in_hz: float, rate_out_hz: float, hop_samples: int) -> None:
        self._hop_samples, self._ratio = hop_samples, rate_out_hz / rate_in_hz
        self._held: Floats = np.zeros((0, 2), np.float32)
        self._last = self._held
        self.samples_in = self._samples_out = 0
        self._resampler, self._margin_samples = None, 0
        if rate_in_hz != rate_out_hz:
            import soxr

            self._resampler = soxr.ResampleStream(rate_in_hz, rate_out_hz, 2, "float32")
            self._margin_samples = round(_RESAMPLER_MARGIN_S * rate_in_hz)
        self._to_drop = round(self._margin_samples * self._ratio)

    def push(self, audio: Floats) -> Floats:
        """Return all whole hops so far, as float32 (samples, 2)."""
        if not len(audio):
            return audio
        if self._resampler is not None and not self.samples_in:
            lead_in = audio[:1].repeat(self._margin_samples, axis=0)
            self._held = self._resampled(lead_in)
        self.samples_in += len(audio)
        self._last = audio[-1:].copy()
        audio = self._resampled(audio)
        if len(self._held):
            audio = np.concatenate([self._held, audio])
        whole = len(audio) - len(audio) % self._hop_samples
        self._held = audio[whole:].copy()
        self._samples_out += whole
        return audio[:whole]

    def flush(self) -> Floats:
        """Return the rest, filled up to a whole hop."""
        owed = round(self.samples_in * self._ratio) - self._samples_out
        filling = math.ceil(self._hop_samples / self._ratio) + self._margin_samples
        lead_out = self._resampled(self._last.repeat(filling, axis=0), last=True)
        return np.concatenate([self._held, lead_out])[: owed + -owed % self._hop_samples]

    def _resampled(self, audio: Floats, *, last: bool = False) -> Floats:
        if self._resampler is None:
            return audio
        resampled: Floats = self._resampler.resample_chunk(audio, last)
        dropped = min(self._to_drop, len(resampled))
        self._to_drop -= dropped
        return resampled[dropped:]
