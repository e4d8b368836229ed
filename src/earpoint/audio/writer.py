"""Writing 24-bit audio without loss, in the format that a file's name asks for."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import soundfile

from earpoint.errors import EarpointError
from earpoint.util.arrays import Floats
from earpoint.util.files import PathLike

_FORMATS = {".wav": "WAV", ".flac": "FLAC", ".w64": "W64", ".aiff": "AIFF", ".caf": "CAF"}
_LARGEST_WAV_SAMPLES = 2**32 // 3 - 2000


def lossless_format(path: PathLike) -> str:
    """Return libsndfile's name for a path's format, or refuse the path."""
    if (name := _FORMATS.get(Path(path).suffix.lower())) is None:
        raise EarpointError(
            f"{path}: audio is written without loss; end its name in {', '.join(_FORMATS)}"
        )
    return name


@contextmanager
def sound_writer(
    path: PathLike, sample_rate_hz: float, shape: tuple[int, int]
) -> Iterator[Callable[[Floats], object]]:
    """Give the function that writes the next block, of (samples, channels) in all.

    A failure is an `OSError`, which `atomic_write` explains.
    """
    (samples, channels), name = shape, lossless_format(path)
    if name == "WAV" and samples * channels > _LARGEST_WAV_SAMPLES:
        name = "RF64"
    try:
        with soundfile.SoundFile(
            path, "w", round(sample_rate_hz), channels, "PCM_24", format=name
        ) as file:
            yield partial(_write, file)
    except soundfile.LibsndfileError as error:
        raise OSError(error.error_string) from error


def _write(file: soundfile.SoundFile, block: Floats) -> None:
    try:
        file.write(block)
    except AssertionError:  # That is how soundfile reports a short write.
        raise OSError("the disk may be full") from None
