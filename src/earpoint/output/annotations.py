"""Turns as the annotation files that other programs read: RTTM, Audacity labels and TextGrid."""

import re
from collections.abc import Sequence
from pathlib import PurePath

from earpoint.tracking.estimates import Segment
from earpoint.util.files import printable

ANNOTATION_FORMATS = ("rttm", "audacity", "textgrid")


def rttm_name(name: str) -> str:
    """Return a file's stem, without the spaces, quotes and comment signs that readers act on."""
    return re.sub(r"""[\s"';#]""", "_", printable(PurePath(name).stem))


def rttm(turns: Sequence[Segment], name: str) -> str:
    """Return a SPEAKER line for each turn of speech, and a NON-SPEECH line for any other."""
    recording = rttm_name(name)
    return "".join(
        f"{'SPEAKER' if turn.speech else 'NON-SPEECH'} {recording} 1 "
        f"{turn.start_s:.3f} {turn.end_s - turn.start_s:.3f} <NA> "
        f"{'<NA>' if turn.speech else 'other'} source{turn.source} <NA> <NA>\n"
        for turn in turns
    )


def audacity_labels(turns: Sequence[Segment]) -> str:
    """Return one track of labels."""
    return "".join(
        f"{turn.start_s:.3f}\t{turn.end_s:.3f}\tsource {turn.source}: {_label(turn)}\n"
        for turn in turns
    )


def textgrid(turns: Sequence[Segment], end_s: float) -> str:
    """Return a Praat TextGrid from 0 to `end_s`, with a tier for each source."""
    from praatio.utilities.constants import INTERVAL_TIER
    from praatio.utilities.textgrid_io import getTextgridAsStr

    intervals: dict[str, list[tuple[float, float, str]]] = {}
    for turn in sorted(turns, key=lambda turn: turn.source):
        interval = round(turn.start_s, 3), min(round(turn.end_s, 3), end_s), _label(turn)
        intervals.setdefault(f"source {turn.source}", []).append(interval)
    span = {"xmin": 0.0, "xmax": end_s}
    # Praat cannot show a grid without a tier.
    tiers = [
        {"class": INTERVAL_TIER, "name": name, "entries": entries, **span}
        for name, entries in (intervals or {"no source": []}).items()
    ]
    text: str = getTextgridAsStr({**span, "tiers": tiers}, "long_textgrid", True)
    return text


def _label(turn: Segment) -> str:
    return f"{'speech' if turn.speech else 'sound'} at {turn.azimuth_deg:z.0f} deg"
