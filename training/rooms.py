"""Simulated rooms: mirror images of the source in a box, and a diffuse tail after them."""

from functools import cache
from itertools import product

import torch
from torch import Tensor
from torch.fft import irfft, rfft
from torch.nn.functional import interpolate

from earpoint.methods.steered.layout import SAMPLE_RATE_HZ
from training.draw import amplitude, chance, log_uniform, uniform
from training.sounds import CLIP_SAMPLES

BINS = CLIP_SAMPLES // 2 + 1
_EARLY_SAMPLES = 2048
_TAIL_SAMPLES = CLIP_SAMPLES // 2
_SOUND_M_PER_S = 343.0
_RESPONSE_ONSET_S = 2.5e-3


def frequencies_hz(bins: int = BINS) -> Tensor:
    return torch.linspace(0, SAMPLE_RATE_HZ / 2, bins)


def _stretched(values: Tensor) -> Tensor:
    """Interpolate a smooth spectrum up to a clip's bins."""
    flat = values.reshape(1, -1, values.shape[-1])
    fine: Tensor = interpolate(flat, BINS, mode="linear", align_corners=True)
    return fine.view(*values.shape[:-1], BINS)


def reverberation(taps: Tensor, azimuths_deg: Tensor) -> Tensor:
    """Return all but the direct sound, as (rooms, places, 2, bins) transfer functions.

    `taps` holds one head for each room, and `azimuths_deg` is (rooms, places).
    """
    rooms = len(taps)
    t60_s = torch.where(chance(0.8, rooms), uniform(0.15, 1.0, rooms), log_uniform(0.8, 5, rooms))
    echoes = rfft(_early_echoes(taps, azimuths_deg, t60_s), CLIP_SAMPLES)
    reverberant: Tensor = echoes + _tail(taps, azimuths_deg.shape[1], t60_s)
    return reverberant * chance(0.85, rooms, 1, 1, 1)


@cache
def _image_orders() -> Tensor:
    orders = [order for order in product(range(-2, 3), repeat=3) if 0 < sum(map(abs, order)) <= 2]
    return torch.tensor(orders)


def _early_echoes(taps: Tensor, azimuths_deg: Tensor, t60_s: Tensor) -> Tensor:
    rooms, places = azimuths_deg.shape
    orders = _image_orders()
    turn = uniform(0, 2 * torch.pi, rooms, 1) * chance(0.7, rooms, 1)
    bearing = azimuths_deg.deg2rad() + turn
    distance_m = log_uniform(0.7, 3.2, rooms, 1) * uniform(0.8, 1.25, rooms, places)
    distance_m = distance_m * t60_s.clamp(min=1)[:, None] ** 0.5
    source = distance_m[..., None] * torch.stack([bearing.cos(), bearing.sin(), 0 * bearing], 2)

    walls = log_uniform(0.9, 6, 2, rooms, 1, 3) * t60_s.clamp(min=0.7)[:, None, None] ** 0.7
    on_table = chance(0.15, rooms, 1)
    walls[0, ..., 2] = torch.where(on_table, uniform(0.1, 0.8, rooms, 1), uniform(1, 1.9, rooms, 1))
    walls[1, ..., 2] = log_uniform(0.8, 3, rooms, 1) * t60_s.clamp(min=1)[:, None]
    clearance = 0.4 * (torch.arange(3) < 2)
    low = torch.minimum(-walls[0], source - clearance)[:, :, None]
    high = torch.maximum(walls[1], source + clearance)[:, :, None]
    source = source[:, :, None]
    once = 2 * torch.where(orders > 0, high, low) - source
    images = torch.where(orders % 2 == 1, once, source + orders * (high - low))
    path_m = images.norm(dim=3)

    kept = uniform(0.25, 1, 2, rooms, 1, 1, 3) * uniform(0.6, 1, rooms, 1, 1, 1)
    bounces = torch.stack([orders < 0, orders > 0])[:, None, None] | (orders.abs() == 2)
    gain = torch.where(bounces, kept, 1).prod(0).prod(3) * distance_m[..., None] / path_m
    delay_s = (path_m - distance_m[..., None]) / _SOUND_M_PER_S
    gain = gain * (delay_s < 0.9 * _EARLY_SAMPLES / SAMPLE_RATE_HZ)

    # The heads are measured in one plane: a raised echo takes the direction with its own delay.
    cosine, sine = turn.cos()[..., None], turn.sin()[..., None]
    ahead = images[..., 0] * cosine + images[..., 1] * sine
    left = images[..., 1] * cosine - images[..., 0] * sine
    level_ahead = torch.copysign(torch.hypot(ahead, images[..., 2]), ahead)
    degrees = torch.atan2(left, level_ahead).rad2deg().round().long() % 360
    responses = rfft(taps[torch.arange(rooms)[:, None, None], degrees], _EARLY_SAMPLES)

    hertz = frequencies_hz(responses.shape[-1])
    dulling = 1 + 1j * hertz / log_uniform(1200, 20_000, *gain.shape, 1)
    paths = torch.polar(gain[..., None], -2 * torch.pi * delay_s[..., None] * hertz) / dulling
    echoes: Tensor = irfft((responses * paths[:, :, :, None]).sum(2))
    return echoes


