"""Choose the echo canceller's constants: `python -m training.playback [NAME ...]`.

Each is tried lower and higher, on training voices and heads in simulated rooms, and a change is
kept where it clearly helps. The result is for `earpoint/audio/playback/settings.py`.
"""

import sys
from collections.abc import Iterator
from dataclasses import asdict, replace

import numpy as np

import earpoint
from benchmarks.harness import DATA
from benchmarks.playback import LOUDSPEAKERS, RATE_HZ, Trial, draw_trial, passes
from earpoint.angles import CONFIDENCE_RADIUS_DEG
from earpoint.audio.playback.canceller import EchoCanceller
from earpoint.audio.playback.settings import Tuning
from earpoint.heads.directions import responses_at_rate
from earpoint.heads.rooms import reverberation

_TRIALS = 60
_STEP = 1.7
_LEAST_GAIN = 0.015
_HOPS_OF_TALK = 47


def trials() -> Iterator[Trial]:
    rng, voices = np.random.default_rng(0), sorted((DATA / "train/speech").iterdir())
    head = responses_at_rate(earpoint.read_sofa(DATA / "train/heads/mit-kemar.sofa"), RATE_HZ)
    steady, *others = LOUDSPEAKERS
    kinds = [steady, steady, *others]
    for number in range(_TRIALS):
        t60_s, share = rng.uniform(0.25, 0.8), rng.uniform(0.4, 0.9)
        taps = share * np.stack([reverberation(head, t60_s, rng) for _ in range(6)])
        # Neighbouring directions share a room's echoes; those that meet in a trial do not.
        taps = taps[((head.azimuths_deg + 90) // 25).clip(0, 7).astype(int) % 6]
        taps[:, : head.taps.shape[1]] += head.taps
        yield draw_trial(replace(head, taps=taps), voices, kinds[number % len(kinds)], rng)


def score(tuning: Tuning, trial: Trial) -> tuple[float, float, float]:
    """Return whether the trial passes, the share of the talk that is placed, and its SDR / 20."""
    canceller = EchoCanceller(RATE_HZ, tuning)
    ears = np.vstack([canceller.push(trial.audio[:, :2], trial.audio[:, 2]), canceller.flush()])
    result = earpoint.locate(ears, RATE_HZ)
    hops_deg = np.array([hop.azimuth_deg for hop in result.frames], float)
    placed = np.sum(np.abs(hops_deg - trial.talker_deg) <= CONFIDENCE_RADIUS_DEG)
    sdr = np.log10(trial.talker.std() / (ears - trial.talker).std())
    return passes(result, trial), placed / _HOPS_OF_TALK, sdr


def main(names: list[str]) -> None:
    scenes, tuning = list(trials()), Tuning()

    def merit(candidate: Tuning, label: str) -> float:
        scores = np.mean([score(candidate, trial) for trial in scenes], axis=0)
        print(label, scores.round(3), flush=True)
        return float(scores @ [1, 0.5, 0.5])

    best = merit(tuning, "passed, placed, SDR / 20 dB:")
    for name in names or asdict(tuning):
        for factor in (_STEP, 1 / _STEP):
            value = float(f"{getattr(tuning, name) * factor:.2g}")
            candidate = replace(tuning, **{name: value})
            if (found := merit(candidate, f"{name}={value}")) > best + _LEAST_GAIN:
                best, tuning = found, candidate
                break
    print(tuning)


if __name__ == "__main__":
    main(sys.argv[1:])
