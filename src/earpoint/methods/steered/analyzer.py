"""The method's chain, from audio to frames."""

import math
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from earpoint.heads.microphones import Microphones
from earpoint.methods.contract import Analyzer, Frames
from earpoint.methods.steered.decoding import Decoding
from earpoint.methods.steered.features import EgoNoise, Observer
from earpoint.methods.steered.layers import Weights
from earpoint.methods.steered.layout import FRAME_SAMPLES, FRAMES_PER_HOP, pool_bins
from earpoint.methods.steered.prominence import Prominence, SteadyTone
from earpoint.methods.steered.recognition import Belief, Recognizer
from earpoint.methods.steered.spectra import Spectra
from earpoint.methods.steered.steering import Steering, gather
from earpoint.methods.steered.table import Table
from earpoint.methods.steered.twins import Residuals, Twins
from earpoint.methods.steered.weighting import Weighting
from earpoint.util.arrays import Flags, Floats

_FORGETTING_TURN_DEG = 6.0
# On other microphones, this much of the past is judged again. The onset in it says most.
_RECONSIDERED_HOPS = 16
_LOWEST_LOGIT = -30.0
_LOG_MARGIN_RANGE = math.log(0.5), math.log(180)
# From the sum of a hop's unit powers to the mean square of one channel, through the Hann window.
_POWER_SCALE = 8 / (3 * FRAME_SAMPLES * FRAMES_PER_HOP)


class _Heard(NamedTuple):
    """All that some hops hold before any table is matched with them."""

    cues: Floats
    totals: Floats
    scene: Floats
    power: Floats
    steady_tone: Flags


