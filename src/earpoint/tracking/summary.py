"""Boiling the estimates of one source down to one answer, in bounded memory."""

import math

from earpoint.angles import fold_deg, mirror_deg, wrap_deg
from earpoint.tracking.estimates import Estimate, Source

_BIN_DEG = 5.0
_BINS = round(360 / _BIN_DEG)
_REACH_BINS = 2

# Later and surer answers already hold the evidence behind the earlier ones, so they count for more.
_CONFIDENCE_POWER = 4
_MATURE_ESTIMATES = 8
_LEAST_MARGIN_DEG = 3.0
# The summary has a side only if answers of this share of the weight were sure of it.
_SIDED_SHARE = 0.5

# A source has moved if it spent less than this share of its time at its usual place.
_SETTLED_SHARE = 0.8
_SHORTEST_MOVE_S = 1.0
_STRAY_SHARE = 0.01
# Beyond this, answers scatter more, and a place is wider.
_SIDEWAYS_DEG = 55.0


class _Histogram(dict[int, list[float]]):
    """For each bin of azimuth: the weight, weighted offset, confidence and margin, and the stay.

    The stay is the time spent there, with doubtful moments counting for less.
    """

    def add(
        self, azimuth_deg: float, confidence: float, margin_deg: float, weight: float, stay: float
    ) -> None:
        place = round(azimuth_deg / _BIN_DEG)
        sums = self.get(place % _BINS) or self.setdefault(place % _BINS, [0.0] * 5)
        sums[0] += weight
        sums[1] += weight * (azimuth_deg - place * _BIN_DEG)
        sums[2] += weight * confidence
        sums[3] += weight * margin_deg
        sums[4] += stay

    def mode(self) -> tuple[float, float, float]:
        """Return the mean azimuth, confidence and margin around the place with most weight."""
        centre = max(self, key=lambda place: self[place][0] + self._around(place, 1)[0])
        weight, *sums = self._around(centre, _REACH_BINS)
        offset_deg, confidence, margin_deg = (each / weight for each in sums)
        return wrap_deg(centre * _BIN_DEG + offset_deg), confidence, margin_deg

    @property
    def stay(self) -> float:
        return self._stay(set(self))

    def share_near(self, azimuths_deg: tuple[float, ...], reach: int) -> float:
        """Return the share of the stay that lies within `reach` bins of any of the azimuths."""
        centres = [round(azimuth_deg / _BIN_DEG) for azimuth_deg in azimuths_deg]
        near = {(centre + step) % _BINS for centre in centres for step in range(-reach, reach + 1)}
        return self._stay(near) / self.stay

    def span_deg(self) -> tuple[float, float]:
        """Return the clockwise and the counter-clockwise end of where the source was."""
        places = sorted(self)
        gaps = [(place - places[index - 1]) % _BINS for index, place in enumerate(places)]
        first = gaps.index(max(gaps))
        places = places[first:] + places[:first]
        return self._end_deg(places), self._end_deg(places[::-1])

    def _end_deg(self, inwards: list[int]) -> float:
        strays = _STRAY_SHARE * self.stay
        for place in inwards:
            weight, offset_deg, *_, stay = self[place]
            if (strays := strays - stay) < 0:
                break
        return wrap_deg(place * _BIN_DEG + offset_deg / weight)

    def _stay(self, places: set[int]) -> float:
        return sum(sums[4] for place, sums in self.items() if place in places)

    def _around(self, centre: int, reach: int) -> tuple[float, float, float, float]:
        weight = offset_deg = confidence = margin_deg = 0.0
        for step in range(-reach, reach + 1):
            if sums := self.get((centre + step) % _BINS):
                weight += sums[0]
                offset_deg += sums[1] + sums[0] * step * _BIN_DEG
                confidence += sums[2]
                margin_deg += sums[3]
        return weight, offset_deg, confidence, margin_deg


