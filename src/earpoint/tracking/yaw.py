"""A head that turns: its yaw over time."""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from earpoint.angles import wrap_deg
from earpoint.errors import EarpointError
from earpoint.util.arrays import Floats

YawOverTime: TypeAlias = Callable[[Floats], Floats | float]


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
