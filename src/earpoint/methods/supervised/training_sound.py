"""Calibration sound without its pauses, split in time into a training and a held-out part."""

import numpy as np

from earpoint.audio.sound import Sound
from earpoint.errors import EarpointError
from earpoint.heads.sounds import synthetic_speech
from earpoint.methods.contract import Material
from earpoint.takes.activity import active_spans_s
from earpoint.takes.take import LEARNED_SHARE, Take, split_take
from earpoint.util.arrays import Floats

_SHORTEST_S = 1.0
_FADE_S = 0.004
_VOICE_S = 0.5
_RMS = 0.05


def take_sounds(take: Take, sample_rate_hz: int) -> list[Floats]:
    """Return a take's training and held-out audio. Each is repeated if under a second long."""
    parts = [
        _without_pauses(p.sound, p.active_spans_s, sample_rate_hz) for p in split_take(take, 0)
    ]
    shortest = round(_SHORTEST_S * sample_rate_hz)
    return [np.resize(part, (max(len(part), shortest), 2)) for part in parts]


def dry_sounds(
    material: Material, sample_rate_hz: int, training_s: float, held_out_s: float
) -> tuple[Floats, Floats]:
    """Return mono training and held-out sound: the material's speech, or synthetic voices."""
    rng = np.random.default_rng(material.seed)
    sounds = material.speech or [
        Sound(synthetic_speech(2 * _VOICE_S, sample_rate_hz, rng), sample_rate_hz)
        for _ in range(round((training_s + held_out_s) / _VOICE_S))
    ]
    # Each sound gives a short piece at most, so a large folder need not all be looked at.
    most = 4 * round((training_s + held_out_s) / _VOICE_S)
    chosen = [sounds[index] for index in rng.permutation(len(sounds))[:most]]
    voices = [_without_pauses(sound, active_spans_s(sound), sample_rate_hz) for sound in chosen]
    voices = [voice * (_RMS / voice.std()) for voice in voices if voice.any()]
    if not voices:
        raise EarpointError("the speech holds only silence; give recordings of people talking")
    speech = np.concatenate(voices)
    training, held_out = np.split(speech, [round(LEARNED_SHARE * len(speech))])
    piece = round(_VOICE_S * sample_rate_hz)
    return (
        _sample(training, round(training_s * sample_rate_hz), piece),
        _sample(held_out, round(held_out_s * sample_rate_hz), piece),
    )


def _without_pauses(sound: Sound, spans_s: Floats, sample_rate_hz: int) -> Floats:
    centred = Sound(sound.audio - sound.audio.mean(axis=0), sound.sample_rate_hz)
    audio = centred.at_rate(sample_rate_hz)
    pieces = [audio[:0]]
    for start, end in np.rint(spans_s * sample_rate_hz).astype(int):
        piece = audio[start:end]
        # A bare cut would click in both ears at once, like a source dead ahead.
        ramp = np.arange(len(piece)) / (_FADE_S * sample_rate_hz)
        pieces.append((piece.T * np.minimum(np.minimum(ramp, ramp[::-1]), 1)).T)
    return np.concatenate(pieces, dtype=np.float32)


def _sample(audio: Floats, samples: int, piece: int) -> Floats:
    """Return `samples` of audio: pieces spread evenly over it, or all of it repeated."""
    if len(audio) <= samples + piece:
        return np.resize(audio, samples)
    starts = np.linspace(0, len(audio) - piece, -(-samples // piece)).astype(int)
    return np.concatenate([audio[start : start + piece] for start in starts])[:samples]
