"""`earpoint cues`: interaural differences in auditory bands, of sounds or of heads."""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from earpoint.audio.decoder import RawPcm
from earpoint.audio.files import STDIN, AudioInput
from earpoint.audio.inputs import Input, bytes_of, open_input
from earpoint.audio.span import Span, SpanOptions
from earpoint.binaural.analysis import CueOptions
from earpoint.binaural.cues import sound_cues
from earpoint.binaural.heads import head_cues, is_head, refuse_elevation
from earpoint.binaural.result import CUE_NAMES, BinauralCues, CuePool
from earpoint.cli import options
from earpoint.cli.batch import Advance
from earpoint.cli.recordings import (
    add_inputs,
    add_plot,
    file_width,
    plot_paths,
    read_inputs,
    write_batch,
)
from earpoint.errors import EarpointError
from earpoint.output.rows import RowWriter, settle_format
from earpoint.util.arrays import Floats
from earpoint.util.options import declared_options, settle_options

_WIDTHS = {"time_s": len("36000.00"), "itd_s": len("-0.000500")}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_inputs(parser, "sounds, folders of them, or - for stdin; or SOFA files and models")
    parser.add_argument(
        "--head",
        action="append",
        default=[],
        metavar="FOLDER",
        help="a folder of impulse responses, named by angle, as one head; may be repeated",
    )
    parser.add_argument(
        "--summary", action="store_true", help="one row for each band, from the whole sound"
    )
    options.add_format(parser)
    add_plot(parser)
    options.add_channels(parser)
    parser.add_argument(
        "--elevation",
        dest="elevation_deg",
        type=float,
        metavar="DEG",
        help="which ring of a SOFA file's directions to read (default: 0)",
    )
    group = parser.add_argument_group("analysis")
    for name, option in declared_options(CueOptions).items():
        if name not in declared_options(SpanOptions):
            options.add_option(group, name, option)
    options.add_span(parser)
    options.add_raw_pcm(parser)


def run(arguments: argparse.Namespace) -> int:
    inputs, raw = read_inputs(arguments, "measure", arguments.head)
    given = options.given_options(arguments, declared_options(CueOptions))
    Span.from_options(given)
    # Any other folder that is left holds no audio, and fails in its turn.
    heads = {item in arguments.head or (is_head(item) and not _is_folder(item)) for item in inputs}
    if len(heads) > 1:
        raise EarpointError("heads and sounds have different columns; give them one kind at a time")
    if True not in heads:
        refuse_elevation(arguments.elevation_deg)
    measure = _Measure(
        settle_options(CueOptions, given),
        True in heads,
        arguments.summary,
        arguments.channels,
        arguments.elevation_deg,
        raw,
    )
    place = ["azimuth_deg"] if True in heads else [] if arguments.summary else ["time_s"]
    columns = ["file", *place, "frequency_hz", *CUE_NAMES]
    widths = {"file": file_width(inputs), **_WIDTHS}
    return write_batch(
        "measuring",
        measure.write_rows,
        partial(RowWriter, columns, settle_format(arguments.format), widths=widths),
        inputs,
        plot_paths(arguments, inputs),
        arguments.jobs,
        scrolls=not arguments.summary,
    )


def _is_folder(item: Input) -> bool:
    return not isinstance(item, tuple) and Path(item).is_dir()


@dataclass(frozen=True)
class _Measure:
    options: CueOptions
    of_heads: bool
    summary: bool
    channels: tuple[int, int] | None
    elevation_deg: float | None
    raw: RawPcm | None

    def write_rows(
        self, item_and_plot: tuple[Input, Path | None], writer: RowWriter, advance: Advance
    ) -> None:
        """Write one input's rows and plot. `advance` gets its size in bytes, share by share."""
        (item, plot), pool = item_and_plot, CuePool()
        interrupts: list[KeyboardInterrupt] = []
        for part in self._parts(item, advance, interrupts):
            writer.write_columns(part.columns(), file=part.name)
            if plot:
                pool.add(part)
        if plot:
            pool.cues().plot(plot)
        if interrupts:
            raise interrupts[0]

    def _parts(
        self, item: Any, advance: Advance, interrupts: list[KeyboardInterrupt]
    ) -> Iterator[BinauralCues]:
        size_bytes = bytes_of(item)

        def read(audio: AudioInput) -> Iterator[Floats]:
            """Ctrl-C is how stdin ends, and the summary and plot are still due."""
            started = False
            try:
                for block in audio.blocks():
                    advance(size_bytes * len(block) / audio.frames if audio.frames else 0)
                    started = True
                    yield block
            except KeyboardInterrupt as interrupt:
                if item != STDIN or not started:
                    raise
                interrupts.append(interrupt)

        if self.of_heads:
            yield head_cues(item, self.channels, self.elevation_deg, self.options)
            advance(size_bytes)
            return
        with open_input(item, self.channels, self.raw) as audio:
            yield from sound_cues(audio, read(audio), self.summary, self.options)
