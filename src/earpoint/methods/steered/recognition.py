"""Telling from the sound what the microphones are.

Echo comes from all sides, so its coherence between the channels falls off with frequency at a rate
that gives their spacing. The level difference that goes with a delay tells a head from a bare pair.
Both show in the cues' means over a few kinds of moment, such as onsets and decays.
"""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from earpoint.angles import CONFIDENCE_RADIUS_DEG, MARGIN_SHARE
from earpoint.heads.microphones import Microphones
from earpoint.heads.sphere import SPEED_OF_SOUND_M_S
from earpoint.methods.steered.candidates import (
    CANDIDATES,
    GROSS_MISTAKE,
    HUMAN,
    RANGES_M,
    SIZE_STEP,
    misses_deg,
    mistakes,
)
from earpoint.methods.steered.features import Observation
from earpoint.methods.steered.layers import Weights, dense, part_of, rectify
from earpoint.methods.steered.layout import FRAMES_PER_HOP, UNIT_FREQUENCIES_HZ, UNITS
from earpoint.util.arrays import Floats, Integers
from earpoint.util.quantile import quantile_index

LEVEL_SCALE, LEVEL_LIMIT = 0.4, 2.5
RAMP_SLOPE = 10.0
PLACES = 64
DILATIONS = (1, 2, 4, 8, 16, 2, 1)
OUTPUTS = 2 * len(RANGES_M) + 1  # at each place: two sizes of each kind, and a human head
_LOWEST_HZ = 90.0
_PLACE_STEP = 2 * SIZE_STEP

# The network judges windows as long as those that it learned from, and their verdicts are pooled.
WINDOW_HOPS = 64
_FIRST_VERDICTS = (1, 2, 4, 8, 16, 32, 48, WINDOW_HOPS)
_LATER_VERDICTS = (16, 32, 48, WINDOW_HOPS)
# Sound may start at any moment, so it also judges whenever the loud units have doubled in number.
_LOUD = 0.7  # as a feature: 10 dB over the usual
LEAST_LOUD_UNITS = 60
_LEAST_WINDOWS = 2
_MOST_WAITING_WINDOWS = 15
_SETTLED_GROSS = 0.03
_SETTLED_WINDOW_STRIDE = 8
# Silence leaves more doubt than this, and a human head at least this likely.
_IGNORANT_DOUBT, _IGNORANT_HUMAN = 0.18, 0.25
_LEAST_INFORMATION = 0.02
# Windows share a room and often a talker, so each further one is worth far less than the first.
_POOLING_POWER, _MOST_WINDOWS = 0.3, 6
HUMAN_LOG_ODDS = 2.0
"""Users have a human head more often than training does. `training.thresholds` chooses this."""


class Belief(NamedTuple):
    """The microphones that are assumed, and how far they may be from the true ones.

    `doubt` is the expected cost of the mistake, as `mistakes` counts it, and `gross` is the
    probability that it is a gross one. However clear the sound, no answer can be better than the
    mistake allows: that bounds the confidence and the margin in each frontal direction.
    """

    microphones: Microphones
    doubt: float = 0.0
    gross: float = 0.0
    best_confidences: tuple[float, ...] = (1.0,)
    least_margins_deg: tuple[float, ...] = (0.0,)


_FIRST_BELIEF = Belief(Microphones(), _IGNORANT_DOUBT, 0.4)


@cache
def log_frequency_pooling() -> Floats:
    """Return the (units, places) weights that take a spectrum to a logarithmic axis."""
    places = np.log(UNIT_FREQUENCIES_HZ / _LOWEST_HZ) / _PLACE_STEP
    reach = np.maximum(np.gradient(places), 1)[:, None]
    weights = np.maximum(1 - np.abs(places[:, None] - np.arange(PLACES)) / reach, 0)
    pooling: Floats = (weights / weights.sum(axis=0)).astype(np.float32)
    return pooling


@cache
def verdict_cells() -> Integers:
    """Say which of the network's outputs is each candidate's.

    A spaced pair's lies at the frequency where its coherence first vanishes. Halving the size
    moves all its cues up an octave, so the same convolutions serve every size.
    """
    kinds, cells = [*RANGES_M], []
    for index, each in enumerate(CANDIDATES):
        if not each.spacing_m:
            cells.append(PLACES * OUTPUTS + len(CANDIDATES) - 1 - index)
            continue
        null_hz = SPEED_OF_SOUND_M_S / 2 / each.spacing_m
        place, half = divmod(round(np.log(null_hz / _LOWEST_HZ) / SIZE_STEP), 2)
        output = OUTPUTS - 1 if index == HUMAN else 2 * kinds.index(each.kind) + half
        cells.append(place * OUTPUTS + output)
    return np.array(cells)


