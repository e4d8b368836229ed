"""A bank of heads of all sizes, each with the tables that users would have for it."""

from concurrent.futures import Executor
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import interpolate

from earpoint.arrays import Floats
from earpoint.heads.cues import Cues, best_delays_s
from earpoint.heads.interaural import cues_of, responses_of
from earpoint.heads.responses import Responses
from earpoint.heads.sofa import read_sofa
from earpoint.heads.sphere import sphere_responses
from earpoint.methods.contract import Grid
from earpoint.methods.steered.layout import (
    CIRCLE,
    FREQUENCIES_HZ,
    UNIT_FREQUENCIES_HZ,
    UNITS,
)
from earpoint.methods.steered.steering import NEPERS_PER_DB, unit_cues
from earpoint.methods.steered.table import Table
from training.draw import chance, choice, log_uniform, uniform
from training.frontend import Heads
from training.split import files_in

SPACINGS_DEG = (5, 15, 30, 45)
_SCALES = (0.28, 1.45)  # 5 to 25 cm
_VARIANTS_OF_A_KIND = 5
_MANIKINS = ("kemar", "cipic-021", "cipic-165")
_MANIKIN_WEIGHT = 5.0
_SPHERES = 48
_DEGREES = np.arange(360.0)


class _Head(NamedTuple):
    taps: Floats  # (360, 2, samples)
    tables: Floats  # (spacings, phase and level, directions, units)
    tells_front_from_back: bool


def _size_s(cues: Cues) -> float:
    """The interaural delay at 45 degrees."""
    return float(np.subtract(*cues.at(np.array([45.0, -45.0])).delays_s) / 2)


def _scaled(head: Responses, scale: float, kept_asymmetry: float) -> Cues:
    cues = cues_of(head, FREQUENCIES_HZ * scale)
    ahead = cues.at(np.arange(-30.0, 31.0, 5.0))
    offset_s = (1 - kept_asymmetry) * ahead.delays_s.mean()
    offset_db = (1 - kept_asymmetry) * (ahead.levels_db.mean((0, 1)) - ahead.levels_db.mean())
    delays_s, levels_db = (cues.delays_s - offset_s) * scale, cues.levels_db - offset_db
    return replace(cues, frequencies_hz=FREQUENCIES_HZ, delays_s=delays_s, levels_db=levels_db)


def _with_tables(cues: Cues, rng: np.random.Generator) -> _Head:
    dense = responses_of(cues.at(_DEGREES))
    taps = dense.taps / np.sqrt(np.mean(dense.taps**2) * dense.taps.shape[1])
    if rng.random() < 0.5:
        taps = taps[-_DEGREES.astype(int), :, ::-1]
    tables = []
    for spacing in SPACINGS_DEG:
        measured = Responses(_DEGREES[::spacing], taps[::spacing], dense.sample_rate_hz)
        on_grid = cues_of(measured, FREQUENCIES_HZ).at(CIRCLE.azimuths_deg)
        table = Table(CIRCLE, np.angle(on_grid.phase), on_grid.level_difference_db, "measured", 5)
        tables.append(unit_cues(table))
    mirrored = Table.from_cues(cues, "measured").grid.mirrored
    return _Head(
        taps.transpose(0, 2, 1).astype(np.float32), np.array(tables, np.float32), not mirrored
    )


def _variants(path: Path, usual_size_s: float, seed: tuple[int, ...]) -> list[_Head]:
    """First copies at human size, for the built-in head to meet; then copies at any size."""
    head, rng = read_sofa(path), np.random.default_rng(seed)
    to_usual = usual_size_s / _size_s(cues_of(head, FREQUENCIES_HZ))
    human = [
        _scaled(head, to_usual ** rng.uniform(0, 1.2) * rng.normal(1, 0.012), rng.random() ** 4)
        for _ in range(_VARIANTS_OF_A_KIND)
    ]
    scales = np.exp(rng.uniform(*np.log(_SCALES), _VARIANTS_OF_A_KIND))
    return [_with_tables(cues, rng) for cues in (*human, *(_scaled(head, s, 1) for s in scales))]


def _sphere(seed: tuple[int, ...]) -> _Head:
    """A plain ball or, with its level differences faded out, two microphones on a bar."""
    rng = np.random.default_rng(seed)
    radius_m = 0.0875 * np.exp(rng.uniform(*np.log(_SCALES)))
    ball = sphere_responses(
        radius_m, np.arange(-175.0, 181, 5), ear_azimuth_deg=rng.choice([90, rng.uniform(85, 110)])
    )
    cues = cues_of(ball, FREQUENCIES_HZ)
    if rng.random() < 0.4:
        delays_s = 2 * radius_m / 343 * np.sin(np.radians(cues.azimuths_deg))
        flat = np.ones_like(cues.remainder)
        cues = replace(cues, delays_s=delays_s, remainder=flat, levels_db=0.05 * cues.levels_db)
    return _with_tables(cues, rng)


