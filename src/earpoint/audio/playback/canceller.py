"""Two ears and the playback in, two ears without the loudspeaker out."""

import math
from collections import deque
from collections.abc import Iterable, Iterator

import numpy as np

from earpoint.audio.playback.path import EchoPath, power
from earpoint.audio.playback.settings import PARTITIONS, TINY, Tuning, block_samples
from earpoint.audio.stft import hann
from earpoint.util.arrays import Complexes, Floats

_VOICE_BINS = slice(4, 160)  # 125 Hz to 5 kHz
_ECHO_DECAY = 0.7
_SPREAD = 0.3
_ERROR_MEMORY = 0.4
_MISMATCH_MEMORY, _MISMATCH_DECAY, _MISMATCH_PRIOR = 0.5, 0.93, 40.0
_NEW_PLAYBACK_SHARE = 0.4
_QUIETEST_PLAYBACK = 10 ** (-92 / 10)  # just above 16-bit dither


def without_playback(blocks: Iterable[Floats], sample_rate_hz: float) -> Iterator[Floats]:
    """Turn blocks of the two ears and the playback, (samples, 3), into (samples, 2)."""
    canceller = EchoCanceller(sample_rate_hz)
    for block in blocks:
        if len(ears := canceller.push(block[:, :2], block[:, 2])):
            yield ears
    if canceller.held_samples:
        yield canceller.flush()


class EchoCanceller:
    """Subtracts the loudspeaker's echo, then turns down what is left of it.

    A faint echo has a direction just as a loud one does. So each bin gets one gain for both ears,
    which keeps their cues, and where only echo is left the output is digital silence.

    The output is in time with the input, and comes 16 to 32 ms after it. It does not depend on how
    the audio is split into blocks.

    Attributes
    ----------
    held_samples
        How much has gone in and not yet come out.
    """

    def __init__(self, sample_rate_hz: float, tuning: Tuning | None = None) -> None:
        self.held_samples = 0
        self._tuning = tuning or Tuning()
        self._samples = samples = block_samples(sample_rate_hz)
        self._path = EchoPath(samples, self._tuning)
        self._suppressor = _Suppressor(self._path.bins, self._tuning)
        self._window = np.sqrt(hann(2 * samples))
        self._waiting = np.zeros((3, 0), np.float32)
        self._frame = np.zeros((2, 2, 2 * samples), np.float32)
        self._overlap: Floats | None = None
        self._recent_energies: deque[float] = deque(maxlen=PARTITIONS)
        self._total_energy = 0.0

    def push(self, ears: Floats, playback: Floats) -> Floats:
        """Take float32 (samples, 2) and (samples,), and return the ears that are now finished."""
        waiting = np.concatenate([self._waiting, np.vstack([ears.T, playback])], axis=1)
        whole = waiting.shape[1] - waiting.shape[1] % self._samples
        self._waiting = waiting[:, whole:].copy()
        blocks = waiting[:, :whole].reshape(3, -1, self._samples).swapaxes(0, 1)
        cleaned = np.concatenate([ears[:0], *(self._clean(b[:2], b[2]).T for b in blocks)])
        self.held_samples += len(ears) - len(cleaned)
        return np.ascontiguousarray(cleaned)

    def flush(self) -> Floats:
        """Fade out, so that the output is as long as the input."""
        rest = np.zeros((self.held_samples, 2), np.float32)
        if self._overlap is not None:
            rest[: self._samples] = self._overlap.T
        return rest

    def _clean(self, ears: Floats, playback: Floats) -> Floats:
        """Take one block, and return the one before it."""
        samples, bins = self._samples, self._path.bins
        echo, missed = self._path.cancel(ears, playback)
        self._frame[..., :samples] = self._frame[..., samples:]
        self._frame[..., samples:] = ears - echo, echo
        error_spectra, echo_spectra = np.fft.rfft(self._frame * self._window, norm="ortho")
        low = error_spectra[:, :bins]
        gains = self._suppressor.gains(low, echo_spectra[:, :bins], missed)
        gains *= not self._is_learning(playback)
        if error_spectra.shape[1] > bins:
            # No echo is subtracted from the treble, so it passes as the octave below it is free.
            kept = power(low[:, bins // 2 :] * gains[bins // 2 :]).sum()
            heard = power(low[:, bins // 2 :] + echo_spectra[:, bins // 2 : bins]).sum()
            error_spectra[:, bins:] *= min(kept / (heard + TINY), 1)
        low *= gains
        frame: Floats = np.fft.irfft(error_spectra, norm="ortho") * self._window
        overlap, self._overlap = self._overlap, frame[:, samples:]
        return frame[:, :0] if overlap is None else overlap + frame[:, :samples]

    def _is_learning(self, playback: Floats) -> bool:
        """Say whether there may be an echo that the filter does not know yet."""
        if self._path.blocks_since_found < math.inf:
            return self._path.blocks_since_found < self._tuning.settling
        # Once as much has been played with no echo found, the loudspeaker is taken to be off.
        self._recent_energies.append(float(playback.var()))
        self._total_energy += self._recent_energies[-1]
        recent = sum(self._recent_energies)
        quietest = _QUIETEST_PLAYBACK * len(self._recent_energies)
        return recent > max(_NEW_PLAYBACK_SHARE * self._total_energy, quietest)


class _Suppressor:
    """Compares each frame of the error with the echo that may be left in it."""

    def __init__(self, bins: int, tuning: Tuning) -> None:
        self._tuning = tuning
        self._echo_power, self._error_power, self._missed = np.zeros((3, bins), np.float32)
        self._correlation = self._weight = self._mismatch = self._open_blocks = 0.0

    def gains(self, error: Complexes, echo: Complexes, missed: Floats) -> Floats:
        """Return (bins,) gains for (2, bins) spectra, given the power that the filter misses."""
        tuning = self._tuning
        error_power, echo_power = power(error).sum(axis=0), power(echo).sum(axis=0)
        leak = tuning.leak + tuning.mismatch_leak * self._mismatch_of(
            error, echo, echo_power, 1 / (error_power + echo_power + TINY)
        )
        # Distortion spreads over frequency, and the room over time.
        spread = echo_power + (_SPREAD * echo_power.sum() / len(echo_power) + TINY)
        self._echo_power = np.maximum(spread, _ECHO_DECAY * self._echo_power)
        left = tuning.caution * (missed + self._missed) + leak * self._echo_power
        self._missed = missed
        self._error_power += (1 - _ERROR_MEMORY) * (error_power + TINY - self._error_power)
        echo_share = left / self._error_power

        other = np.maximum(1 - tuning.margin * echo_share[_VOICE_BINS], 0)
        heard = other.sum() > tuning.least_share * len(other)
        self._open_blocks = tuning.hold if heard else self._open_blocks - 1
        if self._mismatch > tuning.most_mismatch:
            self._open_blocks = 0
        gains: Floats = np.maximum(1 - echo_share, tuning.least_gain) * (self._open_blocks > 0)
        return gains

    def _mismatch_of(
        self, error: Complexes, echo: Complexes, echo_power: Floats, weights: Floats
    ) -> float:
        """When the volume or the path changes, the error follows the echo from the first frame."""
        correlation = float(np.vdot(echo * weights, error).real)
        self._correlation = _MISMATCH_MEMORY * self._correlation + correlation
        self._weight = _MISMATCH_MEMORY * self._weight + float(echo_power @ weights)
        excess = abs(self._correlation) / (self._weight + _MISMATCH_PRIOR)
        self._mismatch = max(excess - self._tuning.usual_mismatch, _MISMATCH_DECAY * self._mismatch)
        return self._mismatch
