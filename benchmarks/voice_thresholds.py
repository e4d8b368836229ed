"""Choose `SpeechThresholds` on validation scenes: python -m benchmarks.voice_thresholds."""

from collections import defaultdict
from dataclasses import replace
from functools import cache, partial
from math import inf
from typing import NamedTuple

import numpy as np

import earpoint
from benchmarks import voice_scenes
from benchmarks.harness import DATA, require_data
from benchmarks.scorecard.speakers import diarization_error_pct
from benchmarks.voice_scenes import RATE_HZ, STEPS_PER_S, Scene
from earpoint.separation.causal import FREQUENCIES_HZ, STEP_SAMPLES
from earpoint.separation.spatial import Head
from earpoint.tracking.estimates import Segment
from earpoint.tracking.summary import Tally
from earpoint.voices.moments import MOMENT_S, Moment, SourceDetectors
from earpoint.voices.turns import SpeechThresholds, Turns

STEPS = {
    "talking": 0.5,
    "new_voice": 2.0,
    "known_sound": 4.0,
    "leak_weight": 0.25,
    "rival_weight": 0.15,
    "unheard_cost": 1.0,
    "known_voice": 1.0,
}
# The cost of a choice is the sum of its figures, each over the value that would be tolerable.
TOLERABLE = {
    "talkers missed %": 3.0,
    "other sounds taken for talkers %": 4.0,
    "short remarks missed %": 10.0,
    "diarization error %": 5.0,
    "people miscounted": 0.3,
    "turns without speech %": 5.0,
}
_NEAR_DEG = 15.0


class Heard(NamedTuple):
    """A scene without its audio, and each source's moments, which no threshold affects."""

    scene: Scene
    moments: dict[int, list[Moment]]


def hear(scene: Scene) -> Heard:
    stream = earpoint.load().stream(RATE_HZ, memory_s=inf, look_ahead=True)
    detectors = SourceDetectors(0.0)
    audio = scene.audio[: len(scene.audio) // STEP_SAMPLES * STEP_SAMPLES]
    estimates, moments = defaultdict(list), defaultdict(list)
    for estimate in stream.push(audio) + stream.flush():
        estimates[round(estimate.time_s / MOMENT_S)].append(estimate)
    head = Head.from_table(stream.table, FREQUENCIES_HZ)
    for step, block in enumerate(audio.reshape(-1, STEP_SAMPLES, 2)):
        for number, moment in detectors.step(step * MOMENT_S, block, head, estimates[step]):
            moments[number].append(moment)
    return Heard(scene._replace(audio=audio[:0].copy()), moments)


def speech_in(heard: Heard, thresholds: SpeechThresholds) -> list[Segment]:
    finished: list[Segment] = []
    for moments in heard.moments.values():
        turns = Turns(thresholds, partial(Tally, MOMENT_S, 0.0), finished.append)
        for moment in moments:
            turns.add(moment)
        turns.advance(inf)
    return [turn for turn in finished if turn.speech]


def figures(scenes: dict[str, list[Heard]], thresholds: SpeechThresholds) -> dict[str, float]:
    values: dict[str, list[float]] = defaultdict(list)
    for kind, missed in (("clips", "talkers missed %"), ("remarks", "short remarks missed %")):
        for heard in scenes[kind]:
            found_deg = np.array([turn.azimuth_deg for turn in speech_in(heard, thresholds)])
            near = np.abs(found_deg[:, None] - heard.scene.azimuths_deg) <= _NEAR_DEG
            values[missed] += list(100.0 * ~near.any(axis=0))
            if heard.scene.has_other_sound:
                values["other sounds taken for talkers %"].append(100.0 * (~near.any(1)).any())
    for heard in scenes["meetings"]:
        truth, turns = heard.scene.talking, speech_in(heard, thresholds)
        numbers = sorted({turn.source for turn in turns})
        answer = np.zeros((len(numbers), truth.shape[1]), bool)
        for turn in turns:
            start, end = (max(round(STEPS_PER_S * time_s), 0) for time_s in turn[:2])
            answer[numbers.index(turn.source), start:end] = True
            nearest = np.abs(heard.scene.azimuths_deg - turn.azimuth_deg).argmin()
            values["turns without speech %"].append(100.0 * ~truth[nearest, start:end].any())
        values["diarization error %"].append(diarization_error_pct(truth, answer))
        values["people miscounted"].append(abs(len(numbers) - len(truth)))
    return {name: float(np.mean(values[name])) for name in TOLERABLE}


def choose(scenes: dict[str, list[Heard]]) -> SpeechThresholds:
    """Move the shipped thresholds one step at a time, until none gains."""

    @cache
    def cost(tried: SpeechThresholds) -> float:
        return sum(value / TOLERABLE[name] for name, value in figures(scenes, tried).items())

    best, before = SpeechThresholds(), None
    while best != before:
        before = best
        for name, step in STEPS.items():
            values = (round(getattr(best, name) + change, 2) for change in (0, -step, step))
            best = min((replace(best, **{name: value}) for value in values), key=cost)
    return best


def main() -> None:
    require_data()
    train = DATA / "train"
    scenes = {
        "clips": [*map(hear, voice_scenes.clips(train, 96))],
        "remarks": [*map(hear, voice_scenes.remarks(train, 48))],
        "meetings": [*map(hear, voice_scenes.meetings(train, 24))],
    }
    best = choose(scenes)
    print(f"shipped: {SpeechThresholds()}\nchosen:  {best}")
    for voice in ("all", *sorted(set(voice_scenes.VOICES))):
        part = {
            kind: [each for each in heard if voice in ("all", each.scene.voice)]
            for kind, heard in scenes.items()
        }
        print(voice, {name: round(value, 2) for name, value in figures(part, best).items()})


if __name__ == "__main__":
    main()
