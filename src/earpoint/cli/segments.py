"""`earpoint segments`: one row for each turn, from files or stdin."""

import argparse
from functools import partial
from pathlib import Path

from earpoint.audio.decoder import RawPcm
from earpoint.audio.inputs import Input, name_of, open_input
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
from earpoint.errors import EarpointError
from earpoint.locating.job import Job
from earpoint.locating.segments import SegmentsPass
from earpoint.output.annotations import ANNOTATION_FORMATS, rttm_name
from earpoint.output.rows import FORMATS, RowWriter, settle_format
from earpoint.tracking.estimates import Segment, column_names


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_format(parser, (*FORMATS, *ANNOTATION_FORMATS))
    add_plot(parser)
    add_recordings(parser)


def run(arguments: argparse.Namespace) -> int:
    inputs, job, raw = read_recordings(arguments, "segment")
    format, names = settle_format(arguments.format), [name_of(item) for item in inputs]
    _check_told_apart(names, format)
    if format in FORMATS:
        columns = ["file", *column_names(Segment, with_yaw=arguments.yaw is not None)]
        widths = {"file": file_width(inputs)}
        new_writer = partial(RowWriter, columns, format, widths=widths)
    else:
        new_writer = partial(RowWriter, [], "csv", header=False)
    return write_batch(
        "segmenting",
        partial(_write_turns, job, raw, format),
        new_writer,
        inputs,
        plot_paths(arguments, inputs),
        arguments.jobs,
    )


def _check_told_apart(names: list[str], format: str) -> None:
    """Refuse a batch whose turns would read as those of one recording."""
    if format == "rttm":
        first: dict[str, str] = {}
        for name in names:
            if (other := first.setdefault(rttm_name(name), name)) != name:
                raise EarpointError(
                    f"{other} and {name} would have the same name in RTTM; segment them apart"
                )
    elif format in ANNOTATION_FORMATS and len(names) > 1:
        raise EarpointError(
            f"--format {format} describes one recording; got {len(names)}. Give one at a time"
        )


def _write_turns(
    job: Job,
    raw: RawPcm | None,
    format: str,
    item_and_plot: tuple[Input, Path | None],
    writer: RowWriter,
    advance: Advance,
) -> None:
    item, plot = item_and_plot
    with open_input(item, job.channels, raw) as audio:
        run = SegmentsPass(job, audio)
        interrupt = read_through(run, item, advance)
    turns = run.segments()
    with writer:
        if format in FORMATS:
            writer.write_named({"file": audio.name, **turn._asdict()} for turn in turns)
        else:
            writer.write_lines(turns.as_text(format))
    if plot and run.frames_read:
        turns.plot(plot)
    if interrupt:
        raise interrupt
