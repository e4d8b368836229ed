"""What the stages accept."""

import numpy as np

from earpoint.arrays import Floats
from earpoint.errors import EarpointError

SAMPLE_RATE_HZ = 44_100
"""The rate at which the model was checked against its authors' numbers."""

_RATES_HZ = (8_000, 192_000)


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
