"""The settings that shape answers, the same for every method."""

import math
from dataclasses import dataclass
from typing import TypedDict

from earpoint.errors import EarpointError


@dataclass(frozen=True)
class TrackingSettings:
    """How evidence becomes estimates.

    Attributes
    ----------
    sources
        Report at most this many at a time. None reports as many as are heard.
    min_confidence
        Hide weaker answers; 0 forces the best guess on anything but digital silence.
        None lets the tracker decide what is a source.
    memory_s
        How long a silent source keeps its track number.
    jump_deg
        An answer farther than this from every track starts a new one.
    offset_deg
        Added to every azimuth: where the head faces, seen from whatever it is mounted on.
    """

    sources: int | None = None
    min_confidence: float | None = None
    memory_s: float = 30.0
    jump_deg: float = 15.0
    offset_deg: float = 0.0

    def __post_init__(self) -> None:
        if self.sources is not None and self.sources < 1:
            raise EarpointError(f"sources must be 1 or more; got {self.sources}")
        if self.min_confidence is not None and not 0 <= self.min_confidence <= 1:
            raise EarpointError(f"min-confidence must lie from 0 to 1; got {self.min_confidence}")
        if not self.memory_s >= 0:
            raise EarpointError(f"memory must be 0 seconds or more; got {self.memory_s}")
        if not 0 < self.jump_deg <= 180:
            raise EarpointError(f"jump must lie above 0, up to 180 degrees; got {self.jump_deg}")
        if not math.isfinite(self.offset_deg):
            raise EarpointError(f"offset must be a number of degrees; got {self.offset_deg}")

    @property
    def forced(self) -> bool:
        return self.min_confidence == 0


class TrackingOptions(TypedDict, total=False):
    """`TrackingSettings` as keyword arguments."""

    sources: int | None
    min_confidence: float | None
    memory_s: float
    jump_deg: float
    offset_deg: float
