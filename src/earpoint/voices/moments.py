"""What the voice detector makes of each source's own signal, moment by moment."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from earpoint.angles import wrap_deg
from earpoint.separation.causal import SAMPLE_RATE_HZ, STEP_SAMPLES, CausalSeparator
from earpoint.separation.spatial import Head
from earpoint.tracking.estimates import Estimate
from earpoint.util.arrays import Floats
from earpoint.voices.silero import VoiceDetector

MOMENT_S = STEP_SAMPLES / SAMPLE_RATE_HZ

_HELD_STEPS = 8


class Moment(NamedTuple):
    """One source for `MOMENT_S`: the detector's verdict, its share, and its estimates, if any."""

    time_s: float
    log_odds: float
    share: float
    estimates: Sequence[Estimate]


class SourceDetectors:
    """One detector for each source, from just before it is found until just after it is lost."""

    def __init__(self, offset_deg: float) -> None:
        self._offset_deg = offset_deg
        self._separator = CausalSeparator()
        self._azimuths_deg: dict[int, float] = {}
        self._steps_left: dict[int, int] = {}
        self._detectors: dict[int, VoiceDetector] = {}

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
        moments = []
        for number, signal in self._separator.push(audio, head, self._azimuths_deg).items():
            if number not in self._detectors:
                self._detectors[number] = VoiceDetector()
            log_odds = self._detectors[number].log_odds(signal.audio).tolist()
            for step, share in enumerate(signal.shares.tolist()):
                ago = len(signal.shares) - 1 - step
                mean = (log_odds[2 * step] + log_odds[2 * step + 1]) / 2
                own = () if ago else found[number]
                moments.append((number, Moment(time_s - ago * MOMENT_S, mean, share, own)))
            self._steps_left[number] -= 1
            if not self._steps_left[number]:
                del self._azimuths_deg[number], self._steps_left[number], self._detectors[number]
        return moments
