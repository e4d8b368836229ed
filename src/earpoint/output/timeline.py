"""The picture of who spoke when: a lane for each source, and a bar for each turn."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from earpoint.output.figures import new_figure
from earpoint.output.plot import source_colour, time_unit
from earpoint.tracking.estimates import Segment
from earpoint.util.files import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_OTHER_SOUND_COLOUR = "#9e9e9e"
_MOST_HEIGHT_IN = 20.0


def plot_turns(
    turns: Sequence[Segment],
    start_s: float,
    duration_s: float,
    title: str,
    axes: "Axes | None" = None,
) -> "Figure":
    """Draw speech in colour and other sound in grey, with the leftmost source on top."""
    by_source: dict[int, list[Segment]] = {}
    for turn in turns:
        by_source.setdefault(turn.source, []).append(turn)
    longest = [max(own, key=lambda turn: turn.end_s - turn.start_s) for own in by_source.values()]
    lanes = sorted(longest, key=lambda turn: turn.azimuth_deg)
    axes = axes or new_figure(height_in=min(1.6 + 0.45 * len(lanes), _MOST_HEIGHT_IN)).subplots()
    unit, unit_s = time_unit(duration_s)
    for height, lane in enumerate(lanes):
        colour = source_colour(lane.source)
        for speech, fill, half in ((False, _OTHER_SOUND_COLOUR, 0.15), (True, colour, 0.35)):
            bars = [
                (turn.start_s / unit_s, (turn.end_s - turn.start_s) / unit_s)
                for turn in by_source[lane.source]
                if turn.speech == speech
            ]
            # The edge keeps a short turn visible in a long recording.
            axes.broken_barh(bars, (height - half, 2 * half), color=fill, linewidth=0.3)
    labels = [f"source {lane.source}, {lane.azimuth_deg:z.0f}°".replace("-", "−") for lane in lanes]
    axes.set_yticks(range(len(lanes)), labels)
    key = "" if all(turn.speech for turn in turns) else "; speech in colour, other sound in grey"
    axes.set(
        xlabel=f"time ({unit}){key}",
        xlim=(start_s / unit_s, (start_s + duration_s) / unit_s),
        ylim=(-0.6, len(lanes) - 0.4),
    )
    axes.set_title(printable(title), parse_math=False)
    return axes.figure.figure