def clues(observation: Observation, trust: Floats, frames: slice) -> Floats:
    """Keep the (6, frames, units) that `cue_sums` needs, so that it can take many hops at once."""
    level = observation.level_difference[None]
    parts = observation.features[:3:2], observation.phase, level, trust[:1]
    return np.concatenate([each[:, frames] for each in parts])


def cue_sums(kept: Floats) -> Floats:
    """Sum the cues over each kind of moment, as (cues, moments, units)."""
    over_usual, over_recent, real, imaginary, level_difference, trust = kept
    ramps = np.stack(
        [over_usual - 0.4, over_recent - 0.18, -0.1 - over_recent, over_usual - over_recent - 0.25]
    )
    loud, rising, falling, lively = (ramps * RAMP_SLOPE).clip(0, 1)
    onset, decay = loud * rising, lively * falling
    gates = onset, decay, (lively - decay) * (1 - onset), (1 - lively) * (1 - onset), trust**2
    level = (level_difference * LEVEL_SCALE).clip(-LEVEL_LIMIT, LEVEL_LIMIT)
    cues = real, imaginary, level, level * level, level * imaginary, np.ones_like(level)
    sums: Floats = np.einsum("ctu,mtu->cmu", np.stack(cues), np.stack(gates))
    return sums


class Recognition:
    """The network: sums over a window in, each candidate's log-probability and the gain out."""

    def __init__(self, weights: Weights) -> None:
        self._weights = part_of(weights, "recognition")

    def __call__(self, sums: Floats) -> tuple[Floats, float]:
        w = self._weights
        real, imaginary, level, square, product = sums[:-1] / (sums[-1] + 1)
        even = real, square, product, real**2 + imaginary**2, np.log1p(sums[-1]) / 4
        # The scene is judged with its mirror image, so that left and right are treated alike.
        seen = np.stack(
            [np.concatenate([sign * imaginary, sign * level, *even]) for sign in (1, -1)]
        )
        hidden = rectify((seen @ log_frequency_pooling()).mT @ w["seen"] + w["seen_bias"])
        for index, reach in enumerate(DILATIONS):
            around = np.zeros((2, PLACES, 3, hidden.shape[2]), np.float32)
            around[:, reach:, 0], around[:, :-reach, 2] = hidden[:, :-reach], hidden[:, reach:]
            around[:, :, 1] = hidden
            mixed = dense(around.reshape(2, PLACES, -1), w[f"nearby.{index}"])
            mixed += hidden.mean(axis=1, keepdims=True) @ w[f"overall.{index}"] + w["bias"][index]
            hidden += dense(rectify(mixed), w[f"back.{index}"])
        whole = rectify(hidden.mean(axis=1) @ w["whole"] + w["whole_bias"])
        outputs = hidden.mean(axis=0) @ w["spaced"], whole.mean(axis=0) @ w["coincident"]
        logits = np.append(*outputs)[verdict_cells()] + w["verdict_bias"]
        return logits - logits.max(), float((whole[0] - whole[1]) @ w["gain"][:, 0] / 2)


def _posterior(logits: Floats) -> Floats:
    odds: Floats = np.exp(logits - logits.max()).astype(np.float32)
    odds /= odds.sum()
    return odds


def _information(logits: Floats) -> float:
    """Weigh a window from 0 to 1. One of silence or hiss must not dilute the others."""
    posterior = _posterior(logits)
    doubts = (posterior @ mistakes()).min() / _IGNORANT_DOUBT, posterior[HUMAN] / _IGNORANT_HUMAN
    return max(1 - float(min(doubts)), _LEAST_INFORMATION) ** 2


