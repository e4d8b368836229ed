"""Batches: many inputs, here or on any executor, with the results in input order."""

import errno
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import TypeAlias, TypeVar, Unpack

from earpoint.audio.inputs import Input, bytes_of, expand_folders, open_input
from earpoint.errors import EarpointError, describe, held_warnings, warn
from earpoint.locating.job import Job, RecordingOptions, Yaw, prepare_job
from earpoint.locating.locate import collect_result
from earpoint.locating.result import Result
from earpoint.models.model import Model
from earpoint.util.files import PathLike
from earpoint.util.options import shows_options

Item = TypeVar("Item")
Done = TypeVar("Done")
_Outcome: TypeAlias = tuple[Done | EarpointError, list[str]]

_TASK_BYTES = 4 * 2**20
_MOST_INPUTS_PER_TASK = 16
_TASKS_PER_WORKER = 8
_USUAL_WORKERS = 8  # An executor does not say how many it has.
_OUTPUT_FAILURES = (errno.EPIPE, errno.EINVAL, errno.ENOSPC, errno.EFBIG)


@shows_options(RecordingOptions)
def locate_many(
    inputs: Iterable[Input] | PathLike,
    *,
    executor: Executor | None = None,
    model: Model | PathLike | None = None,
    channels: tuple[int, int] | None = None,
    yaw: Yaw | None = None,
    **options: Unpack[RecordingOptions],
) -> Iterator[Result | EarpointError]:
    """Locate many recordings, so that one bad file does not lose the others.

    Parameters
    ----------
    inputs
        Files, folders and (left, right) tuples of mono files, or one folder.
    executor
        Where the work runs: a process pool, Dask's `client.get_executor()` or any other
        `concurrent.futures.Executor` whose workers see the files under the same paths. The model
        travels to them. None works in this process, one file for each step of the iteration.
    model, channels, yaw
        As for `locate`.
    **options

    Returns
    -------
    Iterator
        For each file in input order, its `Result` or the `EarpointError` that it met. Warnings are
        raised here, wherever the work ran.

    Examples
    --------
    >>> [type(each).__name__ for each in earpoint.locate_many(["talk.wav", "absent.wav"])]
    ['Result', 'EarpointError']
    """
    job = prepare_job(model, channels, yaw, options)
    items = expand_folders([inputs] if isinstance(inputs, str | os.PathLike) else inputs)
    return run_batch(
        partial(_locate_one, job), items, map(bytes_of, items), executor.map if executor else None
    )


def _locate_one(job: Job, item: Input) -> Result:
    with open_input(item, job.channels) as audio:
        return collect_result(job, audio)


def run_batch(
    work: Callable[[Item], Done],
    items: Sequence[Item],
    sizes_bytes: Iterable[int] = (),
    map_tasks: Callable[..., Iterable[list[_Outcome[Done]]]] | None = None,
    workers: int = _USUAL_WORKERS,
) -> Iterator[Done | EarpointError]:
    """Yield, in order, what `work` returns for each item or the error that it met.

    An item is a path, or a tuple that starts with an item.

    `map_tasks`, such as an executor's `map`, runs the work elsewhere, in tasks made by the items'
    sizes. Its warnings are raised here. Without it, each step of the iteration does one item.
    """
    if map_tasks is None:
        return (_attempt(work, item) for item in items)
    tasks = _group_into_tasks(items, sizes_bytes, workers)
    # Dask answers a call that it has seen before from its memory, though the file may have changed.
    return _deliver(map_tasks(partial(_do_task, work, os.urandom(16).hex()), tasks))


def _group_into_tasks(
    items: Sequence[Item], sizes_bytes: Iterable[int], workers: int
) -> list[list[Item]]:
    """Group neighbours that are small, so that sending a task costs little beside doing it.

    A small batch stays in enough tasks to keep all workers busy.
    """
    most_items = min(max(len(items) // (_TASKS_PER_WORKER * workers), 1), _MOST_INPUTS_PER_TASK)
    tasks: list[list[Item]] = []
    task_bytes = 0
    for item, size in zip(items, sizes_bytes, strict=True):
        if not tasks or task_bytes + size > _TASK_BYTES or len(tasks[-1]) == most_items:
            tasks.append([])
            task_bytes = 0
        tasks[-1].append(item)
        task_bytes += size
    return tasks


def _attempt(work: Callable[[Item], Done], item: Item) -> Done | EarpointError:
    try:
        return work(item)
    except EarpointError as error:
        return EarpointError(str(error))  # Its traceback would keep the audio in memory.
    except Exception as error:
        if isinstance(error, OSError) and error.errno in _OUTPUT_FAILURES and not error.filename:
            raise  # No later item could be written either.
        return EarpointError(f"{_path_in(item)}: {describe(error)}")


def _path_in(item: object) -> object:
    return _path_in(item[0]) if isinstance(item, tuple) else item


def _do_task(
    work: Callable[[Item], Done], _batch_id: str, task: list[Item]
) -> list[_Outcome[Done]]:
    outcomes = []
    for item in task:
        with held_warnings() as messages:
            outcomes.append((_attempt(work, item), messages))
    return outcomes


def _deliver(tasks: Iterable[list[_Outcome[Done]]]) -> Iterator[Done | EarpointError]:
    for outcomes in tasks:
        for outcome, messages in outcomes:
            for message in messages:
                warn(message)
            yield outcome
