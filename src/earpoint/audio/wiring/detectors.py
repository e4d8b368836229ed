"""Three things can be wrong with two channels: one is dead, one is a copy, or they do not line up.

Each detector holds its verdict through pauses, and changes it only on evidence.
`python -m benchmarks wiring` measures what the thresholds give on validation scenes.
"""

from collections import deque
from itertools import pairwise
from typing import Literal

from earpoint.audio.wiring.correlation import Expectation, Reading
from earpoint.audio.wiring.findings import (
    ANTIPHASE,
    DEAD,
    DUPLICATED,
    INVERTED,
    PANNED,
    Finding,
    drifting,
    out_of_step,
)


def power_ratio(decibels: float) -> float:
    return float(10 ** (decibels / 10))


FAINTEST_POWER = power_ratio(-86)
"""Below this, rounding to 16 bits can silence a healthy far ear, or make both ears equal."""
WITHIN_SHADOW = power_ratio(22)
BEYOND_ANY_GAIN = power_ratio(45)
"""So far down, even the same sound is crosstalk into an empty input."""
BEYOND_ANY_REAL_HEAD = power_ratio(48)
"""No two microphones hear a room so much alike."""

_RECOVERY_RISE = power_ratio(8)
_READINGS_TO_BE_SURE = 3
"""Fewer can be the click of an edit, or of the stream's own ends."""
# In standard deviations. There are a thousand impossible delays for chance to pick from.
_CLEAR_FIT, _CLEAR_INVERSION, _CLEAR_SHIFT = 4.5, 5.0, 6.0


class DeadChannel:
    """Finds a channel that stays silent, constant or at its hiss while the other hears sound."""

    _BEYOND_ANY_SHADOW = power_ratio(60)
    _BEYOND_LOW_SHADOW = power_ratio(28)
    _LEAST_LOW_SHARE = 0.001

    def __init__(self) -> None:
        self.finding: Finding | None = None
        self.disputed = False
        self._readings = 0
        self._dead_powers = [0.0, 0.0]

    @property
    def sure(self) -> bool:
        return self._readings >= _READINGS_TO_BE_SURE

    def update(self, reading: Reading) -> None:
        powers, low_powers = reading.powers, reading.low_powers
        weak = int(powers[1] < powers[0])
        strong, self.disputed = 1 - weak, False
        if powers[strong] < FAINTEST_POWER:
            return
        # A faint channel that holds the same sound has a low gain, or lies in a node of the room.
        correlated = max(reading.upright, reading.inverted) > _CLEAR_FIT
        correlated |= reading.shifted > _CLEAR_SHIFT
        low_limit = BEYOND_ANY_GAIN if correlated or reading.same_peak else self._BEYOND_LOW_SHADOW
        if powers[strong] > self._BEYOND_ANY_SHADOW * powers[weak] or low_powers[strong] > max(
            low_limit * low_powers[weak], self._LEAST_LOW_SHARE * powers[strong], FAINTEST_POWER
        ):
            self.finding, self._dead_powers = DEAD[weak], powers
            self._readings += 1
        elif self.finding:
            dead = DEAD.index(self.finding)
            self.disputed = powers[dead] > _RECOVERY_RISE * self._dead_powers[dead]
            woke = self.disputed and powers[strong] < WITHIN_SHADOW * powers[weak]
            # In a pause, crosstalk and hiss are near enough to pass for a low gain.
            as_loud = powers[strong] > max(self._dead_powers) / 2
            if woke or (correlated and as_loud):
                self.finding, self._readings = None, 0


class CopiedChannel:
    """Finds one signal on both channels, at any gain and of either sign.

    A source straight ahead of a symmetric head differs from that only by the microphones' own
    hiss, so nothing counts as a copy that leaves more than dither unexplained.
    """

    _EXACT = power_ratio(100)
    _ON_AVERAGE = power_ratio(68)
    _DITHER_POWER = power_ratio(-92)
    _THROUGH_LOSSY_CODING = power_ratio(35)
    """A coder keeps only some frames of a copy exact, and most of the others this alike."""
    _EQUAL_GAIN = 0.94
    _SWING = power_ratio(10)
    _SHORTEST_S, _LULLS_S, _STEADY_S = 0.08, 0.15, 10.0

    def __init__(self, hop_s: float, expectation: Expectation) -> None:
        self.finding: Finding | None = None
        self._hop_s, self._coincident = hop_s, expectation.coincident
        self._residual = self._loudest_copy = self._loudest_distinct = 0.0
        self._lasted_s = self._lulls_s = 0.0

    @property
    def likely(self) -> bool:
        """Say whether the copy is more than hum that both channels share in a talker's pauses."""
        prominent = self._SWING * self._loudest_copy > self._loudest_distinct
        return prominent and self._lasted_s > self._SHORTEST_S

    @property
    def sure(self) -> bool:
        """Hum is steady, so a steady copy gets time for a talker to be heard over it."""
        return self._lulls_s > self._LULLS_S or (self._lasted_s > self._STEADY_S and self.likely)

    def update(self, left: float, right: float, product: float, mean_power: float) -> None:
        """Take a hop's covariance, and the stream's mean power, or 0 while that is unknown."""
        weak, strong = (left, right) if left < right else (right, left)
        if weak > FAINTEST_POWER:
            gain = product / strong
            residual = weak - gain * product
            if weak < self._THROUGH_LOSSY_CODING * residual:
                if self.finding and residual > _RECOVERY_RISE * self._residual:
                    self.finding = None
                    self._loudest_copy = self._lasted_s = self._lulls_s = 0.0
                if strong > self._loudest_distinct and not self.finding:
                    self._loudest_distinct = strong
            elif finding := self._kind_of_copy(weak, gain, residual, mean_power):
                self.finding, self._residual = finding, residual
        if self.finding:
            self._loudest_copy = max(self._loudest_copy, strong)
            self._lasted_s += self._hop_s
            if FAINTEST_POWER < strong < self._loudest_copy / self._SWING:
                self._lulls_s += self._hop_s

    def _kind_of_copy(
        self, power: float, gain: float, residual: float, mean_power: float
    ) -> Finding | None:
        panned = abs(gain) < self._EQUAL_GAIN
        rounded_copy = residual < min(self._DITHER_POWER, power / BEYOND_ANY_REAL_HEAD) and (
            panned or mean_power > self._ON_AVERAGE * residual
        )
        if not (rounded_copy or power > self._EXACT * residual):
            return None
        if gain < 0:
            return ANTIPHASE
        # Away from walls, a coincident pair does hear one signal at two levels.
        return None if self._coincident and panned else PANNED if panned else DUPLICATED


