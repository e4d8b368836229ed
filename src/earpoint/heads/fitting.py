"""Filling the gaps between few measured directions from the geometry that fits them best."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np

from earpoint.angles import arc_deg, fold_deg, wrap_deg
from earpoint.heads.cues import Cues, unit_phasor
from earpoint.heads.interaural import cues_of
from earpoint.heads.microphones import FRONT_DEG, HUMAN_HEAD_M, Microphones
from earpoint.heads.sphere import sphere_responses
from earpoint.util.arrays import Floats

_Shape = Literal["pair", "ortf", "head", "ball"]

_HEADS_M = (0.04, 0.3)
_WIDTHS = (0.2, 1.3)
_BAND_HZ = (150.0, 7000.0)
# Above this, small errors of size turn the phase too far for it to tell shapes apart.
_CORNER_HZ = 2500.0
_LEVEL_AS_BAD_AS_RANDOM_PHASE_DB = 10.0

# Standard deviations: how far a build is expected to be off, and how far a measurement.
_YAWS_DEG = np.arange(-60.0, 61.0)
_YAW_DEG = 12.0
_TIME_OFFSET_S, _GAIN_OFFSET_DB = 1.5e-5, 1.5
_DELAY_ERROR_SHARE, _DELAY_ERROR_S, _LEVEL_ERROR_DB = 0.02, 4e-6, 0.5

# How what a device adds to its geometry is correlated between directions.
_REACH_DEG = 40.0
_FRONT_BACK_LIKENESS = 0.8
_LEFT_RIGHT_LIKENESS = 0.8
_UNSHARED = 0.003


@dataclass(frozen=True)
class _Geometry:
    """Ideal microphones' frontal cues, how far left they face, and their left channel's lead."""

    ideal: Cues
    yaw_deg: float
    offset_s: float

    def at(self, azimuths_deg: Floats) -> Cues:
        seen = self.ideal.at(wrap_deg(azimuths_deg - self.yaw_deg))
        return replace(seen, azimuths_deg=azimuths_deg, delays_s=seen.delays_s + self.offset_s)


def with_directions(cues: Cues, azimuths_deg: Floats) -> Cues:
    """Add unmeasured directions: the fitted geometry's cues, plus what was measured beyond those.

    That departure is interpolated as a Gaussian process. Its part that all directions share, such
    as a gain offset, carries everywhere; the rest fades with distance, and partly carries to the
    other side of the head.
    """
    if not len(azimuths_deg):
        return cues
    fits = [_fit_coincident(cues), *(_fit_spaced(shape, cues) for shape in get_args(_Shape))]
    geometry = min(fits, key=lambda fit: _misfit(fit, cues))
    known, new = geometry.at(cues.azimuths_deg), geometry.at(azimuths_deg)
    known_deg, new_deg = cues.azimuths_deg - geometry.yaw_deg, azimuths_deg - geometry.yaw_deg
    odd, even = (_weights(known_deg, new_deg, parity) for parity in (-1, 1))

    delays_s = new.delays_s + odd @ (cues.delays_s - known.delays_s)
    turn = unit_phasor(cues.remainder * known.remainder.conj())
    remainder = new.remainder * (1 + even @ (turn.real - 1) + 1j * (odd @ turn.imag))
    louder_db = odd @ (cues.level_difference_db - known.level_difference_db)
    levels_db = new.levels_db + louder_db[..., None] * [0.5, -0.5]
    return Cues(
        np.concatenate([cues.azimuths_deg, azimuths_deg]),
        cues.frequencies_hz,
        np.concatenate([cues.delays_s, delays_s]),
        np.concatenate([cues.remainder, remainder]),
        np.concatenate([cues.levels_db, levels_db]),
    )


def _fit_spaced(shape: _Shape, cues: Cues) -> _Geometry:
    """Size and turn a shape to the delays."""
    law_s = _ideal(shape, HUMAN_HEAD_M, cues.frequencies_hz).delays_s
    error_s = _DELAY_ERROR_SHARE * np.abs(cues.delays_s).max() + _DELAY_ERROR_S
    yaw_deg, scale, offset_s = _regress(
        law_s, cues.azimuths_deg, cues.delays_s, error_s, _TIME_OFFSET_S
    )
    spacing_m = scale * HUMAN_HEAD_M
    if shape in ("head", "ball"):
        spacing_m = float(np.clip(spacing_m, *_HEADS_M))
    return _Geometry(_ideal(shape, spacing_m, cues.frequencies_hz), yaw_deg, offset_s)


def _ideal(shape: _Shape, spacing_m: float, frequencies_hz: Floats) -> Cues:
    if shape == "ball":
        return cues_of(sphere_responses(spacing_m / 2, FRONT_DEG), frequencies_hz)
    return Microphones(shape, spacing_m).cues(frequencies_hz)


def _fit_coincident(cues: Cues) -> _Geometry:
    """Widen and turn an XY pair to the levels."""
    law_db = Microphones("xy", 0.0).cues(cues.frequencies_hz).level_difference_db[:, 0]
    levels_db = np.average(cues.level_difference_db, axis=1, weights=_emphasis(cues))
    yaw_deg, width, _ = _regress(
        law_db, cues.azimuths_deg, levels_db, _LEVEL_ERROR_DB, _GAIN_OFFSET_DB
    )
    pair = Microphones("xy", 0.0, width=float(np.clip(width, *_WIDTHS)))
    return _Geometry(pair.cues(cues.frequencies_hz), yaw_deg, 0.0)


def _regress(
    law: Floats, azimuths_deg: Floats, measured: Floats, error: float, usual_offset: float
) -> tuple[float, float, float]:
    """Return the likeliest yaw, scale and offset that take a cue's frontal law to measurements."""
    laws = np.interp(fold_deg(azimuths_deg - _YAWS_DEG[:, None]), FRONT_DEG, law)
    design = np.stack([laws, np.full_like(laws, usual_offset)], axis=2) / error
    normal = design.mT @ design + np.diag([1e-9, 1.0])
    factors = np.linalg.solve(normal, design.mT @ measured[:, None] / error)
    misfits = np.sum(((design @ factors)[..., 0] - measured / error) ** 2, axis=1)
    best = np.argmin(misfits + factors[:, 1, 0] ** 2 + (_YAWS_DEG / _YAW_DEG) ** 2)
    scale, offset = factors[best, :, 0]
    return float(_YAWS_DEG[best]), float(scale), float(offset * usual_offset)


