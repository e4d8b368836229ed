"""`extract_files`: each source of a recording in a file of its own."""

import glob
import os
from contextlib import ExitStack
from pathlib import Path
from typing import Unpack

from earpoint.audio.files import AUDIO_SUFFIXES, AudioInput
from earpoint.audio.inputs import Input, distinct_stems
from earpoint.audio.writer import lossless_format, sound_writer
from earpoint.errors import EarpointError
from earpoint.locating.extract import ExtractOptions, Progress, separating
from earpoint.locating.job import Job, Yaw, prepare_job
from earpoint.locating.locate import open_recording
from earpoint.models.model import Model
from earpoint.tracking.estimates import Source
from earpoint.util.files import PathLike, atomic_write, check_writable
from earpoint.util.options import settle_options, shows_options


@shows_options(ExtractOptions)
def extract_files(
    recording: Input,
    output: PathLike,
    *,
    model: Model | PathLike | None = None,
    channels: tuple[int, int] | None = None,
    yaw: Yaw | None = None,
    on_progress: Progress = lambda _: None,
    **options: Unpack[ExtractOptions],
) -> dict[Path, Source]:
    """Do what `extract` does from file to files, in little memory however long they are.

    No file is replaced, and none appears unless all of it has been written.

    Parameters
    ----------
    recording
        A path, or a tuple of the left and the right mono file.
    output
        A folder, which is made if need be. With `azimuth_deg`, it may name the file instead.
    model, channels, yaw
        As for `locate`.
    on_progress
        Gets each share of the work as it is done.
    **options

    Returns
    -------
    dict of Path to Source
        Each 24-bit file with the source that it holds, strongest first.

    Examples
    --------
    >>> [path.name for path in earpoint.extract_files("talk.wav", "voices")]
    ['talk-source-1.wav']
    """
    job = prepare_job(model, channels, yaw, options)
    azimuth_deg = settle_options(ExtractOptions, options)["azimuth_deg"]
    with open_recording(recording, None, job.channels) as audio:
        destination = Destination(output, distinct_stems([recording])[0], azimuth_deg)
        return write_sources(job, audio, destination, on_progress)


class Destination:
    """Where the sources of one recording go. What cannot work is refused before the work begins."""

    def __init__(self, output: PathLike, stem: str, azimuth_deg: float | None) -> None:
        self.azimuth_deg, self._prefix = azimuth_deg, f"{stem}-source-"
        self._file = Path(output) if names_a_file(output) else None
        self.folder = self._file.parent if self._file else Path(output)
        if self._file and azimuth_deg is None:
            raise EarpointError(
                f"{output}: one file takes one source; give `azimuth_deg`, or name a folder"
            )
        if self._file:
            lossless_format(output)
            check_writable(output, None)
        self.nearest_folder = check_folder(self.folder if self._file else output)
        # With an azimuth, the recording's other sources may be there from earlier runs.
        if azimuth_deg is None:
            for earlier in self.folder.glob(f"{glob.escape(self._prefix)}[0-9]*.wav"):
                check_writable(earlier, None)

    def path_of(self, source: Source) -> Path:
        return self._file or self.folder / f"{self._prefix}{source.source}.wav"


def names_a_file(output: PathLike) -> bool:
    """Tell the name of an audio file from that of a folder."""
    is_folder = os.fspath(output).endswith(("/", os.sep)) or Path(output).is_dir()
    return Path(output).suffix.lower() in AUDIO_SUFFIXES and not is_folder


def check_folder(folder: PathLike) -> Path:
    """Refuse a folder that cannot be made or written to; return the nearest one that exists."""
    if folder == "":
        raise EarpointError("the folder's name is empty; name a folder to write to")
    nearest = next(each for each in (Path(folder), *Path(folder).parents) if each.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise EarpointError(f"{nearest}: is no folder that can be written to; choose another place")
    return nearest


def write_sources(
    job: Job, audio: AudioInput, destination: Destination, on_progress: Progress
) -> dict[Path, Source]:
    """Extract from an open input, and return the files that were written."""
    separation = separating(
        job, audio, destination.azimuth_deg, destination.nearest_folder, on_progress
    )
    with separation as (sources, extractor, blocks), ExitStack() as files:
        written = {destination.path_of(source): source for source in sources}
        if written:
            destination.folder.mkdir(parents=True, exist_ok=True)
        temporaries = [files.enter_context(atomic_write(path, None)) for path in written]
        shape = extractor.audio.end, 1
        writers = [
            files.enter_context(sound_writer(path, audio.sample_rate_hz, shape))
            for path in temporaries
        ]
        for block in blocks:
            for write, samples in zip(writers, block, strict=True):
                write(extractor.gain * samples)
    return written