_Account = Literal["upright", "inverted", "shifted"]


class Alignment:
    """Finds channels that line up only with one inverted, or only at an impossible delay.

    Attributes
    ----------
    spoils_the_past
        The channels have crept out of step, so they were wrong before it showed.
    """

    _MOST_SUPPORT = 4
    _INVERSION_RATIO = 1.6  # Published heads with irregular bass come near this.
    # Direct sound in one channel also matches its echo in the other.
    _SHIFT_RATIO, _SHIFT_RATIO_ONCE_ALIGNED, _ALIGNED_RATIO = 1.5, 2.8, 1.2
    _OVERTURNING_RATIO = 3.0  # A verdict that chance drew from hiss must not delay the first word.
    _CREEP_S = 0.001
    _TREND_STEP_S, _LEAST_TREND_S = 0.2, 0.00015

    def __init__(self, expectation: Expectation) -> None:
        self.finding: Finding | None = None
        self.disputed = self.spoils_the_past = False
        self._longest_lead_s = expectation.longest_lead_s
        self._verdict: _Account = "upright"
        self._support = 0
        self._leads: deque[tuple[float, float]] = deque(maxlen=12)
        self._drift: Finding | None = None

    @property
    def sure(self) -> bool:
        return self._support >= _READINGS_TO_BE_SURE

    def update(self, reading: Reading, time_s: float) -> None:
        heard = self._best_account(reading)
        fits = {
            "upright": reading.upright,
            "inverted": reading.inverted,
            "shifted": reading.shifted,
        }
        # Another account that leads, but not yet by enough, is worth another reading soon.
        challenged = max(fits.values()) > max(fits[self._verdict], _CLEAR_SHIFT)
        self.disputed = heard != self._verdict and (heard is not None or challenged)
        if heard is None:
            return
        was_sure = self.sure
        self._support = min(self._support + (-1 if self.disputed else 1), self._MOST_SUPPORT)
        overturned = not was_sure and fits[heard] > self._OVERTURNING_RATIO * fits[self._verdict]
        if self._support < 0 or (overturned and self.disputed):
            self._verdict, self._support = heard, 1
        if not self._leads or time_s > self._leads[-1][0] + self._TREND_STEP_S:
            self._leads.append((time_s, reading.lead_s))
        if heard != self._verdict:
            return

        shifted = heard == "shifted"
        # Drift carries the lead through the possible delays too, so it holds while the trend does.
        if self._drift or (shifted and self.sure):
            self._drift = self._trend() or (self._drift if shifted else None)
        crept = shifted and self.sure and abs(reading.lead_s) < self._longest_lead_s + self._CREEP_S
        self.spoils_the_past = crept or self._drift is not None
        misfit = out_of_step(reading.lead_s) if shifted else INVERTED
        self.finding = self._drift or (None if heard == "upright" else misfit)

    def _best_account(self, reading: Reading) -> _Account | None:
        upright, inverted, shifted = reading.upright, reading.inverted, reading.shifted
        aligned = self._support and self._verdict != "shifted"
        ratio = self._SHIFT_RATIO_ONCE_ALIGNED if aligned else self._SHIFT_RATIO
        if reading.bass_shifted and shifted > max(_CLEAR_SHIFT, ratio * max(upright, inverted)):
            return "shifted"
        if inverted > max(_CLEAR_INVERSION, self._INVERSION_RATIO * upright, shifted):
            return "inverted"
        if upright > max(_CLEAR_FIT, inverted, shifted / self._ALIGNED_RATIO):
            return "upright"
        return None

    def _trend(self) -> Finding | None:
        """Look for one steady rate in most steps of the lead. The rest are changes of talker."""
        rates = sorted((b[1] - a[1]) / (b[0] - a[0]) for a, b in pairwise(self._leads))
        if len(rates) < 4:
            return None
        rate = rates[len(rates) // 2]
        alike = sum(abs(other - rate) < abs(rate) / 2 for other in rates)
        moved_s = abs(rate) * (self._leads[-1][0] - self._leads[0][0])
        return (
            drifting(rate) if alike > 0.6 * len(rates) and moved_s > self._LEAST_TREND_S else None
        )
