"""Scenes with voices that a voice detector accepts, spoken by eSpeak NG."""

import io
import shutil
import subprocess
from functools import cache

import numpy as np
import soundfile
import soxr

import earpoint
from support.environment import require
from support.scenes import sphere_head

RATE_HZ = 16_000
QUESTION = "How did you first come to live on the island?"
ANSWER = "My mother and father moved here when I was a girl."
REMARK = "And you never wanted to leave?"


@cache
def spoken(text=QUESTION, voice="en-us", pitch=50):
    """Dry mono speech at an RMS of 0.05, with no silence around it."""
    require(shutil.which("espeak-ng"), "espeak-ng is not installed")
    command = ["espeak-ng", "--stdout", "-v", voice, "-p", str(pitch), text]
    wav = subprocess.run(command, check=True, capture_output=True).stdout
    audio, rate_hz = soundfile.read(io.BytesIO(wav), dtype="float32")
    first, last = np.flatnonzero(np.abs(audio) > 0.01)[[0, -1]]
    audio = soxr.resample(audio[first:last], rate_hz, RATE_HZ)
    return audio * 0.05 / audio.std()


def tune(duration_s):
    """Dry mono music: struck notes, four a second."""
    rng, times_s = np.random.default_rng(0), np.arange(RATE_HZ // 4) / RATE_HZ
    notes = [
        np.exp(-8 * times_s)
        * sum(np.sin(2 * np.pi * n * pitch_hz * times_s) / n for n in range(1, 12))
        for pitch_hz in 196 * 2 ** (rng.integers(20, size=round(4 * duration_s)) / 12)
    ]
    return np.concatenate(notes) * 0.05 / np.std(notes)


def stage(duration_s, *parts, head=None):
    """Two ears in a small room, where each (dry, azimuth_deg, start_s) sounds."""
    audio = np.random.default_rng(0).normal(0, 3e-4, (round(duration_s * RATE_HZ), 2))
    for dry, azimuth_deg, start_s in parts:
        sound = earpoint.Sound(dry, RATE_HZ)
        wet = earpoint.render(sound, head or sphere_head(), azimuth_deg, t60_s=0.2).audio
        rest = audio[round(start_s * RATE_HZ) :]
        rest[: len(wet)] += wet[: len(rest)]
    return audio.astype(np.float32)


@cache
def interview():
    """The audio of two people and then a tune, and each turn's (start_s, end_s, azimuth_deg)."""
    question, answer, remark = spoken(), spoken(ANSWER, "en-us+f3"), spoken(REMARK)
    # The answer starts before the question has ended.
    answer_s = len(question) / RATE_HZ - 0.2
    remark_s = answer_s + len(answer) / RATE_HZ + 0.4
    tune_s = remark_s + len(remark) / RATE_HZ + 0.6
    parts = [(question, 40, 0.5), (answer, -30, answer_s), (remark, 40, remark_s)]
    parts.append((tune(1.5), 5, tune_s))
    turns = [(start_s, start_s + len(dry) / RATE_HZ, deg) for dry, deg, start_s in parts]
    return stage(tune_s + 2, *parts), turns
