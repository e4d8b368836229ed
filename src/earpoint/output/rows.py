"""Rows as a table, CSV or JSON lines, written as they come."""

import csv
import io
import json
import math
import numbers
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from operator import call
from typing import Any, NamedTuple, Self, TextIO

import numpy as np

from earpoint.util.arrays import Floats
from earpoint.util.files import printable

FORMATS = ("table", "csv", "jsonl")

# By the end of a column's name: the decimals in a table, and in CSV and JSON.
_DECIMALS = {
    "_deg": (1, 2),
    "_pct": (1, 2),
    "_db": (1, 2),
    "_hz": (0, 1),
    "itd_s": (6, 7),
    "_s": (2, 3),
    "confidence": (2, 3),
    "coherence": (3, 4),
}
_OTHER_DECIMALS = (3, 6)
_FORMULA = re.compile(r"\s*[=+\-@].", re.DOTALL)
# Some spreadsheets split at these too, unless they are quoted.
_SPLITS_CELLS = re.compile(r"[;\t\r]")


def settle_format(format: str | None, file: TextIO | None = None) -> str:
    """Return the format, or by default a table on a terminal and CSV elsewhere."""
    return format or ("table" if (file or sys.stdout).isatty() else "csv")


class RowWriter:
    """Writes rows of text, numbers, truth values and None, which is an empty cell or `null`.

    Numbers are rounded by the unit that ends their column's name. The header comes with the first
    rows, or on leaving the `with` block if there were none.

    Parameters
    ----------
    format
        One of `FORMATS`. None is a table on a terminal and CSV elsewhere.
    file
        None is stdout.
    widths
        The least widths of a table's columns, by name, for text that comes in later rows.
    header
        False for rows that will follow those of another writer.
    """

    def __init__(
        self,
        columns: Sequence[str],
        format: str | None,
        file: TextIO | None = None,
        *,
        widths: Mapping[str, int] | None = None,
        header: bool = True,
    ) -> None:
        self._file = file
        self.format = settle_format(format, file)
        self._columns = list(columns)
        self._formatters = [_formatter(column, self.format) for column in columns]
        self._widths = [max(len(column), (widths or {}).get(column, 0)) for column in columns]
        self._alignments = ["<" if column == "file" else ">" for column in columns]
        self._keys = [f"{json.dumps(column)}: " for column in columns]
        self._header_due = header and self.format != "jsonl"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        if error_type is None and self._header_due:
            self._send("")

    def write(self, rows: Iterable[Sequence[Any]]) -> None:
        """Write rows, one value for each column, and flush them."""
        if not (rows := list(rows)):
            return
        cells = [[*map(call, self._formatters, row)] for row in rows]
        if self.format == "table":
            self._fit_table(rows, cells)
        self.write_lines(self._join(cells))

    def write_named(self, rows: Iterable[Mapping[str, Any]]) -> None:
        """Write rows from which each column picks its value by name. A missing one is empty."""
        self.write([[*map(row.get, self._columns)] for row in rows])

    def write_records(self, records: Sequence[NamedTuple], **texts: str) -> None:
        """Write named tuples of one kind, with text that they all share."""
        if records:
            named = dict(zip(records[0]._fields, zip(*records, strict=True), strict=True))
            named |= {name: (text,) * len(records) for name, text in texts.items()}
            self.write(zip(*(named[column] for column in self._columns), strict=True))

    def write_columns(self, numbers: Mapping[str, Floats], **texts: str) -> None:
        """Write many rows quickly, from arrays of floats and from text that they all share."""
        count, columns = len(next(iter(numbers.values()))), []
        for name, formatter in zip(self._columns, self._formatters, strict=True):
            if name in texts:
                columns.append([formatter(texts[name])] * count)
                continue
            values = numbers[name]
            template = f"{{:{_number_format(name, self.format)}}} " * count
            columns.append(template.format(*values.tolist()).split())
            for row in np.flatnonzero(~np.isfinite(values) | (values < -179)):
                columns[-1][row] = formatter(values[row])
        cells = list(zip(*columns, strict=True))
        if self.format == "table":
            self._fit_table([[texts.get(name) for name in self._columns]], cells)
        self.write_lines(self._join(cells))

    def write_lines(self, lines: str) -> None:
        """Write rows that another writer has already formatted."""
        if lines:
            self._send(lines)

    @property
    def _stream(self) -> TextIO:
        # Looked up each time, because a progress bar stands in for stdout while it is shown.
        return self._file or sys.stdout

    def _send(self, lines: str) -> None:
        if self._header_due:
            self._header_due = False
            header = [
                formatter(name)
                for formatter, name in zip(self._formatters, self._columns, strict=True)
            ]
            lines = self._join([header]) + lines
        self._stream.write(lines)
        self._stream.flush()

    def _fit_table(self, rows: list[Sequence[Any]], cells: Sequence[Sequence[str]]) -> None:
        for index, column in enumerate(zip(*cells, strict=True)):
            self._widths[index] = max(self._widths[index], *map(len, column))
            if isinstance(rows[0][index], str):
                self._alignments[index] = "<"

    def _join(self, cells: Sequence[Sequence[str]]) -> str:
        if self.format == "csv":
            lines = _csv_lines(cells, quote_all=False)
            return _csv_lines(cells, quote_all=True) if _SPLITS_CELLS.search(lines) else lines
        if self.format == "jsonl":
            pairs = [", ".join(map(str.__add__, self._keys, row)) for row in cells]
            return "".join([f"{{{row}}}\n" for row in pairs])
        specs = zip(self._alignments, self._widths, strict=True)
        template = "  ".join(f"{{:{alignment}{width}}}" for alignment, width in specs)
        return "".join([template.format(*row).rstrip() + "\n" for row in cells])


def _number_format(column: str, format: str) -> str:
    unit = next((unit for unit in _DECIMALS if column.endswith(unit)), "")
    return f"z.{_DECIMALS.get(unit, _OTHER_DECIMALS)[format != 'table']}f"


def _formatter(column: str, format: str) -> Callable[[Any], str]:
    """Return the function that formats one column's values."""
    number_format = _number_format(column, format)
    # Rounding must not carry an azimuth out of (-180, 180].
    straight_behind = f"{-180:{number_format}}" if column.endswith("_deg") else None
    empty = "null" if format == "jsonl" else ""

    @lru_cache(maxsize=16)
    def format_text(text: str) -> str:
        if format == "csv":
            # A spreadsheet would run a formula. With "./" in front, a path still leads to its file.
            return ("./" if column == "file" else "'") + text if _FORMULA.match(text) else text
        return json.dumps(text) if format == "jsonl" else printable(text)

    def format_value(value: Any) -> str:
        if type(value) is float and -179.0 < value < math.inf:  # Nearly all are.
            return f"{value:{number_format}}"
        if value is None:
            return empty
        if isinstance(value, str):
            return format_text(value)
        if isinstance(value, bool):
            return json.dumps(value)
        if not isinstance(value, float) and isinstance(value, int | numbers.Integral):
            return str(int(value))
        if not math.isfinite(value):
            return empty
        number = f"{value:{number_format}}"
        return number[1:] if number == straight_behind else number

    return format_value


def _csv_lines(cells: Sequence[Sequence[str]], *, quote_all: bool) -> str:
    lines = io.StringIO()
    writer = csv.writer(
        lines, lineterminator="\n", quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
    )
    writer.writerows(cells)
    return lines.getvalue()
