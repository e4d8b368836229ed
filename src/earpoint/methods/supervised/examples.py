"""Labelled training and held-out audio without pauses, for methods that learn from examples."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from earpoint.angles import arc_deg, covers_circle, fold_deg, wrap_deg
from earpoint.audio.convolution import convolve
from earpoint.audio.sound import Sound
from earpoint.errors import EarpointError
from earpoint.heads.directions import is_room, responses_at_rate
from earpoint.heads.interaural import interpolate_responses
from earpoint.heads.responses import Responses
from earpoint.heads.sounds import synthetic_speech
from earpoint.methods.contract import Grid, Material
from earpoint.methods.supervised.apparent_head import apparent_head, head_all_round
from earpoint.takes.activity import active_spans_s
from earpoint.takes.take import LEARNED_SHARE, Take, split_take
from earpoint.util.arrays import Floats

DEFAULT_STEP_DEG = 5.0

# Between classes farther apart than this, a source would be out of reach of both.
_WIDEST_GAP_DEG = 10.0
_WIDEST_GAP_FOR_A_NEW_HEAD_DEG = 32.0

_SHORTEST_S = 1.0
_FADE_S = 0.004
_VOICE_S = 0.5
_RMS = 0.05


class Example(NamedTuple):
    """Float32 (samples, 2) in which a source sounds throughout, at the grid's index `direction`."""

    direction: int
    audio: Floats


@dataclass(frozen=True)
class Examples:
    """Audio for every direction of a grid. Training and held-out audio share no moment.

    `head` holds short responses all round the head, at the examples' rate.
    """

    grid: Grid
    training: Sequence[Example]
    held_out: Sequence[Example]
    head: Responses


class _Labelled(NamedTuple):
    azimuth_deg: float
    training: Floats
    held_out: Floats


def make_examples(
    material: Material,
    sample_rate_hz: int,
    *,
    training_s: float,
    held_out_s: float,
    step_deg: float | None = None,
    full_circle: bool = False,
) -> Examples:
    """Turn takes, or sound rendered through responses, into classes of azimuth.

    Parameters
    ----------
    training_s, held_out_s
        How much to render for each direction. Takes are used whole, their last quarter held out.
    step_deg
        The width of a class. Directions that share a class give it their mean azimuth. Gaps of
        more than 10 degrees are filled with sound rendered through the interpolated head.
    full_circle
        Give front and back their own classes. Otherwise the grid is mirrored.
    """
    step_deg = step_deg or DEFAULT_STEP_DEG
    dry = _dry_sounds(material, sample_rate_hz, training_s, held_out_s)
    sources = _sources(material, sample_rate_hz, dry, step_deg, full_circle)
    grid = _grid(np.array([source.azimuth_deg for source in sources]), step_deg, full_circle)
    return _label(sources, grid, _head(material, sources, sample_rate_hz), dry)


def more_examples(
    material: Material, grid: Grid, head: Responses, *, training_s: float, held_out_s: float
) -> Examples:
    """Label new material with the classes of an earlier calibration.

    Directions that the material lacks are rendered through the head, so that they are not
    unlearned. The earlier `head` serves unless the material spans the grid.
    """
    rate_hz = round(head.sample_rate_hz)
    dry = _dry_sounds(material, rate_hz, training_s, held_out_s)
    step_deg = float(np.diff(grid.azimuths_deg).min())
    sources = _sources(material, rate_hz, dry, step_deg, not grid.mirrored)
    arcs_deg = arcs_to_grid_deg(grid, np.array([source.azimuth_deg for source in sources]))
    inside = arcs_deg.min(axis=1) <= max(step_deg, _WIDEST_GAP_DEG) / 2
    if not inside.any() or (material.takes and not inside.all()):
        raise EarpointError(
            f"the model has no class near {sources[int(inside.argmin())].azimuth_deg:g}°; "
            "leave that direction out, or calibrate a new model"
        )
    if arcs_deg.min(axis=0).max() <= _WIDEST_GAP_FOR_A_NEW_HEAD_DEG / 2 and len(sources) > 1:
        head = _head(material, sources, rate_hz)
    return _label([sources[index] for index in np.flatnonzero(inside)], grid, head, dry)


