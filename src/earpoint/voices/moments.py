"""What the voice detector makes of each source's own signal, moment by moment."""

from collections import defaultdict, deque
from collections.abc import Sequence
from typing import NamedTuple

from earpoint.angles import wrap_deg
from earpoint.separation.causal import (
    LOOK_BACK_STEPS,
    SAMPLE_RATE_HZ,
    STEP_SAMPLES,
    CausalSeparator,
)
from earpoint.separation.spatial import Head
from earpoint.tracking.estimates import Estimate
from earpoint.util.arrays import Floats
from earpoint.voices.silero import VoiceDetector

MOMENT_S = STEP_SAMPLES / SAMPLE_RATE_HZ

_HELD_STEPS = 8
# Moments are not independent, so none may decide alone.
_LEAST_LOG_ODDS, _MOST_LOG_ODDS = -4.0, 6.0


class Moment(NamedTuple):
    """One source for `MOMENT_S`.

    Attributes
    ----------
    log_odds, rival_log_odds
        Of speech: in its own signal, and in that of the likeliest other source.
    estimates
        Its estimates in that time, if it has any.
    """

    time_s: float
    log_odds: float
    rival_log_odds: float
    estimates: Sequence[Estimate]


class SourceDetectors:
    """One detector for each source, from just before it is found until just after it is lost."""

    def __init__(self, offset_deg: float) -> None:
        self._offset_deg = offset_deg
        self._separator = CausalSeparator()
        self._azimuths_deg: dict[int, float] = {}
        self._steps_left: dict[int, int] = {}
        self._detectors: dict[int, VoiceDetector] = defaultdict(VoiceDetector)
        self._log_odds: deque[dict[int, float]] = deque(maxlen=LOOK_BACK_STEPS + 1)

    def step(
        self, time_s: float, audio: Floats, head: Head, estimates: list[Estimate]
    ) -> list[tuple[int, Moment]]:
        """Return the sources' moments up to the one at `time_s`, which holds `estimates`."""
        found = defaultdict(list)
        for estimate in estimates:
            if estimate.source is not None and estimate.azimuth_deg is not None:
                number = estimate.source
                found[number].append(estimate)
                self._azimuths_deg[number] = wrap_deg(estimate.azimuth_deg - self._offset_deg)
                self._steps_left[number] = _HELD_STEPS
        signals = self._separator.push(audio, head, self._azimuths_deg)
        self._log_odds.append({})
        for number, signal in signals.items():
            chunks = self._detectors[number].log_odds(signal).tolist()
            for step in range(-len(signal) // STEP_SAMPLES, 0):
                mean = (chunks[2 * step] + chunks[2 * step + 1]) / 2
                self._log_odds[step][number] = min(max(mean, _LEAST_LOG_ODDS), _MOST_LOG_ODDS)

        moments = []
        for number, signal in signals.items():
            for step in range(-len(signal) // STEP_SAMPLES, 0):
                others = self._log_odds[step].copy()
                own, rival = others.pop(number), max(others.values(), default=_LEAST_LOG_ODDS)
                then_s, heard = time_s + (step + 1) * MOMENT_S, found[number] if step == -1 else ()
                moments.append((number, Moment(then_s, own, rival, heard)))
            self._steps_left[number] -= 1
            if not self._steps_left[number]:
                del self._azimuths_deg[number], self._steps_left[number], self._detectors[number]
        return moments
