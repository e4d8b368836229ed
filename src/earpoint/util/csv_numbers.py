"""Numbers and units as people and spreadsheets write them."""

import math
import re
import unicodedata
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from earpoint.util.arrays import Floats

MINUS_SIGNS = str.maketrans(dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-"))

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?")
_GROUPED = re.compile(r"[+-]?\d{1,3}(?P<mark>[.,'])\d{3}((?P=mark)\d{3})*(?!(?P=mark))[.,]\d+")
_THOUSANDS_OR_DECIMALS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_STRAY_SPACES = re.compile(r"(?<=[+-]) +|(?<=\d) (?=\d{3}(?!\d))")


class Unit(NamedTuple):
    """A unit's spellings, as a pattern in lower case, and its size in seconds or degrees."""

    spellings: str
    size: float


UNITS = {
    "s": (
        Unit("s|secs?|seconds?", 1.0),
        Unit("ms|msecs?|millis|milliseconds?", 1e-3),
        Unit("us|μs|usecs?|microseconds?", 1e-6),
        Unit("ns|nsecs?|nanoseconds?", 1e-9),
    ),
    "deg": (Unit(r"°|º|˚|deg\.?|degrees?", 1.0), Unit("rads?|radians?", math.degrees(1))),
}
"""By the ending of a column's name, with that ending's own unit first."""


def parse_numbers(cells: NDArray[Any], unit: Unit, usual_marks: str | None) -> Floats:
    """Return the numbers in an array of text: NaN for none, infinity where the size is unclear.

    1,250 is unclear unless the other cells show which mark parts decimals. If they show none, it
    is one of `usual_marks`. With None, the values are too small to have thousands.
    """
    commas, points = (bool((np.strings.find(cells, mark) >= 0).any()) for mark in ",.")
    if not commas or not (points or usual_marks == "."):
        with suppress(ValueError):  # A long log is plain, and NumPy reads it many times faster.
            plain = np.strings.replace(cells, ",", ".") if commas else cells
            if not (np.strings.find(plain, "_") >= 0).any():  # Python would read 1_5 as 15.
                values = plain.astype(float)
                return np.where(np.isfinite(values), values, np.nan)

    suffix = re.compile(f"({unit.spellings})$")
    values, unclear_marks = np.empty(len(cells)), np.full(len(cells), "")
    shown = set()
    for row, cell in enumerate(cells):
        text = _bare(cell, suffix)
        if grouped := _GROUPED.fullmatch(text):
            text = text.replace(grouped["mark"], "")
        if not _NUMBER.fullmatch(text):
            values[row] = math.nan
            continue
        values[row] = float(text.replace(",", "."))
        if usual_marks and _THOUSANDS_OR_DECIMALS.fullmatch(text):
            unclear_marks[row] = text[-4]
        elif "," in text or "." in text:
            shown.add("," if "," in text else ".")
    values[np.isinf(values)] = math.nan
    values[~np.isin(unclear_marks, ["", *(shown or usual_marks or "")])] = math.inf
    return values


def _bare(cell: str, unit: re.Pattern[str]) -> str:
    """Strip what people type around a number: its unit, spaces, a spreadsheet's apostrophe."""
    if _NUMBER.fullmatch(cell):
        return cell
    text = unit.sub("", cell.casefold()).translate(MINUS_SIGNS)
    return _STRAY_SPACES.sub("", unicodedata.normalize("NFKC", text).strip().removeprefix("'"))
