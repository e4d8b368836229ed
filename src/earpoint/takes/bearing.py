"""Which side a take's sound comes from, measured before any model exists."""

from dataclasses import dataclass, replace

import numpy as np

from earpoint.heads.cues import best_delays_s, lead
from earpoint.takes.activity import frame_samples, frame_spectra
from earpoint.takes.take import Take
from earpoint.util.arrays import Complexes, Floats

_RISE = 3.0
_FLOOR_PERCENTILE = 25
_FLOOR_FRAMES = 500
_ABOVE_FLOOR = 25.0
_STEADY_WEIGHT = 0.005
_STRAY_DELAY_S = 1.5e-4
_STRAY_CLEARNESS = 0.35
_STRAY_ADVANTAGE = 2.0
_FEWEST_VOTES = 60


@dataclass(frozen=True)
class Bearing:
    """A take's label, beside how much earlier and louder its left ear is."""

    name: str
    azimuth_deg: float
    delay_s: float
    level_db: float


def take_bearing(take: Take) -> tuple[Take, Bearing]:
    """Measure a take that has active spans, and drop those that come from another side.

    Such a span is a door, a cough or the operator's voice.
    """
    spectra, frequencies_hz = frame_spectra(take.sound)
    powers = spectra.real**2 + spectra.imag**2
    weights = _vote_weights(powers[:, 0] + powers[:, 1])
    cross = spectra[:, 0] * spectra[:, 1].conj()
    votes = cross * (weights / (np.abs(cross) + 1e-30))

    frames = np.round(take.active_spans_s * take.sound.sample_rate_hz / frame_samples(take.sound))
    spans = [slice(*bounds) for bounds in frames.astype(int)]
    span_votes = np.array([votes[span].sum(axis=0) for span in spans])
    counts = np.array([weights[span].sum() for span in spans])
    delays_s = best_delays_s(np.vstack([span_votes.sum(axis=0), span_votes]), frequencies_hz)
    delay_s, span_delays_s = delays_s[0], delays_s[1:]

    own = _support(span_votes, span_delays_s, frequencies_hz)
    stray = (
        (np.abs(span_delays_s - delay_s) > _STRAY_DELAY_S)
        & (counts >= _FEWEST_VOTES)
        & (own > _STRAY_CLEARNESS * counts)
        & (own > _STRAY_ADVANTAGE * _support(span_votes, delays_s[:1], frequencies_hz))
    )
    stray &= not stray.all()
    level_votes = (weights * np.log10((powers[:, 0] + 1e-30) / (powers[:, 1] + 1e-30))).sum(axis=1)
    level_db = 10 * sum(level_votes[span].sum() for span in spans) / (counts.sum() + 1e-30)
    bearing = Bearing(take.name, take.azimuth_deg, float(delay_s), float(level_db))
    return replace(take, active_spans_s=take.active_spans_s[~stray]), bearing


def _vote_weights(powers: Floats) -> Floats:
    """Weigh (frames, bins) by how likely each holds the source's direct sound.

    That is where a bin grows louder, ahead of its echoes, and stands above its own floor, which
    a fan sets. The other rising bins decide only if the source itself is steady.
    """
    before = np.pad(powers, ((2, 0), (0, 0)))
    rising = powers > _RISE * np.maximum(before[1:-1], before[:-2])
    floors = np.percentile(powers[:: -(-len(powers) // _FLOOR_FRAMES)], _FLOOR_PERCENTILE, axis=0)
    weights = np.where(powers > _ABOVE_FLOOR * floors, np.float32(1), _STEADY_WEIGHT)
    return np.asarray(rising * weights, np.float32)


def _support(votes: Complexes, delays_s: Floats, frequencies_hz: Floats) -> Floats:
    """Return how many of each span's votes agree with a delay."""
    support: Floats = np.sum(votes * lead(-delays_s, frequencies_hz), axis=1).real
    return support
