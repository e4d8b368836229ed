"""Training scenes: mixtures from stages, with what the networks should say of them."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn.functional import max_pool1d, pad

from earpoint.heads.microphones import HUMAN_HEAD_M
from earpoint.methods.contract import Grid
from earpoint.methods.steered.layout import HOP_SAMPLES, STEP_DEG
from earpoint.methods.steered.steering import NEPERS_PER_DB
from training import tables
from training.corpus import Corpus
from training.devices import HUMAN, MS, ORTF, XY, Devices
from training.draw import amplitude, chance, choice, log_uniform, sometimes, uniform
from training.frontend import Ego, Observation, Tables, covariances, grid_deg, observe
from training.heads import HeadBank
from training.recording import as_recorded, coded, miswired, shifted
from training.sounds import CLIP_SAMPLES
from training.stages import PLACES, SOURCES, Stages, hop_power, render_stages

HOLD_HOPS = 6
"""A source stays in the target for this long after it was last heard, to bridge syllables."""
_SOURCE_COUNT_SHARES = (18.0, 53.0, 15.0, 11.0, 3.0)
_MOST_SOURCES = len(_SOURCE_COUNT_SHARES) - 1
_CLOSEST_DEG = 14.0
_LEAST_SHARE = 1e-3
_AUDIBLE_SHARE = 0.33


@dataclass(frozen=True)
class Setup:
    """Each scene's true microphones, and what its user tells Earpoint about them."""

    kind: Tensor
    size: Tensor  # the spacing in metres, or a coincident pair's width
    gain_db: Tensor
    miswired: Tensor
    unannounced: Tensor
    announced_head: Tensor
    heard_first: Tensor  # (scenes, hops): those from which the microphones are recognized
    calibrated: Tables

    @property
    def misleading(self) -> Tensor:
        """The channels are no left and right as they stand, so they must give no angle."""
        return self.miswired | (self.kind == MS)


@dataclass(frozen=True)
class Scenes:
    observation: Observation
    ego: Ego
    setup: Setup
    paths_deg: Tensor  # (scenes, sources, hops), folded to the front on a mirrored grid
    present: Tensor  # (scenes, sources, hops)
    shares: Tensor  # (scenes, sources, hops): of the hop's power
    scored: Tensor  # (scenes, hops): false once the clip has ended
    snr_db: Tensor  # (scenes,)

    @property
    def grid(self) -> Grid:
        return self.setup.calibrated.grid

    @property
    def pieces(self) -> int:
        """How many of the scenes were cut from each mixture."""
        return CLIP_SAMPLES // HOP_SAMPLES // self.scored.shape[1]

    def density(self) -> Tensor:
        """Share each source between the two nearest directions, so that their mean is exact."""
        return self._on_grid(self.present).clamp(max=1)

    def salience(self) -> Tensor:
        """Weigh each source by its share of the sound over the last half second."""
        hops = torch.arange(self.shares.shape[2])
        recent = ((hops >= hops[:, None]) & (hops <= hops[:, None] + HOLD_HOPS + 1)).float()
        return self._on_grid(self.present * (self.shares @ (recent / recent.sum(0))))

    def audible(self) -> Tensor:
        """Say whether a source has lately come near the level of all else, as (scenes, hops)."""
        return _held((self.present & (self.shares > _AUDIBLE_SHARE)).any(1, keepdim=True))[:, 0]

    def _on_grid(self, weights: Tensor) -> Tensor:
        nearness = 1 - arc_deg(self.paths_deg[..., None], grid_deg(self.grid)) / STEP_DEG
        return (nearness.clamp(min=0) * weights[..., None]).sum(1)


def _held(flags: Tensor) -> Tensor:
    return max_pool1d(pad(flags.float(), (HOLD_HOPS, 0)), HOLD_HOPS + 1, 1) > 0