def _tail(taps: Tensor, places: int, t60_s: Tensor) -> Tensor:
    rooms = len(taps)
    times_s = torch.arange(_TAIL_SAMPLES) / SAMPLE_RATE_HZ - _RESPONSE_ONSET_S
    start_s = log_uniform(0.002, 0.02, rooms, 1)
    build_up = ((times_s - start_s) / log_uniform(0.003, 0.04, rooms, 1)).clamp(0, 1)
    low_and_high_t60_s = torch.stack([t60_s, t60_s.clamp(max=2) * uniform(0.45, 1, rooms)])
    envelopes = build_up * 10 ** (-3 * times_s / low_and_high_t60_s[..., None])
    envelopes = envelopes / envelopes.norm(dim=2, keepdim=True)
    noise = torch.randn(rooms, places, 2, _TAIL_SAMPLES)
    low, high = rfft(noise * envelopes[:, :, None, None], CLIP_SAMPLES)

    hertz = frequencies_hz()
    tail = low + (high - low) * (hertz / 5000).clamp(max=1)
    # Sources beam their treble and walls soak it up, so the tail is duller than the direct sound.
    tilt_db = uniform(-13, 0, rooms, 1, 1) * (hertz / 8000) ** uniform(0.4, 1, rooms, 1, 1)
    level_db = uniform(-13, 3, rooms, 1, 1) + 3 * t60_s.log()[:, None, None].clamp(min=-1)
    gain = amplitude(level_db + tilt_db + uniform(-1.5, 1.5, rooms, places, 1))
    return _diffuse(taps, tail * gain[:, :, None])


def _diffuse(taps: Tensor, independent: Tensor) -> Tensor:
    """Mix two unrelated signals to cohere as a slightly uneven field does at this head."""
    rooms, angles = len(taps), torch.arange(360).deg2rad()
    uneven = uniform(0, 0.8, rooms, 1) * (angles - uniform(0, 2 * torch.pi, rooms, 1)).cos()
    shares = (angles.cos().abs() + 0.01) ** uniform(0.2, 1, rooms, 1) * uneven.exp()
    shares = (shares / shares.sum(1, keepdim=True))[..., None]
    left, right = rfft(taps, 256).unbind(2)
    own_left = (shares * left.abs().square()).sum(1).sqrt()
    shared = (shares * right * left.conj()).sum(1) / own_left
    own_right = ((shares * right.abs().square()).sum(1) - shared.abs().square()).clamp(min=0).sqrt()
    factors = _stretched(torch.stack([own_left, shared.real, shared.imag, own_right]))[:, :, None]
    first, second = independent.unbind(2)
    other = torch.complex(factors[1], factors[2]) * first + factors[3] * second
    return torch.stack([factors[0] * first, other], 2)
