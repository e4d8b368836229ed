"""From a classifier's scores to probabilities that hold in use.

Scores rank the directions, but log-likelihoods, margins and votes all stay sure of themselves on
sound unlike their training. So the ranking is kept, and how far to believe it is learned from
held-out audio in simulated rooms and noise. The chief witness is independent of the classifier:
how well the interaural phase fits the head, and whether it fits best where the scores peak.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from earpoint.angles import CONFIDENCE_RADIUS_DEG
from earpoint.heads.responses import Responses
from earpoint.methods.contract import Analyzer, Frames, Framing, Grid, Thresholds
from earpoint.methods.supervised.conditions import NO_SOURCE, held_out_scenes
from earpoint.methods.supervised.examples import Examples, arcs_to_grid_deg
from earpoint.methods.supervised.phase_match import PhaseMatch
from earpoint.util.arrays import Floats, Integers

THRESHOLDS = Thresholds(start={"mass": 0.8}, keep={"mass": 0.45})

_PREFIX = "probabilities/"
_SHARPNESSES = np.geomspace(2, 200, 16)
_SCENE_WINDOWS = 1.75
# Real backgrounds are lumpier than simulated ones, so a source must beat those by a margin.
_ABOVE_BACKGROUND = 2.0
_PRESENCE_STEEPNESS = 8
# In less time than this, chance makes noise fit some direction as well as a source does.
_SHORTEST_MATCH_S = 0.2
_LEAST_MATCH = 1e-3
_SKIRT_DROP = 4.0
_LEAST_SHARE = 1e-3
_LEAST_PEAK_SHARE = 0.05
_DOUBT = 0.002
_MATCH_SHARPNESS = 30.0
_FAR_DEG = 30.0
_CUES = 5


class Scorer(Protocol):
    """One pass of a classifier over one stream."""

    def score(self, audio: Floats) -> Floats:
        """Turn whole hops, (samples, 2), into (hops, directions). Higher is likelier."""


class _Heard(NamedTuple):
    scores: Floats
    matches: Floats
    truths: Integers
    """The grid's index of the source, or `NO_SOURCE`."""


