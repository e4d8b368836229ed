"""Decisions over many segments of a stream: section 4 of the paper."""

from typing import Protocol

import numpy as np

from earpoint.audio.stft import Overlap
from earpoint.methods.gcc.waveforms import SAMPLE_RATE_HZ, Correlator
from earpoint.methods.supervised.segments import MovingSum
from earpoint.util.arrays import Floats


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
