"""Features and steering in torch, batched over scenes, as `earpoint.methods.steered` has them."""

from dataclasses import dataclass, fields
from functools import cache
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from earpoint.methods.contract import Grid
from earpoint.methods.steered import features, layout, steering
from earpoint.methods.steered.layout import BANDS, FRAMES_PER_HOP, UNITS


@dataclass(frozen=True)
class Tables:
    """Each scene's table, as `steering.unit_cues` gives it, and how far it can be relied on."""

    grid: Grid
    phase_rad: Tensor  # (scenes, directions, units)
    level: Tensor
    generic: Tensor  # (scenes,), 0 or 1
    recorded: Tensor
    gaps_deg: Tensor  # (scenes, directions): to the nearest measured azimuth
    doubts: Tensor  # (scenes, 2), as in `recognition.Belief`

    def select(self, index: Tensor) -> Self:
        return type(self)(self.grid, *(getattr(self, f.name)[index] for f in fields(self)[1:]))

    def where(self, kept: Tensor, other: Self) -> Self:
        """Take the other's table for each scene that is not kept."""
        pairs = [(getattr(self, f.name), getattr(other, f.name)) for f in fields(self)[1:]]
        chosen = (torch.where(kept.view(-1, *[1] * (a.ndim - 1)), a, b) for a, b in pairs)
        return type(self)(self.grid, *chosen)


@dataclass(frozen=True)
class Ego:
    """Each device's own noise."""

    known: Tensor  # (scenes,), 0 or 1
    varies: Tensor
    covariance: Tensor  # (4, scenes, units)


@dataclass(frozen=True)
class Observation:
    features: Tensor  # (scenes, frames, units, features)
    phase: Tensor  # (2, scenes, frames, units)
    recent_phase: Tensor
    background_phase: Tensor
    level: Tensor


@cache
def unit_frequencies_hz() -> Tensor:
    return torch.tensor(layout.UNIT_FREQUENCIES_HZ, dtype=torch.float32)


def grid_deg(grid: Grid) -> Tensor:
    return float(grid.azimuths_deg[0]) + layout.STEP_DEG * torch.arange(len(grid.azimuths_deg))


def covariances(audio: Tensor) -> Tensor:
    """Turn (scenes, 2, samples) into pooled (4, scenes, frames, units)."""
    step = layout.FRAME_STEP_SAMPLES
    offset = audio[..., :step].mean(2, keepdim=True)
    padded = pad(audio - offset, (step, 0))
    fade = layout.FADE_IN_SAMPLES
    padded[..., step : step + fade] *= torch.linspace(0, 1, fade)
    window = torch.hann_window(layout.FRAME_SAMPLES)
    spectra = torch.fft.rfft(padded.unfold(2, 2 * step, step) * window, norm="ortho")
    left, right = spectra.unbind(1)
    powers, cross = (spectra.real.square() + spectra.imag.square()).unbind(1), left * right.conj()
    return torch.stack([*powers, cross.real, cross.imag]) @ _pooling()


@cache
def _pooling() -> Tensor:
    return torch.tensor(layout.pool_bins(np.eye(len(layout.FREQUENCIES_HZ), dtype=np.float32)))


@cache
def _smoothing(decay: float, frames: int) -> Tensor:
    age = torch.arange(frames)[:, None] - torch.arange(frames)
    matrix = (decay ** age.abs().double()).tril()
    matrix = matrix / matrix.sum(1, keepdim=True)
    smoothing: Tensor = (matrix * (matrix > 1e-15)).float()
    return smoothing


def _running_mean(values: Tensor, decay: float) -> Tensor:
    flat = values.flatten(0, 1)
    matrix = _smoothing(decay, values.shape[2])
    return torch.bmm(matrix.expand(len(flat), -1, -1), flat).view_as(values)


def _phase_and_level(covariance: Tensor) -> tuple[Tensor, Tensor]:
    ratio = covariance[0] / covariance[1]
    return covariance[2:] / (ratio.sqrt() * covariance[1]), ratio.log()


def _compress(logarithms: Tensor) -> Tensor:
    return (logarithms * features.LOG_SCALE).clamp(-features.LOG_LIMIT, features.LOG_LIMIT)


def _loaded(covariance: Tensor) -> Tensor:
    loaded = covariance / covariance[:2].mean((0, 2), keepdim=True)
    loaded[:2] += features.EGO_LOADING * loaded[:2].mean(0) + features.EGO_FLOOR
    return loaded


def _ego_features(covariance: Tensor, phase: Tensor, level: Tensor, ego: Ego) -> Tensor:
    usual = _loaded(ego.covariance)[:, :, None]
    left, right, real, imaginary = usual
    inverse = torch.stack([right, left, -2 * real, -2 * imaginary])
    whitened = (covariance * (inverse / (left * right - real**2 - imaginary**2))).sum(0).log()
    quiet = whitened.kthvalue(features.EGO_RANK + 1, keepdim=True).values
    usual_phase, usual_level = _phase_and_level(usual)
    logarithms = whitened - quiet, (level - usual_level).abs()
    compared = torch.stack([*map(_compress, logarithms), (phase * usual_phase).sum(0)])
    return torch.where(ego.known[:, None, None] > 0, compared, 0)


