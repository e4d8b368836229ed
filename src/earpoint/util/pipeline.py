"""Letting a second core work on the next block while this one is finished."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from earpoint.errors import EarpointError

Item = TypeVar("Item")
Done = TypeVar("Done")


def one_ahead(work: Callable[[Item], Done], items: Iterable[Item]) -> Iterator[Done]:
    """Map on another thread, one item ahead. The items are drawn on this one, in order."""
    from concurrent.futures import Future, ThreadPoolExecutor

    pending: deque[Future[Done]] = deque()
    with ThreadPoolExecutor(1) as thread:
        try:
            for item in items:
                pending.append(thread.submit(work, item))
                if len(pending) > 1:
                    yield pending.popleft().result()
        except EarpointError:  # What came before a fault in the input is still due.
            yield from (each.result() for each in pending)
            raise
        yield from (each.result() for each in pending)
