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


def _ring(path: Path, elevation_deg: float) -> Responses | None:
    with h5py.File(path) as sofa:
        positions = sofa["SourcePosition"][:]
        wanted = np.flatnonzero(abs(positions[:, 1] - elevation_deg) < 0.1)
        if len(wanted) < 18:
            return None
        taps = sofa["Data.IR"][:][wanted].transpose(0, 2, 1)
        return Responses(positions[wanted, 0], taps, float(sofa["Data.SamplingRate"][0]))


def _shape(plane: Responses, rings: list[Responses | None]) -> Floats:
    """Return (5, elevations x azimuths, bins): delay, the rest of the phase, and two levels."""
    inner = np.abs(FRONT_DEG) <= 75
    usual_s = Microphones().cues(FREQUENCIES_HZ).delays_s[inner]
    delays_s = cues_of(plane, FREQUENCIES_HZ).at(FRONT_DEG[inner]).delays_s
    scale = float(usual_s @ usual_s / (usual_s @ delays_s))
    level = cues_of(plane, FREQUENCIES_HZ * scale)
    ahead = level.at(np.arange(-30.0, 31.0, 5.0))
    usual_db = ahead.levels_db[:, 2:100].mean(axis=(0, 1))

    def at(ring: Responses | None, elevation_deg: float) -> Cues:
        if ring is not None:
            return cues_of(ring, FREQUENCIES_HZ * scale).at(AZIMUTHS_DEG)
        sines = np.sin(np.radians(AZIMUTHS_DEG)) * np.cos(np.radians(elevation_deg))
        lateral_deg = np.degrees(np.arcsin(sines))
        return level.at(np.where(abs(AZIMUTHS_DEG) > 90, 180 - lateral_deg, lateral_deg))

    planes = []
    for cues in map(at, rings, ELEVATIONS_DEG):
        delay_s = scale * (cues.delays_s - ahead.delays_s.mean())[:, None]
        remainder, levels_db = unit_phasor(cues.remainder), cues.levels_db - usual_db
        parts = delay_s, remainder.real, remainder.imag, *levels_db.transpose(2, 0, 1)
        planes.append(np.stack(np.broadcast_arrays(*parts)))
    return np.concatenate(planes, axis=1, dtype=np.float32)


def _measured(path: Path) -> tuple[Floats, bool]:
    rings = [_ring(path, each) if each else None for each in ELEVATIONS_DEG]
    return _shape(read_sofa(path), rings), any(ring is not None for ring in rings)


def _sphere(ear_azimuth_deg: float) -> Floats:
    ball = sphere_responses(sample_rate_hz=32_000, ear_azimuth_deg=ear_azimuth_deg)
    return _shape(ball, [None] * len(ELEVATIONS_DEG))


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
