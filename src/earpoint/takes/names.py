"""Azimuths from the names of files and folders: -30.wav, az030/, left_45deg.flac, 330.wav."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from earpoint.angles import wrap_deg
from earpoint.errors import EarpointError
from earpoint.util.csv_numbers import MINUS_SIGNS

_NUMBER = re.compile(
    r"(?:(?<![a-z])(?P<before>[a-z]+)(?P<gap>[_ =(]*-*?[_ ]*?))?"
    r"(?P<sign>[+-]?)(?P<digits>\d+(?:[.,p]\d+(?!\d|[.,]\d))?)"
    r"(?=(?P<after>[_ -]?(?:°|degrees?|degs?)(?![a-z])|[a-z]*|))"
)
_ANGLE_WORD = re.compile(
    r"(az|azi|azim|azimuth|angle|deg|left|right|l|r)?(minus|neg|m|plus|pos|p)?"
)
_OTHER_WORD = re.compile(
    r"take|rec|recording|trial|run|rep|mic|ch|spk|speaker|room|session|part|copy|v"
)
_ELEVATION = re.compile(
    r"(?<![a-z])el(?:e|ev|evation)?[_ =]*(?P<sign>[+-]|m|minus|neg|p|)(?P<digits>\d+(?:[.,p]\d+)?)"
)
_COUNTER = re.compile(r"\d{4,}")
# How the MIT KEMAR and the IRCAM LISTEN sets name their impulse responses.
_PUBLISHED_NAMES = {
    re.compile(r"^h(-?\d+)e(\d{3})a$"): r"el\1_az\2",
    re.compile(r"^irc_.*_t(\d{3})_p(\d{3})$"): r"az\1_el\2",
}
_OTHER_UNIT = re.compile(r"k|khz|hz|bit|ch|m|cm|db|s|ms")
_COPY_NUMBER = re.compile(r" \(\d\)$")
_NAMED_DEG = {"front": 0.0, "ahead": 0.0, "center": 0.0, "centre": 0.0}
_NAMED_DEG |= {"back": 180.0, "behind": 180.0, "rear": 180.0}
_SMALLEST_SPAN_DEG = 20.0
_CURE = "rename it like az_-30.wav or left_45deg.wav, or list the files in a CSV"


@dataclass(frozen=True)
class _Number:
    """A number in a name. `slot` is the depth of its path component and its place within that."""

    value: float
    slot: tuple[int, int]
    lead: str
    marked: bool
    side_letter: str
    hyphen_may_join: bool


def azimuths_from_names(folder: Path, files: Sequence[Path], sign: int) -> dict[Path, float]:
    """Return the azimuth of each file whose path below `folder` carries one.

    `sign` is -1 where positive numbers mean right. It does not affect the words left and right.
    """
    parts = {file: _components(file.relative_to(folder)) for file in files}
    numbers = {file: _numbers(parts[file]) for file in files}
    chosen = _choose({file: found for file, found in numbers.items() if found})
    plain_leads = {n.lead for found in numbers.values() for n in found if not n.hyphen_may_join}

    azimuths_deg = {}
    for file in files:
        words = set(re.findall("[a-z]+", " ".join(parts[file])))
        named_deg = {_NAMED_DEG[word] for word in words & _NAMED_DEG.keys()}
        sides = {word[0] for word in words & {"left", "right"}}
        if file in chosen:
            number = chosen[file]
            sides |= set(number.side_letter)
            if 180 in named_deg and abs(number.value) <= 90:
                raise _two_readings(file, f"{abs(number.value):g}° from ahead, or from behind")
            azimuths_deg[file] = _signed_deg(file, number, sides, sign, plain_leads)
        elif sides or len(named_deg) > 1:
            raise EarpointError(f"{file}: its name gives a side but no angle; {_CURE}")
        elif named_deg:
            azimuths_deg[file] = named_deg.pop()
    return azimuths_deg


def elevation_from_name(relative: Path) -> float:
    """Return the elevation in a path such as azi_60_ele_-15.wav, or 0 if it gives none."""
    if not (match := _ELEVATION.search("/".join(_components(relative)))):
        return 0.0
    size_deg = float(re.sub("[,p]", ".", match["digits"]))
    return float(wrap_deg(size_deg if match["sign"] in ("", "+", "p") else -size_deg))


def _components(relative: Path) -> list[str]:
    names = (*relative.parent.parts, _COPY_NUMBER.sub("", relative.stem))
    *folders, stem = (name.translate(MINUS_SIGNS).casefold() for name in names)
    for pattern, plain in _PUBLISHED_NAMES.items():
        stem = pattern.sub(plain, stem)
    return [*folders, stem]


def _numbers(components: list[str]) -> list[_Number]:
    """Return the numbers that could be an azimuth."""
    found: list[_Number] = []
    for depth, component in enumerate(components):
        name = _ELEVATION.sub("el", component)
        for match in _NUMBER.finditer(name):
            before, after = match["before"] or "", match["after"].lstrip("_ -")
            word = _ANGLE_WORD.fullmatch(before)
            angle_word, sign_word = word.groups("") if word else ("", "")
            in_degrees = after.startswith(("°", "deg"))
            # take_30 may be an angle, but take30 and the 3 of take_3_90 count takes.
            followed = re.search(r"\d", name[match.end() :]) is not None
            touching = not match["sign"] and (
                not match["gap"] or (followed and len(match["digits"]) == 1)
            )
            counts_other = touching and _OTHER_WORD.fullmatch(before)
            # Recorders count in four digits, as in ZOOM0010 and TASCAM_0030.
            is_counter = _COUNTER.fullmatch(match["digits"]) and len(angle_word) < 2
            value = float(re.sub("[,p]", ".", match["digits"]))
            if value > 360 or ((counts_other or is_counter) and not in_degrees):
                continue
            if _OTHER_UNIT.fullmatch(after):
                continue
            lead = name[: match.start("sign")]
            letter = after if after in ("l", "r") else angle_word if len(angle_word) == 1 else ""
            negative = match["sign"] == "-" or sign_word in ("minus", "neg", "m")
            found.append(
                _Number(
                    -value if negative else value,
                    (depth, sum(number.slot[0] == depth for number in found)),
                    re.sub(r"\d+", "0", lead),
                    bool(angle_word or in_degrees or letter or after in ("left", "right")),
                    letter,
                    match["sign"] == "-" and lead[-1:].isalnum(),
                )
            )
    return found


def _choose(numbers: dict[Path, list[_Number]]) -> dict[Path, _Number]:
    """Pick each file's azimuth: the number that a word marks, or the only one that can be."""
    chosen, unmarked = {}, {}
    for file, found in numbers.items():
        marked = [number for number in found if number.marked]
        if len({number.value for number in marked}) > 1:
            raise _two_readings(file, " or ".join(f"{number.value:g}°" for number in marked))
        if marked:
            chosen[file] = marked[0]
        else:
            unmarked[file] = found

    crowded = [file for file, found in unmarked.items() if len({n.value for n in found}) > 1]
    if not crowded:
        values = [found[0].value for found in unmarked.values()]
        if _like_a_count(values):
            raise _two_readings(next(iter(unmarked)), "an angle, or the number of a take")
        return chosen | {file: found[0] for file, found in unmarked.items()}

    by_slot: dict[tuple[int, int], dict[Path, _Number]] = {}
    for file, found in unmarked.items():
        for number in found:
            by_slot.setdefault(number.slot, {})[file] = number
    angles = [slot for slot, held in by_slot.items() if _like_angles(list(held.values()))]
    ragged_depths = {slot[0] for slot, held in by_slot.items() if len(held) < len(unmarked)}
    if len(angles) != 1 or angles[0][0] in ragged_depths:
        readings = " or ".join(f"{number.value:g}°" for number in unmarked[crowded[0]])
        raise _two_readings(crowded[0], readings)
    return chosen | by_slot[angles[0]]


