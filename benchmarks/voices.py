"""Telling voices from other sounds: the speed of `segments`, and the cost of it live."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import soundfile

import earpoint
from benchmarks.harness import Figure, best_times_s, scratch
from benchmarks.processes import EARPOINT, cost
from benchmarks.workloads import ROOM, push_live_blocks, speech, write_recording
from earpoint.util.arrays import Floats

_LIVE_RATE_HZ = 48_000


def run(duration_s: float = 60, hour_s: float = 3600) -> Iterator[Figure]:
    with scratch() as folder:
        turns = write_recording(folder / "turns.wav", duration_s, _LIVE_RATE_HZ)
        crowd = folder / "crowd.wav"
        soundfile.write(crowd, _three_at_once(duration_s / 3), _LIVE_RATE_HZ)
        for name, path in (("talkers in turn", turns), ("three talkers at once", crowd)):
            sound = earpoint.read_ears(path)
            length_s = len(sound.audio) / sound.sample_rate_hz
            file_s, plain_s, live_s = best_times_s(
                partial(earpoint.segments, path, speech_only=True),
                partial(earpoint.locate, path),
                partial(push_live_blocks, sound, speech_only=True),
                rounds=2,
            )
            speed = length_s / file_s
            yield Figure(f"earpoint.segments, {name}, 48 kHz", speed, "× real time", at_least=50)
            yield Figure("  over the time of a plain locate", file_s / plain_s, "×")
            share_pct = 100 * live_s / length_s
            yield Figure("  as a stream with 10 ms blocks", share_pct, "% of a core", at_most=6)

        for length_s in (5, hour_s):
            path = write_recording(folder / "talk.wav", length_s, _LIVE_RATE_HZ)
            time_s, peak_mb = cost([*EARPOINT, "segments", path, "--speech-only"])
            yield Figure(f"earpoint segments --speech-only, {length_s:g} s at 48 kHz", time_s, "s")
            yield Figure("  peak memory", peak_mb, "MB", at_most=300)


def _three_at_once(duration_s: float) -> Floats:
    room = earpoint.read_sofa(ROOM)
    talkers = [
        earpoint.render(speech(duration_s, _LIVE_RATE_HZ, voice), room, azimuth_deg).audio
        for voice, azimuth_deg in enumerate((50, 0, -40))
    ]
    mixture: Floats = np.mean(talkers, axis=0)
    return mixture
