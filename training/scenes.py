"""Training scenes: mixtures from stages, with the density that the network should give."""

from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor
from torch.nn.functional import max_pool1d, pad

from earpoint.methods.contract import Grid
from earpoint.methods.steered.layout import ROW_SAMPLES, STEP_DEG
from training.corpus import Corpus
from training.draw import amplitude, chance, choice, uniform
from training.frontend import Heads, Observation, covariances, observe
from training.heads import HeadBank
from training.sounds import CLIP_SAMPLES
from training.stages import PLACES, Stages, render_stages, row_power
from training.syllabus import Syllabus

SCENES_PER_STAGE = 10
HOLD_ROWS = 6
"""A source stays in the target for this long after it was last heard, to bridge syllables."""
_SOURCE_COUNT_SHARES = (14.0, 55.0, 16.0, 12.0, 3.0)
_MOST_SOURCES = len(_SOURCE_COUNT_SHARES) - 1
_CLOSEST_DEG = 14.0


@dataclass(frozen=True)
class Scenes:
    observation: Observation
    heads: Heads
    paths_deg: Tensor  # (scenes, sources, rows), folded to the front on a mirrored grid
    present: Tensor  # (scenes, sources, rows)
    scored: Tensor  # (scenes, rows): false once the clip has ended
    snr_db: Tensor  # (scenes,)

    def density(self) -> Tensor:
        """Share each source between the two nearest directions, so that their mean is exact."""
        azimuths_deg = self.heads.grid.azimuths_deg
        grid_deg = float(azimuths_deg[0]) + STEP_DEG * torch.arange(len(azimuths_deg))
        shares = (1 - arc_deg(self.paths_deg[..., None], grid_deg) / STEP_DEG).clamp(min=0)
        return (shares * self.present[..., None]).sum(1).clamp(max=1)


def arc_deg(one_deg: Tensor, other_deg: Tensor) -> Tensor:
    return ((one_deg - other_deg + 180) % 360 - 180).abs()


@cache
def _source_count_shares() -> Tensor:
    return torch.tensor(_SOURCE_COUNT_SHARES)


def _cast(stages: Stages, stage: Tensor, grid: Grid) -> tuple[Tensor, Tensor, Tensor]:
    """Choose each scene's places, and return them with their paths and whether they sound."""
    count = len(stage)
    places = torch.rand(count, PLACES - 1).argsort(1)[:, :_MOST_SOURCES]
    paths_deg = stages.paths_deg[stage[:, None], places]
    if grid.mirrored:
        paths_deg = 90 - arc_deg(paths_deg, torch.full((), 90))
    crowded = (arc_deg(paths_deg[:, :, None], paths_deg[:, None]) < _CLOSEST_DEG).float().mean(3)
    wanted = torch.arange(_MOST_SOURCES) < choice(_source_count_shares(), count, 1)
    return places, paths_deg, wanted & ~(crowded > 0.3).tril(-1).any(2)


def _snr_db(sources: Tensor) -> Tensor:
    count, draw = len(sources), torch.rand(len(sources))
    clean_db = torch.where(draw < 0.86, uniform(8, 27, count), uniform(27, 65, count))
    return torch.where(draw < 0.55, uniform(-7, 8, count), clean_db) + 6 * (sources > 1)


def _shifted(clips: Tensor, stage: Tensor) -> Tensor:
    """Start each scene's copy of its stage's clip somewhere else."""
    windows = torch.cat([clips, clips], 2).unfold(2, CLIP_SAMPLES, 1)
    return windows[stage, :, torch.randint(CLIP_SAMPLES, stage.shape)]


def _as_recorded(audio: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Clip, scale, and cut off ends. Return the audio, and the rows that are heard and scored."""
    count, _, samples = audio.shape
    ceiling = audio.abs().amax((1, 2), keepdim=True)
    ceiling = ceiling * torch.where(chance(0.03, count, 1, 1), uniform(0.1, 0.7, count, 1, 1), 1)
    audio = audio.clamp(-ceiling, ceiling) * amplitude(uniform(-60, 0, count, 1, 1)) / ceiling
    start = chance(0.06, count, 1) * uniform(0, 0.4 * samples, count, 1)
    end = (
        samples - (chance(0.3, count, 1) * uniform(0, min(0.6 * samples, 12_000), count, 1)).long()
    )
    index = torch.arange(samples)
    audio = audio * (index >= start)[:, None]
    last = audio.gather(2, (end[:, None] - 1).expand(-1, 2, -1))
    row_starts = index[::ROW_SAMPLES]
    heard = row_starts + 0.75 * ROW_SAMPLES > start
    return torch.where((index < end)[:, None], audio, last), heard, row_starts < end


def mix_scenes(
    stage_count: int,
    pieces: int,
    grid: Grid,
    bank: HeadBank,
    corpus: Corpus,
    syllabus: Syllabus,
) -> Scenes:
    """Render scenes, and cut each into `pieces` that the network hears as separate clips."""
    stages = render_stages(stage_count, grid, bank, corpus, syllabus)
    stage = torch.arange(stage_count).repeat_interleave(SCENES_PER_STAGE)
    count = len(stage)
    places, paths_deg, sounding = _cast(stages, stage, grid)
    if syllabus.crowds:
        sounding &= chance(0.58, count, 1)
    gains = sounding * amplitude(-9 * torch.rand(count, _MOST_SOURCES) ** 2)
    gains[:, 0] = sounding[:, 0]
    snr_db = _snr_db(sounding.sum(1))

    has_ego = chance(0.14, count)
    by_place = torch.zeros(count, PLACES).scatter(1, places, gains)
    by_place[:, -1] = has_ego * chance(0.9, count) * amplitude(uniform(-18, 9, count))
    snr_db = snr_db + has_ego * uniform(0, 35, count)
    audio = torch.bmm(by_place.view(stage_count, -1, PLACES), stages.voices.flatten(2))
    hiss_share = torch.where(chance(0.08, count), 1, amplitude(uniform(-50, -10, count)))[
        :, None, None
    ]
    noise = torch.lerp(_shifted(stages.background, stage), _shifted(stages.hiss, stage), hiss_share)
    audio = audio.view(count, 2, -1) + noise * amplitude(-snr_db)[:, None, None]

    direct = stages.direct_power[stage[:, None], places] * gains[..., None] ** 2
    stands_out = direct > 0.3 * row_power(audio)[:, None]
    active = (stages.loud[stage[:, None], places] & sounding[..., None]) | stands_out
    # Reversed wiring must not give an angle, even before the stream's check has caught it.
    inverted = chance(0.015, count, 1, 1)
    audio[:, :1] *= 1 - 2 * inverted

    def cut(values: Tensor) -> Tensor:
        return values.unflatten(2, (pieces, -1)).transpose(1, 2).flatten(0, 1)

    audio, heard, scored = _as_recorded(cut(audio))
    active = cut(active & ~inverted) & heard[:, None]
    present = max_pool1d(pad(active.float(), (HOLD_ROWS, 0)), HOLD_ROWS + 1, 1) > 0

    of_piece = stage.repeat_interleave(pieces)
    ego_recording = (
        stages.voices[:, -1] + amplitude(uniform(-50, -12, stage_count, 1, 1)) * stages.hiss
    )
    heads = bank.tables(
        stages.heads[of_piece],
        stages.generic[of_piece],
        grid,
        has_ego.repeat_interleave(pieces),
        covariances(ego_recording).mean(2)[:, of_piece] + 1e-12,
    )
    snr_db = snr_db.repeat_interleave(pieces)
    return Scenes(observe(audio, heads), heads, cut(paths_deg), present, scored, snr_db)
