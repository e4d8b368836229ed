"""`earpoint locate`: azimuth over time, or one row for each source, from files or stdin."""

import argparse
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from earpoint.audio.decoder import RawPcm
from earpoint.audio.files import STDIN, AudioInput
from earpoint.audio.inputs import Input, bytes_of, expand_folders, name_of, open_input, paths_of
from earpoint.cli import options
from earpoint.cli.batch import locate_in_order
from earpoint.cli.console import progress
from earpoint.errors import EarpointError
from earpoint.locating.job import Job, Pass, prepare_job
from earpoint.locating.overview import EstimatePool, EvidencePool
from earpoint.output.figures import check_figure_path, save_figure
from earpoint.output.plot import plot_azimuths
from earpoint.output.rows import RowWriter, settle_format
from earpoint.tracking.estimates import Estimate, Source
from earpoint.util.files import printable, refuse_overwrites

_TIME_WIDTH = len("36000.00")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="*", metavar="FILE", help="recordings, folders of them, or - for stdin"
    )
    parser.add_argument(
        "--pair",
        nargs=2,
        action="append",
        default=[],
        metavar=("LEFT", "RIGHT"),
        help="two mono files as one recording; may be repeated",
    )
    parser.add_argument(
        "--summary", action="store_true", help="one row for each source, strongest first"
    )
    options.add_model(parser)
    options.add_channels(parser)
    options.add_format(parser)
    parser.add_argument(
        "--plot",
        metavar="IMAGE",
        help="save a plot; with several inputs, each one's name is added to IMAGE's",
    )
    parser.add_argument(
        "--yaw",
        metavar="CSV",
        help="where the head faces over time (time_s,yaw_deg); adds world_azimuth_deg",
    )
    parser.add_argument(
        "--jobs", type=int, metavar="N", help="processes for a batch (default: one for each core)"
    )
    options.add_tracking(parser)
    options.add_raw_pcm(parser)


def run(arguments: argparse.Namespace) -> int:
    inputs = [*expand_folders(arguments.files), *map(tuple, arguments.pair)]
    raw = options.raw_pcm(arguments)
    if not inputs:
        raise EarpointError("nothing to locate; name a recording, a folder, or - for stdin")
    if inputs.count(STDIN) > 1:
        raise EarpointError("stdin can be read only once; give - once")
    if raw and inputs != [STDIN]:
        raise EarpointError("--raw describes stdin; give - as the only input, as in - < FILE")
    if arguments.jobs is not None and arguments.jobs < 1:
        raise EarpointError(f"jobs must be 1 or more; got {arguments.jobs}")

    job = prepare_job(
        arguments.model, arguments.channels, arguments.yaw, options.tracking_options(arguments)
    )
    columns = Columns(
        summary=arguments.summary,
        with_world=arguments.yaw is not None,
        format=settle_format(arguments.format),
        name_width=max(len(printable(name_of(item))) for item in inputs),
    )
    plots = _plot_paths(arguments, inputs)
    batch = [Work(item, bytes_of(item), plot) for item, plot in zip(inputs, plots, strict=True)]
    # Rows that scroll by show the progress themselves, and a pipe has no end to measure against.
    with_bar = (arguments.summary or not sys.stdout.isatty()) and STDIN not in inputs
    with progress("locating", sum(work.size_bytes for work in batch), shown=with_bar) as advance:
        failures = locate_in_order(Request(job, columns, raw), batch, arguments.jobs, advance)
    return 1 if failures else 0


def _plot_paths(arguments: argparse.Namespace, inputs: list[Input]) -> list[Path] | list[None]:
    if arguments.plot is None:
        return [None] * len(inputs)
    check_figure_path(arguments.plot)
    plot = Path(arguments.plot)
    paths = [plot]
    if len(inputs) > 1:
        stems = [Path(paths_of(item)[0]).stem for item in inputs]
        if len({stem.casefold() for stem in stems}) < len(stems):
            stems = [f"{number}-{stem}" for number, stem in enumerate(stems, 1)]
        paths = [plot.with_name(f"{plot.stem}-{stem}{plot.suffix}") for stem in stems]
    recordings = [path for item in inputs for path in paths_of(item)]
    refuse_overwrites(paths, [*recordings, arguments.model, arguments.yaw])
    return paths


@dataclass(frozen=True)
class Columns:
    """Which columns the rows have, and how they are formatted."""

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
    columns: Columns
    raw: RawPcm | None

    def process(self, work: Work, writer: RowWriter, advance: Callable[[float], None]) -> None:
        """Write one input's rows and plot. `advance` gets its size in bytes, share by share."""
        method, n_fields = self.job.model.method, len(self.columns.fields)
        evidence = EvidencePool(method.grid.azimuths_deg) if work.plot else None
        shown = EstimatePool(method.framing.hop_s)
        interrupt = None
        with self._open(work.item) as audio:
            run, reported_bytes = Pass(self.job, audio, evidence), 0.0
            try:
                for estimates in run:
                    if not self.columns.summary:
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
        if self.columns.summary:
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