class HeadBank:
    """`taps` is (heads, 360, 2, samples): each head's responses at every degree."""

    def __init__(
        self, data: Path, builtin: Table, *, validation: bool, seed: int, pool: Executor
    ) -> None:
        paths = files_in(data / "heads", validation=validation)
        at_45_deg = np.exp(1j * builtin.phase_rad[builtin.grid.azimuths_deg == 45])
        usual_size_s = float(best_delays_s(at_45_deg, FREQUENCIES_HZ)[0])
        seeds = [(seed, validation, index) for index in range(len(paths) + _SPHERES)]
        measured = pool.map(_variants, paths, [usual_size_s] * len(paths), seeds)
        spheres = list(pool.map(_sphere, seeds[len(paths) :][: 6 if validation else None]))
        taps, tables, all_round = zip(
            *(each for head in measured for each in head), *spheres, strict=True
        )
        self.taps, self._tables = torch.tensor(np.array(taps)), torch.tensor(np.array(tables))
        self._builtin = torch.tensor(np.array(unit_cues(builtin), np.float32))
        self._frequencies_hz = torch.tensor(UNIT_FREQUENCIES_HZ, dtype=torch.float32)
        self._front = torch.tensor(np.flatnonzero(abs(CIRCLE.azimuths_deg) <= 90))

        manikin = [any(name in path.name for name in _MANIKINS) for path in paths]
        weights = np.repeat(np.where(manikin, _MANIKIN_WEIGHT, 1), 2 * _VARIANTS_OF_A_KIND)
        human = np.tile(np.repeat([1, 0], _VARIANTS_OF_A_KIND), len(paths))
        no_spheres, all_spheres = np.zeros(len(spheres)), np.ones(len(spheres))
        self._human = torch.tensor([*(weights * human), *no_spheres])
        self._any = torch.tensor([*weights**0.5, *all_spheres])
        self._all_round = self._any * torch.tensor(all_round)
        self._spacings_deg = torch.tensor(SPACINGS_DEG).float()

    def choose(self, count: int, grid: Grid) -> tuple[Tensor, Tensor]:
        """Pick heads, and say which of them are met with the built-in table."""
        generic = chance(0.3 * grid.mirrored, count)
        calibrated = choice(self._any if grid.mirrored else self._all_round, count)
        return torch.where(generic, choice(self._human, count), calibrated), generic

    def tables(
        self, heads: Tensor, generic: Tensor, grid: Grid, has_ego: Tensor, ego_covariance: Tensor
    ) -> Heads:
        """Give each scene a table that is a little wrong, as every real calibration is."""
        count = len(heads)
        recorded = chance(0.22, count) & ~generic
        draw = torch.rand(count)
        coarser = (draw > torch.where(recorded, 0.15, 0.52)).long() + (draw > 0.89) + (draw > 0.96)
        spacing = coarser * ~generic
        tables = self._tables[heads, spacing]
        if grid.mirrored:
            tables = torch.where(
                generic[:, None, None, None], self._builtin, tables[:, :, self._front]
            )
        phase_rad, level = tables.unbind(1)

        error = torch.where(recorded, uniform(0.35, 1.3, count), log_uniform(0.04, 0.9, count))
        error = (error * ~generic)[:, None, None]
        growth = (self._frequencies_hz / 2000).sqrt().clamp(max=1.3)
        late_s = 8e-6 * (torch.randn(count, 1, 1) + self._ripple(phase_rad.shape[:2], 1))
        phase_error = 0.25 * growth * self._ripple(phase_rad.shape[:2], 24)
        phase_error += 2 * torch.pi * self._frequencies_hz * late_s
        level_error_db = 2.0 * growth * self._ripple(level.shape[:2], 24) + torch.randn(count, 1, 1)
        return Heads(
            grid,
            phase_rad + error * phase_error,
            level + error * level_error_db * NEPERS_PER_DB,
            generic.float(),
            recorded.float(),
            self._spacings_deg[spacing],
            has_ego.float(),
            ego_covariance,
        )

    def _ripple(self, shape: torch.Size, knots_in_frequency: int) -> Tensor:
        """Smooth noise over direction and frequency, half of it shared by all directions."""
        scenes, directions = shape
        knots = torch.randn(scenes, 1, directions // 4, knots_in_frequency)
        knots = 0.8 * (knots + torch.randn(scenes, 1, 1, knots_in_frequency))
        return interpolate(knots, (directions, UNITS), mode="bilinear")[:, 0]
