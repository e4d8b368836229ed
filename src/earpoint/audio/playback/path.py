"""An adaptive filter from what a loudspeaker plays to each ear.

It is the partitioned frequency-domain Kalman filter (Enzner and Vary 2006; Kuech, Mabande and
Enzner 2014), whose variances say how much echo is left. They start at zero, and are raised wherever
the error still follows the playback: that finds the delay, and finds it again when it changes.
"""

import math

import numpy as np

from earpoint.audio.playback.settings import BINS, DELAYS, PARTITIONS, TINY, Tuning
from earpoint.util.arrays import Complexes, Floats

_EMPHASIS = 0.9  # at 16 kHz
_ERROR_MEMORY = 0.6
_SEARCH_MEMORY = 0.93
_SEARCH_BINS = 129
_FORGETTING_WHEN_FOUND = 0.7
_DOUBT_PER_PEAK = 25 * (1 - _SEARCH_MEMORY) ** 2 / (2 * _SEARCH_BINS)
_ROOM_DECAY = 0.65
_LEARNING = 0.7
_CONSTRAINING_BLOCKS = 3
_CLOCK_PRIOR, _CLOCK_PROPORTIONAL, _CLOCK_INTEGRAL = 300.0, 0.2, 0.01
_LEAST_SLIP_SAMPLES = 0.01
_BEND_MEMORY, _LEVEL_MEMORY = 0.9, 0.999
_SMOOTHING = np.hanning(33)


def power(spectra: Complexes) -> Floats:
    magnitudes: Floats = np.abs(spectra)
    return magnitudes * magnitudes


class EchoPath:
    """Learns the paths to both ears with one step size, and subtracts, which bends no cue.

    Attributes
    ----------
    blocks_since_found
        Since the error last held an echo that the filter lacked; infinite until it has held one.
    """

    def __init__(self, block_samples: int, tuning: Tuning) -> None:
        self.bins = bins = min(BINS, block_samples + 1)
        self.blocks_since_found = math.inf
        self._samples, self._tuning = block_samples, tuning
        self._blocks, self._silent_blocks = 0, PARTITIONS + 1
        # The filter learns with the bass turned down, which would leak into every other bin.
        self._emphasis = _EMPHASIS ** ((BINS - 1) / block_samples)
        turns = np.exp(-1j * np.pi * np.arange(bins) / block_samples)
        self._tilt = (1 - self._emphasis * turns).astype(np.complex64)
        self._radians = np.linspace(0, np.pi, BINS, dtype=np.float32)[:bins]

        self._recent = np.zeros((2, 2 * block_samples + 1), np.float32)
        self._errors = np.zeros((2, block_samples + 1), np.float32)
        self._history = np.zeros((3, PARTITIONS, bins), np.complex64)
        self._powers = np.zeros((PARTITIONS, bins), np.float32)
        self._weights = np.zeros((2, PARTITIONS, bins), np.complex64)
        self._variances = np.zeros_like(self._powers)
        self._error_power = np.zeros(bins, np.float32)
        self._search = _DelaySearch(bins)
        self._distortion = _Distortion(tuning.bend_prior)
        self._slip_samples = self._slip_per_block = 0.0

    def cancel(self, ears: Floats, playback: Floats) -> tuple[Floats, Floats]:
        """Return a block's echo, (2, samples) like `ears`, and the (bins,) power that it misses."""
        self._silent_blocks = 0 if playback.any() else self._silent_blocks + 1
        self.blocks_since_found += 1
        if self._silent_blocks > PARTITIONS + 1:
            return np.zeros_like(ears), np.zeros(self.bins, np.float32)
        self._remember(playback)
        played, curved, emphasized = self._history
        spectra = (self._weights * played).sum(axis=1)
        echo = np.fft.irfft(spectra, 2 * self._samples, norm="ortho")[:, self._samples :]
        error = self._error_spectra(ears - echo)
        error_power = power(error).sum(axis=0)
        self._look_for_echo(error, error_power)

        self._error_power += (1 - _ERROR_MEMORY) * (error_power - self._error_power)
        shares = self._variances * self._powers
        missed = shares.sum(axis=0)
        precision = 1 / (missed + self._error_power + TINY)
        self._weights += (self._variances * emphasized) * (2 * precision * error)[:, None]
        self._variances *= 1 - (_LEARNING * precision) * shares
        self._constrain()

        by_bend = (self._weights * curved).sum(axis=1) * self._tilt
        self._distortion.learn(*_fit(by_bend, error, precision))
        self._follow_clock(*_fit(-1j * self._radians * self._tilt * spectra, error, precision))
        return echo, missed / (2 * power(self._tilt))

    def _remember(self, playback: Floats) -> None:
        self._recent[:, : -self._samples] = self._recent[:, self._samples :]
        self._recent[:, -self._samples :] = self._distortion.apply(playback)
        bent, curve = self._recent
        signals = [bent[1:], curve[1:], bent[1:] - self._emphasis * bent[:-1]]
        newest = np.fft.rfft(signals, norm="ortho")[:, : self.bins]
        newest[2] = newest[2].conj()
        for history, spectrum in zip(self._history, newest, strict=True):
            _shift(history, spectrum)
        _shift(self._powers, power(newest[2]))

    def _error_spectra(self, error: Floats) -> Complexes:
        self._errors[:, 0], self._errors[:, 1:] = self._errors[:, -1], error
        padded = np.zeros((2, 2 * self._samples), np.float32)
        padded[:, self._samples :] = error - self._emphasis * self._errors[:, :-1]
        return np.fft.rfft(padded, norm="ortho")[:, : self.bins]

    def _look_for_echo(self, error: Complexes, error_power: Floats) -> None:
        self._blocks += 1
        self._search.add(error, error_power, self._history[2, 0], self._powers)
        if self._blocks % 2 or not (found := self._search.find(self._tuning.least_peak)):
            return
        delay, gain = found
        age = np.arange(PARTITIONS) - delay
        profile = self._tuning.first_reflections * _ROOM_DECAY ** (np.abs(age) - 1.0) * (age >= -1)
        profile[delay] = 1
        np.maximum(self._variances, np.outer(profile, gain), out=self._variances)
        self.blocks_since_found = 0

    def _constrain(self) -> None:
        """Keep partitions one block long, and allow for drift: a few at a time, to save work."""
        some = slice(self._blocks % _CONSTRAINING_BLOCKS, None, _CONSTRAINING_BLOCKS)
        taps = np.fft.irfft(self._weights[:, some], norm="ortho")
        taps[..., self.bins - 1 :] = 0
        self._weights[:, some] = weights = np.fft.rfft(taps, norm="ortho")
        drift = self._tuning.path_drift * _CONSTRAINING_BLOCKS / 2
        self._variances[some] += drift * power(weights).sum(axis=0)

    def _follow_clock(self, slope: float, information: float) -> None:
        """Slide the whole path in time, as when the loudspeaker has a sound card of its own."""
        late_samples = slope / (information + _CLOCK_PRIOR)
        self._slip_per_block += _CLOCK_INTEGRAL * late_samples
        self._slip_samples += self._slip_per_block + _CLOCK_PROPORTIONAL * late_samples
        if abs(self._slip_samples) > _LEAST_SLIP_SAMPLES:
            self._weights *= np.exp(-1j * self._slip_samples * self._radians)
            self._slip_samples = 0.0


