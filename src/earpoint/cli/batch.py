"""A batch of `earpoint locate` on several cores, with the rows in input order.

Workers write their rows to temporary files, which are copied out in turn. So memory stays flat
however long the recordings are, and however far a worker runs ahead.
"""

from __future__ import annotations

import os
import signal
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from earpoint.audio.files import STDIN
from earpoint.cli.console import complain, show_warning
from earpoint.errors import EarpointError, held_warnings
from earpoint.locating.batch import group_into_tasks
from earpoint.output.rows import RowWriter

if TYPE_CHECKING:
    from concurrent.futures import Future

    from earpoint.cli.locate import Request, Work

Advance: TypeAlias = Callable[[float], None]

_WORTH_WORKERS_S = 0.25
_FIRST_GUESS_BYTES_PER_S = 40e6
_POLL_S = 0.1
_COPY_CHARACTERS = 2**16


class _Message(NamedTuple):
    text: str
    failed: bool


class _Shared(NamedTuple):
    """What each worker is given as it starts. The last two live in shared memory."""

    request: Request
    done_bytes: Any
    stopped: Any


_shared: _Shared


def locate_in_order(request: Request, batch: list[Work], jobs: int | None, advance: Advance) -> int:
    """Write every input's rows to stdout, report those that fail, and return how many did.

    The work stays in this process for as long as the rest would end before workers paid off.
    """
    writer = request.columns.writer()
    jobs = 1 if any(work.item == STDIN for work in batch) else jobs or _usable_cores()
    rest_bytes, bytes_per_s = sum(work.size_bytes for work in batch), _FIRST_GUESS_BYTES_PER_S
    failures, done_bytes, start_s = 0, 0, time.monotonic()
    for index, work in enumerate(batch):
        workers = min(jobs, len(batch) - index)
        if workers > 1 and rest_bytes > _WORTH_WORKERS_S * bytes_per_s:
            return failures + _on_workers(request, batch[index:], workers, writer, advance)
        rest_bytes -= work.size_bytes
        try:
            request.process(work, writer, advance)
        except EarpointError as error:
            complain(str(error))
            failures += 1
            continue
        done_bytes += work.size_bytes
        if done_bytes and (elapsed_s := time.monotonic() - start_s):
            bytes_per_s = done_bytes / elapsed_s
    return failures


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _on_workers(
    request: Request, batch: list[Work], workers: int, writer: RowWriter, advance: Advance
) -> int:
    import multiprocessing
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from tempfile import TemporaryDirectory

    tasks = group_into_tasks(batch, [work.size_bytes for work in batch], workers)
    shared = _Shared(request, multiprocessing.Value("d"), multiprocessing.RawValue("b"))
    failures, reported_bytes = 0, 0.0

    def wait_for(future: Future[list[_Message]]) -> list[_Message]:
        nonlocal reported_bytes
        while True:
            done_bytes = shared.done_bytes.get_obj().value
            advance(done_bytes - reported_bytes)
            reported_bytes = done_bytes
            try:
                return future.result(_POLL_S)
            except TimeoutError:
                continue

    with TemporaryDirectory(prefix="earpoint-") as folder:
        pool = ProcessPoolExecutor(workers, initializer=_start_worker, initargs=(shared, folder))
        try:
            spools = [Path(folder, str(number)) for number in range(len(tasks))]
            futures = [pool.submit(_do_task, *task) for task in zip(tasks, spools, strict=True)]
            for future, spool in zip(futures, spools, strict=True):
                messages = wait_for(future)
                _copy_out(spool, writer)
                for message in messages:
                    (complain if message.failed else show_warning)(message.text)
                    failures += message.failed
        except BrokenProcessPool:
            raise EarpointError(
                "a worker was killed, perhaps for lack of memory; try fewer --jobs"
            ) from None
        finally:
            shared.stopped.value = True
            pool.shutdown(cancel_futures=True)
    return failures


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
    threading.Thread(target=_exit_with_parent, args=(folder,), daemon=True).start()


def _exit_with_parent(folder: str) -> None:
    """Leave no process and no file behind if the parent is killed."""
    import multiprocessing
    import shutil

    if parent := multiprocessing.parent_process():
        parent.join()
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(1)


def _do_task(task: list[Work], spool: Path) -> list[_Message]:
    messages = []
    with spool.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file:
        writer = _shared.request.columns.writer(file, header=False)
        for work in task:
            failure = []
            with held_warnings() as held:
                try:
                    _shared.request.process(work, writer, _advance_in_worker)
                except EarpointError as error:
                    failure = [_Message(str(error), failed=True)]
            messages += [_Message(text, failed=False) for text in held] + failure
    return messages


def _advance_in_worker(amount_bytes: float) -> None:
    if _shared.stopped.value:
        raise KeyboardInterrupt
    with _shared.done_bytes.get_lock():
        _shared.done_bytes.value += amount_bytes
