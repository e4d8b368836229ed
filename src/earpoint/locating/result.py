"""What `locate` returns."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from earpoint.audio.wiring.findings import Finding
from earpoint.heads.microphones import Microphones
from earpoint.output.figures import save_figure
from earpoint.output.plot import plot_azimuths
from earpoint.tracking.estimates import Estimate, Evidence, Source
from earpoint.util.arrays import Floats
from earpoint.util.files import PathLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Result:
    """All that was found in one input.

    Attributes
    ----------
    name
        The file, as it was given.
    sources
        Each track over the whole input, strongest first.
    frames
        The estimates in time order: one for each source at each moment, or an empty one.
    evidence
        The method's belief in each direction, seen from the head. Past 4096 frames, runs of
        frames are averaged; `Model.stream` can hand over every one.
    findings
        Faults in the microphones or their wiring.
    offset_deg
        What was added to the azimuths of `sources` and `frames`.
    start_s
        Where in the input the `duration_s` that were used begin.
    microphones
        What they were taken for, or said to be. None with a calibrated model.
    why_no_source
        Where sound was heard but there are no `sources`, the reason.
    """

    name: str
    duration_s: float
    sources: list[Source]
    frames: list[Estimate] = field(repr=False)
    evidence: Evidence = field(repr=False)
    findings: list[Finding]
    offset_deg: float = field(repr=False)
    start_s: float = field(default=0.0, repr=False)
    microphones: Microphones | None = None
    why_no_source: str | None = None

    @property
    def azimuth_deg(self) -> float | None:
        """The direction of the strongest source, positive left; None where nothing is heard."""
        return self.sources[0].azimuth_deg if self.sources else None

    @property
    def mirror_deg(self) -> float | None:
        """Its twin behind the head; None also where front was told from back."""
        return self.sources[0].mirror_deg if self.sources else None

    @property
    def confidence(self) -> float | None:
        """The probability that a source lies within 10 degrees of it, or of its twin."""
        return self.sources[0].confidence if self.sources else None

    @property
    def margin_deg(self) -> float | None:
        """Nine times in ten, the source lies within this of it, or of its twin."""
        return self.sources[0].margin_deg if self.sources else None

    def columns(self, *, summary: bool = False) -> dict[str, Floats]:
        """Return the rows as columns of floats, for NumPy, pandas or Matplotlib.

        Parameters
        ----------
        summary
            Give `sources` in place of `frames`.

        Returns
        -------
        dict of str to (rows,)
            Each field by its name, with NaN for None.

        Examples
        --------
        >>> columns = earpoint.locate("talk.wav").columns()
        >>> print(np.nanmedian(columns["azimuth_deg"]).round(-1))
        30.0
        """
        names = (Source if summary else Estimate)._fields
        values = np.array(self.sources if summary else self.frames, float).reshape(-1, len(names))
        return dict(zip(names, values.T.copy(), strict=True))

    def plot(self, path: PathLike | None = None, *, ax: "Axes | None" = None) -> "Figure":
        """Draw the evidence over time with the estimates on it.

        Parameters
        ----------
        path
            Where to save the figure: PNG, JPEG, SVG or PDF.
        ax
            Matplotlib axes to draw on. By default there is a new figure.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> from matplotlib.figure import Figure
        >>> above, below = Figure().subplots(2)
        >>> earpoint.locate("talk.wav").plot(ax=below) is below.figure
        True
        """
        figure = plot_azimuths(
            self.evidence,
            self.frames,
            self.duration_s,
            self.name,
            self.offset_deg,
            ax,
            self.start_s,
        )
        if path is not None:
            save_figure(figure, path)
        return figure
