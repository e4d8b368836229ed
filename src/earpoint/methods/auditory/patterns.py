"""From a stream to features of its latest 200 ms, with a weight for each value."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from earpoint.arrays import Floats
from earpoint.auditory import AuditoryModel, Drnl, erb_centres_hz
from earpoint.methods.auditory.features import PATTERN_SAMPLES, Feature
from earpoint.methods.auditory.loudness import Normalizer
from earpoint.methods.auditory.options import AuditoryOptions

WINDOW_HOPS = 4
HOP_SAMPLES = PATTERN_SAMPLES // WINDOW_HOPS

_SLICE_SAMPLES = 441
_SLICES = PATTERN_SAMPLES // _SLICE_SAMPLES
_ONSET_SLICES = 4
_ONSET_POWER = 1.5
_STRENGTH_POWER = 0.7
_STEADY_WEIGHT = 0.005
_TINY = 1e-30
_PASSBAND_SHARE = 0.95


class Patterns(NamedTuple):
    """Feature `values`, (patterns, rows, olives, bands), and `weights` that broadcast to them."""

    values: Floats
    weights: Floats


def bands_below(bandwidth_hz: float) -> int:
    """Count the bands that hold sound. Recorders and resamplers cut a little below the limit."""
    return int(np.sum(erb_centres_hz() <= _PASSBAND_SHARE * bandwidth_hz))


class Listener:
    """Runs the model on one stream at a steady level, and gives a pattern for each hop.

    Parameters
    ----------
    olives
        Fields of `Lateralization`.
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
        self._olives, self._heard_bands = olives, heard_bands
        self._normalizer = Normalizer(options.level_db_spl)
        self._model = AuditoryModel(
            Drnl.human(erb_centres_hz()[:bands]),
            outer_ear=options.outer_ear,
            noise_seed=noise_seed if options.internal_noise else None,
        )
        self._feature = Feature(options.feature)
        self._row_shares = self._feature.row_shares(_SLICES)
        silence = np.zeros((HOP_SAMPLES, len(olives), bands), np.float32)
        self._outputs = deque([silence] * WINDOW_HOPS, maxlen=WINDOW_HOPS)
        self._envelope: Floats = np.zeros((_ONSET_SLICES + _SLICES, bands))

    def push(self, audio: Floats) -> Patterns:
        """Take whole hops, (samples, 2) at 44.1 kHz."""
        pressure_pa, rms = self._normalizer.push(audio)
        hops = pressure_pa.reshape(-1, HOP_SAMPLES, 2), rms.reshape(-1, HOP_SAMPLES)
        values, weights = zip(*map(self._pattern, *hops), strict=True)
        return Patterns(np.array(values), np.array(weights, np.float32)[:, :, None])

    def _pattern(self, pressure_pa: Floats, rms: Floats) -> tuple[Floats, Floats]:
        lateralization, hair_cells = self._model.process_with_hair_cells(pressure_pa)
        outputs = [getattr(lateralization, olive) for olive in self._olives]
        self._outputs.append(np.stack(outputs, axis=1, dtype=np.float32))
        slices = hair_cells.reshape(-1, _SLICE_SAMPLES, *hair_cells.shape[1:])
        envelope = slices.sum(axis=1).sum(axis=1)
        # Normalizing flattened the onsets and lifted the pauses, which the weights must not see.
        envelope *= rms.reshape(-1, _SLICE_SAMPLES).mean(axis=1, keepdims=True)
        envelope[:, self._heard_bands :] = 0
        self._envelope = np.concatenate([self._envelope[len(envelope) :], envelope])
        weights = self._row_shares @ salience(self._envelope)
        return self._feature.extract(np.concatenate(self._outputs)), weights


def salience(envelope: Floats) -> Floats:
    """Weigh each 10 ms of each band by its strength and by how sharply it rises.

    Weak bands hold noise or their neighbours' leakage, and a rise is the direct sound before its
    echoes arrive. `envelope` is (slices, bands); its first four slices serve only as the past.
    """
    now = envelope[_ONSET_SLICES:]
    before = np.mean([envelope[lag : lag + len(now)] for lag in range(_ONSET_SLICES)], axis=0)
    rise = np.maximum(1 - before / (now + _TINY), 0)
    strength = (np.maximum(now, 0) / (now.max() + _TINY)) ** _STRENGTH_POWER
    weights: Floats = (rise**_ONSET_POWER + _STEADY_WEIGHT) * strength
    return weights