@dataclass(frozen=True, eq=False)
class Probabilities:
    """The step from any method's scores to a density.

    Attributes
    ----------
    window_hops
        How many hops of audio each row of scores rests on.
    sharpness
        The inverse temperature that turns scaled scores into the shape of the peak.
    threshold
        The phase match at which a source is as likely as not.
    trust_weights
        Logistic weights, the bias first, for the source lying within 10 degrees of the best score.
    """

    framing: Framing
    grid: Grid
    window_hops: int
    head: Responses
    sharpness: float
    threshold: float
    trust_weights: Floats

    @classmethod
    def fit(
        cls,
        new_scorer: Callable[[float], Scorer],
        framing: Framing,
        window_hops: int,
        examples: Examples,
        rng: np.random.Generator,
        scenes: int = 160,
    ) -> Self:
        """Fit on short scenes of held-out audio. `new_scorer` takes a bandwidth in hertz."""
        grid = examples.grid
        blank = cls(framing, grid, window_hops, examples.head, 1, 1, np.zeros(_CUES + 1))
        heard = blank._listen(new_scorer, examples, rng, scenes)
        scores, matches, truths = map(np.concatenate, zip(*heard, strict=True))
        present = truths != NO_SOURCE
        background = np.percentile(matches[~present].max(axis=1), 99)
        threshold = _ABOVE_BACKGROUND * max(float(background), _LEAST_MATCH)

        scaled, matches, truths = _scaled(scores[present]), matches[present], truths[present]
        errors_deg = blank._arcs_deg[truths, scaled.argmax(axis=1)]
        # A source lies anywhere in its class, so a class at the very radius is half a hit.
        width_deg = np.median(np.diff(grid.azimuths_deg))
        hits = np.clip((CONFIDENCE_RADIUS_DEG - errors_deg) / width_deg + 0.5, 0, 1)

        def log_likelihood(sharpness: float) -> float:
            shares = _peak(scaled, sharpness)[np.arange(len(truths)), truths]
            return float(hits @ np.log(shares + _LEAST_SHARE))

        return replace(
            blank,
            sharpness=float(max(_SHARPNESSES, key=log_likelihood)),
            threshold=threshold,
            trust_weights=_fit_logistic(
                blank._cues(scaled, matches), hits, _presence(matches, threshold)
            ),
        )

    def analyzer(self, scorer: Scorer, bandwidth_hz: float) -> Analyzer:
        """Return what `Method.analyzer` must, given a fresh scorer."""
        return _Analyzer(self, scorer, self._phase_match(bandwidth_hz))

    def density(self, scores: Floats, matches: Floats) -> Floats:
        """Turn scores and `PhaseMatch` rows into (hops, directions), ranked as the scores are."""
        scaled = _scaled(scores)
        near = self._arcs_deg[scaled.argmax(axis=1)] <= CONFIDENCE_RADIUS_DEG
        # The chance of a far miss is the trust's to give, so the peak's own skirts are lowered.
        peak = _peak(scaled - _SKIRT_DROP / self.sharpness * ~near, self.sharpness)
        # Spread the doubt evenly, leaving as much near the peak as it is likely to deserve.
        by_chance, in_peak = near.mean(axis=1), peak.sum(axis=1, where=near)
        trust = _logistic(self._cues(scaled, matches), self.trust_weights)
        share = (trust - by_chance) / np.maximum(in_peak - by_chance, _LEAST_SHARE)
        share = np.clip(share, _LEAST_PEAK_SHARE, 1)[:, None]
        presence = _presence(matches, self.threshold)[:, None]
        density: Floats = presence * (share * peak + (1 - share) / peak.shape[1])
        return density

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Return what a model file stores."""
        return {
            _PREFIX + "azimuths_deg": self.head.azimuths_deg,
            _PREFIX + "taps": self.head.taps,
            _PREFIX + "sharpness": np.array([self.sharpness]),
            _PREFIX + "threshold": np.array([self.threshold]),
            _PREFIX + "trust_weights": self.trust_weights,
        }

    @classmethod
    def from_arrays(
        cls, arrays: Mapping[str, NDArray[Any]], framing: Framing, grid: Grid, window_hops: int
    ) -> Self:
        """Rebuild from `arrays()`; raise KeyError or ValueError if they are unsound."""
        azimuths_deg, taps = arrays[_PREFIX + "azimuths_deg"], arrays[_PREFIX + "taps"]
        if not taps.size or taps.ndim != 3 or taps.shape[::2] != (*azimuths_deg.shape, 2):
            raise ValueError("the head's responses have the wrong shape")
        return cls(
            framing,
            grid,
            window_hops,
            Responses(azimuths_deg, taps, framing.sample_rate_hz),
            float(arrays[_PREFIX + "sharpness"].item()),
            float(arrays[_PREFIX + "threshold"].item()),
            arrays[_PREFIX + "trust_weights"].reshape(_CUES + 1),
        )

    @cached_property
    def _arcs_deg(self) -> Floats:
        return arcs_to_grid_deg(self.grid, self.grid.azimuths_deg)

    @cached_property
    def _arcs_to_head_deg(self) -> Floats:
        return arcs_to_grid_deg(self.grid, self.head.azimuths_deg).T

    @property
    def _match_hops(self) -> int:
        return max(self.window_hops, round(_SHORTEST_MATCH_S / self.framing.hop_s))

    def _phase_match(self, bandwidth_hz: float) -> PhaseMatch:
        """Evaluation starts a stream for every second of audio, so they share their patterns."""
        if bandwidth_hz not in self._matches:
            timing = self.framing.hop_samples, self._match_hops
            self._matches[bandwidth_hz] = PhaseMatch(self.head, *timing, bandwidth_hz)
        match = copy(self._matches[bandwidth_hz])
        match.reset()
        return match

    @cached_property
    def _matches(self) -> dict[float, PhaseMatch]:
        return {}

    def _cues(self, scaled: Floats, matches: Floats) -> Floats:
        """Return (hops, cues) that tell a right answer from a wrong one."""
        winners = scaled.argmax(axis=1)
        away_deg = self._arcs_to_head_deg[winners]
        best = np.maximum(matches.max(axis=1), _LEAST_MATCH)
        # Matches fall away from the best one, so this is about the arc to it, but never jumps.
        disagreement_deg = np.sum(
            _peak(matches / best[:, None], _MATCH_SHARPNESS) * away_deg, axis=1
        )
        near = matches.max(axis=1, where=away_deg <= CONFIDENCE_RADIUS_DEG / 2, initial=0)
        far = matches.max(axis=1, where=away_deg > CONFIDENCE_RADIUS_DEG, initial=0)
        lead = (near - far) / best
        rivals = self._arcs_deg[winners] > CONFIDENCE_RADIUS_DEG
        margin = -scaled.max(axis=1, where=rivals, initial=-1)
        cues = [
            np.log(best),
            np.minimum(disagreement_deg / _FAR_DEG, 1),
            np.sign(lead) * np.sqrt(np.minimum(np.abs(lead), 1)),
            np.sqrt(margin),
            near / best,
        ]
        return np.stack(cues, axis=1, dtype=float)

    def _listen(
        self,
        new_scorer: Callable[[float], Scorer],
        examples: Examples,
        rng: np.random.Generator,
        scenes: int,
    ) -> Iterator[_Heard]:
        """Run the classifier over scenes with and without a source."""
        hops = math.ceil(_SCENE_WINDOWS * self._match_hops)
        samples, bandwidth_hz = hops * self.framing.hop_samples, self.framing.sample_rate_hz / 2
        match = self._phase_match(bandwidth_hz)
        # Earlier frames have heard too little to tell whether there is a source.
        settled = slice(self._match_hops // 3, None)
        for truth, audio in held_out_scenes(examples, samples, scenes, rng):
            match.reset()
            # A scene without a source only sets the threshold, which rests on the matches alone.
            scores: Floats = np.zeros((hops, len(self.grid.azimuths_deg)), np.float32)
            if truth != NO_SOURCE:
                scores = new_scorer(bandwidth_hz).score(audio)
            matches = match.push(audio)
            yield _Heard(scores[settled], matches[settled], np.full(hops, truth)[settled])


@dataclass(frozen=True)
class _Analyzer(Analyzer):
    probabilities: Probabilities
    scorer: Scorer
    match: PhaseMatch

    def analyze(self, audio: Floats, turns_deg: Floats | None = None) -> Frames:
        return Frames(self.probabilities.density(self.scorer.score(audio), self.match.push(audio)))


def _scaled(scores: Floats) -> Floats:
    """Put the best score at 0 and the mean at -1, whatever the classifier's units."""
    behind = scores.astype(float) - scores.max(axis=1, keepdims=True)
    scaled: Floats = behind / np.maximum(-behind.mean(axis=1, keepdims=True), 1e-30)
    return scaled


