"""From users' blocks, of any size, type and rate, to whole hops at a method's rate."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from earpoint.audio.limits import check_sample_rate, check_samples, pick_ears
from earpoint.audio.resampler import Resampler, step_between
from earpoint.audio.sound import Sound
from earpoint.errors import EarpointError
from earpoint.util.arrays import Flags, Floats

_RESAMPLER_RIPPLE = 1e-5
_LEAST_POWER = 1e-20


def as_ears(block: ArrayLike) -> Floats:
    """Check a block and return it as contiguous float32 (samples, 2), full scale being 1."""
    given = np.asarray(block)
    if given.ndim != 2 or given.shape[1] != 2:
        raise EarpointError(f"audio must be shaped (samples, 2), left ear first; got {given.shape}")
    return as_samples(given)


def ears_of(sound: Sound, channels: tuple[int, int] | None, name: str) -> Sound:
    """Check a user's sound and return its two ears, as `as_ears` gives them."""
    check_sample_rate(sound.sample_rate_hz, name)
    audio = np.asarray(sound.audio)
    if channels is not None and audio.ndim == 2:
        audio = audio[:, pick_ears(audio.shape[1], channels, name)]
    return Sound(as_ears(audio), sound.sample_rate_hz)


def as_playback(block: ArrayLike, samples: int) -> Floats:
    """Check the playback that goes with a block of this length, and return it as (samples,)."""
    given = np.asarray(block)
    if given.shape not in ((samples,), (samples, 1)):
        raise EarpointError(
            "`playback` must be what the loudspeaker played during the block, mono, "
            f"shaped ({samples},); got {given.shape}"
        )
    return as_samples(given).ravel()


def as_samples(given: NDArray[Any]) -> Floats:
    """Check audio of any shape and return it as contiguous float32, full scale being 1."""
    if given.dtype.kind not in "fiu":
        raise EarpointError(f"audio must be real numbers; got {given.dtype}")
    audio = np.ascontiguousarray(given, np.float32)
    if given.dtype.kind != "f":
        audio = audio / np.float32(2.0 ** (8 * min(given.itemsize, 4) - 1))
        return audio - 1 if given.dtype.kind == "u" else audio
    check_samples(audio, "the audio")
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


def hop_levels_db(audio: Floats, hop_samples: int) -> Floats:
    """Return each hop's mean power in dB relative to full scale, without any DC offset."""
    hops = audio.reshape(-1, hop_samples, 2)
    offsets = np.full(hop_samples, 1 / hop_samples, np.float32) @ hops
    flat = hops.reshape(len(hops), -1)
    power = np.vecdot(flat, flat) / flat.shape[1] - np.square(offsets).mean(axis=1)
    levels_db: Floats = 10 * np.log10(np.maximum(power, _LEAST_POWER))
    return levels_db


class HopCutter:
    """Resamples a stream and holds back whatever does not fill a hop.

    The stream is extended at each end by its own first and last sample. Zeros there would turn a
    DC offset into a click straight ahead. Nothing comes out until `first_hops` are ready.
    """

    def __init__(
        self, rate_in_hz: float, rate_out_hz: float, hop_samples: int, first_hops: int = 1
    ) -> None:
        self._hop_samples, self._step = hop_samples, step_between(rate_in_hz, rate_out_hz)
        self._samples_in_to_hops = (hop_samples * self._step).as_integer_ratio()
        self._first_samples = first_hops * hop_samples
        self._resampler = _Queue() if self._step == 1 else Resampler(self._step)
        self._last: Floats = np.zeros((0, 2), np.float32)
        self.samples_in = self._samples_out = 0

    def push(self, audio: Floats) -> Floats:
        """Return all whole hops so far, as float32 (samples, 2)."""
        if not len(audio):
            return audio
        self.samples_in += len(audio)
        self._last = audio[-1:].copy()
        known = (self.samples_in - self._resampler.reach) * self._step.denominator
        ready = max(known // self._step.numerator - self._samples_out, 0)
        if self._samples_out + ready < self._first_samples:
            ready = 0
        return self._take(audio, ready - ready % self._hop_samples)

    def next_hop_after(self, samples_in: int) -> int:
        """Return the least input, counted from the start, that gives a hop more than this much."""
        reach, (samples, hops) = self._resampler.reach, self._samples_in_to_hops
        whole = max(samples_in - reach, 0) * hops // samples
        return reach + math.ceil((whole + 1) * samples / hops)

    def flush(self) -> Floats:
        """Return the rest, filled up to a whole hop."""
        owed = round(self.samples_in / self._step) - self._samples_out
        filling = math.ceil((self._hop_samples + 1) * self._step) + self._resampler.reach
        return self._take(self._last.repeat(filling, axis=0), owed + -owed % self._hop_samples)

    def _take(self, audio: Floats, count: int) -> Floats:
        # What must wait is copied, because the caller may reuse its buffer.
        self._resampler.add(audio if count else audio.copy())
        self._samples_out += count
        return self._resampler.take(count) if count else audio[:0]


class _Queue:
    """Stands in for a `Resampler` where the rates are the same."""

    reach = 0

    def __init__(self) -> None:
        self._waiting: list[Floats] = []

    def add(self, audio: Floats) -> None:
        self._waiting.append(audio)

    def take(self, count: int) -> Floats:
        audio = np.concatenate(self._waiting) if len(self._waiting) > 1 else self._waiting[0]
        self._waiting = [audio[count:].copy()] if count < len(audio) else []
        return audio[:count]
