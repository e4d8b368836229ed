"""Two microphones of any kind and size, and what they make of sound from any direction."""

import math
from dataclasses import dataclass, fields, replace
from functools import cache
from typing import Self

import torch
from torch import Tensor
from torch.fft import irfft
from torch.nn.functional import grid_sample

from earpoint.heads.microphones import HUMAN_HEAD_M, ORTF_M
from earpoint.heads.sphere import SPEED_OF_SOUND_M_S
from earpoint.methods.contract import Grid
from earpoint.methods.steered.candidates import RANGES_M, WIDTHS
from earpoint.methods.steered.layout import SAMPLE_RATE_HZ
from training.average_head import FREQUENCIES_HZ
from training.draw import amplitude, chance, choice, log_uniform, sometimes, uniform
from training.heads import AZIMUTHS_DEG, ELEVATIONS_DEG, HeadBank

KINDS = ("human", "head", "pair", "ortf", "xy", "ms")
HUMAN, HEAD, PAIR, ORTF, XY, MS = range(len(KINDS))
TAPS = 128
_FRONTAL_SHARES = (33, 27, 21, 5.5, 12, 1.5)
_ALL_ROUND_SHARES = (70, 30, 0, 0, 0, 0)


def directions(azimuths_deg: Tensor, elevations_deg: Tensor) -> Tensor:
    """Return (..., 3) unit vectors: ahead, left and up."""
    azimuth, elevation = torch.broadcast_tensors(azimuths_deg.deg2rad(), elevations_deg.deg2rad())
    level = elevation.cos()
    return torch.stack([azimuth.cos() * level, azimuth.sin() * level, elevation.sin()], -1)


def level_azimuths_deg(vectors: Tensor, elevations_deg: Tensor | None = None) -> Tensor:
    """Return the azimuths with the same delay and side, in the plane or at other elevations."""
    sines = vectors[..., 1]
    if elevations_deg is not None:
        sines = sines / elevations_deg.deg2rad().cos()
    lateral_deg = sines.clamp(-1, 1).asin().rad2deg()
    return torch.where(vectors[..., 0] < 0, (360 - lateral_deg) % 360 - 180, lateral_deg)


@cache
def _elevations_deg() -> Tensor:
    return torch.tensor(ELEVATIONS_DEG, dtype=torch.float32)