def arc_deg(one_deg: Tensor, other_deg: Tensor | float) -> Tensor:
    return ((one_deg - other_deg + 180) % 360 - 180).abs()


def fold_deg(azimuths_deg: Tensor) -> Tensor:
    return 90 - arc_deg(azimuths_deg, 90)


def _cast(stages: Stages, stage: Tensor, grid: Grid) -> tuple[Tensor, Tensor, Tensor]:
    """Choose each scene's places, and return them with their paths and whether they sound."""
    count = len(stage)
    order = torch.rand(count, SOURCES)
    if not grid.mirrored:  # A stage may have twins, at places that come in pairs.
        order = order[:, ::2].repeat_interleave(2, 1) + 1e-3 * torch.rand(count, SOURCES)
    places = order.argsort(1)[:, :_MOST_SOURCES]
    paths_deg = stages.paths_deg[stage[:, None], places]
    if grid.mirrored:
        paths_deg = fold_deg(paths_deg)
    crowded = (arc_deg(paths_deg[:, :, None], paths_deg[:, None]) < _CLOSEST_DEG).float().mean(3)
    wanted = torch.arange(_MOST_SOURCES) < choice(_SOURCE_COUNT_SHARES, count, 1)
    return places, paths_deg, wanted & ~(crowded > 0.3).tril(-1).any(2)


def _snr_db(sources: Tensor) -> Tensor:
    count = len(sources)
    clean_db = sometimes(0.72, uniform(8, 27, count), uniform(27, 65, count))
    return sometimes(0.5, uniform(-7, 8, count), clean_db) + 6 * (sources > 1)


def _noise(stages: Stages, stage: Tensor) -> Tensor:
    count = len(stage)
    background, hiss = (
        shifted(clips[stage], torch.randint(CLIP_SAMPLES, (count,)))
        for clips in (stages.background, stages.hiss)
    )
    only_hiss = torch.rand(count) < torch.where(stages.devices.rendered[stage], 0.3, 0.06)
    share = torch.where(only_hiss, 1, amplitude(uniform(-50, -10, count)))
    return torch.lerp(background, hiss, share[:, None, None])


