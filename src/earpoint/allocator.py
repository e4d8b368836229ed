"""Letting the C library reuse the memory of one block of audio for the next."""

from functools import cache

_SPARE_BYTES = 16 * 2**20


@cache
def keep_spare_memory() -> None:
    """Stop glibc from handing each block's work arrays back to the system, and faulting them in.

    Those page faults can take a quarter of the time. glibc keeps spare memory in proportion to the
    largest allocation that it has seen freed, so this frees one, untouched. Elsewhere it is idle.
    """
    bytes(_SPARE_BYTES)
