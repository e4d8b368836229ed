"""Watches a stream for wiring faults, at a small fraction of the cost of locating it.

Every hop is sampled for its balance and for a copy. Only some get a reading of the correlation:
the first ones, any much louder one, and then ever fewer while the verdict stands.
"""

import math
from dataclasses import dataclass

import numpy as np

from earpoint.audio.wiring.correlation import Correlator, Expectation, any_microphones
from earpoint.audio.wiring.detectors import (
    FAINTEST_POWER,
    WITHIN_SHADOW,
    Alignment,
    CopiedChannel,
    DeadChannel,
    power_ratio,
)
from earpoint.audio.wiring.findings import ANTIPHASE, DEAD, INVERTED, Finding, or_mid_side
from earpoint.util.arrays import Flags, Floats

_SHORTEST_WAIT_S, _LONGEST_WAIT_S = 0.05, 2.0
_MUCH_LOUDER = power_ratio(5)
_MEMORY_S = 0.6
_LEAST_KEPT = 0.3
_STEADY_MEAN_S = 1.0
_SAMPLES_PER_HOP = 128
_FAINT_SIDE = power_ratio(3)
_NO_DELAY_S = 7e-5


@dataclass(slots=True)
class _Schedule:
    """When the next reading is due."""

    due_s: float = 0.0
    wait_s: float = 0.0
    sooner_above_power: float = 0.0


class WiringMonitor:
    """Says, hop by hop, whether a fault in the channels forbids an angle.

    It is causal, and how the hops are split across calls does not matter. `expectation` is what
    the model's microphones can give; without it, any head or pair is taken as healthy.
    """

    def __init__(
        self, sample_rate_hz: float, hop_samples: int, expectation: Expectation | None = None
    ) -> None:
        self._microphones_known = expectation is not None
        expectation = expectation or any_microphones()
        self._hop_samples, self._hop_s = hop_samples, hop_samples / sample_rate_hz
        half, stride = hop_samples // 2, hop_samples // _SAMPLES_PER_HOP | 1
        self._first, self._last = np.s_[:, :half:stride], np.s_[:, : -half - 1 : -stride]
        self._to_power = 0.5 / len(range(0, half, stride))
        self._correlator = Correlator(sample_rate_hz, expectation)
        self._dead = DeadChannel()
        self._copied = CopiedChannel(self._hop_s, expectation)
        self._alignment = Alignment(expectation)
        # Lopsided hops have a schedule of their own, so that a channel that dies is seen at once.
        self._schedules = (_Schedule(), _Schedule())
        self._history: Floats = np.zeros((0, 2), np.float32)
        self._hops = 0
        self._power_sum = self._read_s = 0.0
        self._faulty = False
        self._found: dict[str, Finding] = {}

    @property
    def findings_so_far(self) -> list[Finding]:
        """The distinct faults that are beyond doubt, earliest first, even if they are over."""
        return list(self._found.values())

    @property
    def findings(self) -> list[Finding]:
        """The faults if the stream ends here, where no talker can show a copy to be mere hum."""
        copy, found = self._copied.finding, self.findings_so_far
        pending = copy and self._copied.likely and _key(copy) not in self._found
        return [*found, copy] if copy and pending else found

    @property
    def aligned(self) -> bool:
        """Whether the channels have been heard to line up, which takes more than no fault."""
        return self._alignment.sure and not self._found

    @property
    def spoils_the_past(self) -> bool:
        """Whether the present fault had begun before it showed, as drift does."""
        return self._alignment.spoils_the_past

    def faulty(self, audio: Floats) -> Flags:
        """Take whole hops, float32 (samples, 2); return for each whether it must give no angle."""
        flags, copied = [], self._copied
        scale = self._to_power
        for hop, ((left, product), (_, right)) in enumerate(self._products(audio), 1):
            left, product, right = scale * left, scale * product, scale * right
            self._hops += 1
            time_s, power = self._hops * self._hop_s, left + right
            self._power_sum += power
            mean_power = self._power_sum / (2 * self._hops) if time_s > _STEADY_MEAN_S else 0.0
            copied.update(left, right, product, mean_power)
            if copied.finding:
                if copied.sure:
                    faint_right = left > _FAINT_SIDE * right and copied.finding is ANTIPHASE
                    self._note(copied.finding, like_mid_side=faint_right)
            elif power > FAINTEST_POWER and time_s > self._read_s + _SHORTEST_WAIT_S:
                schedule = self._schedules[WITHIN_SHADOW * left * right < power * power]
                if time_s >= schedule.due_s or power > schedule.sooner_above_power:
                    settled = self._read(self._window(audio[: hop * self._hop_samples]), time_s)
                    _reschedule(schedule, time_s, power, settled=settled)
            flags.append(self._faulty or copied.finding is not None)
        window = self._window(audio)
        self._history = window.copy() if len(audio) >= len(window) else window
        return np.array(flags, bool)

    def _products(self, audio: Floats) -> list[list[list[float]]]:
        """Return each hop's 2 x 2 products, from a few differences, which hold no DC offset."""
        # One complex number to a sample keeps NumPy's inner loop long.
        hops = np.ascontiguousarray(audio, np.float32).view(np.complex64)
        hops = hops.reshape(-1, self._hop_samples, 1)
        # Double precision: a copy is told from a symmetric head a hundred decibels down.
        ears = (hops[self._first] - hops[self._last].astype(np.complex128)).view(np.float64)
        products: list[list[list[float]]] = (ears.mT @ ears).tolist()
        return products

    def _window(self, audio: Floats) -> Floats:
        """Return the window that ends where `audio` does, reaching back into earlier calls."""
        samples = self._correlator.window_samples
        if len(audio) < samples:
            audio = np.concatenate([self._history, audio])
        return audio[-samples:]

    def _read(self, window: Floats, time_s: float) -> bool:
        """Judge a window, and say whether the verdict is settled."""
        kept = max(math.exp((self._read_s - time_s) / _MEMORY_S), _LEAST_KEPT)
        reading, self._read_s = self._correlator.read(window, kept), time_s
        dead, alignment, was_dead = self._dead, self._alignment, self._dead.finding
        dead.update(reading)
        if dead.finding is not was_dead:
            for schedule in self._schedules:
                schedule.due_s = schedule.wait_s = 0.0
        if not dead.finding:
            alignment.update(reading, time_s)
        detector = dead if dead.finding else alignment
        self._faulty = detector.finding is not None
        if detector.finding and detector.sure:
            left, right = reading.low_powers
            opposed = detector.finding is INVERTED and abs(reading.lead_s) < _NO_DELAY_S
            self._note(detector.finding, like_mid_side=opposed or left > _FAINT_SIDE * right)
        return not detector.disputed and (detector.sure or not self._faulty)

    def _note(self, finding: Finding, *, like_mid_side: bool) -> None:
        if _key(finding) not in self._found:
            ambiguous = like_mid_side and not self._microphones_known
            self._found[_key(finding)] = or_mid_side(finding) if ambiguous else finding


def _key(finding: Finding) -> str:
    return finding.problem if finding in DEAD else finding.check


def _reschedule(schedule: _Schedule, time_s: float, power: float, *, settled: bool) -> None:
    if not settled:
        schedule.wait_s = 0.0
    elif time_s >= schedule.due_s:
        schedule.wait_s = min(max(2 * schedule.wait_s, _SHORTEST_WAIT_S), _LONGEST_WAIT_S)
    schedule.due_s = time_s + schedule.wait_s
    schedule.sooner_above_power = max(_MUCH_LOUDER * power, 0.8 * schedule.sooner_above_power)
