"""CSV files as people and spreadsheets save them."""

import csv
import io
import math
import re
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earpoint.errors import EarpointError
from earpoint.util.arrays import Floats
from earpoint.util.csv_numbers import UNITS, Unit, parse_numbers
from earpoint.util.files import PathLike, open_to_read

MAX_CSV_BYTES = 200_000_000
MAX_CSV_LINES = 20_000_000

# The first that fits is taken: a table has too few words to be judged by its language.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_DELIMITERS = ",;\t| "
_MOST_TITLE_LINES = 100
_ROWS_AT_A_TIME = 2**12
_PADDING = " \t\N{NO-BREAK SPACE}\N{ZERO WIDTH SPACE}\N{ZERO WIDTH NO-BREAK SPACE}"
_TEXT = np.dtypes.StringDType()

# What a column may be called, apart from its unit.
_HEADINGS = {
    "file": r"(audio)?file(name|path)?|path|recording",
    "azimuth_deg": r"az|azi|azim|azimuth|angle",
    "elevation_deg": r"el|ele|elev|elevation",
    "start_s": r"(start|begin|onset)(time)?",
    "end_s": r"(end|stop|offset)(time)?",
    "duration_s": r"dur|duration",
    "time_s": r"time",
    "yaw_deg": r"(head)?yaw",
}
# A heading whose first word is one of these, as in onset_frame, is too important to pass over.
_FIRST_WORDS = {
    "start_s": re.compile(r"(?i:start|begin|onset)(?![a-z])"),
    "end_s": re.compile(r"(?i:end|stop)(?![a-z])"),
    "duration_s": re.compile(r"(?i:dur|duration)(?![a-z])"),
}
_OFTEN_IN_OTHER_UNITS = ("time_s", "yaw_deg")
_NO_READING = ("", "nan", "na", "n/a", "null", "none")


@dataclass(frozen=True)
class CsvColumns:
    """The wanted columns of a CSV file, as text, with the line on which each row ends.

    `headings` and `units` are as the file gives them; `unread` holds its other headings.
    """

    name: str
    delimiter: str
    lines: Sequence[int]
    cells: dict[str, NDArray[Any]]
    headings: dict[str, str]
    units: dict[str, Unit]
    unread: list[str]

    def refusal(self, row: int, cause: str, cure: str) -> EarpointError:
        return EarpointError(f"{self.name}, line {self.lines[row]}: {cause}; {cure}")

    def numbers(self, column: str, blank: float | None = None) -> Floats:
        """Return a column in the unit that ends its name.

        `blank` stands for cells that are empty or say NaN, and for a column that the file lacks.
        """
        if column not in self.cells:
            return np.full(len(self.lines), blank, float)
        cells, unit = self.cells[column], self.units[column]
        usual_marks = ("." if self.delimiter == "," else ".,") if column.endswith("_s") else None
        values = parse_numbers(cells, unit, usual_marks) * unit.size
        for row in map(int, np.flatnonzero(~np.isfinite(values))):
            cell = cells[row]
            if np.isinf(values[row]):
                cause = f"{column} {cell!r} could be thousands or decimals"
                raise self.refusal(row, cause, "write it without a thousands separator")
            if blank is None or cell.casefold() not in _NO_READING:
                cause = f"{column} is {cell[:40]!r}, not a number" if cell else f"{column} is empty"
                raise self.refusal(row, cause, "write a number such as 22.5")
            values[row] = blank
        return values


def read_csv(
    path: PathLike,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    max_lines: int = MAX_CSV_LINES,
) -> CsvColumns:
    """Read the named columns of a CSV file, in any order, letter case and delimiter.

    Titles above the header, blank rows, comments and other columns are passed over.
    """
    name, text = str(path), _text_of(path, max_lines)
    header_line, delimiter, header = _find_header(name, text, required)
    places = _places(name, header, [*required, *optional])
    lines = array("L")
    rows = _rows(name, text, delimiter, header, header_line, lines)

    first = list(islice(rows, 1))
    unit_row = [""] * len(header)
    if first and _gives_units([first[0][place] for place in places.values()]):
        unit_row = first.pop()
        lines.pop()
    units = {
        column: _unit(name, column, header[place], unit_row[place])
        for column, place in places.items()
        if _units_of(column)
    }
    rows = chain(first, rows)
    parts: dict[str, list[NDArray[Any]]] = {column: [] for column in places}
    while some := list(islice(rows, _ROWS_AT_A_TIME)):
        for column, place in places.items():
            parts[column].append(np.array([row[place].strip(_PADDING) for row in some], _TEXT))
    if not lines:
        raise EarpointError(f"{path}: has a header but no rows; add them")
    cells = {column: np.concatenate(parts.pop(column)) for column in places}
    headings = {column: header[place] for column, place in places.items()}
    unread = [heading for heading in header if heading and heading not in headings.values()]
    return CsvColumns(name, delimiter, lines, cells, headings, units, unread)


