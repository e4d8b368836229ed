"""From a stream, at a steady level, to features of its latest 200 ms with a weight for each."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import signal

from earpoint.auditory import SAMPLE_RATE_HZ, AuditoryModel, Drnl, erb_centres_hz, rms_pa
from earpoint.methods.auditory.features import PATTERN_SAMPLES, Feature
from earpoint.methods.auditory.options import AuditoryOptions
from earpoint.util.arrays import Floats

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

# Offset, rumble and treble beyond the bands must not set the level.
_BAND_HZ = (120.0, 10_000.0)
_MEMORY_S = 0.1
_SILENT_POWER = 1e-20
_SILENT_STATE = 1e-100

_BANDPASS = signal.butter(2, _BAND_HZ, "bandpass", fs=SAMPLE_RATE_HZ)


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


class Normalizer:
    """Brings both ears to one level, causally. The LSO's output changes with the level."""

    def __init__(self, level_db_spl: float) -> None:
        self._rms_pa = rms_pa(level_db_spl)
        # The first sample is taken off, or an offset would start as a click in both ears.
        self._offset: Floats | None = None
        self._state = np.zeros((len(_BANDPASS[1]) - 1, 2))
        # The power, and the weight of what has been heard, so that the start is not too loud.
        self._sums = np.zeros((1, 2))

    def push(self, audio: Floats) -> tuple[Floats, Floats]:
        """Turn (samples, 2) into pascals, each sample scaled by the RMS up to that moment.

        That RMS comes back too, shaped (samples,).
        """
        if self._offset is None:
            self._offset = audio[0].astype(float)
        sound, state = signal.lfilter(*_BANDPASS, audio - self._offset, axis=0, zi=self._state)
        # Left alone, silence would take the filters into slow denormal numbers.
        self._state = np.where(np.abs(state) > _SILENT_STATE, state, 0)
        terms = np.ones_like(sound)
        terms[:, 0] = np.einsum("se,se->s", sound, sound) / 2 + _SILENT_POWER
        decay = np.exp(-1 / (_MEMORY_S * SAMPLE_RATE_HZ))
        sums, self._sums = signal.lfilter([1], [1, -decay], terms, axis=0, zi=self._sums)
        rms = np.sqrt(sums[:, 0] / sums[:, 1])
        return sound * (self._rms_pa / rms[:, None]), rms
