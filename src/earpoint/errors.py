"""The errors and warnings that Earpoint raises about its input."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_held: ContextVar[list[str] | None] = ContextVar("held", default=None)


class EarpointError(ValueError):
    """Input that Earpoint cannot use. The message is one line: the file, the cause, the cure."""


class EarpointWarning(UserWarning):
    """Input that was used, but that its owner should know more about."""


def warn(message: str) -> None:
    """Raise an `EarpointWarning`, unless `held_warnings` is collecting them."""
    held = _held.get()
    if held is None:
        warnings.warn(message, EarpointWarning, stacklevel=2)
    else:
        held.append(message)


@contextmanager
def held_warnings() -> Iterator[list[str]]:
    """Give a list that collects this thread's warnings."""
    messages: list[str] = []
    token = _held.set(messages)
    try:
        yield messages
    finally:
        _held.reset(token)
