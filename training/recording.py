"""What happens to sound between the microphones and the file: gains, clipping, faults, codecs."""

import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, interpolate

from earpoint.methods.steered.layout import HOP_SAMPLES, SAMPLE_RATE_HZ
from training.draw import amplitude, chance, choice, log_uniform, sometimes, uniform
from training.frontend import unit_frequencies_hz

_ONE_CODED_IN = 14
_COUPLINGS = (50, 32, 18)  # in phase, in or out of phase band by band, or plain mono


def shifted(clips: Tensor, samples: Tensor) -> Tensor:
    """Start each (clips, channels, samples) clip later, and wrap round."""
    length = clips.shape[2]
    windows = torch.cat([clips, clips], 2).unfold(2, length, 1)
    return windows[torch.arange(len(clips)), :, samples % length]


def miswired(audio: Tensor) -> tuple[Tensor, Tensor]:
    """Invert or delay one channel of a few scenes, and say which.

    These must not give an angle, even before the stream's check has caught them.
    """
    count = len(audio)
    inverted, late = chance(0.012, count), chance(0.012, count)
    lag = log_uniform(0.003, 0.08, count) * SAMPLE_RATE_HZ * torch.randn(count).sign() * late
    left = shifted(audio[:, :1], lag.long()) * (1 - 2 * inverted[:, None, None])
    return torch.cat([left, audio[:, 1:]], 1), inverted | late


def as_recorded(audio: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Clip, scale, and cut off ends. Return the audio, and the hops that are heard and scored."""
    count, _, samples = audio.shape
    ceiling = audio.abs().amax((1, 2), keepdim=True) + 1e-9
    ceiling = ceiling * sometimes(0.03, uniform(0.1, 0.7, count, 1, 1), 1)
    audio = audio.clamp(-ceiling, ceiling) * amplitude(uniform(-60, 0, count, 1, 1)) / ceiling
    start = sometimes(0.06, uniform(0, 0.4 * samples, count, 1))
    end = samples - sometimes(0.3, uniform(0, min(0.6 * samples, 12_000), count, 1)).long()
    index = torch.arange(samples)
    audio = audio * (index >= start)[:, None]
    last = audio.gather(2, (end[:, None] - 1).expand(-1, 2, -1))
    hop_starts = index[::HOP_SAMPLES]
    heard = hop_starts + 0.75 * HOP_SAMPLES > start
    return torch.where((index < end)[:, None], audio, last), heard, hop_starts < end


def _patches(like: Tensor, frames: int, units: int) -> Tensor:
    """Noise that is smooth over some frames and units."""
    count, height, width = like.shape
    coarse = torch.randn(count, 1, height // frames + 1, width // units + 1)
    fine: Tensor = interpolate(coarse, (height, width), mode="bilinear")[:, 0]
    return 1.5 * fine


def coded(covariance: Tensor) -> Tensor:
    """Code a few of the scenes, in place. They come in no order, so the first will do."""
    some = covariance[:, : -(-covariance.shape[1] // _ONE_CODED_IN)]
    some[:] = _coded(some)
    return covariance


def _coded(covariance: Tensor) -> Tensor:
    """Do to (4, scenes, frames, units) covariances what low-rate codecs do.

    Above some frequency, and wherever the sound is weak, they keep one signal and each band's
    balance, and so put everything straight ahead. They also leave holes.
    """
    count = covariance.shape[1]
    each = count, 1, 1
    power = covariance[0] + covariance[1]
    bands = avg_pool2d(covariance[:2], (3, 5), 1, (1, 2)) + 1e-20
    coupling = choice(_COUPLINGS, *each)
    left_share = torch.where(coupling == 2, 0.5, bands[0] / bands.sum(0)).clamp(1e-3, 1 - 1e-3)
    flips = (_patches(power, 2, 6) * uniform(2, 30, *each)).tanh()
    likeness = torch.where(coupling == 1, flips, 1) * (1 - log_uniform(1e-4, 0.05, *each))
    cross = likeness * (left_share * (1 - left_share)).sqrt()
    joined = power * torch.stack([left_share, 1 - left_share, cross, torch.zeros_like(cross)])

    strength = (bands.sum(0) / power.mean((1, 2), keepdim=True).clamp(min=1e-20)).log()
    strength = (strength - strength.mean(1, keepdim=True)).clamp(-3, 3)
    octaves = (unit_frequencies_hz() / log_uniform(150, 4500, *each)).log2()
    doubt = sometimes(0.7, uniform(0, 1, *each)) * _patches(power, 2, 3)
    pull = octaves + doubt - sometimes(0.6, uniform(0, 0.5, *each)) * strength
    share = (pull * log_uniform(2, 20, *each)).sigmoid()
    holes = (_patches(power, 3, 3) - strength + octaves - uniform(2, 7, *each)).mul(4).sigmoid()
    return torch.lerp(covariance, joined, share) * (1 - 0.999 * holes)
