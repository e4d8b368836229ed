"""The errors and warnings that Earpoint raises about its input.

A message names an option as Python does, in backticks: `window_s`, or `channels=(2, 1)`. The
command line shows that as its own flag.
"""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_held: ContextVar[list[str] | None] = ContextVar("held", default=None)


class EarpointError(ValueError):
    """Input that Earpoint cannot use. The message is one line: the file, the cause, the cure."""


class EarpointWarning(UserWarning):
    """Input that was used, but that its owner should know more about."""


class Remark(str):
    """A message that is no warning, such as what was assumed. `warn` only logs it, as INFO."""


def describe(error: Exception) -> str:
    """Return one line for an error that Earpoint did not foresee."""
    detail = " ".join(str(error).split())
    if isinstance(error, MemoryError):
        amount = f" ({detail})" if detail else ""
        return f"ran out of memory{amount}; free some, or use shorter input"
    return f"failed unexpectedly ({type(error).__name__}: {detail})"


def warn(message: str) -> None:
    """Raise an `EarpointWarning` from the user's own line, unless `held_warnings` collects it."""
    if (held := _held.get()) is not None:
        held.append(message)
        return
    if isinstance(message, Remark):
        import logging

        logging.getLogger("earpoint").info(message)
        return
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("earpoint."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, EarpointWarning, stacklevel=level)


@contextmanager
def held_warnings() -> Iterator[list[str]]:
    """Collect this thread's warnings, as `warnings.catch_warnings` cannot among several threads."""
    messages: list[str] = []
    token = _held.set(messages)
    try:
        yield messages
    finally:
        _held.reset(token)
