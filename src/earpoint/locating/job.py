"""Running one model, with one set of options, over any number of inputs."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

from earpoint.audio.files import AudioInput
from earpoint.audio.wiring.findings import Finding
from earpoint.errors import EarpointError, warn
from earpoint.locating.overview import EvidencePool
from earpoint.models.model import Model, as_model
from earpoint.tracking.estimates import Estimate
from earpoint.tracking.options import TrackingOptions, TrackingSettings
from earpoint.tracking.yaw import YawOverTime
from earpoint.util.files import PathLike
from earpoint.util.process import keep_spare_memory


@dataclass(frozen=True)
class Job:
    """All that locating needs besides the audio. It pickles, so that workers can have it."""

    model: Model
    channels: tuple[int, int] | None
    yaw: YawOverTime | None
    options: TrackingOptions

    @property
    def settings(self) -> TrackingSettings:
        return TrackingSettings(**self.options)


def prepare_job(
    model: Model | PathLike | None,
    channels: tuple[int, int] | None,
    yaw: YawOverTime | PathLike | None,
    options: TrackingOptions,
) -> Job:
    """Load and check what all inputs share, so that a fault in it is reported once."""
    TrackingSettings(**options)
    if isinstance(yaw, str | os.PathLike):
        from earpoint.heads.yaw import read_yaw

        yaw = read_yaw(yaw)
    return Job(as_model(model), channels, yaw, options)


class Pass:
    """One pass over an open input. Iterating gives the estimates of each block in turn.

    Each wiring fault becomes an `EarpointWarning` as soon as it is found.
    """

    def __init__(self, job: Job, audio: AudioInput, pool: EvidencePool | None = None) -> None:
        keep_spare_memory()
        self.stream = job.model.stream(
            audio.sample_rate_hz, on_evidence=pool.add if pool else None, **job.options
        )
        self.frames_read = 0
        self._yaw = job.yaw
        self._audio = audio
        self._reported: set[Finding] = set()

    def __iter__(self) -> Iterator[list[Estimate]]:
        for block in self._audio.blocks():
            self.frames_read += len(block)
            try:
                estimates = self.stream.push(block, self._yaw)
            except EarpointError as error:
                raise EarpointError(f"{self._audio.name}: {error}") from None
            yield estimates
            self._report_findings()
        yield self.stream.flush()
        self._report_findings()

    def _report_findings(self) -> None:
        for finding in self.stream.findings:
            if finding not in self._reported:
                self._reported.add(finding)
                warn(f"{self._audio.name}: {finding}")
