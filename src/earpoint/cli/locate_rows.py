"""One input of `earpoint locate`, turned into rows as it is read, and into a plot."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from earpoint.audio.files import STDIN, AudioInput
from earpoint.audio.pcm import RawPcm
from earpoint.locating.inputs import Input, open_input
from earpoint.locating.job import Job, Pass
from earpoint.locating.overview import EstimatePool, EvidencePool
from earpoint.output.figures import save_figure
from earpoint.output.plot import plot_azimuths
from earpoint.output.rows import RowWriter
from earpoint.tracking.estimates import Estimate, Source

_TIME_WIDTH = len("36000.00")


@dataclass(frozen=True)
class Layout:
    """Which columns the rows have, and how they are spelled."""

    summary: bool
    with_world: bool
    format: str
    name_width: int

    @property
    def fields(self) -> tuple[str, ...]:
        fields = Source._fields if self.summary else Estimate._fields
        return fields if self.with_world else fields[: fields.index("world_azimuth_deg")]

    def writer(self, file: TextIO | None = None, *, header: bool = True) -> RowWriter:
        widths = {"file": self.name_width, "time_s": _TIME_WIDTH}
        return RowWriter(("file", *self.fields), self.format, file, widths=widths, header=header)


@dataclass(frozen=True)
class Work:
    """One input, with its size and the path of its plot."""

    item: Input
    size_bytes: int
    plot: Path | None


@dataclass(frozen=True)
class Request:
    """What the command line asks for each input."""

    job: Job
    layout: Layout
    raw: RawPcm | None

    def fulfil(self, work: Work, writer: RowWriter, advance: Callable[[float], None]) -> None:
        """Write one input's rows and plot. `advance` gets its size in bytes, share by share."""
        method, n_fields = self.job.model.method, len(self.layout.fields)
        evidence = EvidencePool(method.grid.azimuths_deg) if work.plot else None
        shown = EstimatePool(method.framing.hop_s)
        interrupt = None
        with self._open(work.item) as audio:
            run, reported_bytes = Pass(self.job, audio, evidence), 0.0
            try:
                for estimates in run:
                    if not self.layout.summary:
                        writer.write([(audio.name, *row[:n_fields]) for row in estimates])
                    if work.plot:
                        shown.add(estimates)
                    share = min(run.frames_read / audio.frames, 1) if audio.frames else 0
                    advance(share * work.size_bytes - reported_bytes)
                    reported_bytes = share * work.size_bytes
            except KeyboardInterrupt as stop:
                # Ctrl-C is how an endless stream ends, so its summary and plot are still due.
                if work.item != STDIN:
                    raise
                interrupt = stop
            advance(work.size_bytes - reported_bytes)
        if self.layout.summary:
            rows = [(audio.name, *source[:n_fields]) for source in run.stream.sources]
            writer.write(rows or [(audio.name, *[None] * n_fields)])
        if work.plot and evidence and run.frames_read:
            duration_s = run.frames_read / audio.sample_rate_hz
            offset_deg = self.job.settings.offset_deg
            figure = plot_azimuths(
                evidence.evidence(), shown.estimates(), duration_s, audio.name, offset_deg
            )
            save_figure(figure, work.plot)
        if interrupt:
            raise interrupt

    def _open(self, item: Input) -> AudioInput:
        if item == STDIN:
            from earpoint.audio.pipes import open_pipe

            return open_pipe(self.job.channels, self.raw)
        return open_input(item, self.job.channels)