class _DelaySearch:
    """Correlates the phases of the error and of the playback, at every delay."""

    def __init__(self, bins: int) -> None:
        self._phases = np.zeros((DELAYS, _SEARCH_BINS), np.complex64)
        self._correlation = np.zeros((2, DELAYS, _SEARCH_BINS), np.complex64)
        self._heard = np.zeros(bins, np.float32)
        self._played = np.zeros((DELAYS, bins), np.float32)

    def add(self, error: Complexes, error_power: Floats, newest: Complexes, powers: Floats) -> None:
        """Take a block: the error, the conjugate of the playback, and its powers at each delay."""
        low = slice(_SEARCH_BINS)
        _shift(self._phases, newest[low] / (np.abs(newest[low]) + TINY))
        phases = error[:, low] / np.sqrt(error_power[low] / 2 + TINY)
        self._correlation *= _SEARCH_MEMORY
        self._correlation += phases[:, None] * self._phases
        self._heard = _SEARCH_MEMORY * self._heard + error_power
        self._played = _SEARCH_MEMORY * self._played + powers[:DELAYS]

    def find(self, least_peak: float) -> tuple[int, Floats] | None:
        """Return the delay of an echo in blocks, and its power gain in each bin, at most."""
        lags = np.fft.irfft(self._correlation, norm="ortho")[..., : _SEARCH_BINS - 1]
        squares = np.square(lags).sum(axis=0)
        delay = int(squares.argmax()) // squares.shape[1]
        peak = float(squares[delay].max())
        # Just after the playback starts, most delays have seen nothing, and understate chance.
        chance = max(squares.mean(), (squares[delay].sum() - 3 * peak) / _SEARCH_BINS)
        if peak <= least_peak * chance:
            return None
        self._correlation *= _FORGETTING_WHEN_FOUND
        heard = np.convolve(self._heard, _SMOOTHING, "same")
        played = np.convolve(self._played[delay], _SMOOTHING, "same")
        return delay, min(_DOUBT_PER_PEAK * peak, 1) * heard / (played + played.mean() / 100 + TINY)


class _Distortion:
    """A small amplifier flattens its peaks: the playback x becomes x + bend · x|x| / peak."""

    def __init__(self, prior: float) -> None:
        self._prior = prior
        self._bend = self._information = self._energy = self._overlap = 0.0
        self._peak = TINY

    def apply(self, playback: Floats) -> tuple[Floats, Floats]:
        """Return the bent playback, and how that changes with the bend."""
        magnitudes = np.abs(playback)
        self._peak = max(self._peak, float(magnitudes.max()))
        curve = playback * magnitudes
        self._energy = _LEVEL_MEMORY * self._energy + float(playback @ playback)
        self._overlap = _LEVEL_MEMORY * self._overlap + float(playback @ curve)
        # What is a mere change of gain is left to the filter.
        curve = (curve - self._overlap / (self._energy + TINY) * playback) / self._peak
        return playback + self._bend * curve, curve

    def learn(self, slope: float, information: float) -> None:
        self._information = _BEND_MEMORY * self._information + information
        self._bend = min(max(self._bend + slope / (self._information + self._prior), -1.5), 0.0)


def _fit(change: Complexes, error: Complexes, precision: Floats) -> tuple[float, float]:
    """Return the two sums whose ratio is the amount of this change that best explains the error."""
    weighted = change * precision
    return float(np.vdot(weighted, error).real), float(np.vdot(weighted, change).real) / 2


def _shift(history: Floats | Complexes, newest: Floats | Complexes) -> None:
    history[1:] = history[:-1]
    history[0] = newest
