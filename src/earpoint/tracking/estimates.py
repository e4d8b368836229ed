"""The answers that Earpoint gives, and the evidence behind them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from earpoint.util.arrays import Floats


class Estimate(NamedTuple):
    """One source at one moment. Where nothing is heard, all but the times is None.

    `source` is a track number, from 1. `mirror_deg` is the rear twin where front cannot be told
    from back. `world_azimuth_deg` is set where the head's yaw is given, and `unix_time_s`,
    the time of capture, by `listen`. `level_db` is relative to full scale, in the mean of the
    two channels. Nine times in ten, the source lies within `margin_deg` of the answer or its twin.
    """

    time_s: float
    source: int | None = None
    azimuth_deg: float | None = None
    mirror_deg: float | None = None
    confidence: float | None = None
    world_azimuth_deg: float | None = None
    unix_time_s: float | None = None
    level_db: float | None = None
    margin_deg: float | None = None


class Source(NamedTuple):
    """One track over a whole input: where it mostly was, and how long and how loud it was.

    `level_db` is the level of its mean power while it was heard. A source that moved has a span,
    which runs counter-clockwise from `span_from_deg` to `span_to_deg`, in the world's frame where
    the head's yaw is given. Its confidence counts only the time that it spent at `azimuth_deg`.
    """

    source: int
    azimuth_deg: float
    mirror_deg: float | None
    confidence: float
    active_s: float
    world_azimuth_deg: float | None = None
    level_db: float | None = None
    span_from_deg: float | None = None
    span_to_deg: float | None = None
    margin_deg: float | None = None


class Segment(NamedTuple):
    """One turn of one source, with pauses under half a second bridged.

    `speech` tells a voice from any other sound. The other fields sum up the turn, as those of
    `Source` sum up a track.
    """

    start_s: float
    end_s: float
    source: int
    azimuth_deg: float
    level_db: float
    speech: bool
    mirror_deg: float | None
    confidence: float
    world_azimuth_deg: float | None = None
    margin_deg: float | None = None


def column_names(record: type[Estimate | Source | Segment], *, with_yaw: bool) -> list[str]:
    """Return the fields that outputs show. A field that is added to a record is a new column."""
    hidden = {"unix_time_s"} if with_yaw else {"unix_time_s", "world_azimuth_deg"}
    return [name for name in record._fields if name not in hidden]


@dataclass(frozen=True)
class Evidence:
    """Frames of belief over a method's own azimuth grid.

    Attributes
    ----------
    times_s : (frames,)
    azimuths_deg : (directions,)
    density : (frames, directions)
        The expected number of sources in each direction. A frame of digital silence is all zero.
    measures : (frames, directions) each
        Whatever else the method knows about each direction, by name.
    """

    times_s: Floats
    azimuths_deg: Floats
    density: Floats
    measures: Mapping[str, Floats] = field(default_factory=dict)

    @property
    def prominence(self) -> Floats | None:
        """The probability that the best peak stands out from the background: (frames,)."""
        prominence = self.measures.get("prominence")
        return None if prominence is None else prominence[:, 0]

    @property
    def posterior(self) -> Floats:
        """Where a source is, given that there is one: (frames, directions), rows summing to 1."""
        total = self.density.sum(axis=1, keepdims=True)
        uniform = np.full_like(self.density, 1 / len(self.azimuths_deg))
        posterior: Floats = np.divide(self.density, total, out=uniform, where=total > 0)
        return posterior

    @property
    def presence(self) -> Floats:
        """The probability that any source is present: (frames,)."""
        presence: Floats = np.minimum(self.density.sum(axis=1), 1.0)
        return presence
