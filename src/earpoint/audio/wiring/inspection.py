"""All the checks that need no knowledge of where the sound is."""

from collections.abc import Iterable, Iterator

import numpy as np

from earpoint.audio.hops import HopCutter
from earpoint.audio.stft import hann, stft
from earpoint.audio.wiring.correlation import Expectation
from earpoint.audio.wiring.findings import COLLAPSED, EARS, Finding, out_of_step
from earpoint.audio.wiring.monitor import WiringMonitor
from earpoint.util.arrays import Floats

_RATE_HZ = 16_000
_HOP_SAMPLES = 512
_OPENING_SAMPLES = 2**17  # about 8 s
_MONITORED_LAGS = round(0.04 * _RATE_HZ)
_CLEAR_PEAK, _PEAK_RATIO = 15.0, 3.0

FULL_SCALE = 0.999

_FEWEST_SAMPLES = 10
_SMALLEST_SHARE = 1e-5
_FAINTEST_CEILING = 0.01
_STEEP_SHARE = 0.01


def inspect_wiring(
    blocks: Iterable[Floats], sample_rate_hz: float, expectation: Expectation | None = None
) -> list[Finding]:
    """Find the monitor's faults, a codec's damage and clipping in float32 (samples, 2) blocks."""
    cutter = HopCutter(sample_rate_hz, _RATE_HZ, _HOP_SAMPLES)
    monitor = WiringMonitor(_RATE_HZ, _HOP_SAMPLES, expectation)
    collapse, clipping = _TrebleCollapse(), ClipCounter()

    def hops() -> Iterator[Floats]:
        for block in blocks:
            clipping.add(block)
            yield cutter.push(block)
        yield cutter.flush()

    opening: Floats = np.zeros((0, 2), np.float32)
    for audio in hops():
        if len(opening) < _OPENING_SAMPLES:
            opening = np.concatenate([opening, audio])[:_OPENING_SAMPLES]
        monitor.faulty(audio)
        collapse.add(audio)
    findings = monitor.findings
    # Far out of step, each channel falls silent while the other still speaks.
    if not monitor.aligned and all(finding.check == "dead" for finding in findings):
        findings = _far_out_of_step(opening) or findings
    return (findings or collapse.findings) + clipping.findings


def _far_out_of_step(audio: Floats) -> list[Finding]:
    """Find an offset of up to some seconds, which the monitor's window is too short for."""
    if len(audio) < 2 * _MONITORED_LAGS:
        return []
    left, right = np.fft.rfft((audio - audio.mean(axis=0)).T, 2 * len(audio), norm="ortho")
    cross = right * left.conj()
    heights = np.abs(np.fft.fftshift(np.fft.irfft(cross / (np.abs(cross) + 1e-30) ** 0.8)))
    near = heights[len(audio) - _MONITORED_LAGS : len(audio) + _MONITORED_LAGS].max()
    if heights.max() <= max(_CLEAR_PEAK * heights.std(), _PEAK_RATIO * near):
        return []
    return [out_of_step((int(heights.argmax()) - len(audio)) / _RATE_HZ)]


class _TrebleCollapse:
    """Finds treble that is in phase although lower sound is not, which no direction gives.

    Short of bits, Vorbis, AAC and MP3 keep only a level difference above 1 or 2 kHz.
    """

    _BANDS = (slice(8, 24), slice(64, 128))  # 250 to 750 Hz, and 2 to 4 kHz
    _LEAST_COSINE, _LEAST_RISE, _LEAST_SHARE = 0.6, 0.4, 0.1

    def __init__(self) -> None:
        self._in_phase, self._sizes = np.zeros(2), np.full(2, 1e-30)

    def add(self, hops: Floats) -> None:
        left, right = stft(hops, hann(_HOP_SAMPLES), _HOP_SAMPLES)
        for index, band in enumerate(self._BANDS):
            cross = left[:, band] * right[:, band].conj()
            size = np.sqrt(np.abs(cross)) + 1e-30
            self._in_phase[index] += (cross.real / size).sum()
            self._sizes[index] += size.sum()

    @property
    def findings(self) -> list[Finding]:
        lower, treble = self._in_phase / self._sizes
        broad = self._sizes.min() > self._LEAST_SHARE * self._sizes.max()
        merged = treble > max(self._LEAST_COSINE, lower + self._LEAST_RISE)
        return [COLLAPSED] if broad and merged else []


class ClipCounter:
    """Counts clipped samples, at full scale or, if the level was lowered afterwards, below it."""

    def __init__(self) -> None:
        self._samples = 0
        self._clipped = [0, 0]

    def add(self, audio: Floats) -> None:
        """Take the next block, (samples, 2)."""
        self._samples += len(audio)
        for ear in range(2):
            self._clipped[ear] += _count_clipped(np.abs(audio[:, ear]))

    @property
    def findings(self) -> list[Finding]:
        least = max(_FEWEST_SAMPLES, _SMALLEST_SHARE * self._samples)
        return [
            Finding(
                "clipping",
                f"the {ear} channel is clipping ({100 * clipped / self._samples:.2g}% of samples)",
                "lower the input gain, equally on both channels",
            )
            for ear, clipped in zip(EARS, self._clipped, strict=True)
            if clipped >= least
        ]


def _count_clipped(magnitudes: Floats) -> int:
    ceiling = magnitudes.max(initial=0)
    if FULL_SCALE <= ceiling <= 1:
        return int(np.count_nonzero(magnitudes >= FULL_SCALE))
    if ceiling < _FAINTEST_CEILING:
        return 0
    # Rounding flattens the crest of a low tone too, but that is not entered steeply.
    on_top = magnitudes == ceiling
    steep = magnitudes[:-3] < (1 - _STEEP_SHARE) * ceiling
    flat_tops = steep & on_top[1:-2] & on_top[2:-1] & on_top[3:]
    return int(np.count_nonzero(on_top)) if flat_tops.any() else 0
