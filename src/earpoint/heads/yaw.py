"""Angles over time, as users give them: a head's yaw, or a source's path."""

import math
import os
from collections.abc import Callable
from typing import Literal, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from earpoint.errors import EarpointError
from earpoint.util.arrays import Floats
from earpoint.util.csv_reader import CsvColumns, read_csv
from earpoint.util.files import PathLike

_LATEST_START_S = 86_400.0
_LARGEST_STEP_DEG = 20.0
_FASTEST_DEG_S = 2000.0

_RADIAN_RANGE = (0.25, 6.3)  # Below it, the wrong unit is off by under 15 degrees.
_SLACK_S = (0.25, 1.0)  # A log may miss each end of the audio by its own step, within these.
_GAP_STEPS, _SHORTEST_GAP_S, _TURN_IN_A_GAP_DEG = 10, 0.5, 5.0
_SPARSE_STEP_S, _MANY_LENGTHS = 0.5, 50
_UNLIKELY_STEP_S, _MANY_ROWS = 5.0, 20


class RecordedYaw:
    """A head's yaw, as `read_yaw` returns it: a function from an array of seconds to degrees.

    From row to row the head turns steadily, the shorter way round. A time that the log does not
    cover raises `EarpointError`. A log of one row is a head that stands still.
    """

    def __init__(self, name: str, times_s: Floats, yaws_deg: Floats) -> None:
        self._name, self._times_s, self._yaws_deg = name, times_s, yaws_deg
        steps_s = np.diff(times_s)
        self._step_s = float(np.median(steps_s)) if len(steps_s) else 0.0
        self._slack_s = float(np.clip(self._step_s, *_SLACK_S)) if len(steps_s) else math.inf
        gaps = steps_s > max(_GAP_STEPS * self._step_s, _SHORTEST_GAP_S)
        gaps &= np.abs(np.diff(yaws_deg)) > _TURN_IN_A_GAP_DEG
        self._gaps_s = times_s[:-1][gaps], times_s[1:][gaps]

    def __call__(self, times_s: Floats) -> Floats:
        self.check_covers(float(np.min(times_s)), float(np.max(times_s)))
        return np.asarray(np.interp(times_s, self._times_s, self._yaws_deg))

    def check_covers(self, start_s: float, end_s: float) -> None:
        """Raise `EarpointError` unless the yaw is known from one time to the other."""
        first_s, last_s = self._times_s[[0, -1]]
        if start_s < first_s - self._slack_s:
            self._refuse(f"starts at {first_s:g} s", "count time_s from the start of the audio")
        if end_s > last_s + self._slack_s:
            self._refuse(
                f"ends at {last_s:g} s, but the audio goes on to {end_s:.2f} s",
                f"add a row for the end if the head stood still, or stop at `end_s={last_s:g}`",
            )
        froms_s, tos_s = self._gaps_s
        gap = np.searchsorted(tos_s, start_s, "right")
        if gap < len(froms_s) and end_s > froms_s[gap]:
            self._refuse(
                f"has no yaw from {froms_s[gap]:g} s to {tos_s[gap]:g} s, while the head turned",
                f"fill in the gap, or stop at `end_s={froms_s[gap]:g}`",
            )

    def check_counts_seconds(self, duration_s: float | None) -> None:
        """Raise `EarpointError` if the log looks like milliseconds beside audio of that length."""
        if duration_s is None:
            doubtful = self._step_s >= _UNLIKELY_STEP_S and len(self._times_s) >= _MANY_ROWS
        else:
            middle_s = self._times_s[(len(self._times_s) - 1) // 2]
            doubtful = self._step_s >= _SPARSE_STEP_S and middle_s > _MANY_LENGTHS * duration_s
        if doubtful:
            self._refuse(
                f"runs to {self._times_s[-1]:g} s in steps of {self._step_s:g} s",
                "if those are milliseconds, call the column time_ms, or else cut the log to fit",
            )

    def _refuse(self, cause: str, cure: str) -> NoReturn:
        raise EarpointError(f"the log {self._name} does not fit the audio, as it {cause}; {cure}")


def yaw_over_time(yaw: PathLike | ArrayLike) -> RecordedYaw:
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
    return RecordedYaw("`yaw`", times_s, np.unwrap(yaws_deg, period=360))


def read_yaw(
    path: PathLike,
    *,
    yaw_positive: Literal["left", "right"] = "left",
    yaw_unit: Literal["deg", "rad"] | None = None,
) -> RecordedYaw:
    """Read where a head faces over time.

    Parameters
    ----------
    path
        A CSV file of `time_s,yaw_deg`, with time counted from the start of the audio. The headings
        may state other units, as `time_ms,yaw_rad` do. Rows whose yaw is empty or NaN are skipped.
    yaw_positive
        The side to which the log counts. A compass counts to the right.
    yaw_unit
        What a `yaw_deg` column really holds. It is needed only where all of its values are so
        small that they could be radians.

    Returns
    -------
    RecordedYaw
        A function from an array of seconds to degrees, positive left, to give as `yaw`.

    Examples
    --------
    >>> compass = earpoint.read_yaw("yaw.csv", yaw_positive="right")
    >>> compass([0.5, 2.0])
    array([ -2.5, -10. ])
    """
    if yaw_positive not in ("left", "right") or yaw_unit not in ("deg", "rad", None):
        raise EarpointError("`yaw_positive` must be left or right, and `yaw_unit` deg or rad")
    sheet = read_csv(path, ("time_s", "yaw_deg"))
    yaws_deg = sheet.numbers("yaw_deg", math.nan)
    known = yaws_deg[~np.isnan(yaws_deg)]
    if not len(known):
        raise sheet.refusal(0, "the yaw is not a number, here or below", "check the sensor")
    if sheet.units["yaw_deg"].size == 1:
        largest = np.abs(known).max()
        if yaw_unit == "rad":
            yaws_deg = np.degrees(yaws_deg)
        elif not yaw_unit and _RADIAN_RANGE[0] < largest < _RADIAN_RANGE[1] and (known % 1).any():
            raise EarpointError(
                f"{path}: no yaw in it is larger than {largest:g}, so it could be in radians; "
                "give `yaw_unit='rad'`, or `yaw_unit='deg'` if the head hardly turned"
            )
    sign = 1 if yaw_positive == "left" else -1
    return RecordedYaw(str(path), *_in_time_order(sheet, sign * yaws_deg))


def read_source_path(path: PathLike) -> Callable[[Floats], Floats]:
    """Read `time_s,azimuth_deg` as a function from an array of seconds to degrees.

    Before the first row and after the last, the source holds still.
    """
    sheet = read_csv(path, ("time_s", "azimuth_deg"))
    times_s, azimuths_deg = _in_time_order(sheet, sheet.numbers("azimuth_deg"))
    return lambda at_s: np.interp(at_s, times_s, azimuths_deg)


def _in_time_order(sheet: CsvColumns, angles_deg: Floats) -> tuple[Floats, Floats]:
    """Return the times and the unwrapped angles of the rows that have an angle."""
    times_s = sheet.numbers("time_s")
    sheet.cells.clear()  # The text of a long log is the larger part of its memory.
    rows = np.argsort(times_s, kind="stable")
    rows = rows[~np.isnan(angles_deg[rows])]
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
    return times_s, angles_deg
