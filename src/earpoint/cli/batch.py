"""A command's batch on several cores, with the rows on stdout in input order.

Workers write their rows to temporary files, which are copied out in turn. So memory stays flat
however long the recordings are, and however far a worker runs ahead.
"""

import os
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, wait
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from earpoint.cli.console import complain
from earpoint.cli.signals import raise_on_sigterm
from earpoint.errors import EarpointError
from earpoint.locating.batch import Item, run_batch
from earpoint.output.rows import RowWriter

Advance: TypeAlias = Callable[[float], None]

_WORTH_WORKERS_S = 0.25
_FIRST_GUESS_BYTES_PER_S = 40e6
_POLL_S = 0.1
_MOST_WINDOWS_WORKERS = 61  # ProcessPoolExecutor refuses more there.
_COPY_CHARACTERS = 2**16


class _Shared(NamedTuple):
    """What each worker is given as it starts. The last two live in shared memory."""

    write_rows: Callable[[Any, RowWriter, Advance], None]
    new_writer: Callable[..., RowWriter]
    done_bytes: Any
    stopped: Any


_shared: _Shared


def write_in_order(
    write_rows: Callable[[Item, RowWriter, Advance], None],
    new_writer: Callable[..., RowWriter],
    items: Sequence[Item],
    sizes_bytes: Sequence[int],
    jobs: int | None,
    advance: Advance,
) -> int:
    """Write every item's rows, report those that fail, and return how many did.

    The work stays in this process for as long as the rest would end before workers paid off.

    Parameters
    ----------
    write_rows
        Does one item, and advances by its size. It must pickle.
    new_writer
        `RowWriter`, with all but `file` and `header` bound.
    """
    writer, jobs = new_writer(), jobs or _usable_cores()
    if sys.platform == "win32":
        jobs = min(jobs, _MOST_WINDOWS_WORKERS)
    here = run_batch(lambda item: write_rows(item, writer, advance), items)
    rest_bytes, bytes_per_s = sum(sizes_bytes), _FIRST_GUESS_BYTES_PER_S
    failures, done_bytes, start_s = 0, 0, time.monotonic()
    for index, size_bytes in enumerate(sizes_bytes):
        workers = min(jobs, len(items) - index)
        if workers > 1 and rest_bytes > _WORTH_WORKERS_S * bytes_per_s:
            with _worker_pool(write_rows, new_writer, workers, advance) as (map_tasks, folder):
                spooled = [(item, folder / str(n)) for n, item in enumerate(items[index:])]
                outcomes = run_batch(_write_spool, spooled, sizes_bytes[index:], map_tasks, workers)
                for (_, spool), outcome in zip(spooled, outcomes, strict=True):
                    _copy_out(spool, writer)
                    failures += _failed(outcome)
            break
        rest_bytes -= size_bytes
        if _failed(next(here)):
            failures += 1
        elif (done_bytes := done_bytes + size_bytes) and (elapsed_s := time.monotonic() - start_s):
            bytes_per_s = done_bytes / elapsed_s
    return failures


def _failed(outcome: EarpointError | None) -> bool:
    if outcome is not None:
        complain(str(outcome))
    return outcome is not None


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def _worker_pool(
    write_rows: Callable[[Item, RowWriter, Advance], None],
    new_writer: Callable[..., RowWriter],
    workers: int,
    advance: Advance,
) -> Iterator[tuple[Callable[..., Iterator[Any]], Path]]:
    """Give a `map` on new processes that shows their progress, and a folder for their rows."""
    import multiprocessing
    from concurrent.futures.process import ProcessPoolExecutor
    from tempfile import TemporaryDirectory

    done_bytes, stopped = multiprocessing.Value("d"), multiprocessing.RawValue("b")
    shared = _Shared(write_rows, new_writer, done_bytes, stopped)

    def map_tasks(do_task: Callable[[Any], Any], tasks: list[Any]) -> Iterator[Any]:
        reported_bytes = 0.0
        for future in [pool.submit(do_task, task) for task in tasks]:
            unfinished = {future}
            while unfinished:
                unfinished = wait(unfinished, _POLL_S).not_done
                now_bytes = done_bytes.get_obj().value
                advance(now_bytes - reported_bytes)
                reported_bytes = now_bytes
            yield future.result()

    with TemporaryDirectory(prefix="earpoint-") as folder:
        pool = ProcessPoolExecutor(workers, initializer=_start_worker, initargs=(shared, folder))
        try:
            yield map_tasks, Path(folder)
        except BrokenExecutor:
            raise EarpointError(
                "a worker was killed, perhaps for lack of memory; try fewer --jobs"
            ) from None
        finally:
            stopped.value = True
            pool.shutdown(cancel_futures=True)


def _copy_out(spool: Path, writer: RowWriter) -> None:
    with spool.open(encoding="utf-8", errors="surrogateescape", newline="") as file:
        while lines := file.readlines(_COPY_CHARACTERS):
            writer.write_lines("".join(lines))
    spool.unlink()


def _start_worker(shared: _Shared, folder: str) -> None:
    import threading

    global _shared
    _shared = shared
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent takes Ctrl-C, and sets `stopped`.
    raise_on_sigterm(SystemExit)
    threading.Thread(target=_exit_with_parent, args=(folder,), daemon=True).start()


def _exit_with_parent(folder: str) -> None:
    """Leave no process and no file behind if the parent is killed."""
    import multiprocessing
    import shutil

    if parent := multiprocessing.parent_process():
        parent.join()
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(1)


def _write_spool(spooled: tuple[Any, Path]) -> None:
    item, spool = spooled
    try:
        with spool.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file:
            _shared.write_rows(item, _shared.new_writer(file, header=False), _advance_in_worker)
    except SystemExit:
        os._exit(1)  # SIGTERM has cleared up by now, and the pool would go on to the next task.


def _advance_in_worker(amount_bytes: float) -> None:
    if _shared.stopped.value:
        raise KeyboardInterrupt
    with _shared.done_bytes.get_lock():
        _shared.done_bytes.value += amount_bytes
