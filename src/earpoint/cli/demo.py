"""`earpoint demo`: turn a synthetic recording into where, who and what, beside the truth."""

import argparse
import itertools
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from earpoint.audio.sound import Sound
from earpoint.audio.writer import sound_writer
from earpoint.cli.console import say
from earpoint.cli.options import add_format
from earpoint.demo.picture import draw_demo
from earpoint.demo.scene import HEAD_WIDTH_M, T60_S, Event, beside_the_truth, demo_scene
from earpoint.locating.extract import extract
from earpoint.locating.locate import locate
from earpoint.locating.segments import segments
from earpoint.output.figures import check_figure_path, save_figure
from earpoint.output.rows import RowWriter
from earpoint.tracking.estimates import Segment
from earpoint.util.files import atomic_write

_STEM = "earpoint-demo"
_FOUND = ("source", "start_s", "end_s", "azimuth_deg", "speech")
_TRUE = ("truth", "true_start_s", "true_end_s", "true_deg")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--plot",
        metavar="PATH",
        help=f"where to save the picture (default: {_STEM}.png, numbered if that name is taken)",
    )
    add_format(parser)


def run(arguments: argparse.Namespace) -> int:
    stem = _unused_stem()
    picture = arguments.plot or f"{stem}.png"
    check_figure_path(picture)
    recording, events = demo_scene()
    _save(recording, f"{stem}.wav")
    say(f"This scene is synthetic: two voices and a chime, in a simulated room (T60 {T60_S:g} s).")
    say(f"The microphones are on a ball {100 * HEAD_WIDTH_M:g} cm wide. Earpoint is not told.")

    with _without_remarks():
        result, turns, sources = locate(recording), segments(recording), extract(recording)
    say(f"It took them for {result.microphones}, and found these turns. Positive is left.")
    with RowWriter([*_FOUND, *_TRUE], arguments.format) as rows:
        rows.write_named(_row(turn, event) for turn, event in beside_the_truth(turns, events))

    say(f"Saved the recording as {stem}.wav")
    for number in sorted({turn.source for turn in turns if turn.speech}):
        path = f"{stem}-source-{number}.wav"
        _save(next(each for each in sources if each.source.source == number), path)
        say(f"Saved the voice of source {number} as {path}")
    save_figure(draw_demo(recording, events, result, turns, sources), picture)
    say(f"Saved the picture as {picture}")
    return 0


def _unused_stem() -> str:
    stems = (f"{_STEM}-{number}" if number > 1 else _STEM for number in itertools.count(1))
    return next(
        stem
        for stem in stems
        if not any(any(Path().glob(stem + ending)) for ending in (".*", "-source-*"))
    )


@contextmanager
def _without_remarks() -> Iterator[None]:
    """Keep each of the three calls from saying what it took the microphones for."""
    logging.disable(logging.INFO)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)


def _row(turn: Segment | None, event: Event | None) -> dict[str, object]:
    return (turn._asdict() if turn else {}) | dict(zip(_TRUE, event or (), strict=False))


def _save(sound: Sound, path: str) -> None:
    audio = sound.audio.reshape(len(sound.audio), -1)
    with (
        atomic_write(path, None) as temporary,
        sound_writer(temporary, sound.sample_rate_hz, audio.shape) as write,
    ):
        write(audio)
