"""Simulated rooms: mirror images of the source in a box, and a diffuse tail after them."""

from functools import cache
from itertools import product

import torch
from torch import Tensor
from torch.fft import rfft
from torch.nn.functional import interpolate

from earpoint.heads.sphere import SPEED_OF_SOUND_M_S
from earpoint.methods.steered.layout import SAMPLE_RATE_HZ
from training.devices import HEAD, TAPS, Devices, directions, taps_of
from training.draw import amplitude, chance, log_uniform, sometimes, uniform
from training.sounds import CLIP_SAMPLES

BINS = CLIP_SAMPLES // 2 + 1
_EARLY_SAMPLES = 2048
_TAIL_SAMPLES = CLIP_SAMPLES // 2
_MOST_BOUNCES = 3
_DIFFUSE_DIRECTIONS = 256


def frequencies_hz(bins: int = BINS) -> Tensor:
    return torch.linspace(0, SAMPLE_RATE_HZ / 2, bins)


def stretched(values: Tensor) -> Tensor:
    """Interpolate a smooth spectrum up to a clip's bins."""
    flat = values.reshape(-1, 1, 1, values.shape[-1])
    fine: Tensor = interpolate(flat, (1, BINS), mode="bilinear", align_corners=True)
    return fine.view(*values.shape[:-1], BINS)


def reverberation(devices: Devices, vectors: Tensor, distances_m: Tensor) -> Tensor:
    """Return all but the direct sound, as (rooms, places, 2, bins) transfer functions.

    There is one room for each device. `vectors` is (rooms, places, 3).
    """
    rooms, places = distances_m.shape
    t60_s = sometimes(0.82, uniform(0.15, 1.0, rooms), log_uniform(0.8, 5, rooms))
    # Small devices stand on desks and shelves and in cars, where every echo comes sooner.
    cramped = chance(0.1, rooms) | ((devices.kind == HEAD) & chance(0.3, rooms))
    size = torch.where(cramped, uniform(0.3, 0.9, rooms), 1)
    echoes = rfft(_early_echoes(devices, vectors, distances_m, t60_s, size), CLIP_SAMPLES)
    tail = _tail(devices, places, t60_s * size, size) * distances_m.clamp(max=1)[..., None, None]
    # A mouth or a loudspeaker that faces the microphones sends less to the walls.
    facing = amplitude(sometimes(0.5, uniform(-10, 0, rooms, 1, 1, 1)))
    anechoic = torch.rand(rooms) < torch.where(devices.rendered, 0.65, 0.06)
    reverberant: Tensor = (echoes + tail) * facing * ~anechoic[:, None, None, None]
    return reverberant


@cache
def _image_orders() -> Tensor:
    orders = product(range(-_MOST_BOUNCES, _MOST_BOUNCES + 1), repeat=3)
    return torch.tensor([each for each in orders if 0 < sum(map(abs, each)) <= _MOST_BOUNCES])


def _turned(vectors: Tensor, angle_rad: Tensor) -> Tensor:
    ahead, left, up = vectors.unbind(-1)
    cosine, sine = angle_rad.cos(), angle_rad.sin()
    return torch.stack([ahead * cosine - left * sine, ahead * sine + left * cosine, up], -1)


