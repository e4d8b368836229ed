"""The things that can be located by name: a file, a pair of mono files, a folder's files."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

from earpoint.audio.files import AudioInput, audio_files_in, open_audio
from earpoint.audio.pairs import MonoPair, pair_name
from earpoint.errors import EarpointError
from earpoint.files import PathLike, unreadable

Input: TypeAlias = PathLike | tuple[PathLike, PathLike]
"""A file, or the left and the right mono file of one recording."""


def paths_of(item: Input) -> tuple[PathLike, ...]:
    return item if isinstance(item, tuple) else (item,)


def name_of(item: Input) -> str:
    return pair_name(*item) if isinstance(item, tuple) else os.fspath(item)


def bytes_of(item: Input) -> int:
    """Return an input's size, as a measure of its work; 0 if it cannot be seen from here."""
    try:
        return sum(Path(path).stat().st_size for path in paths_of(item))
    except OSError:
        return 0


def open_input(item: Input, channels: tuple[int, int] | None) -> AudioInput:
    """Open the ears of a file or a pair. In a pair, `channels` (2, 1) swaps the files."""
    try:
        if isinstance(item, tuple):
            return MonoPair(*item, channels)
        if item == "":
            raise EarpointError("an input's name is empty; name a recording")
        if Path(item).is_dir():
            audio_files_in(item)  # It raises the better message if there is no audio to be had.
            raise EarpointError(f"{item}: is a folder; give it to locate_many")
        return open_audio(item, channels)
    except OSError as error:
        raise unreadable(name_of(item), error) from None


def expand_folders(items: Iterable[Input]) -> list[Input]:
    """Replace each folder by its audio files. One without any stays, to fail in its turn."""
    expanded: list[Input] = []
    for item in items:
        try:
            expanded.extend([item] if isinstance(item, tuple) else audio_files_in(item))
        except (EarpointError, OSError):
            expanded.append(item)
    return expanded
