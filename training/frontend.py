"""Features and steering in torch, batched over scenes, as `earpoint.methods.steered` has them."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from earpoint.methods.contract import Grid
from earpoint.methods.steered import features, layout, steering
from earpoint.methods.steered.layout import BANDS, FRAMES_PER_ROW, UNITS


@dataclass(frozen=True)
class Heads:
    """Each scene's table, as `steering.unit_cues` gives it, and its device's noise, if known."""

    grid: Grid
    phase_rad: Tensor  # (scenes, directions, units)
    level: Tensor
    generic: Tensor  # (scenes,), 0 or 1
    recorded: Tensor
    spacing_deg: Tensor
    has_ego: Tensor
    ego_covariance: Tensor  # (4, scenes, units)


@dataclass(frozen=True)
class Observation:
    features: Tensor  # (scenes, frames, units, features)
    phase: Tensor  # (2, scenes, frames, units)
    recent_phase: Tensor
    background_phase: Tensor
    level: Tensor


def covariances(audio: Tensor) -> Tensor:
    """Turn (scenes, 2, samples) into pooled (4, scenes, frames, units)."""
    hop, device = layout.FRAME_HOP_SAMPLES, audio.device
    offset = audio[..., :hop].mean(2, keepdim=True)
    padded = pad(audio - offset, (hop, 0))
    fade = layout.FADE_IN_SAMPLES
    padded[..., hop : hop + fade] *= torch.linspace(0, 1, fade, device=device)
    window = torch.hann_window(layout.FRAME_SAMPLES, device=device)
    spectra = torch.fft.rfft(padded.unfold(2, 2 * hop, hop) * window, norm="ortho")
    left, right = spectra.unbind(1)
    powers, cross = (spectra.real.square() + spectra.imag.square()).unbind(1), left * right.conj()
    return torch.stack([*powers, cross.real, cross.imag]) @ _pooling(device)


@cache
def _pooling(device: torch.device) -> Tensor:
    bins = np.eye(len(layout.FREQUENCIES_HZ), dtype=np.float32)
    return torch.tensor(layout.pool_bins(bins), device=device)


@cache
def _smoothing(decay: float, frames: int, device: torch.device) -> Tensor:
    age = torch.arange(frames)[:, None] - torch.arange(frames)
    matrix = (decay ** age.abs().double()).tril()
    matrix = matrix / matrix.sum(1, keepdim=True)
    return (matrix * (matrix > 1e-15)).float().to(device)


def _running_mean(values: Tensor, decay: float) -> Tensor:
    flat = values.flatten(0, 1)
    matrix = _smoothing(decay, values.shape[2], values.device)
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


def _ego_features(covariance: Tensor, phase: Tensor, heads: Heads) -> Tensor:
    ego = _loaded(heads.ego_covariance)[:, :, None]
    left, right, real, imaginary = ego
    inverse = torch.stack([right, left, -2 * real, -2 * imaginary])
    whitened = (covariance * (inverse / (left * right - real**2 - imaginary**2))).sum(0).log()
    quiet = whitened.kthvalue(features.EGO_RANK + 1, keepdim=True).values
    likeness = (phase * _phase_and_level(ego)[0]).sum(0)
    return torch.stack([_compress(whitened - quiet), likeness]) * heads.has_ego[:, None, None]


@torch.no_grad()
def observe(audio: Tensor, heads: Heads) -> Observation:
    covariance = covariances(audio)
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
    others = recent_phase, background_phase, previous[1:], beside
    agreements = [(phase * other).sum(0) for other in others]
    agreements += [each.square().sum(0) for each in (phase, recent_phase, background_phase)]
    ages = torch.arange(power.shape[1], device=power.device)[:, None]
    settling = torch.exp(-ages / features.SETTLING_FRAMES).expand_as(power)
    ego = _ego_features(covariance, phase, heads)
    seen = torch.stack([*map(_compress, logarithms), *agreements, settling, *ego])
    return Observation(seen.movedim(0, 3), phase, recent_phase, background_phase, level)


@cache
def _grid_facts(mirrored: bool, device: torch.device) -> tuple[Tensor, Tensor]:
    grid = layout.FRONT if mirrored else layout.CIRCLE
    lateral = np.abs(np.sin(np.radians(grid.azimuths_deg))) ** 3
    places = np.stack([lateral, np.abs(np.abs(grid.azimuths_deg) - 90) < 1])
    others = layout.neighbours(grid, 1)[:, 1:]
    return torch.tensor(others, device=device), torch.tensor(places, device=device).float()


def _direction_traits(points: Tensor, heads: Heads) -> Tensor:
    others, places = _grid_facts(heads.grid.mirrored, points.device)
    apart = (points[:, :, :, others] - points[:, :, :, :, None]).square().mean((1, 5))
    beside, behind = apart[..., :2].mean(3), apart[..., 2]
    ego_phase = _phase_and_level(_loaded(heads.ego_covariance))[0] * heads.has_ego[:, None]
    local = [*beside.sqrt(), *behind.sqrt(), *places]
    local.append((points[0] * ego_phase[:, :, None]).sum(0).mean(2))
    overall = [
        beside[0].mean(1).sqrt(),
        torch.full_like(heads.generic, heads.grid.mirrored),
        heads.generic,
        heads.recorded,
        heads.spacing_deg.clamp(max=45) / 30,
        heads.has_ego,
    ]
    return torch.stack(torch.broadcast_tensors(*local, *(each[:, None] for each in overall)), 2)


def _on_circle(angles: Tensor) -> Tensor:
    return torch.stack([angles.cos(), angles.sin()])


def match(observation: Observation, trust: Tensor, heads: Heads) -> tuple[Tensor, Tensor, Tensor]:
    """Return the matches, the trust behind them, and each direction's traits."""
    levels = [pitch * heads.level for pitch in steering.LEVEL_PITCHES]
    templates = torch.stack([*map(_on_circle, (heads.phase_rad, 2 * heads.phase_rad, *levels))])
    traits = _direction_traits(templates[::2], heads)
    templates[2:] -= templates[2:].mean(3, keepdim=True)

    *trusts, recent_share, background_share = trust.movedim(3, 0).contiguous()
    real, imaginary = phase = observation.phase
    points = [
        phase
        + (2 * recent_share - 1) * observation.recent_phase
        + (2 * background_share - 1) * observation.background_phase,
        torch.stack([real**2 - imaginary**2, 2 * real * imaginary]),
        *(_on_circle(pitch * observation.level) for pitch in steering.LEVEL_PITCHES),
    ]

    def by_row_and_band(values: Tensor) -> Tensor:
        rows = values.unflatten(-2, (-1, FRAMES_PER_ROW)).sum(-2)
        return steering.MATCH_SCALE * rows.unflatten(-1, (BANDS, UNITS // BANDS))

    sums = torch.stack([by_row_and_band(p * t) for p, t in zip(points, trusts, strict=True)])
    matches = torch.einsum("cpsrbu,cpsdbu->srdcb", sums, templates.unflatten(4, (BANDS, -1)))
    totals = torch.cat([by_row_and_band(each).sum(3) for each in trusts], 2)
    return matches.flatten(3), totals, traits
