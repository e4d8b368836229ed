"""What a calibration tells its user."""

from dataclasses import dataclass

import numpy as np

from earpoint.evaluation.decisions import Decisions
from earpoint.takes.agreement import Suspect
from earpoint.util.arrays import Floats

_UNTESTED = (
    "No held-out error: there are too few directions to leave one out. To measure the error, add "
    "takes between them, such as at 30° and -30°."
)


@dataclass(frozen=True)
class CalibrationReport:
    """How a calibration went. All but the azimuths is empty where it was from responses.

    Attributes
    ----------
    azimuths_deg : (directions,)
        The distinct directions that were learned, ascending.
    takes, source_s
        How many takes were used, and how long their source sounds.
    suspects
        The takes that disagree with their neighbours. They were left out.
    held_out
        The answers of trial models at the directions that were left out of them. None where
        there are too few directions to leave any out.
    before_update
        The answers that the model to be updated gave on the same sound.
    """

    azimuths_deg: Floats
    takes: int = 0
    source_s: float = 0.0
    suspects: tuple[Suspect, ...] = ()
    held_out: Decisions | None = None
    before_update: Decisions | None = None

    @property
    def material(self) -> str:
        """What was learned from, in words."""
        if not len(self.azimuths_deg):
            return "no measured directions"
        first_deg, last_deg = self.azimuths_deg[[0, -1]]
        directions = f"{len(self.azimuths_deg)} directions from {first_deg:g}° to {last_deg:g}°"
        if not self.takes:
            return f"responses at {directions}"
        return f"{self.takes} takes ({self.source_s:.0f} s of sound) at {directions}"

    def lines(self) -> list[str]:
        """Return the report for people to read. The suspects were named in warnings."""
        lines = [f"Learned from {self.material}."] if len(self.azimuths_deg) else []
        if self.held_out is None:
            return lines + [_UNTESTED] * bool(self.takes)
        # With half of the directions, a trial model may no longer tell front from back.
        told_apart = np.abs(self.held_out.true_deg).max() > 90
        folded = np.abs(self.azimuths_deg).max() > 90 and not told_apart
        lines.append(
            f"Tested at {len(self.held_out.classes_deg)} directions, each left out of a trial model"
            + (", with front and back left aside." if folded else ".")
        )
        if self.before_update is not None:
            lines.append(f"Before the update: {_error(self.before_update)}.")
        if told_apart:
            lines.append(f"Leaving front and back aside: {_error(self.held_out.folded)}.")
        return [*lines, f"Held-out error: {_error(self.held_out)}."]


def _error(decisions: Decisions) -> str:
    score = decisions.score
    worst_deg, worst = max(decisions.per_angle.items(), key=lambda item: item[1].l1_deg)
    return (
        f"mean {score.l1_deg:.1f}°, RMS {score.rms_deg:.1f}°, {score.within_10_pct:.0f}% of "
        f"{score.decisions} decisions within 10°; worst at {worst_deg:g}° ({worst.l1_deg:.1f}°)"
    )
