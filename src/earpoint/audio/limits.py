"""The audio that Earpoint accepts, and its two ears. The limits lie well beyond any recorder's."""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from earpoint.errors import EarpointError
from earpoint.util.arrays import Floats

MIN_SAMPLE_RATE_HZ = 8_000
MAX_SAMPLE_RATE_HZ = 768_000
MAX_CHANNELS = 256
MAX_SAMPLE_SIZE = 2.0**32  # Some programs store integers of up to 32 bits as floats, unscaled.

# For audio that is read whole, such as a calibration take, so that 4 GB is enough to work on it.
MAX_SAMPLES_IN_MEMORY = 2**28
MAX_DURATION_IN_MEMORY_S = 90 * 60


class DeviceChannels(NamedTuple):
    """The ears that a model remembers for its device, numbered from 1.

    Unlike a user's choice, they give way where an input holds nothing but the two ears.
    """

    left: int
    right: int


def check_sample_rate(rate_hz: float, name: str) -> None:
    """Refuse a rate outside the limits, naming the input that has it."""
    if not MIN_SAMPLE_RATE_HZ <= rate_hz <= MAX_SAMPLE_RATE_HZ:
        raise EarpointError(
            f"{name}: a sample rate of {rate_hz:.10g} Hz is outside the limits; "
            f"use audio sampled at {MIN_SAMPLE_RATE_HZ} to {MAX_SAMPLE_RATE_HZ} Hz"
        )


def check_samples(audio: Floats, name: str, start: int = 0, rate_hz: float | None = None) -> None:
    """Refuse samples that no recorder makes, as one is enough to deafen the methods for good.

    With `rate_hz`, the message gives their time, the first of `audio` being sample `start`.
    """
    # The energy clears nearly all audio, several times as fast as its extremes would.
    if np.vdot(audio, audio) <= MAX_SAMPLE_SIZE**2:
        return
    if (possible := np.abs(audio) <= MAX_SAMPLE_SIZE).all():
        return
    first = tuple(np.argwhere(~possible)[0])
    when = f" at {(start + first[0]) / rate_hz:.3f} s" if rate_hz else ""
    raise EarpointError(
        f"{name}: holds NaN, infinite or impossibly large samples, first {audio[first]:g}{when}; "
        "repair them, or export it again from its source"
    )


def check_channel_count(n_channels: int, name: str) -> None:
    """Refuse more channels than the limit, naming the input that has them."""
    if n_channels > MAX_CHANNELS:
        raise EarpointError(
            f"{name}: {n_channels} channels are over the limit of {MAX_CHANNELS}; "
            "export the two ears on their own"
        )


def pick_ears(n_channels: int, channels: tuple[int, int] | None, name: str) -> tuple[int, int]:
    """Return the indices, from 0, of the left and the right ear.

    Parameters
    ----------
    n_channels
        How many channels the input has.
    channels
        The user's choice, left ear first, numbered from 1. Only two-channel input may go without.
    name
        The input, for messages.
    """
    check_channel_count(n_channels, name)
    if n_channels < 2:
        raise EarpointError(
            f"{name}: is mono, and a direction takes two channels; record both ears, "
            "or locate two mono files with `(left, right)`"
        )
    if channels is None or (
        isinstance(channels, DeviceChannels) and n_channels == 2 < max(channels)
    ):
        if n_channels > 2:
            raise EarpointError(
                f"{name}: has {n_channels} channels; name the left and the right ear with "
                "`channels`; earpoint check tells which are live and distinct"
            )
        return 0, 1
    left, right = channels
    if left == right or not (1 <= left <= n_channels and 1 <= right <= n_channels):
        raise EarpointError(
            f"{name}: channels {left},{right} cannot be the ears; "
            f"choose two different channels from 1 to {n_channels}"
        )
    return left - 1, right - 1


@dataclass(frozen=True)
class WithPlayback:
    """A choice of ears, and the channel that holds what the loudspeaker plays, from 1."""

    ears: tuple[int, int] | None
    playback: int


Channels: TypeAlias = tuple[int, int] | WithPlayback | None


def pick_channels(n_channels: int, channels: Channels, name: str) -> list[int]:
    """Return the indices, from 0, of the left ear, the right ear and any playback."""
    if not isinstance(channels, WithPlayback):
        return list(pick_ears(n_channels, channels, name))
    playback, ears = channels.playback - 1, channels.ears
    if n_channels < max(channels.playback, 3):
        raise EarpointError(
            f"{name}: has {n_channels} channel(s), too few for two ears and "
            f"`playback={channels.playback}`; record what the loudspeaker plays beside the ears"
        )
    if ears is None and n_channels == 3:
        return [*(index for index in range(3) if index != playback), playback]
    picked = pick_ears(n_channels, ears, name)
    if playback in picked:
        raise EarpointError(
            f"{name}: `playback={channels.playback}` is one of the ears; "
            "name the channel that holds what the loudspeaker plays"
        )
    return [*picked, playback]
