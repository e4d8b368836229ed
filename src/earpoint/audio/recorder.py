"""Keeps live audio in a file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
import soundfile

from earpoint.audio.clock import Capture
from earpoint.errors import EarpointError
from earpoint.util.files import PathLike, check_writable

_FORMATS = {".wav": ("RF64", "FLOAT"), ".flac": ("FLAC", "PCM_24")}
_SFC_RF64_AUTO_DOWNGRADE = 0x1210
_SILENCE_SAMPLES = 1 << 16


def check_recording_path(path: PathLike) -> None:
    """Refuse a path that cannot take a recording, or that already holds one."""
    check_writable(path)
    if Path(path).suffix.lower() not in _FORMATS:
        raise EarpointError(f"{path}: recordings are WAV or FLAC; end the name in .wav or .flac")
    if Path(path).exists() and Path(path).stat().st_size:
        raise EarpointError(
            f"{path}: exists, and a recording cannot be made again; remove it or use another name"
        )


class Recorder:
    """Writes audio as it comes. Lost audio becomes silence, so that times stay true.

    `columns` says which columns of each block to write, and in what order.
    """

    def __init__(
        self, path: PathLike, sample_rate_hz: float, columns: Sequence[int] = (0, 1)
    ) -> None:
        check_recording_path(path)
        self._path = path
        self._columns, self._samples = columns, 0
        container, subtype = _FORMATS[Path(path).suffix.lower()]
        try:
            self._file = soundfile.SoundFile(
                path, "w", round(sample_rate_hz), len(columns), subtype, format=container
            )
        except soundfile.LibsndfileError as error:
            raise self._failure(error.error_string) from None
        if container == "RF64":
            # A plain WAV unless it outgrows 4 GiB. soundfile has no public name for this.
            soundfile._snd.sf_command(
                self._file._file, _SFC_RF64_AUTO_DOWNGRADE, soundfile._ffi.NULL, 1
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._file.close()

    def write(self, capture: Capture) -> None:
        try:
            for start in range(self._samples, capture.start_sample, _SILENCE_SAMPLES):
                samples = min(capture.start_sample - start, _SILENCE_SAMPLES)
                self._file.write(np.zeros((samples, len(self._columns)), np.float32))
            self._file.write(capture.audio.take(self._columns, axis=1))
        except (soundfile.LibsndfileError, AssertionError):  # soundfile asserts on a short write
            raise self._failure("the disk may be full") from None
        self._samples = capture.end_sample

    def _failure(self, cause: str) -> EarpointError:
        return EarpointError(
            f"{self._path}: cannot be written ({cause.rstrip('.')}); record to another place"
        )
