"""The options that shape answers, the same for every method."""

import math
from typing import Annotated, TypedDict

from earpoint.util.options import Option

LIVE_MEMORY_S = 30.0


class TrackingOptions(TypedDict, total=False):
    """Each is a keyword of `locate`, `locate_many` and `Model.stream`, and a flag."""

    mics: Annotated[
        str,
        Option(
            "what the microphones are: head, a bare pair's spacing such as 6cm, ortf, xy or ms; "
            "auto works it out from the sound",
            default="auto",
            flag=("--mics", "KIND"),
        ),
    ]
    sources: Annotated[
        int | None,
        Option(
            "the most to report at a time; by default, all that are heard", bounds=(1, math.inf)
        ),
    ]
    min_confidence: Annotated[
        float | None,
        Option(
            "hide weaker answers; 0 forces the best guess on anything but digital silence",
            bounds=(0, 1),
            flag=("--min-confidence", "P"),
        ),
    ]
    speech_only: Annotated[
        bool,
        Option("report only voices; each source is judged by its own sound", default=False),
    ]
    memory_s: Annotated[
        float | None,
        Option(
            "how long a silent source keeps its track number; by default, to the end of a "
            f"recording, and {LIVE_MEMORY_S:g} s in a live stream",
            bounds=(0, math.inf),
            flag=("--memory", "SECONDS"),
        ),
    ]
    jump_deg: Annotated[
        float,
        Option(
            "an answer this far from every track starts a new one",
            default=15.0,
            bounds=(0.1, 180),
            flag=("--jump", "DEG"),
        ),
    ]
    offset_deg: Annotated[
        float,
        Option(
            "where the head faces on its mount, positive left; added to every azimuth",
            default=0.0,
            flag=("--offset", "DEG"),
        ),
    ]


def unfiltered(options: TrackingOptions) -> TrackingOptions:
    """Return settled options that hide no source by count or confidence. A forced guess stays."""
    forced = options["min_confidence"] == 0
    return {**options, "sources": None, "min_confidence": 0 if forced else None}
