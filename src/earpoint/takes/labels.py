"""Which recording holds a source at which azimuth, from a CSV file or a folder."""

import math
import re
import unicodedata
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path, PureWindowsPath

import numpy as np

from earpoint.angles import wrap_deg
from earpoint.audio.files import AUDIO_SUFFIXES, audio_files_in
from earpoint.errors import EarpointError, warn
from earpoint.takes.names import azimuths_from_names, elevation_from_name
from earpoint.util.arrays import Floats
from earpoint.util.csv_reader import CsvColumns, read_csv
from earpoint.util.files import PathLike, open_to_read

LABELS_NAME = "labels.csv"
POSITIVE_SIGNS = {"left": 1, "right": -1}
MAX_LABEL_LINES = 500_000

# Windows hides known endings, so people type them a second time.
_LABELS_NAMES = re.compile(r"labels((\.csv)+(\.txt)?|\.tsv)")
_REMARKS = re.compile(r"notes?|comments?|remarks?|description", re.IGNORECASE)
_DURATION_TOLERANCE_S = 0.11  # Each of three figures may be rounded to a tenth.
_TRUTH_SUFFIX = ".truth.csv"
_MOVING = "it follows a moving source, and a label is one fixed azimuth"

Listing = Callable[[Path], dict[str, list[Path]]]


@dataclass(frozen=True)
class Label:
    """A file, or a stretch of one, whose source lies at an azimuth (positive left)."""

    path: Path
    azimuth_deg: float
    start_s: float = 0.0
    end_s: float = math.inf
    elevation_deg: float = 0.0

    @property
    def name(self) -> str:
        whole = (self.start_s, self.end_s) == (0, math.inf)
        return str(self.path) if whole else f"{self.path} from {self.start_s:g} s"


def truth_path(audio_path: PathLike) -> Path:
    """Return where `render` writes the truth about a file."""
    return Path(audio_path).with_suffix(_TRUTH_SUFFIX)


def sign_of(positive: str) -> int:
    """Return the factor that turns azimuths which are positive to that side into ours."""
    if positive not in POSITIVE_SIGNS:
        raise EarpointError(f"`positive` must be left or right; got {positive!r}")
    return POSITIVE_SIGNS[positive]


def left_positive_deg(azimuth_deg: float, sign: int = 1) -> float:
    """Return a label in (-180, 180], rounded so that 337.7 and -22.3 are one direction."""
    return round(wrap_deg(sign * float(azimuth_deg)), 6) + 0.0


def read_labels(
    source: PathLike, positive: str = "left", *, ignore: Collection[Path] = ()
) -> list[Label]:
    """Read a CSV of `file,azimuth_deg[,start_s,end_s]`, or a folder.

    A folder is labelled by its own `labels.csv`; failing that, each file by the truth that
    `render` wrote beside it, or by its name. Resolved paths in `ignore` are no takes.
    """
    path, sign = Path(source), sign_of(positive)
    if not path.is_dir():
        if path.suffix.lower() in AUDIO_SUFFIXES:
            raise EarpointError(
                f"{path}: is one recording without a label; give a CSV of file,azimuth_deg, "
                "or a folder of takes named by angle"
            )
        if path.name.endswith(_TRUTH_SUFFIX) and _is_moving(path):
            raise EarpointError(f"{path}: {_MOVING}; render it at one azimuth")
        return _read_labels_csv(path, sign)
    lists = [file for file in sorted(path.iterdir()) if _LABELS_NAMES.fullmatch(file.name.lower())]
    if len(lists) > 1 and path / LABELS_NAME not in lists:
        raise EarpointError(f"{path}: holds {lists[0].name} and {lists[1].name}; name one of them")
    if lists:
        return _read_labels_csv(lists[0] if len(lists) == 1 else path / LABELS_NAME, sign)

    files = [file for file in audio_files_in(path) if file.resolve() not in ignore]
    labels = []
    for truth in filter(Path.is_file, dict.fromkeys(map(truth_path, files))):
        if _is_moving(truth):
            warn(f"{truth}: left out, as {_MOVING}")
        else:
            labels += _read_labels_csv(truth, 1)
    rest = [file for file in files if not truth_path(file).is_file()]
    named = azimuths_from_names(path, rest, sign)
    for file, azimuth_deg in named.items():
        elevation_deg = elevation_from_name(file.relative_to(path))
        labels.append(Label(file, left_positive_deg(azimuth_deg), elevation_deg=elevation_deg))
    cure = "name takes like -30.wav or left_45deg.wav, or list them in a CSV of file,azimuth_deg"
    if not labels:
        raise EarpointError(f"{path}: no name in it carries an angle; {cure}")
    for file in rest:
        if file not in named:
            warn(f"{file}: left out, as its name carries no angle; {cure}")
    return labels


def _is_moving(truth: Path) -> bool:
    with open_to_read(truth) as file:
        return file.readline(100).startswith(b"time_s,")


