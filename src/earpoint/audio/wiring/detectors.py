"""One detector for each fault that forbids an angle.

Each holds its verdict through pauses, and changes it only on evidence.
"""

from earpoint.audio.wiring.findings import DEAD, DUPLICATED, INVERTED, Finding
from earpoint.audio.wiring.measurement import Measurement


def _power_ratio(decibels: float) -> float:
    return float(10 ** (decibels / 10))


_FAINTEST_POWER = _power_ratio(-86)
"""Below this, rounding to 16 bits can silence a healthy far ear, or make both ears equal."""
_DITHER_POWER = _power_ratio(-92)
"""The most that rounding and dithering to 16 bits leave between two copies of one signal."""
_RECOVERY_RISE = _power_ratio(8)


class DeadChannel:
    """Finds a channel that stays silent, constant or at its hiss while the other hears sound."""

    _BEYOND_ANY_SHADOW = _power_ratio(60)
    _BEYOND_LOW_SHADOW = _power_ratio(28)
    _BEYOND_A_ROOM_NODE = _power_ratio(45)
    _WITHIN_SHADOW = _power_ratio(22)
    _LEAST_LOW_SHARE = 0.001
    _COHERENT_BINS = 4.0

    def __init__(self) -> None:
        self.finding: Finding | None = None
        self._dead_power = 0.0

    def update(self, window: Measurement) -> None:
        powers, low_powers = window.powers, window.low_powers
        weak = int(powers[1] < powers[0])
        strong = 1 - weak
        heard_power = window.inner_powers[strong]
        if heard_power < _FAINTEST_POWER:
            return
        # A steady tone can all but cancel at one ear in a room, yet that ear still peaks there.
        low_limit = self._BEYOND_A_ROOM_NODE if window.same_peak else self._BEYOND_LOW_SHADOW
        low_power = min(low_powers[strong], heard_power)
        if heard_power > self._BEYOND_ANY_SHADOW * powers[weak] or (
            low_power > self._LEAST_LOW_SHARE * powers[strong]
            and low_power > low_limit * low_powers[weak]
        ):
            self.finding = DEAD[weak]
            self._dead_power = powers[weak]
        elif self.finding and powers[strong] < self._WITHIN_SHADOW * powers[weak]:
            woke = powers[DEAD.index(self.finding)] > _RECOVERY_RISE * self._dead_power
            if woke or max(window.upright_bins) > self._COHERENT_BINS:
                self.finding = None


class DuplicatedMono:
    """Finds one signal on both channels, at any gain.

    A source straight ahead of a symmetric head differs from that only by the microphones' own
    hiss, so nothing counts as a copy that leaves more than dither unexplained.
    """

    _EXACT = _power_ratio(100)
    _BEYOND_ANY_REAL_HEAD = _power_ratio(48)
    _ON_AVERAGE = _power_ratio(68)
    _THROUGH_LOSSY_CODING = _power_ratio(35)
    """A coder keeps only some frames of a copy exact, and most of the others this alike."""
    _EQUAL_GAIN = 0.94
    _BROADER_THAN_A_TONE = 12

    def __init__(self) -> None:
        self.finding: Finding | None = None
        self._copy_residual = 0.0

    def update(self, window: Measurement, mean_power: float) -> None:
        """`mean_power` is the stream's so far, or zero while too little has been heard."""
        power, residual = min(window.powers), window.residual_power
        if power < _FAINTEST_POWER:
            return
        panned = window.gain < self._EQUAL_GAIN and window.breadth >= self._BROADER_THAN_A_TONE
        rounded_copy = power > self._BEYOND_ANY_REAL_HEAD * residual and (
            panned or mean_power > self._ON_AVERAGE * residual
        )
        if power > self._EXACT * residual or (rounded_copy and residual < _DITHER_POWER):
            self.finding = DUPLICATED
            self._copy_residual = residual
        elif residual > max(
            _RECOVERY_RISE * self._copy_residual, power / self._THROUGH_LOSSY_CODING
        ):
            self.finding = None


class InvertedPolarity:
    """Finds low frequencies that fit a delay between the ears only once one ear is inverted.

    A cumulative sum of the votes against the present verdict overturns it. Wind and hiss vote
    both ways, so the more votes a verdict has lately had, the less the others count.
    Diffuse noise fits no delay, so a second sum follows the bass alone.
    """

    _CHANCE_BINS = 0.03
    _CHANCE_PER_STRAY_BIN = 0.1
    _CONVINCING_BINS = 4.5
    _MOST_SUPPORT_BINS = 1.0
    _SUPPORT_FRAMES = 16
    _CHANCE_BASS_COSINE = 0.3
    _DOUBTFUL_BASS_BINS = 2.5
    _CONVINCING_BASS_BINS = 16.0

    def __init__(self) -> None:
        self.finding: Finding | None = None
        self.doubtful = False
        self._doubt_bins = 0.0
        self._support_bins = 0.0
        self._bass_doubt_bins = 0.0

    def update(self, window: Measurement) -> None:
        against = window.bass_in_phase if self.finding else -window.bass_in_phase
        against -= self._CHANCE_BASS_COSINE * window.bass_bins
        self._bass_doubt_bins = max(self._bass_doubt_bins + against, 0.0)
        self.doubtful = self._bass_doubt_bins > self._DOUBTFUL_BASS_BINS and against > 0
        if self._bass_doubt_bins > self._CONVINCING_BASS_BINS:
            self._overturn()
        for upright, stray in zip(window.upright_bins, window.stray_bins, strict=True):
            against = upright if self.finding else -upright
            support = self._support_bins
            support += (max(-against, 0.0) - support) / self._SUPPORT_FRAMES
            self._support_bins = support = min(support, self._MOST_SUPPORT_BINS)
            against -= self._CHANCE_BINS + self._CHANCE_PER_STRAY_BIN * stray
            self._doubt_bins = max(self._doubt_bins + against - support, 0.0)
            self.doubtful |= against > 0 or self._doubt_bins > 0
            if self._doubt_bins > self._CONVINCING_BINS * (1 + 2 * support):
                self._overturn()

    def _overturn(self) -> None:
        self.finding = None if self.finding else INVERTED
        self._doubt_bins = self._bass_doubt_bins = 0.0
        self._support_bins = self._MOST_SUPPORT_BINS / 2
