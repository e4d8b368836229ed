"""A stage is one device in one room, with sounds at several places and a background all around.

Rendering is the costly part of a scene, so several scenes are mixed from each stage. Clips are
convolved circularly: what rings on past the end is the echo that is already there at the start.
"""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.fft import irfft, rfft
from torch.nn.functional import interpolate, pad

from earpoint.methods.contract import Grid
from earpoint.methods.steered.layout import HOP_SAMPLES, SAMPLE_RATE_HZ
from training.corpus import KINDS, Corpus, kinds
from training.devices import TAPS, Devices, directions, level_azimuths_deg, taps_of
from training.draw import amplitude, chance, log_uniform, sometimes, uniform
from training.heads import HeadBank
from training.rooms import frequencies_hz, reverberation, stretched
from training.sounds import CLIP_SAMPLES

SOURCES = 8
PLACES = SOURCES + 2
"""After the sources come two on the device's body: a steady one, and one that comes and goes."""
_SECOND = torch.arange(PLACES)[:, None] % 2 == 1  # of each pair of places
_BACKGROUND_SOURCES = 4 * PLACES
_BLOCK_SAMPLES = 512
_BLOCKS = CLIP_SAMPLES // _BLOCK_SAMPLES
_GUSTS = 8
_FFT_SAMPLES = 2 * _BLOCK_SAMPLES + 128

_SOURCE_SHARES = {
    "speech": 52, "synthetic_speech": 3, "voices": 9, "animals": 6, "sounds": 10, "noise": 1,
    "noise_bursts": 3, "knocks": 5, "alarm": 7, "music": 2, "fan": 1, "whistle": 2.5, "sweep": 7,
    "servo": 0.5, "coloured_noise": 2,
}  # fmt: skip
_BODY_SHARES = {"servo": 45, "speech": 30, "sounds": 10, "music": 5, "alarm": 5, "knocks": 5}
_BACKGROUND_SHARES = {"speech": 60, "noise": 24, "coloured_noise": 12, "sounds": 3, "fan": 2}
_AMONG_SHARES = {"sounds": 5, "fan": 2, "music": 1, "noise_bursts": 1, "noise": 2, "speech": 2}
_HUM_SHARES = {"buzz": 55, "coloured_noise": 45}


@dataclass(frozen=True)
class Stages:
    devices: Devices
    voices: Tensor  # (stages, places, 2, samples), at unit power while they sound
    direct_power: Tensor  # (stages, places, hops)
    wet_power: Tensor
    loud: Tensor  # (stages, places, hops): near the voice's own level
    paths_deg: Tensor  # (stages, places, hops)
    body_recorded: Tensor  # (stages, 2, 2, samples): the body's sounds, often in another room
    background: Tensor  # (stages, 2, samples), at unit power
    hiss: Tensor
    hum: Tensor  # (stages, 1, samples): electrical, so the same in both channels