def _read_labels_csv(path: Path, sign: int) -> list[Label]:
    optional = ("start_s", "end_s", "duration_s", "elevation_deg")
    sheet = read_csv(path, ("file", "azimuth_deg"), optional, max_lines=MAX_LABEL_LINES)
    if unread := [heading for heading in sheet.unread if not _REMARKS.fullmatch(heading)]:
        warn(
            f"{path}: nothing is read from {', '.join(map(repr, unread))}; the columns that count "
            f"are file, azimuth_deg, {', '.join(optional)}"
        )
    azimuths_deg, elevations_deg = sheet.numbers("azimuth_deg"), sheet.numbers("elevation_deg", 0.0)
    columns = np.stack([azimuths_deg, *_stretches_s(sheet), wrap_deg(elevations_deg)], axis=1)
    rows: dict[Label, int] = {}
    listing = cache(_listing)
    for row, (azimuth_deg, start_s, end_s, elevation_deg) in enumerate(columns.tolist()):
        if abs(azimuth_deg) > 360:
            raise sheet.refusal(row, f"{azimuth_deg:g} is no azimuth", "give -360 to 360 degrees")
        if not 0 <= start_s < end_s:
            cause = f"runs from {start_s:g} s to {end_s:g} s"
            raise sheet.refusal(row, cause, "give a start of 0 or more, and a later end")
        file = _find_file(sheet, row, path.parent, listing)
        label = Label(file, left_positive_deg(azimuth_deg, sign), start_s, end_s, elevation_deg)
        rows.setdefault(label, row)
    _check_overlaps(sheet, rows)
    return list(rows)


def _stretches_s(sheet: CsvColumns) -> tuple[Floats, Floats]:
    """Return each row's start and end, from whichever of start, end and duration it gives."""
    start, end = (sheet.headings.get(column, "").lower() for column in ("start_s", "end_s"))
    if end.startswith("offset") and not start.startswith("onset"):
        raise EarpointError(
            f"{sheet.name}: {sheet.headings['end_s']!r} could be a start or an end; "
            "call it start_s or end_s"
        )
    starts_s, ends_s, durations_s = (
        sheet.numbers(column, math.nan) for column in ("start_s", "end_s", "duration_s")
    )
    clashes = np.abs(starts_s + durations_s - ends_s) > _DURATION_TOLERANCE_S
    if clashes.any():
        cause = "its duration is not the time from its start to its end"
        raise sheet.refusal(int(clashes.argmax()), cause, "remove one of the three")
    starts_s = np.nan_to_num(np.where(np.isnan(starts_s), ends_s - durations_s, starts_s))
    ends_s = np.where(np.isnan(ends_s), starts_s + durations_s, ends_s)
    return starts_s.round(9), np.where(np.isnan(ends_s), math.inf, ends_s.round(9))


def _check_overlaps(sheet: CsvColumns, rows: dict[Label, int]) -> None:
    in_time = sorted(rows, key=lambda label: (label.path, label.start_s))
    for earlier, later in pairwise(in_time):
        if earlier.path == later.path and later.start_s < earlier.end_s:
            raise sheet.refusal(
                rows[later],
                f"labels the same part of {later.path.name} as line {sheet.lines[rows[earlier]]}",
                "remove one, or part them with start_s and end_s",
            )


def _find_file(sheet: CsvColumns, row: int, folder: Path, listing: Listing) -> Path:
    """Find a row's file as the system on which the row was typed would."""
    typed: str = sheet.cells["file"][row]
    if not typed or "\0" in typed or len(typed) > 4096:
        raise sheet.refusal(row, "names no file", "fill it in or delete the row")
    windows = PureWindowsPath(typed)
    if max(map(len, windows.parts), default=0) < 256 and (folder / typed).is_file():
        return folder / typed
    # A full path from another computer still ends in the path below the CSV's folder.
    firsts = range(1, len(windows.parts)) if windows.anchor else [0]
    for first in firsts:
        found = [folder]
        for part in windows.parts[first:]:
            found = [path for parent in found for path in _spellings(parent, part, listing)]
        found = [path for path in found if path.is_file()]
        if len(found) > 1:
            cause = f"{typed!r} could be {found[0]} or {found[1]}"
            raise sheet.refusal(row, cause, "write the name exactly")
        if found:
            return found[0]
    cure = "give its path from the CSV's folder"
    cure += "" if typed.isascii() else ', and if the name is garbled, save the list as "CSV UTF-8"'
    raise sheet.refusal(row, f"there is no file {typed!r}", cure)


def _spellings(folder: Path, name: str, listing: Listing) -> list[Path]:
    """Return the entry of that name, or else those that Windows or macOS would take for it."""
    if name == "..":
        return [folder / name]
    alike = listing(folder).get(_folded(name), [])
    return [entry for entry in alike if entry.name == name] or alike


def _listing(folder: Path) -> dict[str, list[Path]]:
    """Index a folder without regard to letter case, accents' encoding or a hidden suffix."""
    entries: dict[str, list[Path]] = {}
    for entry in sorted(folder.iterdir()) if folder.is_dir() else ():
        names = [entry.name, entry.stem] if entry.suffix.lower() in AUDIO_SUFFIXES else [entry.name]
        for name in names:
            entries.setdefault(_folded(name), []).append(entry)
    return entries


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()