def _emphasis(cues: Cues) -> Floats:
    hertz = cues.frequencies_hz
    weights: Floats = ((hertz > _BAND_HZ[0]) & (hertz < _BAND_HZ[1])) / (
        1 + (hertz / _CORNER_HZ) ** 2
    )
    return weights


def _misfit(geometry: _Geometry, cues: Cues) -> float:
    """Compare phase and level in every bin, as far as it is trusted, whatever the gain offset."""
    expected = geometry.at(cues.azimuths_deg)
    levels_db = cues.level_difference_db - expected.level_difference_db
    level_misfits = ((levels_db - levels_db.mean(axis=0)) / _LEVEL_AS_BAD_AS_RANDOM_PHASE_DB) ** 2
    misfits = 1 - (cues.phase * expected.phase.conj()).real + level_misfits
    return float(np.average(misfits, weights=np.abs(cues.remainder) * _emphasis(cues) + 1e-12))


def _weights(known_deg: Floats, new_deg: Floats, parity: int) -> Floats:
    """Return (new, known) weights for a cue that mirroring the head multiplies by `parity`."""
    among, between = (
        1
        + _likeness(known_deg, other_deg)
        + parity * _LEFT_RIGHT_LIKENESS * _likeness(known_deg, -other_deg)
        for other_deg in (known_deg, new_deg)
    )
    weights: Floats = np.linalg.solve(among + _UNSHARED * np.eye(len(known_deg)), between).T
    return weights


def _likeness(rows_deg: Floats, columns_deg: Floats) -> Floats:
    """A smooth part that a direction shares with its rear twin, and a rough part of its own."""
    across = np.sqrt(3) * arc_deg(fold_deg(rows_deg)[:, None], fold_deg(columns_deg)) / _REACH_DEG
    own = np.exp(-arc_deg(rows_deg[:, None], columns_deg) / _REACH_DEG)
    shared = (1 + across) * np.exp(-across)
    likeness: Floats = _FRONT_BACK_LIKENESS * shared + (1 - _FRONT_BACK_LIKENESS) * own
    return likeness
