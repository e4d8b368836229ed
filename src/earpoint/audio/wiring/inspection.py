"""All the checks that need no knowledge of where the sound is."""

from collections.abc import Iterable

from earpoint.arrays import Floats
from earpoint.audio.hops import HopCutter
from earpoint.audio.wiring.clipping import ClipCounter
from earpoint.audio.wiring.findings import Finding
from earpoint.audio.wiring.monitor import WiringMonitor

_RATE_HZ = 16_000
_HOP_SAMPLES = 256


def inspect_wiring(blocks: Iterable[Floats], sample_rate_hz: float) -> list[Finding]:
    """Find dead, duplicated, inverted and clipping channels in float32 (samples, 2) blocks."""
    cutter = HopCutter(sample_rate_hz, _RATE_HZ, _HOP_SAMPLES)
    monitor = WiringMonitor(_RATE_HZ, _HOP_SAMPLES)
    clipping = ClipCounter()
    for block in blocks:
        clipping.add(block)
        monitor.faulty(cutter.push(block))
    monitor.faulty(cutter.flush())
    return monitor.findings + clipping.findings
