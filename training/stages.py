"""A stage is one head in one room, with sounds at several places and a background all around.

Rendering is the costly part of a scene, so several scenes are mixed from each stage. Clips are
convolved circularly: what rings on past the end is the echo that is already there at the start.
"""

from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor
from torch.fft import irfft, rfft
from torch.nn.functional import pad

from earpoint.methods.contract import Grid
from earpoint.methods.steered.layout import ROW_SAMPLES, SAMPLE_RATE_HZ
from training.corpus import KINDS, Corpus
from training.draw import amplitude, chance, choice, log_uniform, uniform
from training.heads import HeadBank
from training.rooms import frequencies_hz, reverberation
from training.sounds import CLIP_SAMPLES
from training.syllabus import Syllabus

PLACES = 10  # the last one is the device's own noise
ROWS = CLIP_SAMPLES // ROW_SAMPLES
_BACKGROUND_SOURCES = 4 * PLACES
_HOP = 512
_BLOCKS = CLIP_SAMPLES // _HOP
_FFT_SAMPLES = 2 * _HOP + 128

_SOURCE_SHARES = {
    "speech": 69, "animals": 8, "noise": 2, "noise_bursts": 5, "knocks": 7, "alarm": 5, "music": 3,
    "fan": 1,
}  # fmt: skip
_BACKGROUND_SHARES = {"speech": 56, "noise": 30, "coloured_noise": 14}


@dataclass(frozen=True)
class Stages:
    heads: Tensor  # (stages,)
    generic: Tensor
    voices: Tensor  # (stages, places, 2, samples), at unit power while they sound
    direct_power: Tensor  # (stages, places, rows)
    loud: Tensor  # (stages, places, rows): near the voice's own level
    paths_deg: Tensor  # (stages, places, rows)
    background: Tensor  # (stages, 2, samples), at unit power
    hiss: Tensor


@cache
def _shares(*, background: bool, whistles: bool = False) -> Tensor:
    shares = _BACKGROUND_SHARES if background else {**_SOURCE_SHARES, "whistle": 6 * whistles}
    return torch.tensor([float(shares.get(kind, 0)) for kind in KINDS])


