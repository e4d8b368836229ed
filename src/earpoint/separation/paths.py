"""Where each source was and when it was heard, cut into stays at one place."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from earpoint.angles import fold_deg, wrap_deg
from earpoint.util.arrays import Floats

# A source has moved once its answers span more than this.
STAY_DEG = 8.0


class Stay(NamedTuple):
    """The frames that a source spent at one place."""

    frames: slice
    azimuth_deg: float


@dataclass(frozen=True)
class Path:
    """The rising times at which one source was heard, and its azimuth from the head at each."""

    times_s: Floats
    azimuths_deg: Floats

    @cached_property
    def mostly_left(self) -> bool:
        return bool(np.median(fold_deg(self.azimuths_deg)) >= 0)

    def between(self, start_s: float, end_s: float) -> Self:
        kept = slice(*np.searchsorted(self.times_s, [start_s, end_s]))
        return type(self)(self.times_s[kept], self.azimuths_deg[kept])

    def unheard_s(self, times_s: Floats) -> Floats:
        """Return how far each time lies from one at which the source was heard."""
        nearest = np.searchsorted((self.times_s[:-1] + self.times_s[1:]) / 2, times_s)
        return np.abs(times_s - self.times_s[nearest])

    def stays(self, times_s: Floats) -> list[Stay]:
        """Share out the frames at these times. Each goes with the answer nearest in time."""
        azimuths_deg = np.unwrap(self.azimuths_deg, period=360)
        firsts, low_deg, high_deg = [0], azimuths_deg[0], azimuths_deg[0]
        for index, azimuth_deg in enumerate(azimuths_deg.tolist()):
            low_deg, high_deg = min(low_deg, azimuth_deg), max(high_deg, azimuth_deg)
            if high_deg - low_deg > STAY_DEG:
                firsts.append(index)
                low_deg = high_deg = azimuth_deg
        moves_s = [self.times_s[first - 1 : first + 1].mean() for first in firsts[1:]]
        edges = [0, *np.searchsorted(times_s, moves_s).tolist(), len(times_s)]
        places = zip(edges[:-1], edges[1:], np.split(azimuths_deg, firsts[1:]), strict=True)
        return [
            Stay(slice(start, end), wrap_deg(float(np.median(place_deg))))
            for start, end, place_deg in places
            if start < end
        ]
