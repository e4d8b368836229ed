"""Watches a stream for wiring faults, at a small fraction of the cost of locating it.

A rough covariance sorts every hop into one of a few kinds, by the balance and correlation of its
ears. Only some hops get a full measurement: the first of each kind, any much louder one, and then
ever fewer while the verdict stands. A new fault changes the kind, and so is seen at once.
"""

import math
from dataclasses import dataclass

import numpy as np

from earpoint.audio.wiring.detectors import DeadChannel, DuplicatedMono, InvertedPolarity
from earpoint.audio.wiring.findings import Finding
from earpoint.audio.wiring.measurement import WindowMeter
from earpoint.util.arrays import Flags, Floats

_LONGEST_WAIT_S = 3.0
_LONGEST_WAIT_IN_A_FAULT_S = 0.5
_DOUBT_S = 0.3
_SHORTEST_FAULT_S = 0.08
"""A shorter one is the click of an edit, or of the stream's own ends: not worth a message."""
_RINGING_S = 0.025
"""A resampler rings this long on the step up to a DC offset, alike in both channels."""
_STEADY_MEAN_S = 1.0
_COVARIANCE_STRIDE = 7
_MUCH_LOUDER = 3.0

_PLAIN, _OPPOSED, _ALIKE, _LOPSIDED, _ONE_SIDED = _KINDS = range(5)


@dataclass(slots=True)
class _Schedule:
    """When hops of one kind next get a measurement."""

    hop: int = 0
    wait_hops: int = 0
    sooner_above_power: float = 0.0