def _like_a_count(values: list[float]) -> bool:
    distinct = np.unique(np.abs(values))
    # Only a count runs in ones without ever reaching the other side of the head. With takes
    # deleted from it, it still starts after 0 and follows no coarser grid.
    if len(distinct) < 2 or min(values) < 0 < max(values) or distinct[-1] >= 180:
        return False
    if (distinct % 1).any():
        return False
    gridless = len(distinct) > 2 and distinct[0] > 0 and np.gcd.reduce(distinct.astype(int)) < 3
    return bool(gridless or np.median(np.diff(distinct)) == 1)


def _like_angles(numbers: list[_Number]) -> bool:
    values = [number.value for number in numbers]
    return max(values) - min(values) >= _SMALLEST_SPAN_DEG and not _like_a_count(values)


def _signed_deg(
    file: Path, number: _Number, sides: set[str], sign: int, plain_leads: set[str]
) -> float:
    size_deg = abs(number.value)
    if sides:
        if len(sides) > 1 or size_deg > 180 or (number.value < 0 and not number.hyphen_may_join):
            raise _two_readings(file, "left or right")
        return size_deg if sides == {"l"} else -size_deg
    # In az-30 the hyphen is a minus if az30 or az+30 exists, and joins if az--30 does.
    if number.hyphen_may_join and size_deg % 180:
        is_minus, joins = number.lead in plain_leads, f"{number.lead}-" in plain_leads
        if is_minus == joins:
            raise _two_readings(file, f"-{size_deg:g}° or +{size_deg:g}°")
        return sign * (size_deg if joins else -size_deg)
    return sign * number.value


def _two_readings(file: Path, readings: str) -> EarpointError:
    return EarpointError(f"{file}: its name is ambiguous, as it could mean {readings}; {_CURE}")
