"""One source, followed over time."""

from earpoint.angles import fold_deg, mirror_deg, wrap_deg
from earpoint.tracking.peaks import Peak
from earpoint.tracking.summary import Tally
from earpoint.tracking.yaw import SideFinder

_VELOCITY_SMOOTHING_S = 0.5
_LONGEST_COAST_S = 1.0
_FLIP_WITHIN_S = 0.3


class Track:
    """Where a source was last heard, how it was moving, and the tally for its summary."""

    __slots__ = (
        "_side",
        "_velocity_deg_s",
        "_yaw_deg",
        "azimuth_deg",
        "heard_s",
        "number",
        "tally",
    )

    def __init__(self, number: int, time_s: float, azimuth_deg: float, yaw_deg: float) -> None:
        self.number = number
        self.heard_s = time_s
        self.azimuth_deg = azimuth_deg
        self.tally = Tally()
        self._yaw_deg = yaw_deg
        self._velocity_deg_s = 0.0
        self._side: SideFinder | None = None

    @property
    def side_known(self) -> bool:
        return self._side is not None and self._side.settled

    def miss_deg(self, time_s: float, azimuth_deg: float, yaw_deg: float, mirrored: bool) -> float:
        """Return how far an answer lies from anywhere that this source could be by now."""
        silent_s = time_s - self.heard_s
        turn_deg = wrap_deg(yaw_deg - self._yaw_deg)
        if turn_deg:
            return self._miss_after_turn_deg(azimuth_deg, turn_deg, mirrored)
        last_deg = fold_deg(self.azimuth_deg) if mirrored else self.azimuth_deg
        moved_deg = wrap_deg(azimuth_deg - last_deg)
        # In a pause a walker may have gone on or stopped.
        coast_deg = self._velocity_deg_s * min(silent_s, _LONGEST_COAST_S)
        miss_deg = (abs(moved_deg) + abs(moved_deg - coast_deg) - abs(coast_deg)) / 2
        if not mirrored and silent_s < _FLIP_WITHIN_S:
            # The method changing its mind about front and back makes no new source.
            return min(miss_deg, 5 + abs(wrap_deg(azimuth_deg - mirror_deg(last_deg))))
        return miss_deg

    def _miss_after_turn_deg(self, azimuth_deg: float, turn_deg: float, mirrored: bool) -> float:
        if not mirrored:
            return abs(wrap_deg(azimuth_deg + turn_deg - self.azimuth_deg))
        twins_deg = [self.azimuth_deg, mirror_deg(self.azimuth_deg)][: 1 if self.side_known else 2]
        return min(abs(azimuth_deg - fold_deg(twin_deg - turn_deg)) for twin_deg in twins_deg)

    def update(self, time_s: float, peak: Peak, yaw_deg: float | None, mirrored: bool) -> None:
        azimuth_deg = peak.azimuth_deg
        if yaw_deg is None or yaw_deg == self._yaw_deg:
            step_s = time_s - self.heard_s
            last_deg = fold_deg(self.azimuth_deg) if mirrored else self.azimuth_deg
            surprise_deg = wrap_deg(azimuth_deg - last_deg) - self._velocity_deg_s * step_s
            if abs(surprise_deg) < 30 or step_s > _FLIP_WITHIN_S:
                self._velocity_deg_s += surprise_deg / (_VELOCITY_SMOOTHING_S + step_s)
        if yaw_deg is not None:
            self._yaw_deg = yaw_deg
            if mirrored:
                self._side = self._side or SideFinder()
                azimuth_deg = self._side.resolve(time_s, azimuth_deg, yaw_deg)
        self.heard_s, self.azimuth_deg = time_s, azimuth_deg
        self.tally.add(azimuth_deg, peak, yaw_deg, self.side_known)