def observe(covariance: Tensor, ego: Ego) -> Observation:
    floor = covariance[:2].mean(3, keepdim=True).sum(0) * features.RELATIVE_FLOOR
    covariance[:2] += floor + features.ABSOLUTE_FLOOR
    power = covariance[0] + covariance[1]
    log_power = power.log()
    phase, level = _phase_and_level(covariance)
    instant = torch.stack([log_power, *phase, level, power])
    recent = _running_mean(covariance, features.FAST_DECAY)
    recent_phase, recent_level = _phase_and_level(recent)
    background = _running_mean(instant, features.SLOW_DECAY)
    background_phase = background[1:3]
    previous = torch.cat([instant[:3, :, :1], instant[:3, :, :-1]], 2)
    beside = pad(phase[..., :-1], (1, 0)) + pad(phase[..., 1:], (0, 1))

    overall = background[4].mean(2, keepdim=True).log()
    references = background[0], background[4].log(), recent[:2].sum(0).log(), previous[0], overall
    logarithms = [log_power - reference for reference in references]
    logarithms += [(level - recent_level).abs(), (level - background[3]).abs(), level.abs()]
    logarithms.append((1 + features.IN_PHASE_FLOOR - phase[0]).log())
    others = recent_phase, background_phase, previous[1:], beside
    agreements = [(phase * other).sum(0) for other in others]
    agreements += [each.square().sum(0) for each in (phase, recent_phase, background_phase)]
    compared = _ego_features(covariance, phase, level, ego)
    seen = torch.stack([*map(_compress, logarithms), *agreements, *compared])
    return Observation(
        seen.movedim(0, 3).contiguous(), phase, recent_phase, background_phase, level
    )


@cache
def _neighbours(mirrored: bool) -> Tensor:
    return torch.tensor(layout.neighbours(layout.FRONT if mirrored else layout.CIRCLE, 1)[:, 1:])


def _on_circle(angles: Tensor) -> Tensor:
    return torch.stack([angles.cos(), angles.sin()])


def describe(tables: Tables, ego: Ego) -> tuple[Tensor, Tensor, Tensor]:
    """Return the templates and then their mean, and the traits of directions and of bands."""
    levels = [pitch * tables.level for pitch in steering.LEVEL_PITCHES]
    templates = torch.stack([*map(_on_circle, (tables.phase_rad, 2 * tables.phase_rad, *levels))])
    points, others = templates[::2], _neighbours(tables.grid.mirrored)
    apart = (points[:, :, :, others] - points[:, :, :, :, None]).square().mean(1)
    by_band = apart[:, :, :, :2].mean((2, 3)).unflatten(2, (BANDS, -1)).mean(3)
    by_band = (by_band + steering.DISTINCTNESS_FLOOR).log().movedim(0, 1).flatten(1) / 3 + 1
    bands = torch.cat([by_band, tables.generic[:, None], tables.recorded[:, None]], 1)

    beside, behind = apart[:, :, :, :2].mean((3, 4)), apart[:, :, :, 2].mean(3)
    azimuths_deg = grid_deg(tables.grid)
    ego_phase = _phase_and_level(_loaded(ego.covariance))[0] * ego.known[:, None]
    steepness = azimuths_deg.deg2rad().tan().abs().clamp(max=steering.STEEPEST)
    gaps = tables.gaps_deg / steering.WIDE_GAP_DEG
    doubt, gross = tables.doubts.unbind(1)
    local = [
        *beside.sqrt(),
        *behind.sqrt(),
        azimuths_deg.deg2rad().sin().abs() ** 3,
        ((azimuths_deg.abs() - 90).abs() < 1).float(),
        (points[0] * ego_phase[:, :, None]).sum(0).mean(2),
        gaps,
        steering.DOUBT_SCALE / 2 * doubt[:, None] * steepness,
    ]
    overall = [
        *beside.mean(2).sqrt(),
        torch.full_like(doubt, tables.grid.mirrored),
        tables.generic,
        tables.recorded,
        gaps.mean(1),
        ego.known,
        ego.varies,
        steering.DOUBT_SCALE * doubt,
        gross.sqrt(),
    ]
    every = [each.expand_as(gaps) for each in (*local, *(each[:, None] for each in overall))]
    mean = templates.mean(3, keepdim=True)
    templates = torch.cat([torch.cat([templates[:2], (templates - mean)[2:]]), mean], 3)
    return templates, torch.stack(every, 2), bands


def gather(observation: Observation, trust: Tensor) -> tuple[Tensor, Tensor]:
    """Return each hop's trusted cues as (scenes, hops, cues, bands, 2, units), and their trust."""
    *trusts, recent_share, background_share = trust.unbind(0)
    real, imaginary = phase = observation.phase
    points = [
        phase
        + (2 * recent_share - 1) * observation.recent_phase
        + (2 * background_share - 1) * observation.background_phase,
        torch.stack([real**2 - imaginary**2, 2 * real * imaginary]),
        *(_on_circle(pitch * observation.level) for pitch in steering.LEVEL_PITCHES),
    ]

    def by_hop_and_band(values: Tensor) -> Tensor:
        hops = values.unflatten(-2, (-1, FRAMES_PER_HOP)).sum(-2)
        by_band: Tensor = hops.view(*hops.shape[:-1], BANDS, UNITS // BANDS)
        return by_band

    sums = torch.stack([by_hop_and_band(p * t) for p, t in zip(points, trusts, strict=True)])
    totals = torch.cat([by_hop_and_band(each).sum(3) for each in trusts], 2)
    return sums.permute(2, 3, 0, 4, 1, 5), steering.MATCH_SCALE * totals