def _believe(logits: Floats, gain_db: float) -> Belief:
    """Assume the candidate that risks least. Rounding lets a settled belief stay the same."""
    posterior = _posterior(logits + HUMAN_LOG_ODDS * (np.arange(len(logits)) == HUMAN))
    risks = posterior @ mistakes()
    best = int(risks.argmin())
    gross = float(posterior @ (mistakes()[:, best] > GROSS_MISTAKE))
    microphones = replace(CANDIDATES[best], gain_db=round(2 * gain_db) / 2)
    # Leaning towards a human head is a good guess, but no reason to be surer of it.
    bounds = _bounds(_posterior(logits), misses_deg(best))
    return Belief(microphones, round(float(risks[best]), 2), round(gross, 2), *bounds)


def _bounds(posterior: Floats, apart_deg: Floats) -> tuple[tuple[float, ...], tuple[float, ...]]:
    confidences = (apart_deg <= CONFIDENCE_RADIUS_DEG) @ posterior
    margins_deg = apart_deg[quantile_index(apart_deg, posterior[None], MARGIN_SHARE)]
    return tuple(confidences.round(2).tolist()), tuple(margins_deg.round().tolist())


class Recognizer:
    """Learns one stream's microphones. Once sure, it only listens again now and then.

    While it is `waiting`, nothing has been located yet, so what it learns will hold from the start.
    """

    def __init__(self, weights: Weights) -> None:
        self._network = Recognition(weights)
        self.belief = _FIRST_BELIEF
        self.waiting = False
        self._hops = 0
        self._unsummed: list[Floats] = []
        self._sums: Floats = np.zeros((6, 5, UNITS), np.float32)
        self._pooled = np.zeros(len(CANDIDATES) + 2)  # weighted: logits, gain, and the weight
        self._verdicts: tuple[int, ...] = _FIRST_VERDICTS
        self._loud_units, self._loud_units_due = 0, LEAST_LOUD_UNITS

    def follow(self, observation: Observation, trust: Floats) -> list[tuple[int, Belief]]:
        """Take the next hops, and return each new belief with the hop from which it holds."""
        hop, hops, beliefs = 0, trust.shape[1] // FRAMES_PER_HOP, []
        while hop < hops:
            done, verdicts = self._hops % WINDOW_HOPS, () if self.waiting else self._verdicts
            due = next((each for each in verdicts if each > done), WINDOW_HOPS)
            end = min(hop + due - done, hops)
            doubled = False
            if len(verdicts) > 1:
                end, doubled = self._count_loud_units(observation, hop, end)
            if self._verdicts:
                frames = slice(hop * FRAMES_PER_HOP, end * FRAMES_PER_HOP)
                self._unsummed.append(clues(observation, trust, frames))
            self._hops += end - hop
            if doubled or done + end - hop == due:
                before, since = self.belief, 0 if self.waiting else self._hops - 1
                self._judge()
                if self.belief != before:
                    beliefs.append((since, self.belief))
            hop = end
        return beliefs

    def conclude(self) -> Belief:
        """Stop waiting, as the input has ended."""
        self._judge()
        self.waiting = False
        return self.belief

    def _count_loud_units(self, observation: Observation, hop: int, end: int) -> tuple[int, bool]:
        """Count up to the hop `end`, or until they have doubled; say how far, and which it was."""
        over_usual = observation.features[0].reshape(-1, FRAMES_PER_HOP * UNITS)
        for index in range(hop, end):
            self._loud_units += int(np.count_nonzero(over_usual[index] > _LOUD))
            if self._loud_units >= self._loud_units_due:
                self._loud_units_due = 2 * self._loud_units
                return index + 1, True
        return end, False

    def _judge(self) -> None:
        windows, rest = divmod(self._hops, WINDOW_HOPS)
        if self._unsummed:
            self._sums += cue_sums(np.concatenate(self._unsummed, axis=1))
            self._unsummed.clear()
            logits, gain_db = self._network(self._sums)
            pooled = self._pooled + _information(logits) * np.append(logits, (gain_db, 1))
            logits = pooled[:-2] / pooled[-1] * pooled[-1].clip(1, _MOST_WINDOWS) ** _POOLING_POWER
            self.belief = _believe(logits, pooled[-2] / pooled[-1])
            if not rest:
                self._pooled, self._sums[:] = pooled, 0
        if not rest:
            settled = windows >= _LEAST_WINDOWS and self.belief.gross <= _SETTLED_GROSS
            listens = not windows % _SETTLED_WINDOW_STRIDE
            self._verdicts = (WINDOW_HOPS,) * listens if settled else _LATER_VERDICTS
            self.waiting &= not settled and windows < _MOST_WAITING_WINDOWS
