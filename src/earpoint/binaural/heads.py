"""A head's cues against azimuth, from its measured responses or from what a model knows of it."""

import os
import re
from pathlib import Path
from typing import Any, cast

import numpy as np

from earpoint.audio.files import STDIN
from earpoint.audio.hops import as_ears
from earpoint.audio.span import Span
from earpoint.binaural.analysis import Analysis, BandCues, CueOptions
from earpoint.binaural.result import BinauralCues
from earpoint.errors import EarpointError
from earpoint.heads.cues import Cues
from earpoint.heads.interaural import interpolate_responses, responses_of
from earpoint.heads.responses import Responses
from earpoint.heads.sofa import is_sofa
from earpoint.methods.steered.layout import FREQUENCIES_HZ
from earpoint.methods.steered.method import Steered
from earpoint.models.archive import MODEL_FILE
from earpoint.models.model import Model, load
from earpoint.takes.response_files import read_head
from earpoint.util.files import PathLike, open_to_read

Head = Responses | Model | PathLike


def is_head(source: object) -> bool:
    """Say whether an input is a head, or a file or folder that holds one, and so not a sound."""
    if not isinstance(source, str | os.PathLike):
        return isinstance(source, Responses | Model)
    if source in ("", STDIN):
        return False
    return is_sofa(source) or _is_model(source) or Path(source).is_dir()


def head_cues(
    head: Head, channels: tuple[int, int] | None, elevation_deg: float | None, options: CueOptions
) -> BinauralCues:
    """Return the summary of each direction's response: the cues of white noise from there."""
    name = "the head"
    if isinstance(head, str | os.PathLike):
        name = os.fspath(head)
        head = load(head) if _is_model(head) else head
    if channels is not None and isinstance(head, Responses | Model):
        raise EarpointError(f"{name}: has its two ears chosen already; leave out `channels`")
    if isinstance(head, Model):
        refuse_elevation(elevation_deg)
        responses = _responses_in(head)
    else:
        responses = read_head(head, channels, elevation_deg)
    rate_hz, span = responses.sample_rate_hz, Span.from_options(options)
    analysis = Analysis(options, rate_hz, name)
    taps = [np.concatenate([*span.cut([as_ears(pair)], rate_hz, name)]) for pair in responses.taps]
    rows = [analysis.summary([pair]) for pair in taps]
    cues = BandCues(*map(np.concatenate, zip(*rows, strict=True)))

    impulse = np.zeros_like(taps[0])
    impulse[0] = 1
    # A model knows only how the ears differ, and not how loud they are.
    unit_db = np.nan if isinstance(head, Model) else analysis.summary([impulse]).level_db
    cues = cues._replace(level_db=cues.level_db - unit_db)
    return BinauralCues(name, analysis.centres_hz, *cues, azimuth_deg=responses.azimuths_deg)


def refuse_elevation(elevation_deg: float | None) -> None:
    """Refuse an elevation for a sound or a model, where it would be ignored."""
    if elevation_deg is not None:
        raise EarpointError("`elevation_deg` picks directions from a SOFA file; leave it out")


def _is_model(path: PathLike) -> bool:
    if Path(path).suffix.lower() == ".earpoint" or not Path(path).is_file():
        return Path(path).suffix.lower() == ".earpoint"
    with open_to_read(path) as file:
        return re.match(MODEL_FILE.opening, file.read(64), re.DOTALL) is not None


def _responses_in(model: Model) -> Responses:
    """Rebuild responses from the interaural phase and level that a model holds."""
    method, azimuths_deg = model.method, model.method.grid.azimuths_deg
    if not isinstance(method, Steered):
        return interpolate_responses(cast(Any, method).probabilities.head, azimuths_deg)
    cross = np.exp(1j * method.table.phase_rad)
    levels_db = method.table.level_difference_db[..., None] * [0.5, -0.5]
    return responses_of(Cues.from_cross_spectra(azimuths_deg, FREQUENCIES_HZ, cross, levels_db))