class WiringMonitor:
    """Says, hop by hop, whether a dead channel, duplicated mono or inverted polarity is present.

    It is causal, and how the hops are split across calls does not matter.
    """

    def __init__(self, sample_rate_hz: float, hop_samples: int) -> None:
        self._hop_samples = hop_samples
        self._hop_s = hop_samples / sample_rate_hz
        self._meter = WindowMeter(sample_rate_hz, hop_samples)
        self._shortest_wait_hops = max(1, round(self._meter.step_samples / hop_samples))
        # An onset takes this many more measurements to pass through the frames that are judged.
        self._onset_repeats = min(3, math.ceil(3 * self._meter.step_samples / hop_samples))
        self._doubt_repeats = math.ceil(_DOUBT_S / (self._shortest_wait_hops * self._hop_s))
        self._ringing_samples = round(_RINGING_S * sample_rate_hz)
        self._dead = DeadChannel()
        self._duplicated = DuplicatedMono()
        self._polarity = InvertedPolarity()
        self._schedules = [_Schedule() for _ in _KINDS]
        self._history: Floats = np.zeros((0, 2), np.float32)
        self._hops = 0
        self._power_sum = self._last_power = 0.0
        self._urgent = range(0)
        self._fault: Finding | None = None
        self._fault_since_hop = 0
        self._findings: list[Finding] = []

    @property
    def findings(self) -> list[Finding]:
        """The distinct faults so far, earliest first, whether or not they still last."""
        lasted_s = (self._hops - self._fault_since_hop) * self._hop_s
        if self._fault and lasted_s > _SHORTEST_FAULT_S and self._fault not in self._findings:
            self._findings.append(self._fault)
        return list(self._findings)

    def faulty(self, audio: Floats) -> Flags:
        """Take whole hops, float32 (samples, 2); return for each whether it must give no angle."""
        first_hop = self._hops
        covariances = self._rough_covariances(audio)
        flags = np.zeros(len(covariances), bool)
        if self._fault:
            flags[:] = True
        for hop, (left, product, _, right) in enumerate(covariances, first_hop):
            power = left + right
            if not power:
                continue
            self._power_sum += power
            balance = left * right
            if balance < 3e-3 * power * power:
                kind = _ONE_SIDED if balance < 1e-4 * power * power else _LOPSIDED
            elif product * product > 0.9999 * balance:
                kind = _ALIKE
            else:
                kind = _OPPOSED if product < 0 else _PLAIN
            due = self._schedules[kind]
            # An onset says most about polarity, so a due measurement waits a little for one.
            rising, self._last_power = power > _MUCH_LOUDER * self._last_power, power
            is_due = hop >= due.hop and (rising or hop >= due.hop + due.wait_hops // 2)
            if is_due or power > due.sooner_above_power or hop in self._urgent:
                self._schedule_next(due, hop, power)
                self._hops = hop
                index = hop - first_hop
                self._judge(self._window(audio[: (index + 1) * self._hop_samples]))
                flags[index:] = self._fault is not None
        self._hops = first_hop + len(covariances)
        self._history = self._window(audio).copy()
        return flags

    def _rough_covariances(self, audio: Floats) -> list[list[float]]:
        """Return each hop's 2 x 2 products, from a few differences, which hold no DC offset."""
        half = self._hop_samples // 2
        # One complex number to a sample keeps NumPy's inner loop long.
        hops = np.ascontiguousarray(audio, np.float32).view(np.complex64)
        hops = hops.reshape(-1, self._hop_samples)
        differences = (
            hops[:, :half:_COVARIANCE_STRIDE] - hops[:, half : 2 * half : _COVARIANCE_STRIDE]
        )
        ears = differences[:, :, None].view(np.float32)
        products: list[list[float]] = (ears.mT @ ears).reshape(-1, 4).tolist()
        return products

    def _window(self, audio: Floats) -> Floats:
        """Return the window that ends where `audio` does, reaching back into earlier calls."""
        samples = self._meter.window_samples
        if len(audio) < samples:
            audio = np.concatenate([self._history, audio])
        return audio[-samples:]

    def _schedule_next(self, due: _Schedule, hop: int, power: float) -> None:
        louder = power > due.sooner_above_power
        if hop >= due.hop:
            wait_hops = max(2 * due.wait_hops, self._shortest_wait_hops)
            longest_s = _LONGEST_WAIT_IN_A_FAULT_S if self._fault else _LONGEST_WAIT_S
            due.wait_hops = min(wait_hops, math.ceil(longest_s / self._hop_s))
        due.hop = hop + due.wait_hops
        due.sooner_above_power = max(_MUCH_LOUDER * power, 0.8 * due.sooner_above_power)
        if louder:
            self._measure_again(hop, self._onset_repeats)

    def _judge(self, window: Floats) -> None:
        settled_samples = (self._hops + 1) * self._hop_samples - self._ringing_samples
        if settled_samples < self._meter.step_samples:
            self._measure_again(self._hops, 1)
            return
        measurement = self._meter.measure(window[-settled_samples:])
        self._dead.update(measurement)
        self._duplicated.update(measurement, self._mean_power())
        if self._dead.finding or self._duplicated.finding:
            self._polarity = InvertedPolarity()  # What is plugged in next may be wired either way.
        elif settled_samples >= self._meter.window_samples - self._meter.step_samples:
            self._polarity.update(measurement)
        fault = self._dead.finding or self._duplicated.finding or self._polarity.finding
        if fault is not self._fault:
            self._findings = self.findings
            self._fault, self._fault_since_hop = fault, self._hops
            self._schedules = [_Schedule() for _ in _KINDS]
        if self._polarity.doubtful:
            self._measure_again(self._hops, self._doubt_repeats)

    def _measure_again(self, hop: int, times: int) -> None:
        wait_hops = self._shortest_wait_hops
        stop = max(hop + times * wait_hops + 1, self._urgent.stop)
        self._urgent = range(hop + wait_hops, stop, wait_hops)

    def _mean_power(self) -> float:
        if self._hops * self._hop_s < _STEADY_MEAN_S:
            return 0.0
        differences = len(range(0, self._hop_samples // 2, _COVARIANCE_STRIDE))
        # Two ears, and two samples in each difference.
        return self._power_sum / (4 * differences * (self._hops + 1))
