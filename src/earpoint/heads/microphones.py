"""Two microphones known only by their kind and size, and the cues that such a pair gives."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal, Self, get_args

import numpy as np

from earpoint.errors import EarpointError
from earpoint.heads.cues import Cues
from earpoint.heads.sphere import SPEED_OF_SOUND_M_S
from earpoint.util.arrays import Complexes, Floats

Kind = Literal["head", "pair", "ortf", "xy", "ms"]

AVERAGE_HEAD_PATH = Path(__file__).with_name("average-head.npz")
FRONT_DEG = np.arange(-90.0, 91.0, 5.0)
HUMAN_HEAD_M = 0.175
ORTF_M = 0.17
SPACING_RANGE_M = (0.01, 0.6)

_ORTF_AXIS_DEG = 55.0
_XY_AXIS_DEG = 45.0
_DEEPEST_NULL = 0.03
_NOTABLE_GAIN_DB = 1.5
_ALIKE_SHARE = 0.15
_METRES = {"mm": 0.001, "cm": 0.01, "m": 1.0}
_SPACING = re.compile(r"(\d+(?:[.,]\d+)?) ?(mm|cm|m)")


@dataclass(frozen=True)
class Microphones:
    """What two microphones are, as far as direction goes. The default is a human head.

    Attributes
    ----------
    kind
        "head": on the two sides of a head. "pair": bare, with nothing between them. "ortf":
        spaced cardioids that face outwards. "xy": cardioids at one point. "ms": the sum and the
        difference of such a coincident pair, mid first.
    spacing_m
        The distance between them.
    width
        For a coincident pair, its side signal against that of cardioids at right angles.
    gain_db
        How much more sensitive the left one is.
    """

    kind: Kind = "head"
    spacing_m: float = HUMAN_HEAD_M
    width: float = 1.0
    gain_db: float = 0.0

    def __post_init__(self) -> None:
        if self.kind not in get_args(Kind) or not 0 <= self.spacing_m + self.width < 100:
            raise ValueError("the microphones are of an unknown kind")

    @classmethod
    def parse(cls, text: str) -> Self | None:
        """Read "head", "ortf", "xy", "ms", or a spacing such as "6cm". "auto" gives None."""
        name = str(text).strip().lower()
        named = {
            "auto": None,
            "head": cls(),
            "ortf": cls("ortf", ORTF_M),
            "xy": cls("xy", 0.0),
            "ms": cls("ms", 0.0),
        }
        if name in named:
            return named[name]
        if not (spacing := _SPACING.fullmatch(name)):
            raise EarpointError(
                f"`mics` must be {', '.join(named)}, or a spacing such as 6cm; got {text!r}"
            )
        spacing_m = float(spacing[1].replace(",", ".")) * _METRES[spacing[2]]
        if not SPACING_RANGE_M[0] <= spacing_m <= SPACING_RANGE_M[1]:
            raise EarpointError(f"`mics` must be from 1cm to 60cm apart; got {text!r}")
        return cls("pair", spacing_m)

    def __str__(self) -> str:
        size = f"{100 * self.spacing_m:.{1 if self.spacing_m < 0.095 else 0}f} cm"
        text = {
            "head": "a human head" if self.spacing_m == HUMAN_HEAD_M else f"a head {size} wide",
            "pair": f"a bare pair {size} apart",
            "ortf": f"cardioids {size} apart, as in ORTF",
            "xy": "a coincident (XY) pair",
            "ms": "a mid/side pair",
        }[self.kind]
        if abs(self.gain_db) >= _NOTABLE_GAIN_DB:
            side = "left" if self.gain_db > 0 else "right"
            text += f", with the {side} channel {abs(self.gain_db):g} dB louder"
        return text

    def resembles(self, other: "Microphones | None") -> bool:
        """Say whether two are of one kind and much the same size."""
        if other is None or other.kind != self.kind:
            return False
        return abs(self.spacing_m - other.spacing_m) <= _ALIKE_SHARE * other.spacing_m

    def cues(self, frequencies_hz: Floats) -> Cues:
        """Return the cues at `FRONT_DEG`. Those of mid/side hold once it is decoded to XY."""
        if self.kind == "head":
            delays_s, remainder, levels_db = _scaled_head(self.spacing_m, frequencies_hz)
        else:
            delays_s = self.spacing_m / SPEED_OF_SOUND_M_S * np.sin(np.radians(FRONT_DEG))
            gains = self._capsule_gains()[:, None].repeat(len(frequencies_hz), axis=1)
            remainder = np.where(gains.prod(axis=2) < -1e-9, -1 + 0j, 1)
            levels_db = 20 * np.log10(np.hypot(gains, _DEEPEST_NULL))
        levels_db = levels_db + np.array([0.5, -0.5]) * self.gain_db
        return Cues(FRONT_DEG, frequencies_hz, delays_s, remainder, levels_db)

    def _capsule_gains(self) -> Floats:
        if self.kind == "pair":
            return np.ones((len(FRONT_DEG), 2))
        axis_rad = np.radians(_ORTF_AXIS_DEG if self.kind == "ortf" else _XY_AXIS_DEG)
        mid = (1 + np.cos(axis_rad) * np.cos(np.radians(FRONT_DEG))) / 2
        side = self.width * np.sin(axis_rad) * np.sin(np.radians(FRONT_DEG)) / 2
        return np.stack([mid + side, mid - side], axis=1)


@cache
def _average_head() -> dict[str, Floats]:
    with np.load(AVERAGE_HEAD_PATH) as head:
        return dict(head)


def _scaled_head(width_m: float, frequencies_hz: Floats) -> tuple[Floats, Complexes, Floats]:
    """A head of half the size does at twice the frequency what this one does, in half the time."""
    head, scale = _average_head(), width_m / HUMAN_HEAD_M
    bins = len(head["frequencies_hz"])
    place = np.interp(frequencies_hz * scale, head["frequencies_hz"], np.arange(bins))
    below = np.minimum(place.astype(int), bins - 2)
    share, spectra = (place - below)[:, None], head["spectra"]
    values = spectra[:, below] * (1 - share) + spectra[:, below + 1] * share
    return head["delays_s"] * scale, values[..., 0] + 1j * values[..., 1], values[..., 2:]
