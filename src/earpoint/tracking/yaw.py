"""A head that turns: its yaw over time, and what turning reveals about front and back."""

import math
from collections import deque
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from earpoint.angles import fold_deg, mirror_deg, wrap_deg
from earpoint.errors import EarpointError
from earpoint.util.arrays import Floats

YawOverTime: TypeAlias = Callable[[Floats], Floats | float]

_HISTORY_S = 2.5
_LEAST_TURN_DEG = 12.0
_LEAST_SEPARATION_DEG = 14.0
_VOTES_TO_SETTLE, _MOST_VOTES = 2, 6
_ON_AXIS_DEG, _OFF_AXIS_DEG = 83.0, 74.0


def yaws_at(yaw: YawOverTime, times_s: Floats) -> Floats:
    """Ask a user's function for the yaw at each time. It may give one number for them all."""
    try:
        yaws_deg = np.full(times_s.shape, yaw(times_s), float)
    except EarpointError:
        raise
    except (TypeError, ValueError) as error:
        raise EarpointError(
            f"the yaw function must turn an array of seconds into as many degrees ({error})"
        ) from error
    if not np.isfinite(yaws_deg).all():
        raise EarpointError("the yaw function gave NaN or infinity; it must give degrees")
    return yaws_deg


class YawLog:
    """Yaw readings that come with the audio, kept until the estimates have caught up with them."""

    def __init__(self) -> None:
        self._times_s: list[float] = []
        self._yaws_deg: list[float] = []

    def add(self, time_s: float, yaw_deg: float) -> None:
        given = np.asarray(yaw_deg)
        if given.size != 1 or given.dtype.kind not in "fiu" or not math.isfinite(given.item()):
            raise EarpointError(
                "`head_yaw_deg` must be one number of degrees, or a function of time; "
                f"got {given.item() if given.size == 1 else f'{given.size} values'}"
            )
        last_deg = self._yaws_deg[-1] if self._yaws_deg else 0.0
        self._times_s.append(time_s)
        self._yaws_deg.append(last_deg + wrap_deg(given.item() - last_deg))

    def __call__(self, times_s: Floats) -> Floats:
        yaws_deg: Floats = np.interp(times_s, self._times_s, self._yaws_deg)
        past = max(int(np.searchsorted(self._times_s, times_s[-1])) - 1, 0)
        del self._times_s[:past], self._yaws_deg[:past]
        return yaws_deg


class SideFinder:
    """Tells a source from its twin behind the head.

    When the head turns left, a source in front moves right and one behind moves left. Each answer
    is compared with an earlier one from another yaw, and votes for the twin that stayed in place.
    """

    def __init__(self) -> None:
        self._history: deque[tuple[float, float, float]] = deque()
        self._world_deg: float | None = None
        self._votes = 0
        self._was_on_axis = False

    @property
    def settled(self) -> bool:
        return self._votes >= _VOTES_TO_SETTLE

    def resolve(self, time_s: float, lateral_deg: float, yaw_deg: float) -> float:
        """Return the azimuth from the head: behind if that is settled, else `lateral_deg`."""
        self._history.append((time_s, lateral_deg, yaw_deg))
        # The newest of the old answers stays, so that a turn made during a pause counts too.
        while len(self._history) > 2 and self._history[1][0] < time_s - _HISTORY_S:
            self._history.popleft()
        _, then_deg, old_yaw_deg = max(
            self._history, key=lambda old: abs(wrap_deg(old[2] - yaw_deg))
        )
        turn_deg = wrap_deg(yaw_deg - old_yaw_deg)

        azimuth_deg = lateral_deg
        if self._world_deg is not None:
            azimuth_deg = _twin_nearest(lateral_deg, self._world_deg - yaw_deg)
        if abs(turn_deg) >= _LEAST_TURN_DEG:
            azimuth_deg, self._was_on_axis = self._vote(azimuth_deg, then_deg, turn_deg), False
        elif abs(lateral_deg) > _ON_AXIS_DEG:
            self._was_on_axis = True
        elif self._was_on_axis and abs(lateral_deg) < _OFF_AXIS_DEG:
            self._votes = 0  # it has walked off the axis through the ears, to either side
        self._world_deg = azimuth_deg + yaw_deg
        return azimuth_deg if self.settled else lateral_deg

    def _vote(self, believed_deg: float, then_deg: float, turn_deg: float) -> float:
        lateral_deg = fold_deg(believed_deg)
        winner_deg, loser_deg = sorted(
            (then_deg - turn_deg, mirror_deg(then_deg) - turn_deg),
            key=lambda expected_deg: abs(fold_deg(expected_deg) - lateral_deg),
        )
        miss_deg, other_miss_deg = (abs(fold_deg(x) - lateral_deg) for x in (winner_deg, loser_deg))
        if other_miss_deg - miss_deg < max(_LEAST_SEPARATION_DEG, miss_deg):
            return believed_deg
        voted_deg = _twin_nearest(lateral_deg, winner_deg)
        if abs(wrap_deg(voted_deg - believed_deg)) < 1:
            self._votes = min(self._votes + 1, _MOST_VOTES)
        elif self._votes:
            self._votes -= 1
        else:
            self._votes = 1
            return voted_deg
        return believed_deg


def _twin_nearest(lateral_deg: float, target_deg: float) -> float:
    return lateral_deg if abs(wrap_deg(target_deg)) <= 90 else mirror_deg(lateral_deg)
