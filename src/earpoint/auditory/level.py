"""Sound level. The cochlea and the LSO depend on it, and a file does not state it."""

import math

import numpy as np

from earpoint.arrays import Floats
from earpoint.errors import EarpointError

REFERENCE_PA = 20e-6
LEVEL_DB_SPL = 60.0
"""The default level: that of conversation."""

_LEVELS_DB_SPL = (-20.0, 140.0)


def rms_pa(level_db_spl: float) -> float:
    """Return the RMS pressure of a level in dB SPL."""
    if not _LEVELS_DB_SPL[0] <= level_db_spl <= _LEVELS_DB_SPL[1]:
        raise EarpointError(
            f"the level must lie from {_LEVELS_DB_SPL[0]:g} to {_LEVELS_DB_SPL[1]:g} dB SPL; "
            f"got {level_db_spl}"
        )
    return REFERENCE_PA * math.pow(10, level_db_spl / 20)


def at_level(audio: Floats, level_db_spl: float = LEVEL_DB_SPL) -> Floats:
    """Scale audio to pascals, so that its RMS over all samples and ears is at the level."""
    audio = np.asarray(audio, float)
    rms = math.sqrt(np.mean(audio**2)) if audio.any() else 1.0
    return audio * (rms_pa(level_db_spl) / rms)
