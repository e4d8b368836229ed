"""A bank of head shapes, all brought to the size of the average head."""

from concurrent.futures import Executor
from pathlib import Path

import h5py
import numpy as np
import torch

from earpoint.heads.cues import Cues, unit_phasor
from earpoint.heads.interaural import cues_of
from earpoint.heads.microphones import FRONT_DEG, Microphones
from earpoint.heads.responses import Responses
from earpoint.heads.sofa import read_sofa
from earpoint.heads.sphere import sphere_responses
from earpoint.util.arrays import Floats
from training.average_head import FREQUENCIES_HZ
from training.split import files_in

ELEVATIONS_DEG = (-30, -10, 0, 10, 20, 30, 40, 60)
AZIMUTHS_DEG = np.arange(-180.0, 181.0, 5.0)
_MANIKINS = ("kemar", "cipic-021", "cipic-165")
_MANIKIN_WEIGHT = 5.0
_SPHERE_EARS_DEG = (85, 90, 90, 95, 100, 110)
_SPHERE_WEIGHT = 4.0
# A head that was measured in one plane would teach that height changes nothing.
_FLAT_WEIGHT = 0.2
_TILT_DEG = 33.75  # CIPIC has no rings, but planes at this angle above and below.


def _ring(path: Path, elevation_deg: float) -> Responses | None:
    with h5py.File(path) as sofa:
        positions = sofa["SourcePosition"][:]
        wanted = np.flatnonzero(abs(positions[:, 1] - elevation_deg) < 0.1)
        if len(wanted) < 18:
            return None
        taps = sofa["Data.IR"][:][wanted].transpose(0, 2, 1)
        return Responses(positions[wanted, 0], taps, float(sofa["Data.SamplingRate"][0]))


def _tilted(path: Path, tilt_deg: float) -> Responses | None:
    """Read a plane that is folded up or down about the ears' axis, as if it were level."""
    with h5py.File(path) as sofa:
        azimuth, elevation = np.radians(sofa["SourcePosition"][:, :2].T)
        ahead, left = np.cos(azimuth) * np.cos(elevation), np.sin(azimuth) * np.cos(elevation)
        wanted = abs(np.degrees(np.arctan2(np.sin(elevation), abs(ahead))) - tilt_deg) < 0.1
        if wanted.sum() < 18:
            return None
        lateral_deg = np.degrees(np.arcsin(left))
        azimuths_deg = np.where(ahead < 0, 180 - lateral_deg, lateral_deg)[wanted]
        taps = sofa["Data.IR"][:][wanted].transpose(0, 2, 1)
        return Responses(azimuths_deg, taps, float(sofa["Data.SamplingRate"][0]))


def _shape(plane: Responses, rings: list[Responses | None], tilted: list[Responses]) -> Floats:
    """Return (5, elevations x azimuths, bins): delay, the rest of the phase, and two levels."""
    inner = np.abs(FRONT_DEG) <= 75
    usual_s = Microphones().cues(FREQUENCIES_HZ).delays_s[inner]
    delays_s = cues_of(plane, FREQUENCIES_HZ).at(FRONT_DEG[inner]).delays_s
    scale = float(usual_s @ usual_s / (usual_s @ delays_s))
    level = cues_of(plane, FREQUENCIES_HZ * scale)
    ahead = level.at(np.arange(-30.0, 31.0, 5.0))
    usual_db = ahead.levels_db[:, 2:100].mean(axis=(0, 1))

    below, above = [cues_of(each, FREQUENCIES_HZ * scale) for each in tilted] or [level] * 2

    def parts(cues: Cues) -> Floats:
        delay_s = scale * (cues.delays_s - ahead.delays_s.mean())[:, None]
        remainder, levels_db = unit_phasor(cues.remainder), cues.levels_db - usual_db
        each = delay_s, remainder.real, remainder.imag, *levels_db.transpose(2, 0, 1)
        return np.stack(np.broadcast_arrays(*each))

    def at(ring: Responses | None, elevation_deg: float) -> Floats:
        if ring is not None:
            return parts(cues_of(ring, FREQUENCIES_HZ * scale).at(AZIMUTHS_DEG))
        sines = np.sin(np.radians(AZIMUTHS_DEG)) * np.cos(np.radians(elevation_deg))
        lateral_deg = np.degrees(np.arcsin(sines))
        alike_deg = np.where(abs(AZIMUTHS_DEG) > 90, 180 - lateral_deg, lateral_deg)
        flat, off = (parts(c.at(alike_deg)) for c in (level, above if elevation_deg > 0 else below))
        return flat + min(abs(elevation_deg) / _TILT_DEG, 1) * (off - flat)

    return np.concatenate(list(map(at, rings, ELEVATIONS_DEG)), axis=1, dtype=np.float32)


def _measured(path: Path) -> tuple[Floats, bool]:
    rings = [_ring(path, each) if each else None for each in ELEVATIONS_DEG]
    tilted = [each for sign in (-1, 1) if (each := _tilted(path, sign * _TILT_DEG))]
    return _shape(read_sofa(path), rings, tilted), any([*rings, *tilted])


def _sphere(ear_azimuth_deg: float) -> Floats:
    ball = sphere_responses(sample_rate_hz=32_000, ear_azimuth_deg=ear_azimuth_deg)
    return _shape(ball, [None] * len(ELEVATIONS_DEG), [])


class HeadBank:
    """The shapes, one above another in an `atlas`.

    The weights say how often to draw each as a person, as any head, as a sphere, and all round.
    """

    def __init__(self, data: Path, *, validation: bool, pool: Executor) -> None:
        paths = files_in(data / "heads", validation=validation)
        measured, raised = zip(*pool.map(_measured, paths), strict=True)
        spheres = list(pool.map(_sphere, _SPHERE_EARS_DEG))
        self.atlas = torch.tensor(np.concatenate([*measured, *spheres], axis=1)[None])
        manikin = [any(name in path.name for name in _MANIKINS) for path in paths]
        weights = np.where(manikin, _MANIKIN_WEIGHT, 1)
        self.human = (*weights, *[_SPHERE_WEIGHT * len(paths) / 200] * len(spheres))
        self.any = (*weights, *[_SPHERE_WEIGHT * len(paths) / 100] * len(spheres))
        self.sphere = (*0 * weights, *(1.0 + 2 * (ears == 90) for ears in _SPHERE_EARS_DEG))
        self.all_round = (*weights * np.where(raised, 1, _FLAT_WEIGHT), *[0.0] * len(spheres))