@dataclass(frozen=True)
class Devices:
    """A batch of devices. Each is a head's shape, faded by `depth`, times two capsules' patterns.

    Attributes
    ----------
    rendered
        The sound was made in a computer, so the microphones are flawless. They are mostly on a
        person, or on a sphere of that size.
    shapes, shares : (devices, n)
        Which of the bank's shapes are blended, and how.
    scale, pitch_scale
        The size against a human head's, for the delay and for everything else.
    depth
        How much of the shape shows: about 1 on a head and 0 on a bare pair.
    omni, axis_rad
        The share of a capsule's pattern that is the same all round, and where the left one faces.
    """

    bank: HeadBank
    kind: Tensor
    rendered: Tensor
    shapes: Tensor
    shares: Tensor
    mirrored: Tensor
    scale: Tensor
    pitch_scale: Tensor
    depth: Tensor
    omni: Tensor
    axis_rad: Tensor
    beaming: Tensor
    skew_s: Tensor
    mismatch: Tensor  # (devices, 2, 3): smooth differences of level and phase between channels

    @classmethod
    def draw(cls, count: int, grid: Grid, bank: HeadBank) -> Self:
        kind = choice(_FRONTAL_SHARES if grid.mirrored else _ALL_ROUND_SHARES, count)
        rendered = chance(0.17 if grid.mirrored else 0.42, count)
        kind = torch.where(rendered & chance(0.7, count), HUMAN, kind)
        on_head, coincident = kind <= HEAD, kind >= XY

        def shape() -> Tensor:
            frontal = torch.where(kind == HUMAN, choice(bank.human, count), choice(bank.any, count))
            frontal = torch.where(
                rendered & chance(0.4, count), choice(bank.sphere, count), frontal
            )
            return frontal if grid.mirrored else choice(bank.all_round, count)

        # Leaning one head towards another, or away from it, makes more heads than were measured.
        blend = sometimes(0.6, uniform(-0.4, 0.4, count)) * ~rendered
        head_m = log_uniform(*RANGES_M["head"] if grid.mirrored else (0.08, 0.23), count)
        ortf_m = sometimes(0.6, log_uniform(*RANGES_M["ortf"], count), ORTF_M)
        size_m = torch.where(kind == PAIR, log_uniform(*RANGES_M["pair"], count), head_m)
        size_m = torch.where(kind == ORTF, ortf_m, size_m)
        size_m = torch.where(kind == HUMAN, HUMAN_HEAD_M * (1 + 0.03 * torch.randn(count)), size_m)
        scale = torch.where(
            coincident, sometimes(0.5, uniform(-0.06, 0.06, count)), size_m / HUMAN_HEAD_M
        )
        warp = (torch.where(kind == HUMAN, 0.03, 0.06) * torch.randn(count)).exp()

        textbook = chance(0.5, count)
        omni = torch.where(
            textbook, 0.5, sometimes(0.12, uniform(0, 0.3, count), uniform(0.3, 0.68, count))
        )
        axis_deg = torch.where(kind == ORTF, 55, 45) + ~textbook * uniform(-13, 18, count)
        return cls(
            bank,
            kind,
            rendered,
            torch.stack([shape(), shape()], 1),
            torch.stack([1 - blend, blend], 1),
            chance(0.5, count),
            scale,
            torch.where(on_head, scale * warp, log_uniform(0.2, 1, count)),
            torch.where(
                on_head,
                1 + 0.07 * torch.randn(count),
                sometimes(0.35, 0.4 * torch.rand(count) ** 2),
            ),
            torch.where(kind >= ORTF, omni, 1),
            axis_deg.deg2rad(),
            sometimes(0.5, uniform(0, 0.3, count)) * (kind >= ORTF),
            4e-6 * torch.randn(count) * ~rendered,
            torch.randn(count, 2, 3)
            * sometimes(0.6, torch.rand(count, 1, 1))
            * ~rendered[:, None, None],
        )

    def tensors(self) -> list[Tensor]:
        return [getattr(self, field.name) for field in fields(self)[1:]]

    def select(self, index: Tensor) -> Self:
        return type(self)(self.bank, *(each[index] for each in self.tensors()))

    def remeasured(self, error: Tensor) -> Self:
        """Return each head as another laboratory would find it, or another of its make."""
        count = len(error)
        return replace(
            self,
            shapes=torch.cat([self.shapes, choice(self.bank.human, count, 1)], 1),
            shares=torch.cat([self.shares * (1 - error[:, None]), error[:, None]], 1),
            scale=self.scale * (1 + 0.02 * error * torch.randn(count)),
            pitch_scale=self.pitch_scale * (1 + 0.06 * error * torch.randn(count)),
        )

    @property
    def width(self) -> Tensor:
        """Side over mid at 45 degrees, against that of cardioids at right angles."""
        figure_eight = (1 - self.omni) * math.sqrt(0.5)
        ratio = (
            figure_eight * self.axis_rad.sin() / (self.omni + figure_eight * self.axis_rad.cos())
        )
        return (3 * ratio).clamp(*WIDTHS)

    def cues(self, vectors: Tensor, hertz: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the delay, the rest of the phase, and both signed gains, as (devices, n, bins).

        `vectors` is (devices, n, 3). The phase is a (2, ...) point, and the gains are (2, ...).
        """
        on_head, depth = (self.kind <= HEAD)[:, None, None], self.depth[:, None, None]
        delay_s, real, imaginary, left_db, right_db = self._shape_at(vectors, hertz)
        bare_s = HUMAN_HEAD_M / SPEED_OF_SOUND_M_S * vectors[..., 1:2]
        delay_s = torch.where(on_head, delay_s[..., :1], bare_s) * self.scale[:, None, None]
        shown = depth.clamp(max=1)
        remainder = torch.stack([1 - shown + shown * real, shown * imaginary])
        common_db = (left_db + right_db) / 2 * shown
        octaves = (hertz.clamp(min=60) / 1000).log2()
        waves = torch.stack([octaves / 3, octaves.cos(), (2 * octaves).sin()])
        level_error_db, phase_error = (self.mismatch @ waves)[:, :, None].unbind(1)
        half_db = (left_db - right_db) / 2 * depth + 0.3 * level_error_db
        delay_s = delay_s + self.skew_s[:, None, None]
        delay_s = delay_s + 0.03 * phase_error / (2 * torch.pi * hertz.clamp(min=60))

        # Real capsules are more directional in the treble.
        omni = (self.omni[:, None] - self.beaming[:, None] * (hertz / 8000 - 0.25))[:, None]
        along = (vectors[..., 0] * self.axis_rad.cos()[:, None])[..., None]
        across = (vectors[..., 1] * self.axis_rad.sin()[:, None])[..., None]
        patterns = omni + (1 - omni) * torch.stack([along + across, along - across])
        gains = patterns * amplitude(torch.stack([common_db + half_db, common_db - half_db]))
        return delay_s, remainder, gains

    def spectra(self, vectors: Tensor, distances_m: Tensor | None = None) -> Tensor:
        """Return (devices, ..., 2, bins) transfer functions for (devices, ..., 3) directions."""
        hertz = torch.linspace(0, SAMPLE_RATE_HZ / 2, TAPS // 2 + 1)
        flat = vectors.flatten(1, -2)
        delay_s, remainder, gains = self.cues(flat, hertz)
        if distances_m is not None:
            # Near by, the nearer ear is louder still, and a head adds to that.
            near = (self.scale.abs()[:, None] * HUMAN_HEAD_M / 2 / distances_m.flatten(1)).clamp(
                max=0.35
            )
            squares = 1 + near**2 + torch.stack([-2 * near, 2 * near]) * flat[..., 1]
            gains = gains * (squares ** -(0.5 + 0.25 * self.depth[:, None]))[..., None]
            delay_s = delay_s * (1 + near**2 * (1 - flat[..., 1] ** 2)).rsqrt()[..., None]
        rest_rad, left_is_far = remainder[1].atan2(remainder[0]), flat[..., 1:2] < 0
        half_rad = torch.pi * hertz * delay_s
        angles = torch.stack(
            [half_rad + rest_rad * left_is_far, -half_rad - rest_rad * ~left_is_far]
        )
        angles = angles - torch.pi * torch.arange(len(hertz))
        gains = gains * ((hertz[-1] - hertz) / 350).clamp(max=1)
        left, right = torch.complex(gains * angles.cos(), gains * angles.sin())
        as_mid_side = (self.kind == MS)[:, None, None]
        both = (
            torch.where(as_mid_side, left + right, left),
            torch.where(as_mid_side, left - right, right),
        )
        return torch.stack(both, 2).view(*vectors.shape[:-1], 2, -1)

    def _shape_at(self, vectors: Tensor, hertz: Tensor) -> tuple[Tensor, ...]:
        """Look each direction up in the nearest measured ring that reaches its lateral angle."""
        rings_deg = _elevations_deg()
        apart_deg = (vectors[..., 2:].clamp(-1, 1).asin().rad2deg() - rings_deg).abs()
        reaches = rings_deg.deg2rad().cos() + 1e-5 >= vectors[..., 1:2].abs()
        ring = torch.where(reaches, apart_deg, 360).argmin(2)
        sign = torch.where(self.mirrored, -1.0, 1.0)[:, None]
        azimuths_deg = sign * level_azimuths_deg(vectors, rings_deg[ring])
        row = ring * len(AZIMUTHS_DEG) + (azimuths_deg + 180) / 360 * (len(AZIMUTHS_DEG) - 1)
        rows = row[:, None] + self.shapes[..., None] * len(ELEVATIONS_DEG) * len(AZIMUTHS_DEG)
        column = hertz * self.pitch_scale[:, None, None, None] / float(FREQUENCIES_HZ[-1])
        atlas = self.bank.atlas
        places = torch.broadcast_tensors(column, rows[..., None] / (atlas.shape[2] - 1))
        points = (2 * torch.stack(places, 4) - 1).view(1, -1, len(hertz), 2)
        found = grid_sample(atlas, points, padding_mode="border", align_corners=True)
        blended = (found.view(5, *places[0].shape) * self.shares[..., None, None]).sum(2)
        delay_s, real, imaginary, left_db, right_db = blended
        common_db, half_db = (left_db + right_db) / 2, (left_db - right_db) / 2 * sign[..., None]
        signed = delay_s * sign[..., None], real, imaginary * sign[..., None]
        return *signed, common_db + half_db, common_db - half_db


def taps_of(spectra: Tensor) -> Tensor:
    """Return impulse responses, faded at both ends."""
    edge = (TAPS / 2 - (torch.arange(TAPS) - TAPS / 2).abs()) / 20
    taps: Tensor = irfft(spectra) * edge.clamp(max=1)
    return taps
