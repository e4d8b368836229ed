"""What the command tells people. It all goes to stderr, because stdout is for data."""

import argparse
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from earpoint.util.files import printable

if TYPE_CHECKING:
    from rich.progress import Progress

_BAR_DELAY_S = 0.7
_BAR_REFRESH_S = 0.1
_KEYWORD = re.compile(r"`(?P<name>\w+)(=(?P<value>[^`]*))?`")
_flags: dict[str, str] = {}


def name_flags(parser: argparse.ArgumentParser) -> None:
    """Make messages show each Python keyword as the flag that has it for its `dest`."""
    _flags.clear()
    for action in parser._actions:
        for flag in action.option_strings:
            if flag.startswith("--"):
                _flags.setdefault(action.dest, flag)


def for_the_shell(message: str) -> str:
    """Return a message as one safe line, with `channels=(2, 1)` as --channels 2,1."""

    def as_flag(match: re.Match[str]) -> str:
        value = re.sub(r"[()' ]", "", match["value"] or "")
        return f"{_flags[match['name']]} {value}".strip() if match["name"] in _flags else match[0]

    message = message.replace("`(left, right)`", "--pair LEFT RIGHT")
    return printable(_KEYWORD.sub(as_flag, message))


def say(text: str) -> None:
    """Print a line, without rich: brackets in a file's name are not markup."""
    print(for_the_shell(text), file=sys.stderr, flush=True)


def show_warning(text: str) -> None:
    """Report something doubtful about input that was used all the same."""
    say(f"earpoint: warning: {text}")


@contextmanager
def showing_remarks() -> Iterator[None]:
    """Print what the library only logs, such as the microphones that it assumed."""
    import logging

    class Remarks(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            say(f"earpoint: {record.getMessage()}")

    logger, handler = logging.getLogger("earpoint"), Remarks()
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


def complain(text: str) -> None:
    """Report a failure."""
    say(f"earpoint: error: {text}")


class Bar:
    """A progress bar that appears only on a terminal, and only once the work has proved long."""

    def __init__(self, description: str, total: float | None, *, shown: bool) -> None:
        self._description = description
        self._total = total
        self._shown = shown
        self._done = 0.0
        self._next_draw_s = time.monotonic() + _BAR_DELAY_S
        self._display: Progress | None = None

    def __call__(self, amount: float = 1.0) -> None:
        """Advance by an amount, in the units of the total."""
        self._done += amount
        if not self._shown or time.monotonic() < self._next_draw_s:
            return
        self._display = self._display or self._start()
        self._display.update(self._display.task_ids[0], completed=self._done, refresh=True)
        self._next_draw_s = time.monotonic() + _BAR_REFRESH_S

    def close(self) -> None:
        if self._display is not None:
            self._display.stop()

    def _start(self) -> "Progress":
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        display = Progress(
            console=Console(stderr=True, soft_wrap=True),
            transient=True,
            auto_refresh=False,  # A drawing thread would make it unsafe to fork workers.
            redirect_stdout=sys.stdout.isatty(),
        )
        display.add_task(escape(self._description), total=self._total)
        display.start()
        return display


@contextmanager
def progress(description: str, total: float | None, *, shown: bool = True) -> Iterator[Bar]:
    """Give `advance(amount=1)`, which moves a bar towards `total` (None if that is unknown)."""
    bar = Bar(description, total, shown=shown and sys.stderr.isatty())
    try:
        yield bar
    finally:
        bar.close()
