"""Storage for kernels that run frequency bands side by side, as the lanes of a vector.

A record's shapes are known at compile time. The compiler can therefore prove that its rows never
overlap, which it must before it will vectorize a loop over them.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

LANES = 32

_CACHE_LINE_BYTES = 64


def new_records(count: int, record: np.dtype[Any]) -> NDArray[Any]:
    """Return records full of zeros, aligned so that no vector straddles two cache lines."""
    storage = np.zeros(count * record.itemsize + _CACHE_LINE_BYTES, np.uint8)
    start = -storage.ctypes.data % _CACHE_LINE_BYTES
    return storage[start : start + count * record.itemsize].view(record)


def new_banks(bands: int, record: np.dtype[Any], fields: dict[str, NDArray[Any]]) -> NDArray[Any]:
    """Return a record for each `LANES` bands. A field's last axis is the band, or has length 1."""
    banks = new_records(-(-bands // LANES), record)
    band_of_lane = np.arange(len(banks) * LANES).reshape(-1, LANES)
    for name, values in fields.items():
        banks[name] = np.moveaxis(np.take(values, band_of_lane, axis=-1, mode="clip"), -2, 0)
    return banks
