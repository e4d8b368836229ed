"""From what is heard of one source, moment by moment, to its turns."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from earpoint.tracking.estimates import Segment
from earpoint.tracking.summary import Tally
from earpoint.voices.moments import MOMENT_S, Moment

BRIDGED_PAUSE_S = 0.5
# The detector reacts late to a soft first sound, and misses a soft last one.
_LEAD_S, _TRAIL_S = 0.128, 0.064
_BREATH_S = 0.3
LONGEST_LEAD_S = _LEAD_S + _BREATH_S

# A place is known for other sounds after this many estimates with log-odds this low.
_KNOWN_SOUND_ESTIMATES, _NO_VOICE_LOG_ODDS = 16, -2.0
_MOST_UNDECIDED = 24  # moments
# Estimates go on into a pause. Those this far below a turn's level do not lengthen it.
_FADED_DB = 15.0


@dataclass(frozen=True)
class SpeechThresholds:
    """When a source counts as talking. `benchmarks.voice_thresholds` chooses these.

    Two questions are kept apart. Whether a turn is speech is proved by a sum of scores over its
    moments. Which moments belong to it is then decided one by one, and more freely.

    Attributes
    ----------
    leak_weight
        What another voice leaks into a source's signal is less like speech than the voice itself.
        So a moment scores its log-odds, less this times the lead of its rival.
    new_voice, known_voice, known_sound
        The sum that proves speech: at a new place, at one that has mostly talked, and at one that
        has mostly made other sounds.
    rival_weight, unheard_cost, talking
        A moment is talk if its log-odds, less the weight times its rival's, and less the cost if
        it has no estimate, lie above `talking`.
    """

    leak_weight: float = 0.25
    new_voice: float = 6.0
    known_voice: float = 2.0
    known_sound: float = 20.0
    rival_weight: float = 0.35
    unheard_cost: float = 3.0
    talking: float = 0.5

    def score(self, moment: Moment) -> float:
        lead = max(moment.rival_log_odds - moment.log_odds, 0.0)
        return moment.log_odds - self.leak_weight * lead

    def is_talk(self, moment: Moment) -> bool:
        cost = 0.0 if moment.estimates else self.unheard_cost
        return moment.log_odds - self.rival_weight * moment.rival_log_odds - cost > self.talking


@dataclass
class _Turn:
    start_s: float
    end_s: float
    tally: Tally


class Turns:
    """Cuts one source's moments into turns of speech and turns of other sound, which never overlap.

    Speech is cut by the detector and not by the estimates, so that it ends though a fan at the
    same place goes on. Finished turns go to `finish`. `voice` tallies all the speech.
    """

    def __init__(
        self,
        thresholds: SpeechThresholds,
        new_tally: Callable[[], Tally],
        finish: Callable[[Segment], None],
    ) -> None:
        self._thresholds, self._new_tally, self._finish = thresholds, new_tally, finish
        self.voice = new_tally()
        self._speech: _Turn | None = None
        self._other: _Turn | None = None
        self._undecided: deque[Moment] = deque()  # what may yet begin speech, or go on with it
        self._added_s = self._talked_s = -math.inf
        self._score = 0.0
        self._other_estimates = 0

    @property
    def speaking(self) -> bool:
        return self._speech is not None

    def open_since_s(self, *, speech_only: bool) -> float:
        """Return the earliest that an unfinished turn can start; infinity if there is none."""
        if self._speech:
            return self._speech.start_s
        start_s = self._undecided[0].time_s - LONGEST_LEAD_S if self._undecided else math.inf
        return start_s if speech_only or not self._other else min(start_s, self._other.start_s)

    def add(self, moment: Moment) -> None:
        """Take the next moment. One that was given before is passed over."""
        if moment.time_s < self._added_s + MOMENT_S / 2:
            return
        self._added_s = moment.time_s
        self.advance(moment.time_s)
        self._score = max(self._score + self._thresholds.score(moment), 0.0)
        talking = self._thresholds.is_talk(moment)
        if not (talking or self._undecided or self._speech):
            self._add_other(moment)
            return
        self._undecided.append(moment)
        if talking:
            self._talked_s = moment.time_s
            self._add_talk()
        if not self._speech and len(self._undecided) > _MOST_UNDECIDED:
            self._add_other(self._undecided.popleft())

    def advance(self, time_s: float) -> None:
        """Finish the turns that no moment from `time_s` on can lengthen."""
        if time_s - _LEAD_S - (self._talked_s + MOMENT_S + _TRAIL_S) >= BRIDGED_PAUSE_S:
            if self._speech:
                self._undecided.clear()  # the speech's own echo
                self._end(self._speech, speech=True)
            while self._undecided:
                self._add_other(self._undecided.popleft())
            self._speech, self._score = None, 0.0
        self._end_other_by(self._undecided[0].time_s if self._undecided else time_s)

    @property
    def _proof(self) -> float:
        if self.voice.count > self._other_estimates:
            return self._thresholds.known_voice
        if self._other_estimates >= _KNOWN_SOUND_ESTIMATES:
            return self._thresholds.known_sound
        return self._thresholds.new_voice

    def _add_talk(self) -> None:
        if self._speech is None:
            if self._score < self._proof or not any(each.estimates for each in self._undecided):
                return
            self._speech = self._begin_speech(self._undecided[0].time_s - _LEAD_S)
        self._speech.end_s = self._talked_s + MOMENT_S + _TRAIL_S
        while self._undecided:
            for estimate in self._undecided.popleft().estimates:
                self._speech.tally.add(estimate)
                self.voice.add(estimate)

    def _begin_speech(self, start_s: float) -> _Turn:
        other, self._other = self._other, None
        if other and other.start_s < start_s - _BREATH_S:
            other.end_s = min(other.end_s, start_s)
            self._end(other, speech=False)
        elif other:
            start_s = min(start_s, other.start_s)
        return _Turn(start_s, start_s, self._new_tally())

    def _add_other(self, moment: Moment) -> None:
        self._end_other_by(moment.time_s)
        for estimate in moment.estimates:
            if self._other is None:
                self._other = _Turn(moment.time_s, moment.time_s, self._new_tally())
            elif (estimate.level_db or 0.0) < self._other.tally.level_db - _FADED_DB:
                continue
            self._other.tally.add(estimate)
            self._other.end_s = moment.time_s + MOMENT_S
            self._other_estimates += moment.log_odds < _NO_VOICE_LOG_ODDS

    def _end_other_by(self, time_s: float) -> None:
        if self._other and time_s - self._other.end_s >= BRIDGED_PAUSE_S:
            self._end(self._other, speech=False)
            self._other = None

    def _end(self, turn: _Turn, *, speech: bool) -> None:
        whole = turn.tally.answer()._asdict()
        shared = {name: whole[name] for name in Segment._fields if name in whole}
        self._finish(Segment(turn.start_s, turn.end_s, speech=speech, **shared))
