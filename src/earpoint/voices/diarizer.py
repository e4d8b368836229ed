"""The stage of a stream that listens to each source, and says which is a voice and when."""

import math
from collections import defaultdict, deque
from collections.abc import Callable
from functools import partial
from itertools import groupby

import numpy as np

from earpoint.audio.hops import HopCutter
from earpoint.methods.contract import Framing
from earpoint.methods.steered.table import Table
from earpoint.separation.causal import (
    FREQUENCIES_HZ,
    LOOK_BACK_STEPS,
    SAMPLE_RATE_HZ,
    STEP_SAMPLES,
)
from earpoint.separation.spatial import Head
from earpoint.tracking.estimates import Estimate, Segment, Source
from earpoint.tracking.options import TrackingOptions
from earpoint.tracking.summary import Tally
from earpoint.util.arrays import Floats
from earpoint.voices.moments import MOMENT_S, SourceDetectors
from earpoint.voices.turns import LONGEST_LEAD_S, SpeechThresholds, Turns

_LOOK_BACK_S = LOOK_BACK_STEPS * MOMENT_S
_MOST_REMEMBERED = 64


class Diarizer:
    """Takes a stream's audio and all its estimates, and gives those that the options leave.

    Finished turns wait in `finished`.
    """

    def __init__(self, framing: Framing, options: TrackingOptions) -> None:
        self._framing, self._options = framing, options
        self._cutter = HopCutter(framing.sample_rate_hz, SAMPLE_RATE_HZ, STEP_SAMPLES)
        self._detectors = SourceDetectors(options["offset_deg"])
        self._new_turns: Callable[[], Turns] = partial(
            Turns,
            SpeechThresholds(),
            partial(Tally, framing.hop_s, options["offset_deg"]),
            self._finish,
        )
        self._turns: dict[int, Turns] = defaultdict(self._new_turns)
        self._sounding: set[int] = set()
        self._steps: deque[Floats] = deque()
        self._frames: deque[list[Estimate]] = deque()
        self._steps_done = self._frames_done = 0
        self._table: Table | None = None
        self._skipped_s = 0.0
        self._first_s, self._next_s, self._last_s = 0.0, 0.0, math.inf
        self.finished: list[Segment] = []

    def push(
        self, audio: Floats, estimates: list[Estimate], table: Table, skipped_s: float
    ) -> list[Estimate]:
        """Take whole hops at the method's rate with their estimates, of which some may wait."""
        if table is not self._table:
            self._table, self._head = table, Head.from_table(table, FREQUENCIES_HZ)
        self._skipped_s = skipped_s
        self._steps.extend(self._cutter.push(audio).reshape(-1, STEP_SAMPLES, 2))
        self._frames.extend(list(frame) for _, frame in groupby(estimates, lambda e: e.time_s))
        shown, next_step = [], self._step_of(self._frames_done + len(self._frames))
        while self._steps and self._steps_done < next_step:
            shown += self._step()
        # The caller may reuse its buffer.
        self._steps = deque(map(np.copy, self._steps))
        return shown

    def flush(self, end_s: float) -> list[Estimate]:
        """End the stream at `end_s`, and with it every turn."""
        self._last_s = end_s
        self._steps.extend(self._cutter.flush().reshape(-1, STEP_SAMPLES, 2))
        shown = [estimate for _ in range(len(self._steps)) for estimate in self._step()]
        shown += [estimate for frame in self._frames for estimate in self._shown(frame)]
        self._next_s = math.inf
        self._advance()
        return shown

    @property
    def voices(self) -> list[Source]:
        """The speech of each source that has talked, strongest first."""
        tallies = [turns.voice for turns in self._turns.values() if turns.voice.count]
        ranked = [tally.answer() for tally in sorted(tallies, key=lambda each: -each.strength_db)]
        return [source for source in ranked if self._sure(source)]

    @property
    def speaking(self) -> set[int]:
        return {number for number in self._sounding if self._turns[number].speaking}

    @property
    def settled_s(self) -> float:
        """No turn that is still to come starts before this."""
        only = self._options["speech_only"]
        starts_s = [self._turns[n].open_since_s(speech_only=only) for n in self._sounding]
        starts_s += [turn.start_s for turn in self.finished]
        return max(min([self._next_s - _LOOK_BACK_S - LONGEST_LEAD_S, *starts_s]), self._first_s)

    def _step_of(self, frame: int) -> int:
        """Return the step that holds the moment which a frame of the method describes."""
        time_s = (frame + 1) * self._framing.hop_s - self._framing.lag_s
        return max(math.floor(time_s / MOMENT_S + 1e-6), 0)

    def _step(self) -> list[Estimate]:
        frames = []
        while self._frames and self._step_of(self._frames_done) <= self._steps_done:
            frames.append(self._frames.popleft())
            self._frames_done += 1
        time_s = self._steps_done * MOMENT_S + self._skipped_s
        if not self._steps_done:
            self._first_s = time_s
        self._steps_done, self._next_s = self._steps_done + 1, time_s + MOMENT_S
        estimates = [estimate for frame in frames for estimate in frame]
        for number, moment in self._detectors.step(
            time_s, self._steps.popleft(), self._head, estimates
        ):
            self._sounding.add(number)
            self._turns[number].add(moment)
        self._advance()
        return [estimate for frame in frames for estimate in self._shown(frame)]

    def _advance(self) -> None:
        for number in sorted(self._sounding):
            turns = self._turns[number]
            turns.advance(self._next_s - _LOOK_BACK_S)
            if turns.open_since_s(speech_only=False) == math.inf:
                self._sounding.remove(number)
                self._forget_old_sounds()

    def _forget_old_sounds(self) -> None:
        """Keep a live stream's memory flat. Voices stay, for the summary."""
        for number in list(self._turns)[:-_MOST_REMEMBERED]:
            if number not in self._sounding and not self._turns[number].voice.count:
                del self._turns[number]

    def _shown(self, frame: list[Estimate]) -> list[Estimate]:
        shown = [
            estimate
            for estimate in frame
            if estimate.source is not None
            and self._sure(estimate)
            and (not self._options["speech_only"] or self._turns[estimate.source].speaking)
        ]
        return shown[: self._options["sources"]] or [Estimate(frame[0].time_s)]

    def _finish(self, turn: Segment) -> None:
        turn = turn._replace(
            start_s=max(turn.start_s, self._first_s), end_s=min(turn.end_s, self._last_s)
        )
        wanted = turn.speech or not self._options["speech_only"]
        if wanted and self._sure(turn) and turn.end_s > turn.start_s:
            self.finished.append(turn)

    def _sure(self, answer: Estimate | Source | Segment) -> bool:
        return (answer.confidence or 0.0) >= (self._options["min_confidence"] or 0.0)
