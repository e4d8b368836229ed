"""`earpoint extract`: each source of a recording, or the one at an azimuth, in its own file."""

import argparse
from functools import partial

from earpoint.audio.decoder import RawPcm
from earpoint.audio.inputs import Input, bytes_of, distinct_stems, open_input
from earpoint.cli import options
from earpoint.cli.batch import Advance
from earpoint.cli.recordings import add_recordings, file_width, read_recordings, write_batch
from earpoint.errors import EarpointError, warn
from earpoint.locating.extract import ExtractOptions
from earpoint.locating.extract_files import Destination, names_a_file, write_sources
from earpoint.locating.job import Job
from earpoint.output.rows import RowWriter, settle_format
from earpoint.tracking.estimates import Source, column_names
from earpoint.util.options import declared_options

_AZIMUTH = declared_options(ExtractOptions)["azimuth_deg"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        metavar="PATH",
        help="a folder, for NAME-source-N.wav; with --azimuth, it may be a .wav or .flac file",
    )
    options.add_option(parser, "azimuth_deg", _AZIMUTH)
    options.add_format(parser)
    add_recordings(parser)


def run(arguments: argparse.Namespace) -> int:
    inputs, job, raw = read_recordings(arguments, "extract")
    azimuth_deg = _AZIMUTH.checked("azimuth_deg", arguments.azimuth_deg)
    if len(inputs) > 1 and names_a_file(arguments.output):
        raise EarpointError(f"{arguments.output}: one file takes one recording; name a folder")
    columns = ["file", "output", *column_names(Source, with_yaw=arguments.yaw is not None)]
    widths = {"file": file_width(inputs)}
    return write_batch(
        "extracting",
        partial(_extract, job, raw, arguments.output, azimuth_deg),
        partial(RowWriter, columns, settle_format(arguments.format), widths=widths),
        inputs,
        distinct_stems(inputs),
        arguments.jobs,
    )


def _extract(
    job: Job,
    raw: RawPcm | None,
    output: str,
    azimuth_deg: float | None,
    item_and_stem: tuple[Input, str],
    writer: RowWriter,
    advance: Advance,
) -> None:
    """Write one input's sources, and a row for each. `advance` gets its size, share by share."""
    item, stem = item_and_stem
    destination, size_bytes = Destination(output, stem, azimuth_deg), bytes_of(item)
    with open_input(item, job.channels, raw) as audio:
        written = write_sources(job, audio, destination, lambda share: advance(share * size_bytes))
    if not written:
        warn(f"{audio.name}: no source is heard, so no file was written")
    rows = [{"output": str(path), **source._asdict()} for path, source in written.items()]
    writer.write_named({"file": audio.name, **row} for row in rows or [{}])
