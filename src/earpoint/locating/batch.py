"""`locate_many`: many files, here or on any executor, with results in input order."""

import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import TypeAlias, TypeVar, Unpack

from earpoint.audio.inputs import Input, bytes_of, expand_folders, open_input
from earpoint.errors import EarpointError, held_warnings, warn
from earpoint.locating.job import Job, prepare_job
from earpoint.locating.locate import collect_result
from earpoint.locating.result import Result
from earpoint.models.model import Model
from earpoint.tracking.options import TrackingOptions
from earpoint.tracking.yaw import YawOverTime
from earpoint.util.files import PathLike

Item = TypeVar("Item")
_Outcome: TypeAlias = tuple[Result | EarpointError, list[str]]

_TASK_BYTES = 4 * 2**20
_MOST_INPUTS_PER_TASK = 16
_TASKS_PER_WORKER = 8
_USUAL_WORKERS = 8  # An executor does not say how many it has.


def locate_many(
    inputs: Iterable[Input] | PathLike,
    *,
    executor: Executor | None = None,
    model: Model | PathLike | None = None,
    channels: tuple[int, int] | None = None,
    yaw: YawOverTime | PathLike | None = None,
    **options: Unpack[TrackingOptions],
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
    model, channels, yaw, **options
        As for `locate`.

    Returns
    -------
    Iterator
        For each file in input order, its `Result` or the `EarpointError` that it met. Warnings are
        raised here, wherever the work ran.
    """
    job = prepare_job(model, channels, yaw, options)
    items = expand_folders([inputs] if isinstance(inputs, str | os.PathLike) else inputs)
    if executor is None:
        return _deliver(_locate_all(job, [item]) for item in items)
    tasks = group_into_tasks(items, [bytes_of(item) for item in items])
    return _deliver(executor.map(partial(_locate_all, job), tasks))


def group_into_tasks(
    items: Sequence[Item], sizes_bytes: Sequence[int], workers: int = _USUAL_WORKERS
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


def _locate_all(job: Job, items: list[Input]) -> list[_Outcome]:
    return [_locate_one(job, item) for item in items]


def _locate_one(job: Job, item: Input) -> _Outcome:
    with held_warnings() as messages:
        try:
            with open_input(item, job.channels) as audio:
                return collect_result(job, audio), messages
        except EarpointError as error:
            return EarpointError(str(error)), messages


def _deliver(tasks: Iterable[list[_Outcome]]) -> Iterator[Result | EarpointError]:
    for outcomes in tasks:
        for outcome, messages in outcomes:
            for message in messages:
                warn(message)
            yield outcome
