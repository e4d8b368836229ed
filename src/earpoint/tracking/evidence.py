"""What a method believes about each direction over time."""

from dataclasses import dataclass

import numpy as np

from earpoint.arrays import Floats


@dataclass(frozen=True)
class Evidence:
    """Frames of belief over a method's own azimuth grid.

    Attributes
    ----------
    times_s : (frames,)
    azimuths_deg : (directions,)
    density : (frames, directions)
        The expected number of sources in each direction. A frame of digital silence is all zero.
    prominence : (frames,)
        The probability that the best peak is a source that stands out from the background, for
        methods that can tell.
    """

    times_s: Floats
    azimuths_deg: Floats
    density: Floats
    prominence: Floats | None = None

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
