"""What `locate` returns."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from earpoint.audio.wiring.findings import Finding
from earpoint.output.figures import save_figure
from earpoint.output.plot import plot_azimuths
from earpoint.tracking.estimates import Estimate, Evidence, Source
from earpoint.util.files import PathLike

if TYPE_CHECKING:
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
    """

    name: str
    duration_s: float
    sources: list[Source]
    frames: list[Estimate] = field(repr=False)
    evidence: Evidence = field(repr=False)
    findings: list[Finding]
    offset_deg: float = field(repr=False)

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

    def plot(self, path: PathLike | None = None) -> "Figure":
        """Draw the evidence over time with the estimates on it, and save it if a path is given."""
        figure = plot_azimuths(
            self.evidence, self.frames, self.duration_s, self.name, self.offset_deg
        )
        if path is not None:
            save_figure(figure, path)
        return figure
