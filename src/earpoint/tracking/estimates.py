"""The answers that Earpoint gives."""

from typing import NamedTuple


class Estimate(NamedTuple):
    """One source at one moment. Where nothing is heard, all but `time_s` is None.

    `source` is a track number, from 1. `mirror_deg` is the rear twin where front cannot be told
    from back. `world_azimuth_deg` is set where the head's yaw is given.
    """

    time_s: float
    source: int | None = None
    azimuth_deg: float | None = None
    mirror_deg: float | None = None
    confidence: float | None = None
    world_azimuth_deg: float | None = None


class Source(NamedTuple):
    """One track over a whole input: where it mostly was, and how long it was heard."""

    source: int
    azimuth_deg: float
    mirror_deg: float | None
    confidence: float
    active_s: float
    world_azimuth_deg: float | None = None