def row_power(audio: Tensor) -> Tensor:
    """Turn (..., 2, samples) into the power that each row's frames see."""
    rows = audio.roll(ROW_SAMPLES // 8, -1).unflatten(-1, (-1, ROW_SAMPLES))
    return rows.norm(dim=-1).square().mean(-2) / ROW_SAMPLES


def _block_spectra(dry: Tensor) -> Tensor:
    blocks = torch.cat([dry, dry[..., :_HOP]], -1).unfold(-1, 2 * _HOP, _HOP)
    spectra: Tensor = rfft(blocks * torch.hann_window(2 * _HOP), _FFT_SAMPLES)
    return spectra


def _overlap_add(spectra: Tensor) -> Tensor:
    first, second, ring = irfft(spectra).split(_HOP, -1)
    added = first + second.roll(1, -2) + pad(ring.roll(2, -2), (0, _HOP - ring.shape[-1]))
    return added.flatten(-2)


def _colouring(*shape: int, depth_db: float) -> Tensor:
    """A random tilt and a random bump."""
    octaves = (frequencies_hz().clamp(min=60) / 1000).log2()
    tilt, bump = depth_db * uniform(-1, 1, 2, *shape, 1) ** 3
    return amplitude(0.5 * tilt * octaves + bump * (octaves + uniform(0, 6.3, *shape, 1)).cos())


def _passband(stages: int) -> Tensor:
    """Low sample rates, lossy files, telephones and small microphones."""
    hertz = frequencies_hz()
    top_hz = torch.where(chance(0.14, stages, 1), uniform(2800, 6000, stages, 1), 7600)
    top_hz = top_hz + 1000 * chance(0.6, stages, 1)
    bottom_hz = torch.where(chance(0.15, stages, 1), uniform(100, 400, stages, 1), 30)
    stop = log_uniform(1e-7, 1e-2, stages, 1)
    low_pass = stop + torch.sigmoid((top_hz - hertz) / uniform(20, 150, stages, 1))
    return low_pass * (1 + (bottom_hz / hertz.clamp(min=1)) ** 6).rsqrt()


class _Paths:
    """Most sources stand still; some walk, and a few sweep past as when the head turns."""

    def __init__(self, stages: int, grid: Grid) -> None:
        shape = stages, PLACES, 1
        behind = chance(0.12 if grid.mirrored else 0.5, *shape)
        lateral_deg = uniform(-94, 94, *shape) if grid.mirrored else uniform(-90, 90, *shape)
        self.centre_deg = torch.where(behind, 180 - lateral_deg, lateral_deg)
        speed_deg_s = torch.where(
            chance(0.8, *shape), uniform(10, 75, *shape), uniform(75, 180, *shape)
        )
        moves = chance(0.2, *shape) & (torch.arange(PLACES)[:, None] < PLACES - 1)
        self._rad_s = log_uniform(0.4, 2.2, *shape)
        self._reach_deg = moves * speed_deg_s / self._rad_s
        self._start_rad = uniform(0, 2 * torch.pi, *shape)

    def at(self, samples: Tensor) -> Tensor:
        from_middle_s = (samples - CLIP_SAMPLES / 2) / SAMPLE_RATE_HZ
        swing = (self._rad_s * from_middle_s + self._start_rad).sin() - self._start_rad.sin()
        return self.centre_deg + self._reach_deg * swing


def _dry_voices(stages: int, corpus: Corpus, whistles: bool) -> Tensor:
    kinds = choice(_shares(background=False, whistles=whistles), stages, PLACES)
    kinds[:, -1] = KINDS.index("fan")
    dry = irfft(rfft(corpus.excerpts(kinds)) * _colouring(stages, PLACES, depth_db=7))
    # Some voices take a turn: they start or stop within the clip.
    position = torch.linspace(0, 1, CLIP_SAMPLES)
    takes_turn = chance(0.35, stages, PLACES, 1) & (torch.arange(PLACES)[:, None] < PLACES - 1)
    start = uniform(-0.4, 0.7, stages, PLACES, 1)
    inside = torch.minimum(
        position - start, start + uniform(0.5, 0.9, stages, PLACES, 1) - position
    )
    gated: Tensor = dry * torch.where(takes_turn, (inside * 800).clamp(0, 1), 1)
    return gated


def _background(taps: Tensor, room: Tensor, corpus: Corpus, syllabus: Syllabus) -> Tensor:
    """Dozens of unrelated sounds, so that one of them now and then stands out, as in life."""
    stages, count = len(taps), _BACKGROUND_SOURCES
    kind = choice(_shares(background=True), stages, 1)
    if syllabus.crowds:
        kind = torch.where(chance(0.5, stages, 1), KINDS.index("speech"), kind)
    dry = corpus.excerpts(kind.expand(-1, count))
    # A crowd or a street is seldom all around, and a head is often turned towards it.
    span_deg = torch.where(chance(0.35, stages, 1), 360, uniform(140, 260, stages, 1))
    middle_deg = uniform(-1, 1, stages, 1) * torch.where(chance(0.6, stages, 1), 25, 180)
    spread = (torch.arange(count) + torch.rand(stages, count)) / count - 0.5
    degrees = (middle_deg + span_deg * spread).long() % 360
    level_db = uniform(0, 3, stages, 1) * (2 * torch.pi * spread).cos()
    level_db += uniform(0, 2, stages, 1) * torch.randn(stages, count)
    sounding = torch.rand(stages, count) < uniform(0.65, 1.6, stages, 1)
    if syllabus.knots:
        knotted = chance(0.65, stages, 1) & (span_deg < 360)
        from_knot_deg = (span_deg * spread + 0.6 * middle_deg.clamp(-25, 25)).abs()
        knot_db = uniform(3, 9, stages, 1) * (-from_knot_deg / uniform(15, 40, stages, 1)).exp()
        level_db = torch.where(knotted, 0.5 * level_db + knot_db, level_db)
        sounding |= knotted
    dry = dry * (sounding * amplitude(level_db))[..., None]
    responses = rfft(taps[torch.arange(stages)[:, None], degrees], _FFT_SAMPLES)
    direct = _overlap_add(torch.einsum("snbf,snef->sebf", _block_spectra(dry), responses))
    echoed = (rfft(dry.view(stages, -1, PLACES, CLIP_SAMPLES).sum(1))[:, :, None] * room).sum(1)
    distant = torch.where(chance(0.2, stages, 1, 1), log_uniform(1, 6, stages, 1, 1), 1)
    field: Tensor = (rfft(direct) + distant * echoed) * _colouring(stages, 1, depth_db=8)
    return field


def _unit_power(audio: Tensor) -> Tensor:
    return audio * (audio.square().mean((-1, -2), keepdim=True) + 1e-12).rsqrt()


def render_stages(
    count: int, grid: Grid, bank: HeadBank, corpus: Corpus, syllabus: Syllabus
) -> Stages:
    heads, generic = bank.choose(count, grid)
    taps, paths = bank.taps[heads], _Paths(count, grid)
    room = reverberation(taps, paths.centre_deg[..., 0])
    passband = _passband(count)[:, None]

    dry = _dry_voices(count, corpus, syllabus.doubt)
    degrees = paths.at(_HOP * torch.arange(1, _BLOCKS + 1)).round().long() % 360
    responses = rfft(taps, _FFT_SAMPLES)[torch.arange(count)[:, None, None], degrees]
    direct = _overlap_add(_block_spectra(dry)[:, :, None] * responses.transpose(2, 3))
    wet = rfft(direct) + rfft(dry)[:, :, None] * room
    # A fan inside the head also reaches one microphone through the structure.
    rattle = _colouring(count, depth_db=8) * (12j * (_colouring(count, depth_db=3)).log()).exp()
    wet[:, -1, 0] *= torch.where(chance(0.5, count, 1), rattle, 1)
    voices = irfft(wet * passband[:, None])

    direct_power, wet_power = row_power(direct), row_power(voices)
    loud = direct_power > 0.01 * direct_power.amax(2, keepdim=True)
    level = (wet_power * loud).sum(2, keepdim=True) / loud.sum(2, keepdim=True).clamp(min=1) + 1e-9
    # What the passband removed is no source, however loud it was.
    audible = level > 1e-2 * direct_power.mean(2, keepdim=True) + 1e-6
    hiss = rfft(torch.randn(count, 2, CLIP_SAMPLES)) * _colouring(count, 1, depth_db=6)
    return Stages(
        heads,
        generic,
        voices * (audible * level.rsqrt())[..., None],
        torch.minimum(direct_power, wet_power) * audible / level,
        loud & audible,
        paths.at(ROW_SAMPLES * torch.arange(ROWS)).round(),
        _unit_power(irfft(_background(taps, room, corpus, syllabus) * passband)),
        _unit_power(irfft(hiss * passband)),
    )
