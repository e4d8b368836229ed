"""Reading what a calibration is given besides its takes."""

import os
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from earpoint.audio.files import audio_files_in, read_ears, read_mono
from earpoint.audio.hops import ears_of
from earpoint.audio.sound import Sound
from earpoint.errors import EarpointError
from earpoint.util.files import PathLike

SpeechInput = PathLike | Iterable[PathLike | Sound]

_MOST_SPEECH_S = 600.0
_SHORTEST_EGO_NOISE_S = 0.5


def read_ego_noise(noise: PathLike | Sound, channels: tuple[int, int] | None) -> Sound:
    """Return a recording of the device's own noise, if it holds enough to learn from."""
    if isinstance(noise, Sound):
        name = "the ego noise"
        sound = ears_of(noise, channels, name)
    else:
        name, sound = os.fspath(noise), read_ears(noise, channels)
    if sound.duration_s < _SHORTEST_EGO_NOISE_S or not np.ptp(sound.audio, axis=0).all():
        raise EarpointError(
            f"{name}: is silent in an ear, or under {_SHORTEST_EGO_NOISE_S:g} s long; "
            "record a few seconds of the device running, with nobody talking"
        )
    return sound


def list_speech(speech: SpeechInput) -> list[PathLike | Sound]:
    """Return the dry sounds one by one, with each folder replaced by its files."""
    listed: list[PathLike | Sound] = []
    for item in [speech] if isinstance(speech, str | os.PathLike) else speech:
        listed += (
            [item] if isinstance(item, Sound) or Path(item).is_file() else audio_files_in(item)
        )
    return listed


def read_speech(speech: SpeechInput, seed: int) -> tuple[Sound, ...]:
    """Read dry sounds in a random order, stopping at ten minutes: no method uses more."""
    listed, sounds, heard_s = list_speech(speech), [], 0.0
    for index in np.random.default_rng(seed).permutation(len(listed)):
        item = listed[index]
        sound = item if isinstance(item, Sound) else read_mono(item)
        if sound.audio.ndim != 1:
            raise EarpointError("speech must be mono, shaped (samples,)")
        if sound.audio.any():
            sounds.append(sound)
            heard_s += sound.duration_s
        if heard_s >= _MOST_SPEECH_S:
            break
    if not sounds:
        raise EarpointError("the speech is silent; give dry recordings of people talking")
    return tuple(sounds)
