"""What `cues` returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from earpoint.output.cue_plots import plot_against_azimuth, plot_by_band, plot_over_time
from earpoint.output.figures import save_figure
from earpoint.util.arrays import Floats
from earpoint.util.files import PathLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CUE_NAMES = ("itd_s", "ild_db", "coherence", "ipd_deg", "level_db")


@dataclass(frozen=True, eq=False)
class BinauralCues:
    """The differences between two ears in each auditory band. Positive is left.

    Each cue is (bands,) in a summary, (times, bands) over time, and (azimuths, bands) for a head.
    It is NaN where it is not defined, as in digital silence.

    Attributes
    ----------
    name
        The input, as it was given.
    frequency_hz : (bands,)
        The centres of the gammatone filters.
    itd_s
        How far the left ear leads: the lag of the highest peak of the normalized
        cross-correlation. NaN where no peak lies within `max_itd_s`.
    ild_db
        The left ear's level less the right's. Infinite where only one ear has sound.
    coherence
        The greatest height of the normalized cross-correlation's envelope, from 0 to 1.
    ipd_deg
        How far the left ear leads in phase, in (-180, 180].
    level_db
        The two ears' mean power in dB re full scale, or for a head their gain. NaN for a model.
    time_s : (times,) or None
        The centre of each window.
    azimuth_deg : (azimuths,) or None
        The directions of a head.
    """

    name: str
    frequency_hz: Floats = field(repr=False)
    itd_s: Floats = field(repr=False)
    ild_db: Floats = field(repr=False)
    coherence: Floats = field(repr=False)
    ipd_deg: Floats = field(repr=False)
    level_db: Floats = field(repr=False)
    time_s: Floats | None = field(default=None, repr=False)
    azimuth_deg: Floats | None = field(default=None, repr=False)

    def columns(self) -> dict[str, Floats]:
        """Return the rows of `earpoint cues` as columns of floats, for pandas or a plot.

        Returns
        -------
        dict of str to (rows,)
            One row for each band, at each time or azimuth.

        Examples
        --------
        >>> list(earpoint.cues("talk.wav", summary=True).columns())
        ['frequency_hz', 'itd_s', 'ild_db', 'coherence', 'ipd_deg', 'level_db']
        """
        places = {"time_s": self.time_s, "azimuth_deg": self.azimuth_deg}
        grid = {name: values[:, None] for name, values in places.items() if values is not None}
        grid |= {"frequency_hz": self.frequency_hz, **self._cues}
        shape = self.itd_s.shape
        return {name: np.broadcast_to(values, shape).flatten() for name, values in grid.items()}

    def plot(self, path: PathLike | None = None) -> "Figure":
        """Draw the time difference, level difference, coherence and level, one panel each.

        Parameters
        ----------
        path
            Where to save the figure: PNG, JPEG, SVG or PDF.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> earpoint.cues("head.sofa").plot("head.png").axes[0].get_xlabel()
        'azimuth (°), positive left'
        """
        if self.time_s is not None:
            figure = plot_over_time(self.name, self._cues, self.frequency_hz, self.time_s)
        elif self.azimuth_deg is not None:
            figure = plot_against_azimuth(
                self.name, self._cues, self.frequency_hz, self.azimuth_deg
            )
        else:
            figure = plot_by_band(self.name, self._cues, self.frequency_hz)
        if path is not None:
            save_figure(figure, path)
        return figure

    @property
    def _cues(self) -> dict[str, Floats]:
        return {name: getattr(self, name) for name in CUE_NAMES}


def joined(parts: Sequence[BinauralCues], rows: slice = slice(None)) -> BinauralCues:
    """Return some `rows` of consecutive stretches of time. Anything else has only one part."""
    if parts[0].time_s is None:
        return parts[0]
    arrays: dict[str, Any] = {
        name: np.ascontiguousarray(np.concatenate([getattr(part, name) for part in parts])[rows])
        for name in ("time_s", *CUE_NAMES)
    }
    return replace(parts[0], **arrays)


class CuePool:
    """Keeps ever fewer of the rows over time, evenly spaced: all that a plot can show."""

    def __init__(self, most_rows: int = 4096) -> None:
        self._most_rows = most_rows
        self._parts: list[BinauralCues] = []
        self._every, self._rows = 1, 0

    def add(self, part: BinauralCues) -> None:
        """Take the next stretch."""
        first = -self._rows % self._every
        if first < len(part.itd_s):
            self._parts.append(joined([part], slice(first, None, self._every)))
        self._rows += len(part.itd_s)
        if self._rows > self._most_rows * self._every:
            self._parts = [joined(self._parts, slice(None, None, 2))]
            self._every *= 2

    def cues(self) -> BinauralCues:
        """Return the rows that were kept."""
        return joined(self._parts)