def arcs_to_grid_deg(grid: Grid, azimuths_deg: Floats) -> Floats:
    """Return (azimuths, directions) arcs, to a direction or its twin if the grid is mirrored."""
    seen_deg = fold_deg(azimuths_deg) if grid.mirrored else azimuths_deg
    return arc_deg(seen_deg[:, None], grid.azimuths_deg)


def _sources(
    material: Material, rate_hz: int, dry: tuple[Floats, Floats], step_deg: float, full_circle: bool
) -> list[_Labelled]:
    if material.responses is None:
        takes = [take for take in material.takes if len(take.active_spans_s)]
        if not takes:
            raise EarpointError("no take holds a source; record again with the sound louder")
        return [_Labelled(take.azimuth_deg, *_take_sounds(take, rate_hz)) for take in takes]
    responses = material.responses
    all_round = covers_circle(responses.azimuths_deg)
    if not is_room(responses):
        sides = round((180 if all_round else 90) / step_deg)
        wanted_deg = np.unique(wrap_deg(np.arange(-sides, sides + 1) * step_deg).round(6))
        if not all_round:
            seen_deg = fold_deg(responses.azimuths_deg)
            wanted_deg = np.unique(np.clip(wanted_deg, seen_deg.min(), seen_deg.max()))
        responses = interpolate_responses(responses, wanted_deg)
    if all_round and not full_circle:
        # A front direction and its twin share a class, and so share its time.
        dry = dry[0][: len(dry[0]) // 2], dry[1]
    return _render(responses_at_rate(responses, rate_hz), dry)


def _render(responses: Responses, dry: tuple[Floats, Floats]) -> list[_Labelled]:
    gain = np.sqrt(2 * len(responses.taps) / np.sum(responses.taps**2))
    return [
        _Labelled(azimuth_deg, *(convolve(part, gain * taps)[: len(part)] for part in dry))
        for azimuth_deg, taps in zip(responses.azimuths_deg, responses.taps, strict=True)
    ]


def _grid(azimuths_deg: Floats, step_deg: float, full_circle: bool) -> Grid:
    if full_circle and not covers_circle(azimuths_deg):
        raise EarpointError(
            "the directions do not surround the head; add some behind it, or drop `full_circle`"
        )
    seen_deg = azimuths_deg if full_circle else fold_deg(azimuths_deg)
    cells_deg = wrap_deg(np.round(seen_deg / step_deg) * step_deg)
    centres_deg, members = np.unique(cells_deg, return_inverse=True)
    offsets_deg = np.bincount(members, wrap_deg(seen_deg - cells_deg)) / np.bincount(members)
    classes_deg = np.sort(wrap_deg(centres_deg + offsets_deg))
    if len(classes_deg) < 2:
        raise EarpointError("all of the sound falls in one class; add directions to either side")
    ends_deg = np.append(classes_deg[1:], classes_deg[0] + 360) if full_circle else classes_deg[1:]
    widest_deg = max(step_deg, _WIDEST_GAP_DEG) * 1.01
    filling_deg = [
        np.linspace(start, end, round((end - start) / step_deg), endpoint=False)[1:]
        for start, end in zip(classes_deg, ends_deg, strict=False)
        if end - start > widest_deg
    ]
    every_deg = wrap_deg(np.concatenate([classes_deg, *filling_deg]))
    return Grid(np.unique(every_deg.round(6)), mirrored=not full_circle)


def _head(material: Material, sources: list[_Labelled], rate_hz: int) -> Responses:
    if material.responses is not None:
        return head_all_round(material.responses, rate_hz)
    return apparent_head([(source.azimuth_deg, source.training) for source in sources], rate_hz)


def _label(
    sources: list[_Labelled], grid: Grid, head: Responses, dry: tuple[Floats, Floats]
) -> Examples:
    azimuths_deg = np.array([source.azimuth_deg for source in sources])
    directions = arcs_to_grid_deg(grid, azimuths_deg).argmin(axis=1)
    missing = np.setdiff1d(np.arange(len(grid.azimuths_deg)), directions)
    if len(missing):
        sources = sources + _render(interpolate_responses(head, grid.azimuths_deg[missing]), dry)
    labelled = list(zip([*directions.tolist(), *missing.tolist()], sources, strict=True))
    return Examples(
        grid,
        [Example(direction, source.training) for direction, source in labelled],
        [Example(direction, source.held_out) for direction, source in labelled],
        head,
    )


def _take_sounds(take: Take, sample_rate_hz: int) -> list[Floats]:
    """Return a take's training and held-out audio. Each is repeated if under a second long."""
    parts = [
        _without_pauses(p.sound, p.active_spans_s, sample_rate_hz) for p in split_take(take, 0)
    ]
    shortest = round(_SHORTEST_S * sample_rate_hz)
    return [np.resize(part, (max(len(part), shortest), 2)) for part in parts]


def _dry_sounds(
    material: Material, sample_rate_hz: int, training_s: float, held_out_s: float
) -> tuple[Floats, Floats]:
    """Return mono training and held-out sound: the material's speech, or synthetic voices."""
    rng = np.random.default_rng(material.seed)
    sounds = material.speech or [
        Sound(synthetic_speech(2 * _VOICE_S, sample_rate_hz, rng), sample_rate_hz)
        for _ in range(round((training_s + held_out_s) / _VOICE_S))
    ]
    # Each sound gives a short piece at most, so a large folder need not all be looked at.
    most = 4 * round((training_s + held_out_s) / _VOICE_S)
    chosen = [sounds[index] for index in rng.permutation(len(sounds))[:most]]
    voices = [_without_pauses(sound, active_spans_s(sound), sample_rate_hz) for sound in chosen]
    voices = [voice * (_RMS / voice.std()) for voice in voices if voice.any()]
    if not voices:
        raise EarpointError("the speech holds only silence; give recordings of people talking")
    speech = np.concatenate(voices)
    training, held_out = np.split(speech, [round(LEARNED_SHARE * len(speech))])
    piece = round(_VOICE_S * sample_rate_hz)
    return (
        _sample(training, round(training_s * sample_rate_hz), piece),
        _sample(held_out, round(held_out_s * sample_rate_hz), piece),
    )


def _without_pauses(sound: Sound, spans_s: Floats, sample_rate_hz: int) -> Floats:
    centred = sound.audio.astype(np.float32)
    for channel in np.atleast_2d(centred.T):  # Several times quicker than both ears at once.
        channel -= channel.mean()
    audio = Sound(centred, sound.sample_rate_hz).at_rate(sample_rate_hz)
    # A bare cut would click in both ears at once, like a source dead ahead.
    ramp = np.arange(math.ceil(_FADE_S * sample_rate_hz)) / (_FADE_S * sample_rate_hz)
    pieces = [audio[:0]]
    for start, end in np.rint(spans_s * sample_rate_hz).astype(int):
        piece = audio[start:end].copy()
        for half in (piece[: (len(piece) + 1) // 2], piece[::-1][: len(piece) // 2]):
            half[: len(ramp)].T[...] *= ramp[: len(half)]
        pieces.append(piece)
    return np.concatenate(pieces, dtype=np.float32)


def _sample(audio: Floats, samples: int, piece: int) -> Floats:
    """Return `samples` of audio: pieces spread evenly over it, or all of it repeated."""
    if len(audio) <= samples + piece:
        return np.resize(audio, samples)
    starts = np.linspace(0, len(audio) - piece, -(-samples // piece)).astype(int)
    return np.concatenate([audio[start : start + piece] for start in starts])[:samples]
