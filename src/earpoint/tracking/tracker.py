"""From frames of evidence to estimates with stable track numbers."""

import math
from typing import NamedTuple, TypeVar

from earpoint.angles import mirror_deg, wrap_deg
from earpoint.methods.contract import Grid, Thresholds
from earpoint.tracking.estimates import Estimate, Evidence, Source
from earpoint.tracking.guess import Guess
from earpoint.tracking.options import LIVE_MEMORY_S, TrackingOptions
from earpoint.tracking.peaks import Peak, PeakFinder
from earpoint.tracking.summary import Tally
from earpoint.tracking.track import Track
from earpoint.util.arrays import Floats

Answer = TypeVar("Answer", Estimate, Source)

_STILL_SOUNDING_S = 0.3
_PATIENCE_S = 0.25
# Of two tracks equally near an answer, the one that was just heard takes it.
_STALENESS_COST = 0.5


class _Summary(NamedTuple):
    """A track's answer, after the fields by which tracks are ranked."""

    sure: bool
    upheld: bool  # It was not taken back at once.
    strength_db: float
    source: Source


class Tracker:
    """Follows sources, which appear and stay by the method's thresholds. `options` are settled."""

    def __init__(
        self, grid: Grid, hop_s: float, thresholds: Thresholds, options: TrackingOptions
    ) -> None:
        self._hop_s, self._options = hop_s, options
        memory_s = options["memory_s"]
        self._memory_s = (LIVE_MEMORY_S if memory_s is None else memory_s) + 1.5 * hop_s
        self.forced = options["min_confidence"] == 0
        self._least_shown = options["min_confidence"] or 0.0
        self._finder = PeakFinder(grid, thresholds, forced=self.forced)
        self._guess = None
        if self.forced and thresholds.guess_log_odds is not None:
            self._guess = Guess(grid, hop_s, thresholds.guess_log_odds)
        self._time_s = self._placed_s = self._unheard_s = -math.inf
        self._shortest_s = thresholds.shortest_s
        self._tracks: list[Track] = []
        self._ended: list[_Summary] = []
        self._numbers_given = 0
        self._next_expiry_s = math.inf

    def follow(self, evidence: Evidence, yaws_deg: Floats | None) -> list[Estimate]:
        """Return at least one estimate for each frame."""
        times_s = evidence.times_s.tolist()
        peaks = self._finder.find(evidence)
        if self._guess:
            self._guess.add(evidence)
        yaws = [None] * len(times_s) if yaws_deg is None else yaws_deg.tolist()
        estimates: list[Estimate] = []
        for time_s, found, yaw_deg in zip(times_s, peaks, yaws, strict=True):
            if not (found and found[0].heard) or self._unheard_s == -math.inf:
                self._unheard_s = time_s
            heard = self._follow_frame(time_s, found, yaw_deg) if found else []
            estimates += (self._shown(heard) if self._least_shown else heard) or [Estimate(time_s)]
        self._time_s = times_s[-1]
        return estimates

    def sources(self) -> list[Source]:
        """Return one answer for each track so far, strongest first."""
        every = [*self._ended, *map(self._summarize, self._tracks)]
        ranked = sorted(every, key=lambda each: each[:-1], reverse=True)
        sure = [each.source for each in ranked if each.sure]
        # Where all were only forced or only flickered, the best is enough.
        return self._shown(sure or [self._as_guess(each.source) for each in ranked[:1]])

    @property
    def has_tracks(self) -> bool:
        return self._numbers_given > 0

    def _as_guess(self, source: Source) -> Source:
        if self._guess is None:
            return source
        from_head_deg = source.azimuth_deg - self._options["offset_deg"]
        return source._replace(confidence=self._guess.confidence(from_head_deg, source.confidence))

    def _shown(self, answers: list[Answer]) -> list[Answer]:
        """Filter after tracking, so that what is left is just as it is without the filter."""
        return [each for each in answers if (each.confidence or 0) >= self._least_shown]

    def _follow_frame(
        self, time_s: float, peaks: list[Peak], yaw_deg: float | None
    ) -> list[Estimate]:
        if time_s > self._next_expiry_s:
            self._end_stale_tracks(time_s)
        estimates: list[Estimate] = []
        for peak, track in zip(peaks, self._assign(time_s, peaks, yaw_deg), strict=True):
            placed = peak.starts or (peak.keeps and self._continues(time_s, track))
            if placed:
                self._placed_s = time_s
            credible = placed or (peak.heard and self._has_waited(time_s, peak))
            if not credible and (estimates or not self.forced):
                continue
            if track is None:
                self._numbers_given += 1
                tally = Tally(self._hop_s, self._options["offset_deg"])
                track = Track(self._numbers_given, time_s, peak.azimuth_deg, tally)
                self._tracks.append(track)
                self._next_expiry_s = min(self._next_expiry_s, time_s + self._memory_s)
            track.update(time_s, peak, yaw_deg)
            track.credible |= credible
            azimuth_deg, twin_deg = self._as_mounted(track.azimuth_deg, track.side_known)
            world_deg = None if yaw_deg is None else wrap_deg(azimuth_deg + yaw_deg)
            estimate = Estimate(
                time_s,
                track.number,
                azimuth_deg,
                twin_deg,
                peak.confidence,
                world_deg,
                level_db=peak.level_db,
                margin_deg=peak.margin_deg,
            )
            track.tally.add(estimate)
            estimates.append(estimate)
            if len(estimates) == self._options["sources"]:
                break
        return estimates

    def _has_waited(self, time_s: float, peak: Peak) -> bool:
        """Most sounds are vague for a moment as they start or fade, and soon settle."""
        since_s = self._placed_s if peak.keeps else max(self._placed_s, self._unheard_s)
        return time_s - since_s >= _PATIENCE_S

    def _continues(self, time_s: float, track: Track | None) -> bool:
        if track is None or not track.credible:
            return False
        return time_s - track.heard_s <= _STILL_SOUNDING_S + self._hop_s

    def _assign(
        self, time_s: float, peaks: list[Peak], yaw_deg: float | None
    ) -> list[Track | None]:
        """Pair peaks with tracks, nearest first."""
        pairs = []
        for index, peak in enumerate(peaks):
            # Towards the ears, cues change slowly with azimuth and answers scatter more.
            lateral_deg = peak.lateral_deg
            gate_deg = self._options["jump_deg"] * (1 + 0.5 * (lateral_deg / 90) ** 2)
            if not (peak.keeps or self.forced):
                gate_deg = max(gate_deg, peak.margin_deg)
            for track in self._tracks:
                if (
                    yaw_deg is None
                    and abs(lateral_deg - track.lateral_deg) > gate_deg + track.coast_deg
                    and abs(lateral_deg - track.seat_deg) > gate_deg
                ):
                    continue
                miss = track.miss_deg(time_s, peak, yaw_deg or 0.0) / gate_deg
                if miss <= 1:
                    cost = miss + _STALENESS_COST * min(time_s - track.heard_s, 1.0)
                    pairs.append((cost, index, track.number, track))
        assigned: list[Track | None] = [None] * len(peaks)
        for _, index, _, track in sorted(pairs):
            if assigned[index] is None and track not in assigned:
                assigned[index] = track
        return assigned

    def _end_stale_tracks(self, time_s: float) -> None:
        oldest_s = time_s - self._memory_s
        self._ended += [self._summarize(each) for each in self._tracks if each.heard_s < oldest_s]
        self._tracks = [track for track in self._tracks if track.heard_s >= oldest_s]
        heard_s = min((track.heard_s for track in self._tracks), default=math.inf)
        self._next_expiry_s = heard_s + self._memory_s

    def _summarize(self, track: Track) -> _Summary:
        tally = track.tally
        upheld = track.heard_s >= self._time_s or tally.count * self._hop_s >= self._shortest_s
        return _Summary(track.credible and upheld, upheld, tally.strength_db, tally.answer())

    def _as_mounted(self, azimuth_deg: float, side_known: bool) -> tuple[float, float | None]:
        offset_deg = self._options["offset_deg"]
        twin_deg = None if side_known else mirror_deg(azimuth_deg - offset_deg)
        return wrap_deg(azimuth_deg + offset_deg), twin_deg
