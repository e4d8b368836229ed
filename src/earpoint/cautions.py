"""Warnings about an input that can be held back, and raised later in another process.

`warnings.catch_warnings` could hold them too, but not in one of several threads.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from earpoint.errors import EarpointWarning

_held: ContextVar[list[str] | None] = ContextVar("held", default=None)


def caution(message: str) -> None:
    """Raise an `EarpointWarning`, unless `held_cautions` is collecting them."""
    held = _held.get()
    if held is None:
        warnings.warn(message, EarpointWarning, stacklevel=2)
    else:
        held.append(message)


@contextmanager
def held_cautions() -> Iterator[list[str]]:
    """Give a list that collects this thread's cautions."""
    messages: list[str] = []
    token = _held.set(messages)
    try:
        yield messages
    finally:
        _held.reset(token)
