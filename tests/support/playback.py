"""A talker who interrupts a louder loudspeaker."""

from functools import cache
from typing import NamedTuple

import numpy as np

from support.scenes import scene, speech

TALKER_DEG, LOUDSPEAKER_DEG, ONSET_S = 40, -25, 2.5


class Interruption(NamedTuple):
    """`audio` is the ears and then the playback; `talker` is the talker's share of the ears."""

    audio: np.ndarray
    talker: np.ndarray


@cache
def interruption(rate_hz=16_000, delay_s=0.12, talker_deg=TALKER_DEG):
    """Five seconds in a room, with the loudspeaker 10 dB over the talker."""
    room = {"sample_rate_hz": rate_hz, "t60_s": 0.25}
    playback, delay = speech(5, rate_hz, seed=1).audio, round(delay_s * rate_hz)
    echo = scene(LOUDSPEAKER_DEG, 5, seed=1, hiss_db=45, **room).audio
    echo = np.pad(echo, ((delay, 0), (0, 0)))[: len(playback)] * (0.05 / echo.std())
    talker = scene(talker_deg, 5 - ONSET_S, seed=2, hiss_db=None, **room).audio
    talker *= 0.05 * 10 ** (-10 / 20) / talker.std()
    talker = np.pad(talker, ((len(echo) - len(talker), 0), (0, 0)))
    return Interruption(np.column_stack([echo + talker, playback]), talker)
