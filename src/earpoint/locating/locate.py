"""`locate`: one file, pair or array in, one result out."""

import os
from typing import Unpack, cast

from numpy.typing import ArrayLike

from earpoint.audio.files import AudioInput
from earpoint.audio.inputs import ArrayAudio, Input, open_input
from earpoint.audio.limits import Channels
from earpoint.audio.sound import Sound
from earpoint.errors import EarpointError
from earpoint.locating.job import Job, Pass, RecordingOptions, Yaw, prepare_job
from earpoint.locating.overview import EvidencePool
from earpoint.locating.result import Result
from earpoint.models.model import Model
from earpoint.util.files import PathLike
from earpoint.util.options import shows_options


@shows_options(RecordingOptions)
def locate(
    audio: Input | Sound | ArrayLike,
    sample_rate_hz: float | None = None,
    *,
    model: Model | PathLike | None = None,
    channels: tuple[int, int] | None = None,
    yaw: Yaw | None = None,
    **options: Unpack[RecordingOptions],
) -> Result:
    """Find where the sound in a recording comes from.

    Parameters
    ----------
    audio
        A path, a tuple of the left and the right mono file, a `Sound`, or an array shaped
        (samples, channels), float or integer.
    sample_rate_hz
        The rate of an array. Files and sounds carry their own.
    model
        A `Model` or the path of one. With None, the microphones are worked out from the sound.
    channels
        The left and right ear, numbered from 1. Needed where there are more than two,
        unless the model remembers them.
    yaw
        Where the head faces, in degrees: a CSV file or an array of (time_s, yaw_deg), a number,
        or a function of an array of seconds. It adds `world_azimuth_deg` to the answers.
    **options

    Returns
    -------
    Result

    Raises
    ------
    EarpointError
        If the input cannot be used. What is only doubtful, such as a file that was cut short or a
        dead channel, gives an `EarpointWarning`.

    Examples
    --------
    >>> round(earpoint.locate("talk.wav", sources=1).azimuth_deg, -1)
    30.0
    """
    job = prepare_job(model, channels, yaw, options)
    with open_recording(audio, sample_rate_hz, job.channels) as opened:
        return collect_result(job, opened)


def collect_result(job: Job, audio: AudioInput) -> Result:
    """Run a job over an open input and keep all that it finds."""
    pool = EvidencePool(job.model.method.grid.azimuths_deg)
    run = Pass(job, audio, pool)
    frames = [estimate for estimates in run for estimate in estimates]
    return Result(
        name=audio.name,
        duration_s=run.duration_s,
        sources=run.stream.sources,
        frames=run.unless_spoiled(frames),
        evidence=pool.evidence(),
        findings=run.stream.findings,
        offset_deg=job.options["offset_deg"],
        start_s=job.span.start_s,
        microphones=run.stream.microphones,
        why_no_source=run.stream.why_no_source,
    )


def open_recording(
    audio: Input | Sound | ArrayLike, sample_rate_hz: float | None, channels: Channels
) -> AudioInput:
    """Open anything that `locate` takes as its audio."""
    match audio, sample_rate_hz:
        case Sound() as sound, None:
            return ArrayAudio(sound.audio, sound.sample_rate_hz, channels)
        case str() | os.PathLike() as path, None:
            return open_input(path, channels)
        case tuple((str() | os.PathLike() as left, str() | os.PathLike() as right)), None:
            return open_input((left, right), channels)
        case [str() | os.PathLike(), *_], None:
            raise EarpointError("give several files to locate_many, or two mono files as a tuple")
        case Sound() | str() | os.PathLike() | [str() | os.PathLike(), *_], _:
            raise EarpointError("a file or a Sound has its own rate; leave out `sample_rate_hz`")
    if sample_rate_hz is None:
        raise EarpointError("an array needs its rate; give `sample_rate_hz` after it")
    return ArrayAudio(cast(ArrayLike, audio), sample_rate_hz, channels)
