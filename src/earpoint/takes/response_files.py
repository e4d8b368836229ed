"""A head that is published as a folder of two-channel impulse responses, named by angle."""

import math
import os
from dataclasses import replace
from pathlib import Path

import numpy as np

from earpoint.audio.sound import Sound
from earpoint.errors import EarpointError
from earpoint.heads.published import checked
from earpoint.heads.responses import Responses
from earpoint.heads.rings import SAME_ELEVATION_DEG, choose_ring
from earpoint.heads.sofa import read_sofa
from earpoint.heads.sofa.container import MAX_VALUES
from earpoint.takes.recordings import Recordings, find_recordings
from earpoint.util.files import PathLike

_LATEST_ONSET_S = 0.1
_ONSET_SHARE_OF_PEAK = 0.25
_DIRECT_S = 0.005
# A room's early reflections may be as strong as its direct sound, but not those that come later.
_EARLY_STRETCHES = 10
_LATE_SHARE = 0.25
_EARLY_NOISE_SHARE = 0.05


def read_head(
    head: Responses | PathLike,
    channels: tuple[int, int] | None = None,
    elevation_deg: float | None = None,
) -> Responses:
    """Return the responses of a SOFA file or a folder, or those given, at an elevation."""
    if isinstance(head, Responses):
        if (
            elevation_deg is not None
            and not abs(head.elevation_deg - elevation_deg) <= SAME_ELEVATION_DEG
        ):
            raise EarpointError(
                f"the responses are for an elevation of {head.elevation_deg:g}°; give the path of "
                "their file, or read it with the same `elevation_deg`"
            )
        return head
    if not Path(head).is_dir():
        return read_sofa(head, channels, elevation_deg=elevation_deg or 0.0)
    responses = as_responses(find_recordings(head), channels, elevation_deg or 0.0)
    if responses is None:
        raise EarpointError(
            f"{os.fspath(head)}: holds recordings, not impulse responses; "
            "give a SOFA file, or a folder of responses named by angle"
        )
    return responses


def as_responses(
    recordings: Recordings, channels: tuple[int, int] | None, elevation_deg: float = 0.0
) -> Responses | None:
    """Return labelled files as a head's responses, or None if they hold some other sound."""
    labels = recordings.labels
    if recordings.sounds or any((x.start_s, x.end_s) != (0, math.inf) for x in labels):
        return None
    # The second file speaks for the set where the first is a failed measurement.
    samples = replace(recordings, labels=labels[:2]).sounds_in_turn(channels)
    if not _is_impulse(next((sound for *_, sound in samples if sound.audio.any()), None)):
        return None

    azimuths_deg, elevations_deg = np.array([(x.azimuth_deg, x.elevation_deg) for x in labels]).T
    chosen, found_deg = choose_ring(
        recordings.name, azimuths_deg, elevations_deg, np.ones(len(labels)), elevation_deg
    )
    ring = replace(recordings, labels=[labels[index] for index in chosen])
    sounds: dict[float, Sound] = {}
    for name, azimuth_deg, sound in ring.sounds_in_turn(channels):
        if sound.audio.size * len(chosen) > MAX_VALUES:
            raise EarpointError(
                f"{name}: {len(chosen):,} responses of this length are over the limit of "
                f"{MAX_VALUES:,} values; shorten them"
            )
        sounds[azimuth_deg] = sound
    if 2 * sum(map(_is_impulse, sounds.values())) <= len(sounds):
        return None

    rate_hz = min(sound.sample_rate_hz for sound in sounds.values())
    pairs = [
        sounds[a].at_rate(rate_hz) * sounds[a].sample_rate_hz / rate_hz for a in sorted(sounds)
    ]
    taps = np.zeros((len(pairs), max(map(len, pairs)), 2), np.float32)
    for row, pair in zip(taps, pairs, strict=True):
        row[: len(pair)] = pair
    responses = Responses(azimuths_deg[chosen], taps, rate_hz, found_deg)
    return checked(recordings.name, responses, "the angles in its names or labels")


def _is_impulse(sound: Sound | None) -> bool:
    """Say whether a sound comes at once, out of silence, and has nothing but echoes after it."""
    if sound is None or not sound.audio.any():
        return False
    power = np.square(sound.audio, dtype=float).sum(axis=1)
    onset = int(np.argmax(power >= _ONSET_SHARE_OF_PEAK**2 * power.max()))
    size = round(_DIRECT_S * sound.sample_rate_hz)
    start = max(onset - size // 5, 0)
    stretches = np.add.reduceat(power, np.arange(start, len(power), size))
    return bool(
        onset <= _LATEST_ONSET_S * sound.sample_rate_hz
        and power[:start].sum() <= _EARLY_NOISE_SHARE * stretches[0]
        and stretches[_EARLY_STRETCHES:].max(initial=0) <= _LATE_SHARE * stretches[0]
    )
