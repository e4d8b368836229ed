"""Boiling a track down to one answer, in bounded memory."""

from earpoint.angles import wrap_deg
from earpoint.tracking.peaks import Peak

_BIN_DEG = 5.0
_BINS = round(360 / _BIN_DEG)
_REACH_BINS = 2

# Later and surer answers already hold the evidence behind the earlier ones, so they count for more.
_CONFIDENCE_POWER = 4
_MATURE_ROWS = 8
_LEAST_VARIANCE_DEG2 = 4.0


class _Histogram(dict[int, list[float]]):
    """For each bin of azimuth: the weight, and the weighted sums of offset and confidence."""

    def add(self, azimuth_deg: float, confidence: float, weight: float) -> None:
        place = round(azimuth_deg / _BIN_DEG)
        sums = self.get(place % _BINS) or self.setdefault(place % _BINS, [0.0, 0.0, 0.0])
        sums[0] += weight
        sums[1] += weight * (azimuth_deg - place * _BIN_DEG)
        sums[2] += weight * confidence

    def mode(self) -> tuple[float, float]:
        """Return the mean azimuth and confidence around the place with most weight."""
        centre = max(self, key=lambda place: self[place][0] + self._around(place, 1)[0])
        weight, offset_deg, confidence = self._around(centre, _REACH_BINS)
        return wrap_deg(centre * _BIN_DEG + offset_deg / weight), confidence / weight

    def _around(self, centre: int, reach: int) -> tuple[float, float, float]:
        weight = offset_deg = confidence = 0.0
        for step in range(-reach, reach + 1):
            if sums := self.get((centre + step) % _BINS):
                weight += sums[0]
                offset_deg += sums[1] + sums[0] * step * _BIN_DEG
                confidence += sums[2]
        return weight, offset_deg, confidence


class Tally:
    """A track's answers so far."""

    def __init__(self) -> None:
        self.rows = 0
        self.strength = 0.0
        self.side_known = False
        self._from_head, self._in_world = _Histogram(), _Histogram()

    def add(self, azimuth_deg: float, peak: Peak, yaw_deg: float | None, side_known: bool) -> None:
        _, confidence, variance_deg2, _ = peak
        self.rows += 1
        sureness = confidence**_CONFIDENCE_POWER + 1e-300
        self.strength += sureness
        if side_known != self.side_known:
            if not side_known:
                return
            # The answers until now may have been the wrong twin.
            self.side_known = True
            self._from_head, self._in_world = _Histogram(), _Histogram()
        weight = sureness * min(self.rows, _MATURE_ROWS) / (variance_deg2 + _LEAST_VARIANCE_DEG2)
        self._from_head.add(azimuth_deg, confidence, weight)
        if yaw_deg is not None:
            self._in_world.add(azimuth_deg + yaw_deg, confidence, weight)

    def answer(self) -> tuple[float, float, float | None]:
        """Return the azimuth from the head, its confidence, and the azimuth in the world."""
        return *self._from_head.mode(), self._in_world.mode()[0] if self._in_world else None
