"""Ending a command by a signal, through the same clean-up as any exception."""

import signal
import sys
import threading
from _thread import interrupt_main
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn

_AGAIN_AFTER_S = 0.01


class Terminated(KeyboardInterrupt):
    """SIGTERM, which ends a command as Ctrl-C does: with its summary, and no file left over."""


def raise_on_sigterm(error: type[BaseException]) -> Callable[[], None]:
    """Raise `error` in the main thread on SIGTERM, and return what undoes this.

    Python prints and then drops whatever is raised while a finalizer runs. A signal that is lost
    that way, Ctrl-C included, is therefore given again.
    """

    def terminate(*_: object) -> NoReturn:
        raise error

    def give_again(lost: "sys.UnraisableHookArgs") -> None:
        if number := {KeyboardInterrupt: signal.SIGINT, error: signal.SIGTERM}.get(lost.exc_type):
            threading.Timer(_AGAIN_AFTER_S, interrupt_main, [number]).start()
        else:
            hook(lost)

    def undo() -> None:
        sys.unraisablehook = hook
        signal.signal(signal.SIGTERM, handler)

    hook, sys.unraisablehook = sys.unraisablehook, give_again
    handler = signal.signal(signal.SIGTERM, terminate)
    return undo


@contextmanager
def sigterm_raises() -> Iterator[None]:
    """Raise `Terminated` on SIGTERM, where this is the main thread; no other may handle signals."""
    is_main = threading.current_thread() is threading.main_thread()
    undo = raise_on_sigterm(Terminated) if is_main else lambda: None
    try:
        yield
    finally:
        undo()
