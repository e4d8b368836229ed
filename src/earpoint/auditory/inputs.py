"""What the stages accept: their rates, and pascals, which a file does not state."""

import math

import numpy as np

from earpoint.errors import EarpointError
from earpoint.util.arrays import Floats

SAMPLE_RATE_HZ = 44_100
"""The rate at which the model was checked against its authors' numbers."""

_RATES_HZ = (8_000, 192_000)

REFERENCE_PA = 20e-6
LEVEL_DB_SPL = 60.0
"""The default level: that of conversation."""

_LEVELS_DB_SPL = (-20.0, 140.0)


def checked_rate(sample_rate_hz: float) -> float:
    """Return the rate, if the model can run at it."""
    if not _RATES_HZ[0] <= sample_rate_hz <= _RATES_HZ[1]:
        raise EarpointError(
            f"the auditory model runs at {_RATES_HZ[0]} to {_RATES_HZ[1]} Hz, "
            f"not at {sample_rate_hz}; resample to {SAMPLE_RATE_HZ} Hz"
        )
    return sample_rate_hz


def checked_signal(values: Floats, name: str, *shape: int) -> Floats:
    """Return finite samples as contiguous float64, (samples, *shape); kernels check nothing."""
    values = np.ascontiguousarray(values, dtype=float)
    if values.shape[1:] != shape:
        wanted = ", ".join(map(str, shape))
        raise EarpointError(f"{name} must be shaped (samples, {wanted}); got {values.shape}")
    if not np.isfinite(values).all():
        raise EarpointError(f"{name} holds NaN or infinity; replace those samples")
    return values


def rms_pa(level_db_spl: float) -> float:
    """Return the RMS pressure of a level in dB SPL.

    Returns
    -------
    float

    Examples
    --------
    >>> round(rms_pa(94), 2)
    1.0
    """
    if not _LEVELS_DB_SPL[0] <= level_db_spl <= _LEVELS_DB_SPL[1]:
        raise EarpointError(
            f"the level must lie from {_LEVELS_DB_SPL[0]:g} to {_LEVELS_DB_SPL[1]:g} dB SPL; "
            f"got {level_db_spl}"
        )
    return REFERENCE_PA * math.pow(10, level_db_spl / 20)


def at_level(audio: Floats, level_db_spl: float = LEVEL_DB_SPL) -> Floats:
    """Scale audio to pascals, so that its RMS over all samples and ears is at the level.

    Returns
    -------
    ndarray
        Shaped as `audio`.

    Examples
    --------
    >>> bool(np.allclose(at_level(np.ones((9, 2)), 60), rms_pa(60)))
    True
    """
    audio = np.asarray(audio, float)
    rms = math.sqrt(np.mean(audio**2)) if audio.any() else 1.0
    return audio * (rms_pa(level_db_spl) / rms)
