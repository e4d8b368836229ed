"""Two mono files as the two ears."""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import Self

import numpy as np

from earpoint.arrays import Floats
from earpoint.audio.channels import pick_ears
from earpoint.audio.files import AudioFile
from earpoint.cautions import caution
from earpoint.errors import EarpointError
from earpoint.files import PathLike


def pair_name(left: PathLike, right: PathLike) -> str:
    """Return what rows and messages call a pair."""
    return f"{left}+{right}"


class MonoPair:
    """An `AudioInput` of two files that one recorder started on the same sample."""

    def __init__(self, left: PathLike, right: PathLike, channels: tuple[int, int] | None) -> None:
        self.name = pair_name(left, right)
        paths = [(left, right)[ear] for ear in pick_ears(2, channels, self.name)]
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

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._resources.close()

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
            caution(
                f"{self.name}: one file ends first, at {frames_read / self.sample_rate_hz:.2f} s; "
                "the angles are right only if both started on the same sample"
            )
