"""Between audio and a classifier: what it learns from, and section 4's decisions over time."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from earpoint.audio.stft import Overlap
from earpoint.methods.contract import Material
from earpoint.methods.gcc.waveforms import SAMPLE_RATE_HZ, Correlator
from earpoint.methods.supervised.conditions import roughen
from earpoint.methods.supervised.examples import Example, Examples
from earpoint.methods.supervised.segments import MovingSum
from earpoint.util.arrays import Floats, Integers

_CONDITIONS = 32
_WAVEFORMS_PER_CONDITION = 20


def training_audio(
    correlator: Correlator, examples: Examples, material: Material, rng: np.random.Generator
) -> list[Example]:
    """Return the examples in simulated conditions, and takes also as they were recorded.

    A classifier that has met only one condition learns details that no other room repeats.
    """
    steps = correlator.smoothing + _WAVEFORMS_PER_CONDITION
    piece_s = (steps * correlator.step_samples + correlator.segment_samples) / SAMPLE_RATE_HZ
    rough = roughen(examples.training, examples.head, rng, pieces=_CONDITIONS, piece_s=piece_s)
    return [*rough, *examples.training] if material.takes else rough


def labelled_waveforms(
    correlator: Correlator, examples: Sequence[Example], every: int = 1
) -> tuple[Floats, Integers]:
    """Return the examples' waveforms, (waveforms, lags), and the direction of each."""
    waveforms = [correlator.waveforms(audio, every) for _, audio in examples]
    labels = np.repeat([direction for direction, _ in examples], [len(rows) for rows in waveforms])
    return np.concatenate(waveforms), labels


def shuffled(
    waveforms: Floats, labels: Integers, rng: np.random.Generator
) -> tuple[Floats, Integers]:
    """Put examples in random order, because an online learner favours the last class it saw."""
    order = rng.permutation(len(labels))
    return waveforms[order], labels[order]


class Classifier(Protocol):
    """A classifier of single waveforms whose scores can be added up."""

    def scores(self, waveforms: Floats) -> Floats:
        """Turn (waveforms, lags) into (waveforms, classes)."""


class SlidingScorer:
    """Scores one stream at every `segments_per_hop`-th segment, from the latest `segments`.

    If the correlator smooths, one waveform of their averaged spectra is classified. Otherwise
    their scores are added up, which for log-likelihoods is the maximum-likelihood decision.
    """

    def __init__(
        self,
        correlator: Correlator,
        classifier: Classifier,
        segments: int,
        segments_per_hop: int,
        bandwidth_hz: float,
    ) -> None:
        self._correlator, self._classifier = correlator, classifier
        self._segments_per_hop = segments_per_hop
        self._band_share = 2 * bandwidth_hz / SAMPLE_RATE_HZ
        self._overlap = Overlap(correlator.segment_samples - correlator.step_samples)
        self._history = MovingSum(segments)

    def score(self, audio: Floats) -> Floats:
        """Turn whole hops, (samples, 2), into (hops, classes)."""
        audio, smooths = self._overlap.push(audio), self._correlator.smoothing > 1
        every = self._segments_per_hop if smooths else 1
        waveforms = self._correlator.correlate(audio, self._history, every, self._band_share)
        # Digital silence is a waveform of zeros, which speaks for no class.
        scores = self._classifier.scores(waveforms) * waveforms.any(axis=1, keepdims=True)
        if smooths:
            return scores
        return self._history.push(scores.astype(np.float64), self._segments_per_hop)