class Tally:
    """One source's estimates so far, `hop_s` apart, from a head mounted at `offset_deg`."""

    def __init__(self, hop_s: float, offset_deg: float) -> None:
        self._hop_s, self._offset_deg = hop_s, offset_deg
        self.count = 0
        self._power = self._sureness = 0.0
        self._source = 0
        # From the head and in the world: the answers with a side, and those with a mirror.
        self._sided, self._mirrored = ((_Histogram(), _Histogram()) for _ in range(2))
        self._dissent = 0.0

    def add(self, estimate: Estimate) -> None:
        """Take an estimate of the source. One with a wider margin counts for less."""
        _, source, azimuth_deg, twin_deg, confidence, world_deg = estimate[:6]
        level_db, margin_deg = estimate.level_db, estimate.margin_deg or 0.0
        if source is None or azimuth_deg is None or confidence is None or level_db is None:
            return
        self.count += 1
        self._source = source
        sureness = confidence**_CONFIDENCE_POWER + 1e-200
        self._sureness += sureness
        self._power += 10 ** (level_db / 10)
        maturity = self.count if self.count < _MATURE_ESTIMATES else _MATURE_ESTIMATES
        weight = sureness * maturity / (margin_deg**2 + _LEAST_MARGIN_DEG**2)
        from_head, in_world = self._sided if twin_deg is None else self._mirrored
        from_head.add(azimuth_deg, confidence, margin_deg, weight, sureness)
        if world_deg is not None:
            in_world.add(world_deg, confidence, margin_deg, weight, sureness)
        # A turn settles the side late, and the doubt before it is no evidence against it.
        if twin_deg is not None and (world_deg is None or self._sided[0]):
            self._dissent += sureness

    def _side_known(self) -> bool:
        sided = self._sided[0]
        if not sided or not self._mirrored[0]:
            return bool(sided)
        azimuth_deg = sided.mode()[0]
        twin_deg = mirror_deg(azimuth_deg - 2 * self._offset_deg)
        apart = abs(wrap_deg(twin_deg - azimuth_deg)) > 2 * _REACH_BINS * _BIN_DEG
        agreeing = 1 - apart * sided.share_near((twin_deg,), _REACH_BINS)
        return agreeing * sided.stay >= _SIDED_SHARE * (sided.stay + self._dissent)

    @property
    def level_db(self) -> float:
        """The level of the mean power."""
        return 10 * math.log10(self._power / self.count)

    @property
    def strength_db(self) -> float:
        """What sources are ranked by: the level, and 5 dB for ten times as long surely heard.

        Energy would give 10 dB, and so put an hour of a faint fan above a sentence.
        """
        return self.level_db + 5 * math.log10(self._sureness * self._hop_s)

    def answer(self) -> Source:
        """Sum up one estimate or more."""
        side_known = self._side_known()
        from_head, in_world = self._sided if side_known else self._mirrored
        azimuth_deg, confidence, margin_deg = from_head.mode()
        world_deg = in_world.mode()[0] if in_world else None
        active_s = self.count * self._hop_s
        lateral_deg = fold_deg(azimuth_deg - self._offset_deg)
        twin_deg = mirror_deg(azimuth_deg - 2 * self._offset_deg)
        # A turn of the head is no move of the source, and nor is a slip from front to back.
        places = in_world or from_head
        usual_deg = (azimuth_deg, twin_deg) if world_deg is None else (world_deg,)
        settled = places.share_near(usual_deg, _REACH_BINS + (abs(lateral_deg) > _SIDEWAYS_DEG))
        moved = settled < _SETTLED_SHARE and active_s >= _SHORTEST_MOVE_S
        span_from_deg, span_to_deg = places.span_deg() if moved else (None, None)
        return Source(
            self._source,
            azimuth_deg,
            None if side_known else twin_deg,
            confidence * settled if moved else confidence,
            active_s,
            world_deg,
            self.level_db,
            span_from_deg,
            span_to_deg,
            margin_deg,
        )
