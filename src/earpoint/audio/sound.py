"""Audio that is held whole in memory."""

from dataclasses import dataclass

from earpoint.util.arrays import Floats


@dataclass(frozen=True)
class Sound:
    """Samples with their rate: (samples,) for a dry source, (samples, 2) for two ears."""

    audio: Floats
    sample_rate_hz: float

    @property
    def duration_s(self) -> float:
        return len(self.audio) / self.sample_rate_hz

    def at_rate(self, sample_rate_hz: float) -> Floats:
        """Return the samples resampled to another rate, with no shift in time."""
        if sample_rate_hz == self.sample_rate_hz:
            return self.audio
        import soxr

        resampled: Floats = soxr.resample(self.audio, self.sample_rate_hz, sample_rate_hz)
        return resampled