def _images(vectors: Tensor, distances_m: Tensor, t60_s: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Return each echo's direction, gain and delay, as (rooms, places, images)."""
    rooms, orders = len(vectors), _image_orders()
    turn = sometimes(0.65, uniform(0, 2 * torch.pi, rooms, 1))
    source = _turned(distances_m[..., None] * vectors, turn)

    walls = log_uniform(0.9, 6, 2, rooms, 1, 3) * t60_s.clamp(min=0.7)[:, None, None] ** 0.7
    walls[0, ..., 2] = sometimes(0.15, uniform(0.1, 0.8, rooms, 1), uniform(1, 1.9, rooms, 1))
    walls[1, ..., 2] = log_uniform(0.8, 3, rooms, 1) * t60_s.clamp(min=1)[:, None]
    clearance = 0.1 + 0.3 * (torch.arange(3) < 2)
    low = torch.minimum(-walls[0], source - clearance)[:, :, None]
    high = torch.maximum(walls[1], source + clearance)[:, :, None]
    source = source[:, :, None]
    once = 2 * torch.where(orders > 0, high, low) - source
    odd = orders % 2
    images = torch.where(odd == 1, once, source) + (orders - odd * orders.sign()) * (high - low)
    path_m = images.norm(dim=3)

    kept = sometimes(0.75, uniform(0.25, 1, rooms, 1, 1, 1), 0.95)
    kept = uniform(0, 1, 2, rooms, 1, 1, 3) ** (1 - kept) * uniform(0.55, 0.95, rooms, 1, 1, 1)
    bounces = torch.stack([(orders.abs() + side) // 2 for side in (orders < 0, orders > 0)])
    gain = (kept.clamp(min=0.1).log() * bounces[:, None, None]).sum((0, 4)).exp()
    # A talker who faces away sends more to the walls than to the microphones.
    gain = gain * sometimes(0.08, uniform(1, 1.6, *distances_m.shape, 1), 1)
    delay_s = (path_m - distances_m[..., None]) / SPEED_OF_SOUND_M_S
    heading = _turned(images / path_m[..., None], -turn[..., None])
    return heading, gain * distances_m[..., None] / path_m, delay_s


def _early_echoes(
    devices: Devices, vectors: Tensor, distances_m: Tensor, t60_s: Tensor, size: Tensor
) -> Tensor:
    rooms, places = distances_m.shape
    heading, gain, delay_s = _images(vectors, distances_m, t60_s)
    hardness = sometimes(0.25, uniform(1, 20, rooms, 1, 1), 1)
    corner_hz = log_uniform(1200, 20_000, *gain.shape) * hardness

    # One hard wall, window or whiteboard can answer nearly as loudly as the source.
    one = rooms, places, 1
    wall = directions(uniform(-180, 180, *one), 8 * torch.randn(one))
    heading = torch.cat([heading, wall], 2)
    gain = torch.cat([gain, sometimes(0.1, uniform(0.35, 0.9, *one))], 2)
    delay_s = torch.cat([delay_s * size[:, None, None], log_uniform(0.003, 0.06, *one)], 2)
    corner_hz = torch.cat([corner_hz, log_uniform(6000, 100_000, *one)], 2)

    start = (delay_s * SAMPLE_RATE_HZ).long()
    gain = gain * (start < _EARLY_SAMPLES - TAPS)
    dulled = gain[..., None] / (1 + 1j * frequencies_hz(TAPS // 2 + 1) / corner_hz[..., None])
    taps = taps_of(devices.spectra(heading) * dulled[:, :, :, None]).transpose(2, 3).flatten(3)
    index = (start.clamp(0, _EARLY_SAMPLES - TAPS)[..., None] + torch.arange(TAPS)).flatten(2)
    echoes = torch.zeros(rooms, places, 2, _EARLY_SAMPLES)
    return echoes.scatter_add_(3, index[:, :, None].expand_as(taps), taps)


def _tail(devices: Devices, places: int, t60_s: Tensor, size: Tensor) -> Tensor:
    rooms = len(t60_s)
    times_s = (torch.arange(_TAIL_SAMPLES) - TAPS / 2) / SAMPLE_RATE_HZ
    start_s = log_uniform(0.002, 0.02, rooms, 1) * size[:, None]
    build_up = (times_s - start_s) / log_uniform(0.003, 0.04, rooms, 1) / size[:, None]
    low_and_high_t60_s = torch.stack([t60_s, t60_s.clamp(max=2) * uniform(0.45, 1, rooms)])
    envelopes = build_up.clamp(0, 1) * amplitude(-60 * times_s / low_and_high_t60_s[..., None])
    envelopes = envelopes / envelopes.norm(dim=2, keepdim=True)
    noise = torch.randn(rooms, places, 2, _TAIL_SAMPLES)
    low, high = rfft(noise * envelopes[:, :, None, None], CLIP_SAMPLES)

    hertz = frequencies_hz()
    tail = low + (high - low) * (hertz / 5000).clamp(max=1)
    # Sources beam their treble and walls soak it up, so the tail is duller than the direct sound.
    tilt_db = uniform(-13, 1, rooms, 1, 1) * (hertz / 8000) ** uniform(0.4, 1, rooms, 1, 1)
    level_db = uniform(-13, 4, rooms, 1, 1) + 3 * t60_s.log()[:, None, None].clamp(min=-1)
    gain = amplitude(level_db + tilt_db + uniform(-1.5, 1.5, rooms, places, 1))
    return _diffuse(devices, tail * gain[:, :, None])


def _diffuse(devices: Devices, independent: Tensor) -> Tensor:
    """Mix two unrelated signals to cohere as an uneven field does at each device.

    Late sound lasts longest along the floor, and between two walls that face each other.
    """
    rooms, index = len(independent), torch.arange(_DIFFUSE_DIRECTIONS)
    up = (2 * index + 1) / _DIFFUSE_DIRECTIONS - 1
    around_deg = 137.508 * index + uniform(0, 360, rooms, 1)
    unevenness = -(uniform(0, 2, rooms, 1) ** 2) * up**2
    for turns, most in ((1, 0.8), (2, 0.6)):
        angle_rad = turns * around_deg.deg2rad() + uniform(0, 2 * torch.pi, rooms, 1)
        unevenness = unevenness + uniform(0, most, rooms, 1) * angle_rad.cos() * (1 - up**2)
    shares = unevenness.softmax(1)[..., None]
    taps = taps_of(devices.spectra(directions(around_deg, up.asin().rad2deg())))
    left, right = rfft(taps, 4 * TAPS).unbind(2)
    own_left = (shares * left.abs().square()).sum(1).sqrt() + 1e-9
    shared = (shares * right * left.conj()).sum(1) / own_left
    own_right = ((shares * right.abs().square()).sum(1) - shared.abs().square()).clamp(min=0).sqrt()
    factors = stretched(torch.stack([own_left, shared.real, shared.imag, own_right]))[:, :, None]
    first, second = independent.unbind(2)
    other = torch.complex(factors[1], factors[2]) * first + factors[3] * second
    return torch.stack([factors[0] * first, other], 2)
