"""Gives live audio its place in time, by comparing the samples counted with the clock."""

import math
import time
from typing import NamedTuple

from earpoint.util.arrays import Floats

_LATE_S = 0.1
_LATE_AFTER_OVERFLOW_S = 0.015
_CATCHING_UP_S = 0.02
_SETTLING_S = 0.3
_FASTEST_DRIFT = 1e-3
"""Of a converter's clock against the computer's, in seconds for each second."""
_AHEAD_OF_TIME_S = 3.0
_EARLY_S = 0.002
_JITTER_S = 0.001


class Arrival(NamedTuple):
    """A block (samples, 2), with the `time.monotonic()` at which it came."""

    audio: Floats
    at_s: float
    after_overflow: bool = False


class Capture(NamedTuple):
    """A block, placed. `start_sample` counts lost audio too; sample 0 lies at `origin_unix_s`."""

    audio: Floats
    start_sample: int
    origin_unix_s: float

    @property
    def end_sample(self) -> int:
        return self.start_sample + len(self.audio)


class CaptureClock:
    """Tells audio that is merely late from audio that is missing.

    Late audio comes in a burst that catches up with the clock. If it stops catching up, the rest
    is missing, whether or not the sound server says so.

    Parameters
    ----------
    can_lose
        True for a device, where missing audio leaves a gap. False for a pipe, whose sender may
        only have paused: there the samples stay contiguous and the origin moves.

    Attributes
    ----------
    live
        False once audio has come much faster than it sounds, as from a file.
    """

    def __init__(self, sample_rate_hz: float, *, can_lose: bool) -> None:
        self.live = True
        self._rate_hz = sample_rate_hz
        self._can_lose = can_lose
        self._samples = self._block_samples = 0
        self._origin_s = self._first_at_s = math.inf
        self._held: list[Capture] = []
        self._least_lag_s = math.inf
        self._settling_from = 0
        self._late_s = _LATE_S
        self._keeps_time = False

    def place(self, arrival: Arrival) -> list[Capture]:
        """Return the blocks whose time is now known. A device's late ones are held until then."""
        start_sample = self._samples
        self._samples += len(arrival.audio)
        self._block_samples = math.gcd(self._block_samples, len(arrival.audio))
        heard_s = self._samples / self._rate_hz
        self._first_at_s = min(self._first_at_s, arrival.at_s)
        if heard_s > arrival.at_s - self._first_at_s + _AHEAD_OF_TIME_S:
            self.live = False
        self._keeps_time = self.live and arrival.at_s - heard_s > self._origin_s - _EARLY_S
        if self.live:
            drift_s = 0 if self._held else _FASTEST_DRIFT * len(arrival.audio) / self._rate_hz
            self._origin_s = min(self._origin_s + drift_s, arrival.at_s - heard_s)
        else:
            self._origin_s = self._first_at_s
        self._held.append(Capture(arrival.audio, start_sample, self._origin_unix_s()))

        if arrival.after_overflow:
            self._late_s = _LATE_AFTER_OVERFLOW_S
        lag_s = arrival.at_s - heard_s - self._origin_s
        if self.live and lag_s > self._late_s:
            if lag_s < self._least_lag_s - _CATCHING_UP_S:
                self._least_lag_s, self._settling_from = lag_s, start_sample
            if start_sample - self._settling_from < _SETTLING_S * self._rate_hz:
                return [] if self._can_lose else self._release()
            self._account_for(min(lag_s, self._least_lag_s))
        self._least_lag_s, self._late_s = math.inf, _LATE_S
        return self._release()

    def wait_s(self, sample: int) -> float:
        """Return how long a sample is still to come, or 0 where audio has just come early.

        It comes with the rest of its block. To look for it any sooner would mean looking twice.
        """
        sample += (self._samples - sample) % max(self._block_samples, 1)
        due_s = self._origin_s + sample / self._rate_hz + _JITTER_S
        return max(due_s - time.monotonic(), 0.0) if self._keeps_time else 0.0

    def _account_for(self, missing_s: float) -> None:
        if not self._can_lose:
            self._origin_s += missing_s
            return
        # The gap lies somewhere in the burst, so only what came after that has a known time.
        missing = round(missing_s * self._rate_hz)
        self._samples += missing
        self._held = [
            capture._replace(start_sample=capture.start_sample + missing)
            for capture in self._held
            if capture.start_sample > self._settling_from + _CATCHING_UP_S * self._rate_hz
        ]

    def _release(self) -> list[Capture]:
        released, self._held = self._held, []
        return released

    def _origin_unix_s(self) -> float:
        return self._origin_s + time.time() - time.monotonic()


class WallClock:
    """Turns times in a stream into Unix times that only ever rise.

    The origin steps back when a block comes sooner than any before it, or when the computer's clock
    is set. The stamps then run at half speed until they are true again.
    """

    def __init__(self) -> None:
        self._time_s, self._unix_time_s = 0.0, -math.inf

    def stamp(self, time_s: float, origin_unix_s: float) -> float:
        slowest_s = self._unix_time_s + (time_s - self._time_s) / 2
        self._time_s, self._unix_time_s = time_s, max(origin_unix_s + time_s, slowest_s)
        return self._unix_time_s