def _peak(values: Floats, sharpness: float) -> Floats:
    heights: Floats = np.exp(sharpness * (values - values.max(axis=1, keepdims=True)))
    heights /= heights.sum(axis=1, keepdims=True)
    return heights


def _presence(matches: Floats, threshold: float) -> Floats:
    best = np.maximum(matches.max(axis=1), _LEAST_MATCH / 10).astype(float)
    chance: Floats = 1 / (1 + (threshold / best) ** _PRESENCE_STEEPNESS)
    return chance


def _logistic(cues: Floats, weights: Floats) -> Floats:
    chance: Floats = 1 / (1 + np.exp(-np.clip(weights[0] + cues @ weights[1:], -30, 30)))
    return chance


def _fit_logistic(cues: Floats, outcomes: Floats, weights: Floats) -> Floats:
    """Fit outcomes from 0 to 1. None counts as quite certain, which keeps the weights finite."""
    from sklearn.linear_model import LogisticRegression

    chances = np.clip(outcomes, _DOUBT, 1 - _DOUBT)
    shares = np.ravel(np.stack([chances, 1 - chances]) * (weights + _LEAST_SHARE))
    regression = LogisticRegression(solver="newton-cholesky")
    regression.fit(np.tile(cues, (2, 1)), np.repeat([1, 0], len(cues)), shares)
    return np.concatenate([regression.intercept_, regression.coef_[0]])
