"""CSV files as people and spreadsheets save them."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from earpoint.errors import EarpointError
from earpoint.util.arrays import Floats
from earpoint.util.files import PathLike, open_to_read

MAX_CSV_BYTES = 200_000_000

_DELIMITERS = ",;\t| "
_MOST_TITLE_LINES = 100
_UNREADABLE = "\N{REPLACEMENT CHARACTER}"
_AS_UTF8 = 'save it as "CSV UTF-8"'
_PADDING = " \t\N{NO-BREAK SPACE}\N{ZERO WIDTH SPACE}\N{ZERO WIDTH NO-BREAK SPACE}"

# A yaw is often in radians and a time in milliseconds, so those headings must state their unit.
_HEADINGS = {
    "file": r"(audio)?file(name|path)?|path|recording",
    "azimuth_deg": r"(az|azimuth|angle)(deg|degrees?)?",
    "start_s": r"start(time)?(s|secs?|seconds?)?",
    "end_s": r"(end|stop)(time)?(s|secs?|seconds?)?",
    "time_s": r"time(s|secs?|seconds?)",
    "yaw_deg": r"(head)?yaw(deg|degrees?)",
}
_UNITS = {"deg": rf"(°|º|˚|{_UNREADABLE}|deg\.?|degrees?)$", "s": r"(s|secs?|seconds?)$"}
_ANY_UNIT = re.compile("|".join(_UNITS.values()))
MINUS_SIGNS = str.maketrans(dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-"))
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?")
_GROUPED = re.compile(r"[+-]?\d{1,3}(?P<mark>[.,'])\d{3}((?P=mark)\d{3})*(?!(?P=mark))[.,]\d+")
_THOUSANDS_OR_DECIMALS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True)
class CsvColumns:
    """The wanted columns of a CSV file, as text, with the line on which each row ends."""

    name: str
    delimiter: str
    lines: list[int]
    cells: dict[str, list[str]]

    def refusal(self, row: int, cause: str, cure: str) -> EarpointError:
        cure = _AS_UTF8 if _UNREADABLE in cause else cure
        return EarpointError(f"{self.name}, line {self.lines[row]}: {cause}; {cure}")

    def numbers(self, column: str, blank: float | None = None) -> Floats:
        """Return a column in the unit that ends its name. Empty cells need a value, `blank`."""
        unit = re.compile(_UNITS[column.rpartition("_")[2]])
        spelled = [_bare_number(cell, unit) for cell in self.cells[column]]
        decimal_marks = self._decimal_marks(spelled) if column.endswith("_s") else ".,"
        values = np.empty(len(spelled))
        for row, text in enumerate(spelled):
            if not text and blank is not None and not self.cells[column][row]:
                values[row] = blank
                continue
            if grouped := _GROUPED.fullmatch(text):
                text = text.replace(grouped["mark"], "")
            elif _THOUSANDS_OR_DECIMALS.fullmatch(text) and text[-4] not in decimal_marks:
                cause = f"{column} {text!r} could be thousands or decimals"
                raise self.refusal(row, cause, "write it without a thousands separator")
            values[row] = float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else math.nan
            if not math.isfinite(values[row]):
                cell = self.cells[column][row]
                cause = f"{column} is {cell[:40]!r}, not a number" if cell else f"{column} is empty"
                raise self.refusal(row, cause, "write a number such as 22.5")
        return values

    def _decimal_marks(self, spelled: list[str]) -> str:
        """Return the marks that part decimals, to settle what 1,250 or 1.250 means."""
        plain = "".join(
            text[max(text.rfind(","), text.rfind("."), 0) :][:1]
            for text in spelled
            if not _THOUSANDS_OR_DECIMALS.fullmatch(text)
        )
        shown = "".join(mark for mark in ".," if mark in plain)
        return shown or ("." if self.delimiter == "," else ".,")


def read_csv(path: PathLike, required: Sequence[str], optional: Sequence[str] = ()) -> CsvColumns:
    """Read the named columns of a CSV file, in any order, letter case and delimiter.

    Titles above the header, blank rows, comments and other columns are passed over. An optional
    column that the file lacks comes back as empty cells.
    """
    with open_to_read(path) as file:
        content = io.BufferedReader(file).read(MAX_CSV_BYTES + 1)  # type: ignore[type-var]
    if len(content) > MAX_CSV_BYTES:
        raise EarpointError(f"{path}: is over the limit of {MAX_CSV_BYTES:,} bytes; thin it out")
    lines = io.StringIO(content.decode("utf-8-sig", errors="replace"), newline=None)
    header_line, delimiter, header = _find_header(str(path), lines, required)
    places = _places(str(path), header, [*required, *optional])

    sheet = CsvColumns(str(path), delimiter, [], {column: [] for column in places})
    for line, row in _rows(str(path), lines, delimiter, header_line):
        if row == header or not any(row) or (row[0].startswith("#") and not any(row[1:])):
            continue
        cells = [row[n] if n is not None and n < len(row) else "" for n in places.values()]
        if not sheet.lines and _gives_units(f"{path}, line {line}", places, cells):
            continue
        sheet.lines.append(line)
        if any(row[len(header) :]):
            cure = f"quote any cell that holds {delimiter!r}, and write decimals as 22.5"
            raise sheet.refusal(-1, "has more cells than the header", cure)
        for column, cell in zip(sheet.cells.values(), cells, strict=True):
            column.append(cell)
    if not sheet.lines:
        raise EarpointError(f"{path}: has a header but no rows; add them")
    return sheet


def _find_header(
    name: str, lines: Iterator[str], required: Sequence[str]
) -> tuple[int, str, list[str]]:
    """Read up to the header; return its line number, the delimiter and the headings."""
    cure = f"add the header {','.join(required)}"
    for number, line in enumerate(islice(lines, _MOST_TITLE_LINES), 1):
        if "\0" in line:
            cure = _AS_UTF8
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
    return re.sub(r"[^a-z0-9]", "", heading.casefold().replace("°", "deg"))


def _matches(column: str, header: list[str]) -> list[int]:
    """Return where a column stands. Its own name goes before its other spellings."""
    keys = [_key(heading) for heading in header]
    exact = [place for place, key in enumerate(keys) if key == _key(column)]
    return exact or [n for n, key in enumerate(keys) if re.fullmatch(_HEADINGS[column], key)]


def _places(name: str, header: list[str], columns: list[str]) -> dict[str, int | None]:
    places: dict[str, int | None] = {}
    for column in columns:
        found = _matches(column, header)
        if len(found) > 1:
            twins = " and ".join(repr(header[place]) for place in found)
            raise EarpointError(f"{name}: both {twins} could be {column}; rename one")
        stem = column.partition("_")[0]
        if not found and (near := [text for text in header if _key(text).startswith(stem)]):
            raise EarpointError(f"{name}: the unit of {near[0]!r} is unclear; call it {column}")
        places[column] = found[0] if found else None
    return places


def _gives_units(where: str, columns: Iterable[str], cells: list[str]) -> bool:
    """Say whether a row states the columns' units, as loggers do; refuse other units than ours."""
    units = [cell.casefold().strip("-[]()") for cell in cells]
    ours = [
        bool(re.fullmatch(_UNITS.get(column.rpartition("_")[2], ".*"), unit))
        for column, unit in zip(columns, units, strict=True)
    ]
    if not any(_ANY_UNIT.fullmatch(unit) for unit in units) or re.search(r"\d", "".join(units)):
        return False
    for unit, is_ours in zip(units, ours, strict=True):
        if unit and not is_ours:
            raise EarpointError(f"{where}: gives the unit {unit!r}; convert to seconds and degrees")
    return True


def _rows(
    name: str, lines: Iterator[str], delimiter: str, header_line: int
) -> Iterator[tuple[int, list[str]]]:
    # Without `strict`, a quote left open would swallow all later rows.
    trimmed = (line.rstrip(" \n") + "\n" for line in lines)
    reader = csv.reader(trimmed, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for row in reader:
            yield header_line + reader.line_num, [cell.strip(_PADDING) for cell in row]
    except csv.Error as error:
        raise EarpointError(
            f"{name}, line {header_line + reader.line_num}: is not CSV ({error}); check its quotes"
        ) from None


def _bare_number(cell: str, unit: re.Pattern[str]) -> str:
    """Strip what people type around a number: its unit, spaces, a spreadsheet's apostrophe."""
    if _NUMBER.fullmatch(cell):
        return cell
    text = unit.sub("", cell.casefold()).translate(MINUS_SIGNS)
    text = unicodedata.normalize("NFKC", text).strip().removeprefix("'")
    return re.sub(r"(?<=[+-]) +|(?<=\d) (?=\d{3}(?!\d))", "", text)
