"""From a stream, at a steady level, to features of its latest 200 ms with a weight for each."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import signal

from earpoint.auditory import SAMPLE_RATE_HZ, Drnl, Ear, erb_centres_hz, rms_pa
from earpoint.auditory.lanes import Stages
from earpoint.auditory.stages import Chain
from earpoint.methods.auditory.features import PATTERN_SAMPLES, Feature
from earpoint.methods.auditory.kernels import normalize
from earpoint.methods.auditory.options import AuditoryOptions
from earpoint.util.arrays import Floats

WINDOW_HOPS = 4
HOP_SAMPLES = PATTERN_SAMPLES // WINDOW_HOPS

_SLICE_SAMPLES = 441
_SLICES = PATTERN_SAMPLES // _SLICE_SAMPLES
_SLICES_PER_HOP = HOP_SAMPLES // _SLICE_SAMPLES
_ONSET_SLICES = 4
_ONSET_POWER = 1.5
_STRENGTH_POWER = 0.7
_STEADY_WEIGHT = 0.005
_TINY = 1e-30
_PASSBAND_SHARE = 0.95

# Offset, rumble and treble beyond the bands must not set the level.
_BAND_HZ = (120.0, 10_000.0)
_MEMORY_S = 0.1

_BANDPASS = np.array(signal.butter(2, _BAND_HZ, "bandpass", fs=SAMPLE_RATE_HZ))


class Patterns(NamedTuple):
    """Feature `values`, (patterns, rows, olives, bands), and `weights` that broadcast to them."""

    values: Floats
    weights: Floats


def bands_below(bandwidth_hz: float) -> int:
    """Count the bands that hold sound. Recorders and resamplers cut a little below the limit."""
    return int(np.sum(erb_centres_hz() <= _PASSBAND_SHARE * bandwidth_hz))


class PatternExtractor:
    """Runs the model on one stream at a steady level, and gives a pattern for each hop.

    Parameters
    ----------
    olives
        Fields of `Lateralization`, in its order. Only these olives are run.
    bands, heard_bands
        How many bands a pattern has, and how many of those the stream fills.
    """

    def __init__(
        self,
        options: AuditoryOptions,
        olives: Sequence[str],
        bands: int,
        heard_bands: int,
        noise_seed: int,
    ) -> None:
        self._heard_bands = heard_bands
        self._normalizer = Normalizer(options.level_db_spl)
        self._ear = Ear(outer_ear=options.outer_ear)
        seed = noise_seed if options.internal_noise else None
        self._chain = _chain_at_rest(tuple(olives), bands).twin(seed)
        self._feature, self._row_shares = _feature(options.feature)
        # What each of the latest hops adds to a pattern, for each place that it may have there.
        shape = WINDOW_HOPS, len(self._row_shares), len(olives), bands
        self._pooled: Floats = np.zeros((WINDOW_HOPS - 1, *shape), np.float32)
        self._envelope: Floats = np.zeros((_ONSET_SLICES + _SLICES - _SLICES_PER_HOP, bands))

    def push(self, audio: Floats) -> Patterns:
        """Take whole hops, (samples, 2) at 44.1 kHz."""
        pressure_pa, rms = self._normalizer.push(audio)
        hair_cells, pooled = zip(
            *map(self._hear, pressure_pa.reshape(-1, HOP_SAMPLES, 2)), strict=True
        )
        return Patterns(
            self._values(np.array(pooled)), self._weights(np.concatenate(hair_cells), rms)
        )

    def _hear(self, pressure_pa: Floats) -> tuple[Floats, Floats]:
        """Reduce one hop at once, while the model's output is still in the cache."""
        stapes = self._ear.process(pressure_pa)
        hair_cells, olives = self._chain.run(stapes, "stapes", samples_per_row=_SLICE_SAMPLES)
        return hair_cells, self._feature.pool(olives)

    def _values(self, pooled: Floats) -> Floats:
        hops, pooled = len(pooled), np.concatenate([self._pooled, pooled])
        self._pooled = pooled[hops:]
        places = [pooled[place : place + hops, place] for place in range(WINDOW_HOPS)]
        return self._feature.finish(np.sum(places, axis=0))

    def _weights(self, hair_cells: Floats, rms: Floats) -> Floats:
        # Normalizing flattened the onsets and lifted the pauses, which the weights must not see.
        new = hair_cells.sum(axis=1) * rms.reshape(-1, _SLICE_SAMPLES).mean(axis=1, keepdims=True)
        new[:, self._heard_bands :] = 0
        envelope = np.concatenate([self._envelope, new])
        self._envelope = envelope[len(new) :]
        windows = sliding_window_view(envelope, _ONSET_SLICES + _SLICES, axis=0)[::_SLICES_PER_HOP]
        weights: Floats = self._row_shares @ salience(windows.mT)
        return weights.astype(np.float32)[:, :, None]


@cache
def _chain_at_rest(olives: tuple[str, ...], bands: int) -> Chain:
    stages = Stages.COCHLEA | Stages.HAIR_CELLS | sum(Stages[name.upper()] for name in olives)
    return Chain(stages, Drnl.human(erb_centres_hz()[:bands]), SAMPLE_RATE_HZ)


@cache
def _feature(name: str) -> tuple[Feature, Floats]:
    feature = Feature(name, WINDOW_HOPS)
    return feature, feature.row_shares(_SLICES)


def salience(envelope: Floats) -> Floats:
    """Weigh each 10 ms of each band by its strength and by how sharply it rises.

    Weak bands hold noise or their neighbours' leakage, and a rise is the direct sound before its
    echoes arrive. `envelope` is (..., slices, bands); its first four slices serve only as the past.
    """
    now = envelope[..., _ONSET_SLICES:, :]
    before = [envelope[..., lag : lag - _ONSET_SLICES, :] for lag in range(_ONSET_SLICES)]
    rise = np.maximum(1 - np.mean(before, axis=0) / (now + _TINY), 0)
    strongest = now.max(axis=(-2, -1), keepdims=True)
    strength = (np.maximum(now, 0) / (strongest + _TINY)) ** _STRENGTH_POWER
    weights: Floats = (rise**_ONSET_POWER + _STEADY_WEIGHT) * strength
    return weights


class Normalizer:
    """Brings both ears to one level, causally. The LSO's output changes with the level."""

    def __init__(self, level_db_spl: float) -> None:
        self._rms_pa = rms_pa(level_db_spl)
        # The first sample is taken off, or an offset would start as a click in both ears.
        self._offset: Floats | None = None
        self._state = np.zeros((3, _BANDPASS.shape[1]))

    def push(self, audio: Floats) -> tuple[Floats, Floats]:
        """Turn (samples, 2) into pascals, each sample scaled by the RMS up to that moment.

        That RMS comes back too, shaped (samples,).
        """
        if self._offset is None:
            self._offset = audio[0].astype(float)
        sound, rms = np.subtract(audio, self._offset, order="C"), np.empty(len(audio))
        normalize(sound, _BANDPASS, np.exp(-1 / (_MEMORY_S * SAMPLE_RATE_HZ)), self._state, rms)
        sound *= self._rms_pa
        return sound, rms
