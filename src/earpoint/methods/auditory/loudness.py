"""Causal level normalization. The LSO's output for a direction changes with the level."""

import numpy as np
from scipy import signal

from earpoint.arrays import Floats
from earpoint.auditory import SAMPLE_RATE_HZ, rms_pa

# Offset, rumble and treble beyond the bands must not set the level.
_BAND_HZ = (120.0, 10_000.0)
_MEMORY_S = 0.1
_SILENT_POWER = 1e-20
_SILENT_STATE = 1e-100

_BANDPASS = signal.butter(2, _BAND_HZ, "bandpass", fs=SAMPLE_RATE_HZ)


class Normalizer:
    """Brings audio of any gain and offset to one level, with one gain for both ears."""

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
