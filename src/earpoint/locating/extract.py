"""`extract`: each source of a recording by itself."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Unpack

import numpy as np
from numpy.typing import ArrayLike

from earpoint.angles import arc_deg, fold_deg, wrap_deg
from earpoint.audio.files import AudioInput
from earpoint.audio.inputs import Input
from earpoint.audio.limits import MAX_SAMPLES_IN_MEMORY
from earpoint.audio.sound import Sound
from earpoint.errors import EarpointError
from earpoint.locating.extractor import Extractor
from earpoint.locating.job import Job, Pass, RecordingOptions, Yaw, prepare_job
from earpoint.locating.locate import open_recording
from earpoint.models.model import Model
from earpoint.tracking.estimates import Source
from earpoint.tracking.options import unfiltered
from earpoint.util.arrays import Floats
from earpoint.util.files import PathLike
from earpoint.util.options import Option, settle_options, shows_options

Progress = Callable[[float], object]

_LOCATING_SHARE = 0.15
# How far a source may lie from the azimuth that is asked for: ahead, and at the sides.
_REACH_DEG = {45: 15, 90: 25}
_EQUALLY_NEAR_DEG = 5.0
_MOST_LISTED = 8


class ExtractOptions(RecordingOptions, total=False):
    """Each is a keyword of `extract` and `extract_files`, and a flag."""

    azimuth_deg: Annotated[
        float | None,
        Option(
            "take only the source at this azimuth, which is in the room's frame if a yaw is given",
            flag=("--azimuth", "DEG"),
        ),
    ]


@dataclass(frozen=True)
class Extracted(Sound):
    """A mono `Sound` that holds one `source`, as long as its input and in time with it."""

    source: Source


@shows_options(ExtractOptions)
def extract(
    audio: Input | Sound | ArrayLike,
    sample_rate_hz: float | None = None,
    *,
    model: Model | PathLike | None = None,
    channels: tuple[int, int] | None = None,
    yaw: Yaw | None = None,
    **options: Unpack[ExtractOptions],
) -> list[Extracted]:
    """Separate the sources of a recording from each other, from their echo and from the noise.

    Parameters
    ----------
    audio, sample_rate_hz, model, channels, yaw
        As for `locate`.
    **options

    Returns
    -------
    list of Extracted
        One for each source that `locate` finds, strongest first, or the one at `azimuth_deg`.
        Each has `audio`, float32 (samples,) at the input's `sample_rate_hz`, and its `source`.

    Raises
    ------
    EarpointError
        If the input cannot be used, or nothing is heard at `azimuth_deg`.

    Examples
    --------
    >>> (voice,) = earpoint.extract("talk.wav", azimuth_deg=30)
    >>> voice.audio.shape, round(voice.source.azimuth_deg, -1)
    ((32000,), 30.0)
    """
    job = prepare_job(model, channels, yaw, options)
    azimuth_deg = settle_options(ExtractOptions, options)["azimuth_deg"]
    with open_recording(audio, sample_rate_hz, job.channels) as opened:
        _check_fits_in_memory(opened, job.span.samples(opened.frames, opened.sample_rate_hz) or 0)
        with separating(job, opened, azimuth_deg) as (sources, extractor, blocks):
            _check_fits_in_memory(opened, len(sources) * extractor.audio.end)
            separated, start = np.empty((len(sources), extractor.audio.end), np.float32), 0
            for block in blocks:
                separated[:, start : start + block.shape[1]] = block
                start += block.shape[1]
    return [
        Extracted(samples, opened.sample_rate_hz, source)
        for samples, source in zip(separated, sources, strict=True)
    ]


@contextmanager
def separating(
    job: Job,
    audio: AudioInput,
    azimuth_deg: float | None,
    folder: Path | None = None,
    on_progress: Progress = lambda _: None,
) -> Iterator[tuple[list[Source], Extractor, Iterator[Floats]]]:
    """Hear all of an input, and give its sources with the blocks that hold them.

    Only then is it known which sources there are, and what the microphones are.
    """
    extractor = Extractor(job, audio.sample_rate_hz, folder)
    with closing(extractor.audio):
        # Of whole sources, `sources` keeps the strongest, and `min_confidence` the sure ones.
        most, least = job.options["sources"], job.options["min_confidence"]
        job = replace(job, options=unfiltered(job.options))
        run, reported = Pass(job, audio, on_heard=extractor.add_estimates, look_ahead=True), 0.0
        run.on_block = lambda block: extractor.add_audio(run.stream.ears(block))
        for _ in run:
            on_progress(_LOCATING_SHARE * (run.share_read - reported))
            reported = run.share_read
        on_progress(_LOCATING_SHARE * (1 - reported))
        sources = [each for each in run.stream.sources if each.confidence >= (least or 0)]
        if azimuth_deg is not None:
            sources = [_source_at(azimuth_deg, sources, job, audio.name)]
        sources = sources[:most]
        numbers = [source.source for source in sources]

        def blocks() -> Iterator[Floats]:
            for block in extractor.separate(run.stream, numbers, 0, extractor.audio.end):
                yield block
                on_progress((1 - _LOCATING_SHARE) * block.shape[1] / extractor.audio.end)

        yield sources, extractor, blocks()


def _source_at(azimuth_deg: float, sources: Sequence[Source], job: Job, name: str) -> Source:
    """Return the strongest of the nearest sources, or else one that passed by."""
    places_deg = [_places_deg(source) for source in sources]
    misses_deg = [float(arc_deg(azimuth_deg, np.array(each)).min()) for each in places_deg]
    lateral_deg = abs(fold_deg(azimuth_deg - job.options["offset_deg"]))
    reach_deg = float(np.interp(lateral_deg, [*_REACH_DEG], [*_REACH_DEG.values()]))
    near_deg = min(min(misses_deg, default=0) + _EQUALLY_NEAR_DEG, reach_deg)
    for source, miss_deg in zip(sources, misses_deg, strict=True):
        if miss_deg <= near_deg:
            return source
    for source in sources:
        first_deg, last_deg = source.span_from_deg, source.span_to_deg
        if first_deg is None or last_deg is None:
            continue
        half_deg = (last_deg - first_deg) % 360 / 2
        if arc_deg(azimuth_deg, first_deg + half_deg) <= half_deg + reach_deg:
            return source
    heard = ", ".join(f"{each[0]:.0f}°" for each in places_deg[:_MOST_LISTED])
    raise EarpointError(
        f"{name}: nothing is heard at {wrap_deg(azimuth_deg):g}°; "
        + (
            f"there are sources at {heard}, and positive is left"
            if heard
            else "nor is anything elsewhere"
        )
    )


def _places_deg(source: Source) -> list[float]:
    if source.world_azimuth_deg is not None:
        return [source.world_azimuth_deg]
    return [source.azimuth_deg] + ([] if source.mirror_deg is None else [source.mirror_deg])


def _check_fits_in_memory(audio: AudioInput, samples: int) -> None:
    if samples > MAX_SAMPLES_IN_MEMORY:
        raise EarpointError(
            f"{audio.name}: its sources are too long to hold in memory (the limit is "
            f"{MAX_SAMPLES_IN_MEMORY} samples in all); use extract_files"
        )