class SteeredAnalyzer(Analyzer):
    """Spectra, features and trust; then, with a table, matches, density and prominence.

    `steering` is that of a known table, or gives the one for whatever microphones are recognized.
    """

    def __init__(
        self,
        weights: Weights,
        steering: Steering | Callable[[Microphones], Steering],
        ego: EgoNoise | None,
    ) -> None:
        self._weights = weights
        self._spectra, self._observer = Spectra(), Observer(ego)
        self._weighting, self._steady_tone = Weighting(weights, ego), SteadyTone()
        self._previewed: deque[_Heard] = deque()
        self._beliefs: deque[tuple[int, Belief]] = deque()  # each with its first hop
        self._hops = 0
        # Each recent hop, as its place in the run that it came in.
        self._past: deque[tuple[_Heard, Floats | None, int]] = deque(maxlen=_RECONSIDERED_HOPS)
        self._recognizer = None
        if isinstance(steering, Steering):
            self._steering, self._traits = steering, steering.traits()
        else:
            self._recognizer, self._steering_for = Recognizer(weights), steering
            self._assume(self._recognizer.belief)
        table, self._twins = self.table, None
        self._decoding = Decoding(weights, table.grid)
        self._prominence = Prominence(weights, table.grid)
        if not table.grid.mirrored:
            residuals = Residuals(*self._steering.cues, table.gaps_deg, table.kind == "recorded")
            self._twins = Twins(weights, residuals)

    @property
    def table(self) -> Table:
        return self._steering.table

    def preview(self, audio: Floats, *, may_wait: bool) -> bool:
        if self._recognizer is not None and may_wait and not self._previewed:
            self._recognizer.waiting = True
        self._previewed.append(self._hear(audio))
        return self._recognizer is not None and self._recognizer.waiting

    def analyze(self, audio: Floats, turns_deg: Floats | None = None) -> Frames:
        if self._recognizer is not None and self._recognizer.waiting:
            self._beliefs.append((0, self._recognizer.conclude()))
        heard = self._previewed.popleft() if self._previewed else self._hear(audio)
        hops, parts, start = len(heard.power), [], 0
        # Which way a turn should shift the evidence depends on front or back, so it fades instead.
        retained = None if turns_deg is None else np.exp(-np.abs(turns_deg) / _FORGETTING_TURN_DEG)
        while start < hops:
            while self._beliefs and self._beliefs[0][0] <= self._hops + start:
                self._assume(self._beliefs.popleft()[1])
            end = min(self._beliefs[0][0] - self._hops, hops) if self._beliefs else hops
            parts.append(self._decode(*_cut(heard, retained, slice(start, end))))
            if self._recognizer is not None:
                self._past.extend((heard, retained, hop) for hop in range(start, end))
            start = end
        self._hops += hops
        return Frames.join(parts)

    def _assume(self, belief: Belief) -> None:
        before, self.microphones = self.microphones, belief.microphones
        self._steering = self._steering_for(belief.microphones)
        self._traits = self._steering.traits(belief.doubt, belief.gross)
        self._bounds = np.array([belief.best_confidences, belief.least_margins_deg], np.float32)
        if self._past and not belief.microphones.resembles(before):
            self._reconsider()

    def _reconsider(self) -> None:
        """Replace the evidence that was gathered with another table, as it points elsewhere."""
        self._decoding = Decoding(self._weights, self.table.grid)
        for heard, retained, hop in self._past:
            self._answer(*_cut(heard, retained, slice(hop, hop + 1)))

    def _hear(self, audio: Floats) -> _Heard:
        observation = self._observer.observe(pool_bins(self._spectra.covariances(audio)))
        trust, scene = self._weighting(observation.features)
        if self._recognizer is not None:
            self._beliefs += self._recognizer.follow(observation, trust)
        power = observation.power.reshape(len(scene), -1).sum(axis=1)
        return _Heard(*gather(observation, trust), scene, power, self._steady_tone(observation))

    def _answer(self, heard: _Heard, retained: Floats | None) -> tuple[Floats, Floats]:
        matches, mean_match = self._steering.match(heard.cues)
        context = np.concatenate([heard.totals, heard.scene, mean_match], axis=1)
        return self._decoding(matches, context, self._traits, retained)

    def _decode(self, heard: _Heard, retained: Floats | None) -> Frames:
        answers, at_best = self._answer(heard, retained)
        logit, log_margin, log_share, salience, confidence_logit = answers
        prominence = self._prominence(at_best) * ~heard.steady_tone
        if self.microphones is not None and self.microphones.kind == "ms":
            logit += _LOWEST_LOGIT  # It must be decoded first, and only its owner can say so.
            confidence_logit += _LOWEST_LOGIT
            prominence[:] = 0
        density, log_share = _probability(logit), log_share.clip(-np.inf, 0)
        salience = np.exp((salience - salience.max(axis=1, keepdims=True)).clip(_LOWEST_LOGIT, 0))
        if self._twins is not None:
            factors = self._twins(heard.cues, density, np.exp(log_share))
            density, salience = (density * factors).clip(0, 1), salience * factors
        log_power = np.log(heard.power * _POWER_SCALE)[:, None] + log_share
        measures = {
            "prominence": prominence[:, None].repeat(logit.shape[1], axis=1),
            "salience": salience,
            "margin_deg": np.exp(log_margin.clip(*_LOG_MARGIN_RANGE)),
            "level_db": log_power * (10 / math.log(10)),
            "confidence": _probability(confidence_logit),
        }
        if self._recognizer is not None:
            measures["spread_deg"] = measures["margin_deg"]
            measures["margin_deg"] = np.maximum(measures["spread_deg"], self._bounds[1])
            measures["confidence"] = np.minimum(measures["confidence"], self._bounds[0])
        return Frames(density, measures)


def _cut(heard: _Heard, retained: Floats | None, hops: slice) -> tuple[_Heard, Floats | None]:
    return _Heard._make(each[hops] for each in heard), None if retained is None else retained[hops]


def _probability(logits: Floats) -> Floats:
    probabilities: Floats = 1 / (1 + np.exp(-logits.clip(_LOWEST_LOGIT, np.inf)))
    return probabilities
