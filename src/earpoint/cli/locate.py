"""`earpoint locate`: azimuth over time, or one row for each source, from files or stdin."""

import argparse
from functools import partial
from pathlib import Path

from earpoint.audio.decoder import RawPcm
from earpoint.audio.inputs import Input, open_input
from earpoint.cli import options
from earpoint.cli.batch import Advance
from earpoint.cli.recordings import (
    add_plot,
    add_recordings,
    file_width,
    plot_paths,
    read_recordings,
    read_through,
    write_batch,
)
from earpoint.locating.job import Job, Pass
from earpoint.locating.overview import EstimatePool, EvidencePool
from earpoint.output.figures import save_figure
from earpoint.output.plot import plot_azimuths
from earpoint.output.rows import RowWriter, settle_format
from earpoint.tracking.estimates import Estimate, Source, column_names

_TIME_WIDTH = len("36000.00")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--summary", action="store_true", help="one row for each source, strongest first"
    )
    options.add_format(parser)
    add_plot(parser)
    add_recordings(parser)


def run(arguments: argparse.Namespace) -> int:
    inputs, job, raw = read_recordings(arguments, "locate")
    record = Source if arguments.summary else Estimate
    columns = ["file", *column_names(record, with_yaw=arguments.yaw is not None)]
    widths = {"file": file_width(inputs), "time_s": _TIME_WIDTH}
    return write_batch(
        "locating",
        partial(_write_rows, job, raw, arguments.summary),
        partial(RowWriter, columns, settle_format(arguments.format), widths=widths),
        inputs,
        plot_paths(arguments, inputs),
        arguments.jobs,
        scrolls=not arguments.summary,
    )


def _write_rows(
    job: Job,
    raw: RawPcm | None,
    summary: bool,
    item_and_plot: tuple[Input, Path | None],
    writer: RowWriter,
    advance: Advance,
) -> None:
    """Write one input's rows and plot. `advance` gets its size in bytes, share by share."""
    (item, plot), method = item_and_plot, job.model.method
    evidence = EvidencePool(method.grid.azimuths_deg) if plot else None
    shown = EstimatePool(method.framing.hop_s)

    def take(estimates: list[Estimate]) -> None:
        if not summary:
            writer.write_records(estimates, file=audio.name)
        if plot:
            shown.add(estimates)

    with open_input(item, job.channels, raw) as audio:
        run = Pass(job, audio, evidence)
        interrupt = read_through(run, item, advance, take)
    if summary:
        sources = [source._asdict() for source in run.stream.sources]
        writer.write_named({"file": audio.name, **source} for source in sources or [{}])
    if plot and evidence and run.frames_read:
        figure = plot_azimuths(
            evidence.evidence(),
            shown.estimates(),
            run.duration_s,
            audio.name,
            job.options["offset_deg"],
            start_s=job.span.start_s,
        )
        save_figure(figure, plot)
    if interrupt:
        raise interrupt
