"""The paper's measurements, made anew from a room's responses and a folder of speech."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from earpoint.angles import arc_deg
from earpoint.audio.convolution import convolve
from earpoint.audio.files import audio_files_in, read_mono
from earpoint.audio.sound import Sound
from earpoint.errors import EarpointError
from earpoint.heads.directions import responses_along, responses_at_rate
from earpoint.heads.responses import Responses
from earpoint.methods.gcc.waveforms import SAMPLE_RATE_HZ, Correlator
from earpoint.methods.supervised.examples import Example
from earpoint.util.arrays import Floats
from earpoint.util.files import PathLike

AZIMUTHS_DEG = np.arange(-90.0, 91.0, 10.0)
SNR_DB = 40.0

_MOST_SPEAKERS = 64
_ENOUGH_PER_SPEAKER_S = 120.0
_TURN_S = 2.0
_FARTHEST_FROM_A_CLASS_DEG = 2.5


@dataclass(frozen=True)
class Corpus:
    """One stretch of audio for each of the 19 classes, in two halves that share no speaker."""

    training: Sequence[Example]
    test: Sequence[Example]


def read_speakers(folder: PathLike) -> list[Sound]:
    """Return one dry sound for each speaker in a folder, for up to 64 speakers.

    A speaker is a subfolder, or the start of a file's name up to the first "-" or "_", as in
    LibriSpeech. Where that makes all files one speaker's, each file counts as a speaker.
    """
    paths = audio_files_in(folder)
    by_speaker: dict[str, list[Path]] = defaultdict(list)
    for path in paths:
        top = path.relative_to(folder).parts[0]
        by_speaker[top if path.parent != Path(folder) else re.split("[-_]", top)[0]].append(path)
    speakers = list(by_speaker.values()) if len(by_speaker) > 1 else [[path] for path in paths]
    if len(speakers) < 2:
        raise EarpointError(f"{folder}: holds one file; the two halves need a speaker each")
    return [_join(files) for files in speakers[:_MOST_SPEAKERS]]


def record(
    responses: Responses,
    speakers: Sequence[Sound],
    correlator: Correlator,
    segments: int,
    rng: np.random.Generator,
) -> Corpus:
    """Play alternate speakers from each class's direction, for `segments` segments a half."""
    voices = [speaker.at_rate(SAMPLE_RATE_HZ) for speaker in speakers]
    voices = [
        (voice - voice.mean()) / voice.std() for voice in voices if len(voice) and voice.std()
    ]
    if len(voices) < 2:
        raise EarpointError("fewer than two speakers make any sound; the two halves need one each")
    used, steps = responses_along(responses, AZIMUTHS_DEG)
    away_deg = arc_deg(used.azimuths_deg[steps], AZIMUTHS_DEG)
    if away_deg.max() > _FARTHEST_FROM_A_CLASS_DEG:
        raise EarpointError(
            f"the room was not measured at {AZIMUTHS_DEG[away_deg.argmax()]:g}°; "
            "the experiment needs every 10° from -90° to 90°"
        )
    taps = responses_at_rate(used, SAMPLE_RATE_HZ).taps[steps]
    taps = taps / np.sqrt(np.sum(taps**2) / len(taps))
    samples = (segments - 1) * correlator.step_samples + correlator.segment_samples
    training, test = (
        [Example(label, _play(half, pair, samples, rng)) for label, pair in enumerate(taps)]
        for half in (voices[::2], voices[1::2])
    )
    return Corpus(training, test)


def _join(paths: Sequence[Path]) -> Sound:
    pieces: list[Floats] = []
    for path in paths:
        pieces.append(read_mono(path).at_rate(SAMPLE_RATE_HZ))
        if sum(map(len, pieces)) >= _ENOUGH_PER_SPEAKER_S * SAMPLE_RATE_HZ:
            break
    return Sound(np.concatenate(pieces), SAMPLE_RATE_HZ)


def _play(voices: Sequence[Floats], taps: Floats, samples: int, rng: np.random.Generator) -> Floats:
    """Return speakers taking turns, pauses and all, once the room's echoes have built up."""
    turn = np.arange(round(_TURN_S * SAMPLE_RATE_HZ))
    chosen = rng.integers(len(voices), size=(samples + len(taps)) // len(turn) + 1)
    turns = [voices[n].take(turn + rng.integers(len(voices[n])), mode="wrap") for n in chosen]
    wet = convolve(np.concatenate(turns), taps)[len(taps) : len(taps) + samples]
    noisy: Floats = wet + wet.std() * 10 ** (-SNR_DB / 20) * rng.standard_normal(wet.shape, "f")
    return noisy