def hop_power(audio: Tensor) -> Tensor:
    """Turn (..., 2, samples) into the power that each hop's frames see."""
    hops: Tensor = audio.roll(HOP_SAMPLES // 8, -1).unflatten(-1, (-1, HOP_SAMPLES))
    return hops.square().mean((-3, -1))


def _block_spectra(dry: Tensor) -> Tensor:
    blocks = torch.cat([dry, dry[..., :_BLOCK_SAMPLES]], -1).unfold(
        -1, 2 * _BLOCK_SAMPLES, _BLOCK_SAMPLES
    )
    spectra: Tensor = rfft(blocks * torch.hann_window(2 * _BLOCK_SAMPLES), _FFT_SAMPLES)
    return spectra


def _overlap_add(spectra: Tensor) -> Tensor:
    first, second, ring = irfft(spectra).split(_BLOCK_SAMPLES, -1)
    added: Tensor = (
        first + second.roll(1, -2) + pad(ring.roll(2, -2), (0, _BLOCK_SAMPLES - ring.shape[-1]))
    )
    return added.flatten(-2)


def _colouring(*shape: int, depth_db: float) -> Tensor:
    """A random tilt and a random bump."""
    octaves = (frequencies_hz(513).clamp(min=60) / 1000).log2()
    tilt, bump = depth_db * uniform(-1, 1, 2, *shape, 1) ** 3
    gain_db = 0.5 * tilt * octaves + bump * (octaves + uniform(0, 6.3, *shape, 1)).cos()
    return stretched(amplitude(gain_db))


def _passband(stages: int) -> Tensor:
    """Low sample rates, lossy files, telephones and small microphones."""
    hertz = frequencies_hz()
    top_hz = sometimes(0.14, uniform(2800, 6000, stages, 1), 7600) + 1000 * chance(0.6, stages, 1)
    bottom_hz = sometimes(0.15, uniform(100, 400, stages, 1), 30)
    stop = log_uniform(1e-7, 1e-2, stages, 1)
    low_pass = stop + torch.sigmoid((top_hz - hertz) / uniform(20, 150, stages, 1))
    return low_pass * (1 + (bottom_hz / hertz.clamp(min=1)) ** 6).rsqrt()


class _Paths:
    """Most sources stand still; some walk, and a few sweep past as when the head turns."""

    def __init__(self, rendered: Tensor, grid: Grid) -> None:
        stages = len(rendered)
        shape = stages, PLACES, 1
        is_source = torch.arange(PLACES)[:, None] < SOURCES
        behind = chance(0.1 if grid.mirrored else 0.5, *shape)
        lateral_deg = uniform(-94, 94, *shape) if grid.mirrored else uniform(-90, 90, *shape)
        # Dead ahead of flawless microphones, both channels are all but the same, as hum is.
        lateral_deg = lateral_deg * ~(rendered[:, None, None] & chance(0.15, *shape))
        centre_deg = torch.where(behind, 180 - lateral_deg, lateral_deg)
        # A talker may hand over to one at the twin, who must not be given the first one's side.
        self.paired = chance(0.2 * (not grid.mirrored), stages, 1, 1) & is_source
        twin_deg = (360 - centre_deg.roll(1, 1) + 4 * torch.randn(shape)) % 360 - 180
        self._centre_deg = torch.where(self.paired & _SECOND, twin_deg, centre_deg)
        # Rendered sound mostly comes through responses from the plane, at a single distance.
        self.plain = rendered[:, None, None] & chance(0.7, stages, 1, 1)
        tilt_deg = sometimes(0.5, 4 * torch.randn(shape)) * ~self.plain
        # Height imitates the cues of front and back, so a table with sides must meet it often.
        raised = 0.18 if grid.mirrored else 0.5
        self._elevation_deg = sometimes(raised, uniform(-35, 55, *shape), tilt_deg)
        far_m = log_uniform(0.8, 3.2, stages, 1, 1) * uniform(0.8, 1.25, *shape)
        self.distances_m = sometimes(0.1, uniform(0.3, 0.8, *shape), far_m)
        on_body = ~is_source & chance(0.6, *shape)
        self.distances_m = torch.where(on_body, uniform(0.1, 0.5, *shape), self.distances_m)

        speed_deg_s = sometimes(0.8, uniform(10, 75, *shape), uniform(75, 180, *shape))
        self._rad_s = log_uniform(0.4, 2.2, *shape)
        self._reach_deg = (chance(0.2, *shape) & is_source) * speed_deg_s / self._rad_s
        self._start_rad = uniform(0, 2 * torch.pi, *shape)

    def at(self, samples: Tensor) -> Tensor:
        """Return (stages, places, times, 3) directions."""
        from_middle_s = (samples - CLIP_SAMPLES / 2) / SAMPLE_RATE_HZ
        swing = (self._rad_s * from_middle_s + self._start_rad).sin() - self._start_rad.sin()
        return directions(self._centre_deg + self._reach_deg * swing, self._elevation_deg)


def _dry_voices(paired: Tensor, corpus: Corpus) -> Tensor:
    stages = len(paired)
    chosen = [kinds(_SOURCE_SHARES, stages, SOURCES), kinds({"fan": 1}, stages, 1)]
    excerpts = corpus.excerpts(torch.cat([*chosen, kinds(_BODY_SHARES, stages, 1)], 1))
    dry: Tensor = irfft(rfft(excerpts) * _colouring(stages, PLACES, depth_db=7))
    # Some voices take a turn: they start or stop within the clip.
    position = torch.linspace(0, 1, CLIP_SAMPLES)
    opens_quiet = chance(0.2, stages, 1, 1)
    takes_turn = chance(0.3, stages, PLACES, 1) | opens_quiet
    takes_turn &= torch.arange(PLACES)[:, None] < SOURCES
    start = torch.where(
        opens_quiet, uniform(0.05, 0.4, stages, PLACES, 1), uniform(-0.4, 0.7, stages, PLACES, 1)
    )
    end = start + uniform(0.5, 0.9, stages, PLACES, 1)
    handover = uniform(0.2, 0.85, stages, 1, 1)
    start = torch.where(paired, torch.where(_SECOND, handover, -1), start)
    end = torch.where(paired, torch.where(_SECOND, 2, handover), end)
    inside = torch.minimum(position - start, end - position)
    return dry * torch.where(takes_turn | paired, (inside * 800).clamp(0, 1), 1)


def _background(devices: Devices, room: Tensor, corpus: Corpus) -> Tensor:
    """Dozens of unrelated sounds, so that one of them now and then stands out, as in life."""
    stages, count = len(room), _BACKGROUND_SOURCES
    usual = kinds(_BACKGROUND_SHARES, stages, 1)
    # A street or a station has other sounds among the usual one.
    other = torch.rand(stages, count) < sometimes(0.3, uniform(0, 0.4, stages, 1))
    dry = corpus.excerpts(torch.where(other, kinds(_AMONG_SHARES, stages, count), usual))
    # A crowd or a street is seldom all around, and a head is often turned towards it.
    span_deg = sometimes(0.65, uniform(140, 260, stages, 1), 360)
    middle_deg = uniform(-1, 1, stages, 1) * torch.where(chance(0.6, stages, 1), 25, 180)
    spread = (torch.arange(count) + torch.rand(stages, count)) / count - 0.5
    level_db = uniform(0, 3, stages, 1) * (2 * torch.pi * spread).cos()
    level_db += uniform(0, 2, stages, 1) * torch.randn(stages, count)
    # It may be loudest in one part, which is still no source.
    knotted = chance(0.6, stages, 1) & (span_deg < 360)
    from_knot_deg = (span_deg * spread + 0.6 * middle_deg.clamp(-25, 25)).abs()
    knot_db = uniform(3, 9, stages, 1) * (-from_knot_deg / uniform(15, 40, stages, 1)).exp()
    level_db = torch.where(knotted, 0.5 * level_db + knot_db, level_db)
    sounding = knotted | (torch.rand(stages, count) < uniform(0.65, 1.6, stages, 1))
    dry = dry * (sounding * amplitude(level_db - 4 * other))[..., None]
    # Traffic, wind and machines swell and fade, each by itself. Voices do so already.
    gusts_db = sometimes(0.6, uniform(0, 5, stages, 1, 1)) * torch.randn(stages, count, _GUSTS)
    gusts_db = gusts_db * (usual != KINDS.index("speech"))[..., None]
    gusts = amplitude(interpolate(gusts_db, _BLOCKS, mode="linear"))[..., None]

    elevations_deg = sometimes(0.4, uniform(0, 30, stages, 1)) * torch.randn(stages, count)
    vectors = directions(middle_deg + span_deg * spread, elevations_deg)
    # One bright voice can own the treble of a crowd without being any louder than the others.
    octaves = (frequencies_hz(TAPS // 2 + 1).clamp(min=500) / 500).log2()
    tilts_db = sometimes(0.7, uniform(0.5, 2.2, stages, 1, 1, 1)) * torch.randn(stages, count, 1, 1)
    spectra = devices.spectra(vectors) * amplitude(tilts_db * octaves)
    responses = rfft(taps_of(spectra), _FFT_SAMPLES)
    direct = _overlap_add(torch.einsum("snbf,snef->sebf", _block_spectra(dry) * gusts, responses))
    groups = rfft(dry.view(stages, -1, SOURCES, CLIP_SAMPLES).sum(1))
    echoed = (groups[:, :, None] * room[:, :SOURCES]).sum(1)
    distant = sometimes(0.2, log_uniform(1, 6, stages, 1, 1), 1)
    field: Tensor = (rfft(direct) + distant * echoed) * _colouring(stages, 1, depth_db=8)
    return field


def _unit_power(audio: Tensor) -> Tensor:
    return audio * (audio.square().mean((-1, -2), keepdim=True) + 1e-12).rsqrt()


def render_stages(count: int, grid: Grid, bank: HeadBank, corpus: Corpus) -> Stages:
    devices = Devices.draw(count, grid, bank)
    paths = _Paths(devices.rendered, grid)
    vectors = paths.at(_BLOCK_SAMPLES * torch.arange(_BLOCKS + 1))
    # A talker may stand just where the fan is.
    by_fan = chance(0.25, count, 1, 1) & (torch.arange(PLACES)[:, None] == 0)
    vectors = torch.where(by_fan[..., None], vectors[:, SOURCES, None], vectors)
    distances_m = torch.where(by_fan, paths.distances_m[:, SOURCES, None], paths.distances_m)
    room = reverberation(devices, vectors[:, :, _BLOCKS // 2], distances_m[..., 0])
    room = torch.where(by_fan[..., None], room[:, SOURCES, None], room)
    passband = _passband(count)[:, None]

    dry = _dry_voices(paths.paired, corpus)
    heard_m = torch.where(paths.plain & (distances_m > 0.8), torch.inf, distances_m)
    spectra = devices.spectra(vectors[:, :, 1:], heard_m.expand(-1, -1, _BLOCKS))
    responses = rfft(taps_of(spectra), _FFT_SAMPLES).transpose(2, 3)
    direct = _overlap_add(_block_spectra(dry)[:, :, None] * responses)
    dry_spectra, direct_spectra = rfft(dry)[:, :, None], rfft(direct)
    wet = direct_spectra + dry_spectra * room
    other_room = room[:, 1:3] * distances_m[:, SOURCES:, None].clamp(max=1)
    moved = direct_spectra[:, SOURCES:] + dry_spectra[:, SOURCES:] * other_room
    recorded = torch.where(chance(0.5, count, 1, 1, 1), moved, wet[:, SOURCES:])
    # What sounds inside the head also reaches one microphone through the structure.
    rattle = torch.polar(
        _colouring(count, 2, depth_db=8), 12 * _colouring(count, 2, depth_db=3).log()
    )
    rattle = 1 + (rattle - 1) * chance(0.4, count, 2, 1)
    wet[:, SOURCES:, 0] *= rattle
    recorded[:, :, 0] *= rattle
    voices = irfft(wet * passband[:, None])

    direct_power, wet_power = hop_power(direct), hop_power(voices)
    loud = direct_power > 0.01 * direct_power.amax(2, keepdim=True)
    level = (wet_power * loud).sum(2, keepdim=True) / loud.sum(2, keepdim=True).clamp(min=1) + 1e-9
    # What the passband removed is no source, however loud it was.
    audible = level > 1e-2 * direct_power.mean(2, keepdim=True) + 1e-6
    hiss = rfft(torch.randn(count, 2, CLIP_SAMPLES)) * _colouring(count, 1, depth_db=6)
    recorded = recorded * passband[:, None] * _colouring(count, 2, 1, depth_db=3)
    return Stages(
        devices,
        voices * (audible * level.rsqrt())[..., None],
        torch.minimum(direct_power, wet_power) * audible / level,
        wet_power * audible / level,
        loud & audible,
        level_azimuths_deg(vectors[:, :, : _BLOCKS : HOP_SAMPLES // _BLOCK_SAMPLES]),
        _unit_power(irfft(recorded)),
        _unit_power(irfft(_background(devices, room, corpus) * passband)),
        _unit_power(irfft(hiss * passband)),
        _unit_power(irfft(rfft(corpus.excerpts(kinds(_HUM_SHARES, count, 1))) * passband)),
    )