def _text_of(path: PathLike, max_lines: int) -> Iterator[str]:
    """Return a file's lines, whatever their encoding and ending."""
    from charset_normalizer import from_bytes

    with open_to_read(path) as file:
        content = bytearray()
        while len(content) <= MAX_CSV_BYTES and (piece := file.read(2**20)):
            content += piece
    if len(content) > MAX_CSV_BYTES or max(map(content.count, (b"\n", b"\r"))) > max_lines:
        raise EarpointError(
            f"{path}: is over the limit of {MAX_CSV_BYTES // 10**6} MB or {max_lines:,} lines; "
            "thin it out"
        )
    readings = from_bytes(content, cp_isolation=_ENCODINGS, threshold=math.inf)
    if not readings:
        raise EarpointError(f'{path}: is not text that Earpoint reads; save it as "CSV UTF-8"')
    text = min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding))
    # A StringIO would take four bytes for each character.
    return io.TextIOWrapper(io.BytesIO(str(text).encode()), "utf-8")


def _find_header(
    name: str, lines: Iterator[str], required: Sequence[str]
) -> tuple[int, str, list[str]]:
    """Read up to the header; return its line number, the delimiter and the headings."""
    cure = f"add the header {','.join(required)}"
    for number, line in enumerate(islice(lines, _MOST_TITLE_LINES), 1):
        if "\0" in line:
            cure = 'save it as "CSV UTF-8"'
            break
        for delimiter in _DELIMITERS:
            cells = next(
                csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), []
            )
            header = [cell.strip(_PADDING) for cell in cells]
            if all(_matches(column, header) for column in required):
                return number, delimiter, header
    raise EarpointError(f"{name}: no line names the columns {' and '.join(required)}; {cure}")


def _key(heading: str) -> str:
    return re.sub(r"[\W_]", "", re.sub("[°º˚]", "deg", heading.casefold()))


def _units_of(column: str) -> tuple[Unit, ...]:
    return UNITS.get(column.rpartition("_")[2], ())


def _matches(column: str, header: list[str]) -> list[int]:
    """Return where a column stands: by its own name, or by another with a unit, or without."""
    name, units = _HEADINGS[column], "|".join(unit.spellings for unit in _units_of(column))
    keys = [_key(heading) for heading in header]
    for pattern in (_key(column), f"({name})(in)?({units})", name):
        if found := [place for place, key in enumerate(keys) if re.fullmatch(pattern, key)]:
            break
    return found


def _places(name: str, header: list[str], columns: list[str]) -> dict[str, int]:
    places = {}
    for column in columns:
        found = _matches(column, header)
        if len(found) > 1:
            twins = " and ".join(repr(header[place]) for place in found)
            raise EarpointError(f"{name}: both {twins} could be {column}; rename one")
        if found:
            places[column] = found[0]
        elif column in _FIRST_WORDS and (near := list(filter(_FIRST_WORDS[column].match, header))):
            raise EarpointError(f"{name}: the unit of {near[0]!r} is unclear; call it {column}")
    return places


def _gives_units(cells: list[str]) -> bool:
    """Say whether a row states the columns' units, as loggers do."""
    known = "|".join(unit.spellings for units in UNITS.values() for unit in units)
    named = any(re.fullmatch(known, _key(cell)) for cell in cells)
    return named and not re.search(r"\d", "".join(cells))


def _unit(name: str, column: str, heading: str, below: str) -> Unit:
    """Return the unit that a column's heading states, or the cell below it."""
    key, units = _key(heading), _units_of(column)
    bare = re.fullmatch(_HEADINGS[column], key)
    if bare and not _key(below) and column not in _OFTEN_IN_OTHER_UNITS:
        return units[0]
    for unit in units:
        in_heading = re.fullmatch(f"({_HEADINGS[column]})(in)?({unit.spellings})", key)
        in_cell = re.fullmatch(unit.spellings, _key(below))
        if (in_cell and (bare or in_heading)) or (in_heading and not _key(below)):
            return unit
    under = f" with {below!r} below it" if below else ""
    raise EarpointError(f"{name}: the unit of {heading!r}{under} is unclear; call it {column}")


def _rows(
    name: str,
    text: Iterator[str],
    delimiter: str,
    header: list[str],
    header_line: int,
    lines: "array[int]",
) -> Iterator[list[str]]:
    """Yield each row of data, as wide as the header, and add its line's number to `lines`."""
    # Without `strict`, a quote left open would swallow all later rows.
    trimmed = (line.rstrip(" \n") + "\n" for line in text)
    reader = csv.reader(trimmed, delimiter=delimiter, skipinitialspace=True, strict=True)
    width = len(header)
    try:
        for row in reader:
            opening = row[0].strip(_PADDING) if row else ""
            if len(row) != width or not opening or opening[0] == "#" or opening == header[0]:
                row = [cell.strip(_PADDING) for cell in row]
                if row == header or not any(row) or (opening[:1] == "#" and not any(row[1:])):
                    continue
                if any(row[width:]):
                    raise EarpointError(
                        f"{name}, line {header_line + reader.line_num}: has more cells than the "
                        f"header; quote any cell that holds {delimiter!r}, "
                        "and write decimals as 22.5"
                    )
                row += [""] * (width - len(row))
            lines.append(header_line + reader.line_num)
            yield row
    except csv.Error as error:
        raise EarpointError(
            f"{name}, line {header_line + reader.line_num}: is not CSV ({error}); check its quotes"
        ) from None
