"""The live view on a terminal: the sources around the head, and both ears' levels."""

import math
import sys
import time
from collections.abc import Sequence
from typing import Self

import numpy as np
from rich.console import Console
from rich.live import Live
from rich.text import Text

from earpoint.audio.wiring.inspection import FULL_SCALE
from earpoint.tracking.estimates import Estimate
from earpoint.util.arrays import Floats
from earpoint.util.files import printable

_RADIUS_ROWS = 6
_RADIUS_COLUMNS = 13
_PADDING_COLUMNS = 6
_METER_COLUMNS = 24
_METER_RANGE_DB = 72.0
_REDRAW_S = 0.09
_LINGER_S = 0.4
"""A source stays on the dial through the gaps between syllables."""
_COLOURS = ("green", "cyan", "magenta", "yellow", "blue", "red")


class Dial:
    """Redraws itself in place on stdout, inside a `with` block."""

    def __init__(self, title: str) -> None:
        self._title = printable(title)
        self._display = Live(
            console=Console(), auto_refresh=False, redirect_stderr=sys.stderr.isatty()
        )
        self._latest: dict[int, Estimate] = {}
        self._peaks = np.zeros(2)
        self._next_draw_s = 0.0

    def __enter__(self) -> Self:
        self._display.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._display.stop()

    def hear(self, block: Floats) -> None:
        """Take audio (samples, 2) for the meters."""
        self._peaks = np.maximum(self._peaks, np.abs(block.T.copy()).max(axis=1, initial=0))

    def show(self, estimates: Sequence[Estimate]) -> None:
        """Take new estimates, and redraw if that is due."""
        self._latest.update({e.source: e for e in estimates if e.source is not None})
        if not estimates or time.monotonic() < self._next_draw_s:
            return
        now_s = estimates[-1].time_s
        self._latest = {n: e for n, e in self._latest.items() if now_s - e.time_s < _LINGER_S}
        heading = f"{self._title}   {now_s:.1f} s   Ctrl-C stops"
        sources = [self._latest[number] for number in sorted(self._latest)]
        self._display.update(draw_dial(heading, sources, self._peaks.tolist()), refresh=True)
        self._peaks = np.zeros(2)
        self._next_draw_s = time.monotonic() + _REDRAW_S


def draw_dial(heading: str, sources: Sequence[Estimate], peaks: Sequence[float]) -> Text:
    """Draw the head from above, facing up, with a meter for each ear.

    Each source is a line, and its margin an arc on the rim.
    """
    width = 2 * (_RADIUS_COLUMNS + _PADDING_COLUMNS) + 1
    cells = [[(" ", "")] * width for _ in range(2 * _RADIUS_ROWS + 1)]

    def put(azimuth_deg: float, reach: float, mark: str, style: str) -> None:
        angle = math.radians(azimuth_deg)
        row = _RADIUS_ROWS - round(reach * _RADIUS_ROWS * math.cos(angle))
        cells[row][width // 2 - round(reach * _RADIUS_COLUMNS * math.sin(angle))] = (mark, style)

    for tick_deg in range(0, 360, 15):
        put(tick_deg, 1, ".", "dim")
    legend = []
    for source in sources:
        number, azimuth_deg, mirror_deg = source.source, source.azimuth_deg, source.mirror_deg
        if number is None or azimuth_deg is None:
            continue
        colour = _COLOURS[(number - 1) % len(_COLOURS)]
        twin, margin_deg = "", source.margin_deg or 0.0
        for offset_deg in np.linspace(-margin_deg, margin_deg, 1 + 2 * math.ceil(margin_deg / 4)):
            put(azimuth_deg + offset_deg, 1, "=", colour)
        if mirror_deg is not None:
            put(mirror_deg, 1, "o", colour)
            twin = f" or {mirror_deg:+z4.0f}"
        for reach in np.linspace(0.2, 0.9, 8):
            put(azimuth_deg, reach, "*", colour)
        put(azimuth_deg, 1, "@", f"bold {colour}")
        place = f"#{number} {azimuth_deg:+z4.0f}{twin} +-{margin_deg:.0f} deg"
        legend.append((f"{place}  {source.confidence:4.0%} sure", colour))
    put(0, 0, "^", "bold")
    cells[_RADIUS_ROWS][:4] = [(letter, "dim") for letter in "left"]
    cells[_RADIUS_ROWS][-5:] = [(letter, "dim") for letter in "right"]

    text = Text(f"{heading}\n", no_wrap=True, overflow="crop")
    text.append("ahead".center(width) + "\n", "dim")
    for row, beside in zip(
        cells, [*(legend or [("no source", "dim")]), *[("", "")] * len(cells)], strict=False
    ):
        text.append_tokens([*row, ("  ", ""), beside, ("\n", "")])
    return text + Text("\n").join(map(_meter, ("left", "right"), peaks))


def _meter(ear: str, peak: float) -> Text:
    level_db = 20 * math.log10(peak) if peak > 0 else -math.inf
    filled = round(_METER_COLUMNS * min(max(1 + level_db / _METER_RANGE_DB, 0), 1))
    clipping = peak >= FULL_SCALE
    return Text.assemble(
        f"{ear:5} [",
        (("=" * filled).ljust(_METER_COLUMNS), "red" if clipping else "green"),
        f"] {level_db:z4.0f} dBFS" if peak > 0 else "] silent",
        (" clipping", "bold red") if clipping else "",
    )
