"""All that Earpoint changes in the process that hosts it: BLAS and memory."""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

_SPARE_BYTES = 16 * 2**20


class _OneBlasThread:
    """Keeps NumPy's BLAS to one thread while Earpoint works.

    The methods' matrices are small, so more threads gain nothing, and on a busy machine they wait
    on each other and make the work many times slower. The limit is the whole process's: the first
    thread in sets it, and the last out lifts it.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._lowered: list[tuple[Any, int]] = []

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                counts = [(library, library.num_threads) for library in _blas_libraries()]
                self._lowered = [(library, count) for library, count in counts if count != 1]
                for library, _ in self._lowered:
                    library.set_num_threads(1)
            self._users += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                for library, count in self._lowered:
                    library.set_num_threads(count)


one_blas_thread = _OneBlasThread()


@cache
def _blas_libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas").lib_controllers


@cache
def keep_spare_memory() -> None:
    """Stop glibc from handing each block's work arrays back to the system, and faulting them in.

    Those page faults can take a quarter of the time. glibc keeps spare memory in proportion to the
    largest allocation that it has seen freed, so this frees one, untouched. Elsewhere it is idle.
    """
    bytes(_SPARE_BYTES)


@contextmanager
def never_collected() -> Iterator[None]:
    """Hide from the garbage collector all that exists once the block ends, as for imports.

    Searching the modules for garbage, while they load and again at exit, slows a short command.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
