"""`cues`: a sound's interaural differences over time or as a whole, or a head's against azimuth."""

from collections.abc import Iterable, Iterator
from typing import Any, Unpack, cast

import numpy as np
from numpy.typing import ArrayLike

from earpoint.audio.files import AudioInput
from earpoint.audio.inputs import Input
from earpoint.audio.sound import Sound
from earpoint.audio.span import Span
from earpoint.binaural.analysis import Analysis, CueOptions
from earpoint.binaural.heads import Head, head_cues, is_head, refuse_elevation
from earpoint.binaural.result import BinauralCues, joined
from earpoint.errors import EarpointError
from earpoint.locating.locate import open_recording
from earpoint.util.arrays import Floats
from earpoint.util.options import settle_options, shows_options
from earpoint.util.process import one_blas_thread


@shows_options(CueOptions)
def cues(
    audio: Input | Sound | ArrayLike | Head,
    sample_rate_hz: float | None = None,
    *,
    summary: bool = False,
    channels: tuple[int, int] | None = None,
    elevation_deg: float | None = None,
    **options: Unpack[CueOptions],
) -> BinauralCues:
    """Measure interaural time difference, level difference and coherence in auditory bands.

    Any two-channel stimulus will do: nothing is taken for a wiring fault. Positive is left.

    Parameters
    ----------
    audio
        Anything that `locate` takes. Or a head, whose cues come against azimuth: `Responses`,
        a `Model`, or the path of a SOFA file, a folder of impulse responses or a model.
    sample_rate_hz
        The rate of an array. Everything else carries its own.
    summary
        Give one value for each band from the whole sound, in place of one for each window.
    channels
        The left and right ear, numbered from 1. Needed where there are more than two.
    elevation_deg
        Which ring of a SOFA file's directions to read. By default it is the horizontal one.
    **options

    Returns
    -------
    BinauralCues

    Raises
    ------
    EarpointError
        If the input cannot be used.

    Examples
    --------
    >>> noise = np.random.default_rng(0).standard_normal(48_024)
    >>> left_leads = np.column_stack([noise[24:], 0.5 * noise[:-24]])
    >>> found = earpoint.cues(left_leads, 48_000, summary=True, low_hz=500, high_hz=500)
    >>> print(found.itd_s.round(6), found.ild_db.round(1), found.coherence.round(2))
    [0.0005] [6.] [1.]
    """
    settled = settle_options(CueOptions, options)
    with one_blas_thread:
        if is_head(audio):
            if sample_rate_hz is not None:
                raise EarpointError("a head has its own rate; leave out `sample_rate_hz`")
            return head_cues(cast(Head, audio), channels, elevation_deg, settled)
        refuse_elevation(elevation_deg)
        with open_recording(cast(Any, audio), sample_rate_hz, channels) as opened:
            return joined(list(sound_cues(opened, opened.blocks(), summary, settled)))


def sound_cues(
    audio: AudioInput, blocks: Iterable[Floats], summary: bool, options: CueOptions
) -> Iterator[BinauralCues]:
    """Yield the summary of an input's `blocks`, or one short stretch after another."""
    analysis, span = Analysis(options, audio.sample_rate_hz, audio.name), Span.from_options(options)
    blocks = span.cut(blocks, audio.sample_rate_hz, audio.name)
    if summary:
        yield BinauralCues(
            audio.name, analysis.centres_hz, *(rows[0] for rows in analysis.summary(blocks))
        )
        return
    done = 0
    for rows in analysis.over_time(blocks):
        time_s = span.start_s + analysis.hop_s * np.arange(done, done := done + len(rows.itd_s))
        yield BinauralCues(audio.name, analysis.centres_hz, *rows, time_s=time_s)
