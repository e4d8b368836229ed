"""Inputs for the speed benchmarks, made from test data that nothing was fitted on."""

from functools import cache
from pathlib import Path

import numpy as np
import soundfile

import earpoint
from benchmarks.harness import DATA
from earpoint.util.arrays import Floats

HEAD = DATA / "test/heads/ari-nh2.sofa"
ROOM = DATA / "test/rooms/surrey-a.sofa"
SPEECH = DATA / "test/speech"
PEER = Path(__file__).parent / "scorecard/peer.py"
LIVE_BLOCK_S = 0.01

_TALKERS_DEG = (40, -25, 70, 0, -60, 15)
_TURN_S = 10.0


def validation_files(folder: str) -> list[Path]:
    """Return the files of a folder in `train/` that the networks never learn from."""
    return sorted((DATA / "train" / folder).iterdir())[3::7]


def speech(duration_s: float, sample_rate_hz: int, voice: int = 0) -> earpoint.Sound:
    """Return one speaker, repeated to fill the time."""
    paths = sorted(SPEECH.iterdir())
    dry = earpoint.read_mono(paths[voice % len(paths)]).at_rate(sample_rate_hz)
    return earpoint.Sound(np.resize(dry, round(duration_s * sample_rate_hz)), sample_rate_hz)


@cache
def _conversation(sample_rate_hz: int) -> Floats:
    """Return a minute of talkers taking turns in a measured room, with diffuse noise."""
    room = earpoint.read_sofa(ROOM)
    turns = [
        earpoint.render(speech(_TURN_S, sample_rate_hz, voice), room, azimuth_deg, snr_db=15).audio
        for voice, azimuth_deg in enumerate(_TALKERS_DEG)
    ]
    return _at_half_scale(np.concatenate(turns))


def write_recording(path: Path, duration_s: float, sample_rate_hz: int, start_s: float = 0) -> Path:
    """Write a 16-bit recording of any length, by repeating the conversation."""
    audio = _conversation(sample_rate_hz)
    samples, start = round(duration_s * sample_rate_hz), round(start_s * sample_rate_hz)
    container = "WAV" if 4 * samples < 2**31 else "RF64"
    with soundfile.SoundFile(path, "w", sample_rate_hz, 2, "PCM_16", format=container) as file:
        while file.frames < samples:
            file.write(audio[(start + file.frames) % len(audio) :][: samples - file.frames])
    return path


def write_takes(folder: Path, total_s: float, sample_rate_hz: int = 48_000) -> Path:
    """Write a take for every 15 degrees in front, each named by its angle."""
    folder.mkdir()
    room, azimuths_deg = earpoint.read_sofa(ROOM), range(-90, 91, 15)
    for voice, azimuth_deg in enumerate(azimuths_deg):
        dry = speech(total_s / len(azimuths_deg), sample_rate_hz, voice)
        wet = earpoint.render(dry, room, azimuth_deg, hiss_db=45).audio
        soundfile.write(folder / f"{azimuth_deg}.wav", _at_half_scale(wet), sample_rate_hz)
    return folder


def with_loudspeaker(sound: earpoint.Sound) -> Floats:
    """Add a loudspeaker that never pauses, and what it plays as a third channel."""
    talk, rate_hz = sound.audio, sound.sample_rate_hz
    voices = [earpoint.read_mono(path).at_rate(rate_hz) for path in sorted(SPEECH.iterdir())[-8:]]
    played = np.resize(np.concatenate(voices), len(talk))
    room = earpoint.read_sofa(ROOM)
    echo = earpoint.render(earpoint.Sound(played, rate_hz), room, -80).audio[: len(talk)]
    return np.column_stack([talk + echo * (talk.std() / echo.std()), played])


def push_live_blocks(sound: earpoint.Sound, *, speech_only: bool = False) -> None:
    """Feed a new stream in blocks as short as a sound card's."""
    stream = earpoint.load().stream(sound.sample_rate_hz, speech_only=speech_only)
    step = round(LIVE_BLOCK_S * sound.sample_rate_hz)
    for start in range(0, len(sound.audio), step):
        stream.push(sound.audio[start : start + step])


def _at_half_scale(audio: Floats) -> Floats:
    return audio * float(0.5 / np.abs(audio).max())