def _body(stages: Stages, stage: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Return how loud the body's two sounds are now, a recording of them, and which it holds."""
    count = len(stage)
    kind = choice((85, 7.5, 5, 2.5), count)
    has = torch.stack([kind % 2 == 1, kind >= 2], 1)
    balance = has * amplitude(uniform(-8, 8, count, 2))
    now = balance * chance(0.9, count, 2) * amplitude(uniform(-13, 6, count, 1))
    recorded = (stages.body_recorded[stage] * balance[..., None, None]).sum(1)
    floor = amplitude(uniform(-50, -12, count, 1, 1))
    return now, recorded + floor * stages.background[stage], has


def _setup(devices: Devices, scene: Tensor, table: Tables, wrong: Tensor, active: Tensor) -> Setup:
    """Draw the gains and what is known, for each piece of a `scene`."""
    count, kind, table = len(scene), devices.kind[scene], table.select(scene)
    frontal, rendered = table.grid.mirrored, devices.rendered[scene]
    gain_db = sometimes(0.22, uniform(-9, 9, count), 0.6 * torch.randn(count) * ~rendered)
    gain_db = gain_db * ~(rendered & chance(0.8 * frontal, count))
    # Microphones that are placed by level are lost if a gain changes, so theirs stays.
    known_db = (gain_db + 0.3 * torch.randn(count)) * (kind >= ORTF)
    table = replace(table, level=table.level + NEPERS_PER_DB * known_db[:, None, None])
    unannounced = chance(0.52 * frontal, count) | (kind == MS)
    announced_head = ~unannounced & (kind == HUMAN) & chance(0.15 * frontal, count)
    size = torch.where(devices.kind >= XY, devices.width, devices.scale * HUMAN_HEAD_M)
    # A file is heard whole before it is located. A live stream has only its past.
    hops, onset = active.shape[2], active.any(1).byte().argmax(1, keepdim=True)
    live = torch.rand(count, 1) < torch.where(onset > 2, 0.65, 0.25)
    last = torch.where(live, onset + log_uniform(0.6, hops, count, 1), hops)
    first = torch.arange(hops) <= last
    known = unannounced, announced_head, first, table
    return Setup(kind, size[scene], gain_db, wrong[scene], *known)


@torch.no_grad()
def mix_scenes(stages: Stages, stage: Tensor, pieces: int, grid: Grid) -> Scenes:
    """Mix a scene from each given `stage`, and cut it into `pieces` that are heard apart."""
    count = len(stage)
    places, paths_deg, sounding = _cast(stages, stage, grid)
    gains = sounding * amplitude(-9 * torch.rand(count, _MOST_SOURCES) ** 2)
    gains[:, 0] = sounding[:, 0]
    body_gains, body_recorded, on_body = _body(stages, stage)
    hums = chance(0.07, count)
    quiet = on_body.any(1) | hums | (stages.devices.rendered[stage] & chance(0.5, count))
    snr_db = _snr_db(sounding.sum(1)) + quiet * uniform(0, 35, count)

    cast = torch.cat([places, SOURCES + torch.arange(2).expand(count, -1)], 1)
    voices = stages.voices.flatten(0, 1).index_select(0, (stage[:, None] * PLACES + cast).flatten())
    audio = torch.cat([gains, body_gains], 1)[:, None] @ voices.view(*cast.shape, -1)
    audio = audio.view(count, 2, -1) + _noise(stages, stage) * amplitude(-snr_db)[:, None, None]
    hum_gains = amplitude(
        uniform(-38, 0, count, 1, 1)
        + sometimes(0.3, uniform(0, 1, count, 1, 1)) * uniform(-5, 5, count, 2, 1)
    )
    hum = stages.hum[stage] * hum_gains * hums[:, None, None]

    total = hop_power(audio + hum)[:, None] + 1e-12
    direct, wet = (
        power[stage[:, None], places] * gains[..., None] ** 2 / total
        for power in (stages.direct_power, stages.wet_power)
    )
    active = (stages.loud[stage[:, None], places] & sounding[..., None]) | (direct > 0.3)
    audio, wrong = miswired(audio)

    def cut(values: Tensor) -> Tensor:
        return values.reshape(*values.shape[:2], pieces, -1).transpose(1, 2).flatten(0, 1)

    scene = torch.arange(count * pieces) // pieces
    devices = stages.devices.select(stage)
    setup = _setup(devices, scene, tables.calibrated(grid, devices), wrong, cut(active))
    sensitivity = amplitude(torch.stack([setup.gain_db, -setup.gain_db], 1) / 2)[..., None]
    audio, heard, scored = as_recorded(cut(audio) * sensitivity + cut(hum))
    active = cut(active) & heard[:, None] & ~setup.misleading[:, None, None]
    present = _held(active)

    left, right = sensitivity.unbind(1)
    weights = torch.stack([left * left, right * right, left * right, left * right])
    ego_covariance = covariances(body_recorded).mean(2)[:, scene] * weights + 1e-12
    ego = Ego(on_body.any(1)[scene].float(), on_body[scene, 1].float(), ego_covariance)
    observation = observe(coded(covariances(audio)), ego)
    shares = cut(wet).clamp(_LEAST_SHARE, 1)
    return Scenes(observation, ego, setup, cut(paths_deg), present, shares, scored, snr_db[scene])


@torch.no_grad()
def draw_scenes(
    stages: int, per_stage: int, pieces: int, grid: Grid, bank: HeadBank, corpus: Corpus
) -> Scenes:
    stage = torch.arange(stages * per_stage) // per_stage
    return mix_scenes(render_stages(stages, grid, bank, corpus), stage, pieces, grid)
