"""The table that a user would have for a device: calibrated, never quite right, or nominal."""

from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import interpolate

from earpoint.methods.contract import Grid
from earpoint.methods.steered.candidates import CANDIDATES
from earpoint.methods.steered.layout import FREQUENCIES_HZ, UNITS
from earpoint.methods.steered.steering import NEPERS_PER_DB, unit_cues
from earpoint.methods.steered.table import BASS_HZ
from training.devices import HEAD, Devices, directions
from training.draw import chance, choice, log_uniform, sometimes, uniform
from training.frontend import Tables, grid_deg, unit_frequencies_hz

_SPACINGS_DEG = (5, 10, 15, 30, 45, 90)
_MEASURED_SHARES = (56, 8, 27, 5, 3, 1)
_RECORDED_SHARES = (8, 4, 43, 25, 13, 7)
_MISS_PER_GAP = 0.12


@cache
def _spacings_deg() -> Tensor:
    return torch.tensor(_SPACINGS_DEG, dtype=torch.float32)


@cache
def _nominal_cues() -> Tensor:
    every = [each.cues(FREQUENCIES_HZ) for each in CANDIDATES]
    pooled = [unit_cues(np.angle(cues.phase), cues.level_difference_db) for cues in every]
    return torch.tensor(np.array(pooled, np.float32))


def nominal(grid: Grid, candidate: Tensor, gain_db: Tensor, doubts: Tensor) -> Tables:
    """Return the tables of `CANDIDATES`."""
    phase_rad, level = _nominal_cues()[candidate].unbind(1)
    level = level + NEPERS_PER_DB * gain_db[:, None, None]
    zeros = torch.zeros_like(gain_db)
    return Tables(grid, phase_rad, level, zeros + 1, zeros, 0 * level[..., 0], doubts)


def _ripple(scenes: int, count: int, knots_in_frequency: int) -> Tensor:
    """Smooth noise over direction and frequency, half of it shared by all directions."""
    knots = torch.randn(scenes, 1, count // 4, knots_in_frequency)
    knots = 0.8 * (knots + torch.randn(scenes, 1, 1, knots_in_frequency))
    smooth: Tensor = interpolate(knots, (count, UNITS), mode="bilinear")[:, 0]
    return smooth


def _with_plain_bass(phase_rad: Tensor) -> Tensor:
    """Do as `Table.repaired_phase_rad`. Rendered sound then keeps a fault that its table lacks."""
    hertz = unit_frequencies_hz()
    above = ((hertz >= BASS_HZ) & (hertz < 1.5 * BASS_HZ)).float()
    return torch.where(
        hertz < BASS_HZ, (phase_rad @ above / (hertz @ above))[..., None] * hertz, phase_rad
    )


def calibrated(grid: Grid, devices: Devices) -> Tables:
    """Measure each device at some azimuths, with errors, and interpolate between them."""
    count, azimuths_deg, hertz = len(devices.kind), grid_deg(grid), unit_frequencies_hz()
    # Who renders sound through a head's responses mostly calibrates from the same ones.
    exact = devices.rendered & chance(0.8, count)
    on_head, recorded = devices.kind <= HEAD, chance(0.2, count) & ~exact
    spacing = torch.where(
        recorded, choice(_RECORDED_SHARES, count), choice(_MEASURED_SHARES, count)
    )
    spacing_deg = _spacings_deg()[spacing.clamp(max=5 if grid.mirrored else 4)][:, None]
    # Takes at -45 and 45 degrees are a common choice, and many leave out the far sides.
    shift_deg = 45.0 * (chance(0.6, count, 1) & (spacing_deg == 90))
    below_deg = (azimuths_deg - shift_deg).div(spacing_deg).floor() * spacing_deg + shift_deg
    knots_deg = torch.stack([below_deg, below_deg + spacing_deg], 1)
    if grid.mirrored:
        reach_deg = torch.where(shift_deg > 0, 45, torch.where(chance(0.1, count, 1), 60, 90))
        knots_deg = knots_deg.clamp(-reach_deg[..., None], reach_deg[..., None])
    gaps_deg = (knots_deg - azimuths_deg).abs().amin(1)
    share = ((azimuths_deg - below_deg) / spacing_deg)[..., None]

    other_make = sometimes(0.5, sometimes(0.8, uniform(0, 0.6, count), uniform(0.6, 1, count)))
    other_make = other_make * ~exact
    measured = devices.remeasured(other_make * on_head)
    turned_deg = other_make[:, None] * torch.randn(count, 1)
    missed_deg = _MISS_PER_GAP * gaps_deg * _ripple(count, len(azimuths_deg), 1)[..., 0]
    apparent_deg = azimuths_deg + missed_deg * (recorded | ~on_head)[:, None]
    every_deg = torch.cat([apparent_deg, knots_deg.flatten(1)], 1) + turned_deg
    tilt_deg = 8 * other_make[:, None] * torch.randn(count, 1)
    tilt_deg = tilt_deg * every_deg.deg2rad().cos().abs()
    delay_s, remainder, gains = measured.cues(directions(every_deg, tilt_deg), hertz)

    def between(values: Tensor) -> Tensor:
        there, below, above = values.chunk(3, -2)
        # Without a head, the geometry that few takes fit is all there is to know.
        return torch.where(on_head[:, None, None], torch.lerp(below, above, share), there)

    real, imaginary = between(remainder * gains.prod(0).sign())
    lateral_rad = (every_deg - turned_deg).deg2rad().sin().asin()[..., None]
    path = lateral_rad + lateral_rad.sin()
    law_s = path * (path * delay_s).sum(1, keepdim=True) / path.square().sum(1, keepdim=True)
    delay_s = torch.where(
        (on_head & ~recorded)[:, None, None],
        law_s.chunk(3, 1)[0] + between(delay_s - law_s),
        delay_s.chunk(3, 1)[0],
    )
    phase_rad = imaginary.atan2(real) + 2 * torch.pi * hertz * delay_s
    phase_rad = torch.where(exact[:, None, None], _with_plain_bass(phase_rad), phase_rad)
    left, right = gains.square() + 1e-3 * ~on_head[:, None, None]
    level = between((left / right).log())

    error = torch.where(recorded, uniform(0.35, 1.3, count), log_uniform(0.04, 0.9, count))
    error = (error * torch.where(on_head | recorded, 1, 0.4) * ~exact)[:, None, None]
    size = count, len(azimuths_deg)
    growth = (hertz / 2000).sqrt().clamp(max=1.3)
    late_s = 8e-6 * (torch.randn(count, 1, 1) + _ripple(*size, 1))
    phase_error = 0.25 * growth * _ripple(*size, 24) + 2 * torch.pi * hertz * late_s
    level_error_db = 2.0 * growth * _ripple(*size, 24) + torch.randn(count, 1, 1)
    return Tables(
        grid,
        phase_rad + error * phase_error,
        level + error * level_error_db * NEPERS_PER_DB,
        torch.zeros(count),
        recorded.float(),
        gaps_deg,
        torch.zeros(count, 2),
    )
