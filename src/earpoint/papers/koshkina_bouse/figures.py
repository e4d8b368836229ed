"""Figures 3 to 6 of the paper. As there, the listener's left is on the left."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from earpoint.output.figures import new_figure
from earpoint.papers.koshkina_bouse.experiment import AZIMUTHS_DEG
from earpoint.util.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TICKS = {90: "90°\nleft", 45: "45°", 0: "0°", -45: "−45°", -90: "−90°\nright"}


def bars_by_azimuth(
    percents: Mapping[str, Floats], title: str, label: str, marked_deg: float | None = None
) -> "Figure":
    """Draw one panel for each olive, of a percentage at each azimuth."""
    figure = new_figure(9, 3.4)
    figure.suptitle(title)
    panels = figure.subplots(1, len(percents), sharey=True)
    for letter, axes, (olive, values) in zip("ab", panels, percents.items(), strict=True):
        axes.bar(AZIMUTHS_DEG, values, width=4)
        if marked_deg is not None:
            axes.axvline(marked_deg, color="#e6550d", linestyle=":", label="true azimuth")
            axes.legend(loc="upper left", frameon=False)
        axes.set(title=f"({letter}) {olive}", xlabel="azimuth", xlim=(95, -95), ylim=(0, 104))
        axes.set_xticks(list(_TICKS), list(_TICKS.values()))
    panels[0].set_ylabel(label)
    return figure
