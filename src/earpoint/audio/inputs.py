"""All that can be opened as two ears: a file, a pair of mono files, a folder's files, an array."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from earpoint.audio.decoder import SAMPLES_PER_BLOCK, RawPcm
from earpoint.audio.files import STDIN, AudioFile, AudioInput, audio_files_in, open_audio
from earpoint.audio.hops import as_samples
from earpoint.audio.limits import Channels, check_sample_rate, pick_channels
from earpoint.errors import EarpointError, warn
from earpoint.util.arrays import Floats
from earpoint.util.files import Closing, PathLike, unreadable

Input: TypeAlias = PathLike | tuple[PathLike, PathLike]
"""A file, or the left and the right mono file of one recording."""


def paths_of(item: Input) -> tuple[PathLike, ...]:
    return item if isinstance(item, tuple) else (item,)


def name_of(item: Input) -> str:
    return pair_name(*item) if isinstance(item, tuple) else os.fspath(item)


def distinct_stems(items: Sequence[Input]) -> list[str]:
    """Return a word for each input to name its outputs by. If any are alike, all are numbered."""
    stems = ["stdin" if item == STDIN else Path(paths_of(item)[0]).stem for item in items]
    if len({stem.casefold() for stem in stems}) < len(stems):
        return [f"{number}-{stem}" for number, stem in enumerate(stems, 1)]
    return stems


def bytes_of(item: Input) -> int:
    """Return an input's size, as a measure of its work; 0 if it cannot be seen from here."""
    try:
        return sum(Path(path).stat().st_size for path in paths_of(item))
    except OSError:
        return 0


def open_input(item: Input, channels: Channels, raw: RawPcm | None = None) -> AudioInput:
    """Open the ears of a file or a pair. In a pair, `channels` (2, 1) swaps the files."""
    try:
        if isinstance(item, tuple):
            return MonoPair(*item, channels)
        if item == "":
            raise EarpointError("an input's name is empty; name a recording")
        if item != STDIN and Path(item).is_dir():
            audio_files_in(item)  # It raises the better message if there is no audio to be had.
            raise EarpointError(f"{item}: is a folder; give it to locate_many")
        return open_audio(item, channels, raw)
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


def pair_name(left: PathLike, right: PathLike) -> str:
    """Return what rows and messages call a pair."""
    return f"{left}+{right}"


class MonoPair(Closing):
    """An `AudioInput` of two files that one recorder started on the same sample."""

    def __init__(self, left: PathLike, right: PathLike, channels: Channels) -> None:
        self.name = pair_name(left, right)
        paths = [(left, right)[ear] for ear in pick_channels(2, channels, self.name)]
        with ExitStack() as resources:
            self._files = [resources.enter_context(AudioFile(path)) for path in paths]
            for file in self._files:
                if file.n_channels != 1:
                    raise EarpointError(
                        f"{file.name}: has {file.n_channels} channels, so it is not half of a "
                        "pair; locate it on its own"
                    )
            left_hz, right_hz = (file.sample_rate_hz for file in self._files)
            if left_hz != right_hz:
                raise EarpointError(
                    f"{self.name}: the rates differ ({left_hz:g} and {right_hz:g} Hz); "
                    "pair two tracks of one recording"
                )
            self._resources = resources.pop_all()
        self.sample_rate_hz = left_hz
        self.frames = min((file.frames for file in self._files if file.frames), default=None)

    def blocks(self) -> Iterator[Floats]:
        """Yield float32 (samples, 2) for as long as both files last."""
        readers = [file.read_channels([0]) for file in self._files]
        nothing = np.empty((0, 1), np.float32)
        waiting: list[Floats] = [nothing, nothing]
        frames_read = 0
        while True:
            waiting = [
                rest if len(rest) else next(reader, nothing)
                for rest, reader in zip(waiting, readers, strict=True)
            ]
            common = min(map(len, waiting))
            if not common:
                break
            yield np.hstack([rest[:common] for rest in waiting])
            waiting = [rest[common:] for rest in waiting]
            frames_read += common
        if any(map(len, waiting)):
            warn(
                f"{self.name}: one file ends first, at {frames_read / self.sample_rate_hz:.2f} s; "
                "the angles are right only if both started on the same sample"
            )


class ArrayAudio(Closing):
    """An `AudioInput` of an array shaped (samples, channels), which is never copied whole."""

    name = "the audio"

    def __init__(self, audio: ArrayLike, sample_rate_hz: float, channels: Channels) -> None:
        self._audio = np.asarray(audio)
        shape = self._audio.shape
        if not self._audio.size:
            raise EarpointError(f"{self.name}: is empty; give at least one sample")
        if len(shape) not in (1, 2) or shape[0] < shape[-1] != 2:
            raise EarpointError(
                f"{self.name}: is shaped {shape}; give (samples, channels), transposing if need be"
            )
        check_sample_rate(sample_rate_hz, self.name)
        self._ears = pick_channels(self._audio[0].size, channels, self.name)
        self.sample_rate_hz = sample_rate_hz
        self.frames = len(self._audio)

    def blocks(self) -> Iterator[Floats]:
        """Yield float32 (samples, 2), left ear first."""
        step = SAMPLES_PER_BLOCK // 2
        for start in range(0, self.frames, step):
            block = self._audio[start : start + step]
            yield as_samples(block[:, :2] if self._ears == [0, 1] else block[:, self._ears])
