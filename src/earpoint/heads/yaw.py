"""Angles over time, as users give them: a head's yaw, or a source's path."""

import os
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from earpoint.errors import EarpointError
from earpoint.util.arrays import Floats
from earpoint.util.csv_reader import read_csv
from earpoint.util.files import PathLike

_LATEST_START_S = 86_400.0
_LARGEST_STEP_DEG = 20.0
_FASTEST_DEG_S = 2000.0


def yaw_over_time(yaw: PathLike | ArrayLike) -> Callable[[Floats], Floats]:
    """Turn a CSV file, (time_s, yaw_deg) pairs or one number into a function of time."""
    if isinstance(yaw, str | os.PathLike):
        return read_yaw(yaw)
    pairs = np.array([[0, yaw]] if np.ndim(yaw) == 0 else yaw)
    if pairs.shape[1:] != (2,) or not len(pairs) or pairs.dtype.kind not in "fiu":
        raise EarpointError(
            "`yaw` must be a CSV file, a function of time, a number, or an array of "
            f"(time_s, yaw_deg) shaped (readings, 2); got {np.shape(yaw)} of {pairs.dtype}"
        )
    times_s, yaws_deg = pairs.T.astype(float)
    if not np.isfinite(pairs).all() or (np.diff(times_s) < 0).any() or times_s[0] > _LATEST_START_S:
        raise EarpointError("`yaw` must be finite, with times that rise from the audio's start")
    return partial(_between_rows, times_s, np.unwrap(yaws_deg, period=360))


def read_yaw(path: PathLike) -> Callable[[Floats], Floats]:
    """Read the columns `time_s,yaw_deg` as a function from seconds to degrees, positive left."""
    return read_angles_over_time(path, "yaw_deg")


def read_angles_over_time(path: PathLike, column: str) -> Callable[[Floats], Floats]:
    """Read `time_s` and a column of degrees as a function from an array of seconds to degrees.

    From row to row the angle turns steadily, the shorter way round. Before the first row and
    after the last it holds still.
    """
    sheet = read_csv(path, ("time_s", column))
    times_s, angles_deg = sheet.numbers("time_s"), sheet.numbers(column)
    rows = np.argsort(times_s, kind="stable")
    times_s, angles_deg = times_s[rows], np.unwrap(angles_deg[rows], period=360)
    if times_s[0] > _LATEST_START_S:
        raise sheet.refusal(
            rows[0], f"starts at {times_s[0]:.0f} s", "count time_s from the start of the audio"
        )

    # Rows out of order are harmless, unless they come from a clock that was started twice.
    steps_deg = np.abs(np.diff(angles_deg))
    clashes = (steps_deg > _LARGEST_STEP_DEG) & (steps_deg > _FASTEST_DEG_S * np.diff(times_s))
    clashes &= (np.diff(times_s) == 0) | (np.abs(np.diff(rows)) > 1)
    if clashes.any():
        step = int(clashes.argmax())
        raise sheet.refusal(
            rows[step + 1],
            f"gives another angle for {times_s[step]:g} s than line {sheet.lines[rows[step]]}",
            "keep one run of times",
        )
    return partial(_between_rows, times_s, angles_deg)


def _between_rows(times_s: Floats, angles_deg: Floats, at_s: Floats) -> Floats:
    return np.asarray(np.interp(at_s, times_s, angles_deg))
