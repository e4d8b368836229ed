"""One source, followed over time."""

from collections import defaultdict, deque

from earpoint.angles import fold_deg, mirror_deg, wrap_deg
from earpoint.tracking.peaks import Peak
from earpoint.tracking.sides import SideFinder
from earpoint.tracking.summary import Tally

_VELOCITY_SMOOTHING_S = 0.5
_LONGEST_COAST_S = 1.0
_FLIP_WITHIN_S = 0.3
_FLIP_COST_DEG = 5.0
_TURN_LAG_S = 0.7
_YAW_JITTER_DEG = 2.0
_SEAT_STEP_DEG = 5.0
_PAUSE_S = 0.3
# A walker who stops beside someone's seat must not take their number.
_AWAY_COST_DEG = 3.0


class Track:
    """Where a source was last heard, how it was moving, where it usually is, and its tally.

    Motion is followed in the lateral angle, the azimuth folded to the front, which twins share.
    """

    def __init__(self, number: int, time_s: float, azimuth_deg: float, tally: Tally) -> None:
        self.number = number
        self.heard_s = time_s
        self.azimuth_deg = azimuth_deg
        self.side_known = False
        self.credible = False  # false while its answers have only been forced
        self.tally = tally
        self.lateral_deg = fold_deg(azimuth_deg)
        self.seat_deg = self.lateral_deg  # where it has been heard most
        self._stays: dict[float, float] = defaultdict(float)
        self.coast_deg = 0.0  # the farthest that it may have walked since
        self._velocity_deg_s = 0.0
        self._vague = False
        self._recent: deque[tuple[float, float, float]] = deque()  # time, azimuth, yaw
        self._side: SideFinder | None = None

    def miss_deg(self, time_s: float, peak: Peak, yaw_deg: float) -> float:
        """Return how far a peak lies from anywhere that this source could be by now."""
        if self._recent and self._has_turned(yaw_deg):
            return self._miss_after_turn_deg(peak, yaw_deg)
        silent_s, moved_deg = time_s - self.heard_s, peak.lateral_deg - self.lateral_deg
        # In a pause a walker may have gone on or stopped.
        coast_s = silent_s if silent_s < _LONGEST_COAST_S else _LONGEST_COAST_S
        halfway_deg = self._velocity_deg_s * coast_s / 2
        miss_deg = abs(moved_deg - halfway_deg) - abs(halfway_deg)
        if miss_deg < 0:
            miss_deg = 0.0
        if silent_s > _PAUSE_S or self._vague:
            # The last answer before a pause may have strayed.
            miss_deg = min(miss_deg + _AWAY_COST_DEG, abs(peak.lateral_deg - self.seat_deg))
        if peak.mirrored or not self.side_known:
            return miss_deg
        if (abs(peak.azimuth_deg) > 90) == (abs(self.azimuth_deg) > 90):
            return miss_deg
        around_deg = abs(wrap_deg(peak.azimuth_deg - self.azimuth_deg))
        # The method changing its mind about front and back makes no new source.
        return (
            min(around_deg, miss_deg + _FLIP_COST_DEG) if silent_s < _FLIP_WITHIN_S else around_deg
        )

    def _has_turned(self, yaw_deg: float) -> bool:
        earlier_deg = self._recent[0][2], self._recent[-1][2]
        return any(abs(wrap_deg(yaw_deg - each)) > _YAW_JITTER_DEG for each in earlier_deg)

    def _miss_after_turn_deg(self, peak: Peak, yaw_deg: float) -> float:
        """Answers trail a turn and then catch up, so an earlier one may predict best."""
        as_heard = fold_deg if peak.mirrored else wrap_deg
        return min(
            abs(wrap_deg(peak.azimuth_deg - as_heard(twin_deg + then_yaw_deg - yaw_deg)))
            for _, azimuth_deg, then_yaw_deg in (self._recent[0], self._recent[-1])
            for twin_deg in (azimuth_deg, mirror_deg(azimuth_deg))[: 1 + peak.mirrored]
        )

    def update(self, time_s: float, peak: Peak, yaw_deg: float | None) -> None:
        lateral_deg, self._vague = peak.lateral_deg, not peak.keeps
        if not self._vague and not (self._recent and self._has_turned(yaw_deg or 0.0)):
            step_s = time_s - self.heard_s
            surprise_deg = lateral_deg - self.lateral_deg - self._velocity_deg_s * step_s
            self._velocity_deg_s += surprise_deg / (_VELOCITY_SMOOTHING_S + step_s)
            self.coast_deg = abs(self._velocity_deg_s) * _LONGEST_COAST_S
        self.heard_s, self.lateral_deg = time_s, lateral_deg
        self.azimuth_deg, self.side_known = peak.azimuth_deg, not peak.mirrored
        if yaw_deg is not None:
            if peak.mirrored:
                self._side = self._side or SideFinder()
                self.azimuth_deg = self._side.resolve(time_s, lateral_deg, yaw_deg)
                self.side_known = self._side.settled
            self._recent.append((time_s, self.azimuth_deg, yaw_deg))
            while self._recent[0][0] < time_s - _TURN_LAG_S:
                self._recent.popleft()
        place_deg = _SEAT_STEP_DEG * round(lateral_deg / _SEAT_STEP_DEG)
        self._stays[place_deg] += peak.confidence
        if self._stays[place_deg] > self._stays[self.seat_deg]:
            self.seat_deg = place_deg
