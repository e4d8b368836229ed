"""The confusion plot."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from earpoint.evaluation.scores import Decisions
from earpoint.output.figures import new_figure
from earpoint.util.files import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.collections import QuadMesh
    from matplotlib.figure import Figure

_CELL_DEG = 5.0


def plot_confusions(decisions: Mapping[str, Decisions]) -> "Figure":
    """Draw a column for each model: where its answers fall, and its mean error at each angle."""
    figure = new_figure(1.0 + 4.0 * len(decisions), 6.0)
    grid = figure.subplots(
        2, len(decisions), sharex="col", sharey="row", squeeze=False, height_ratios=(3, 1)
    )
    reach_deg = max(np.abs([d.true_deg, d.estimated_deg]).max() for d in decisions.values())
    limit_deg = 90 if reach_deg <= 90 + _CELL_DEG / 2 else 180
    for (name, answers), above, below in zip(decisions.items(), *grid, strict=True):
        mesh = _draw_confusions(above, answers, limit_deg)
        above.set_title(printable(name), parse_math=False)
        per_angle = answers.per_angle
        errors_deg = [score.l1_deg for score in per_angle.values()]
        below.plot(list(per_angle), errors_deg, marker="o", markersize=3)
        below.set_xlabel("true azimuth (°): right ← 0 → left")
    grid[0, 0].set_ylabel("estimated azimuth (°): right ← 0 → left")
    grid[1, 0].set_ylabel("mean error (°)")
    grid[1, 0].set_ylim(bottom=0)
    figure.colorbar(mesh, ax=grid[0], label="share of the answers at that angle (%)", pad=0.02)
    return figure


def _draw_confusions(axes: "Axes", answers: Decisions, limit_deg: int) -> "QuadMesh":
    edges_deg = np.arange(-limit_deg - _CELL_DEG / 2, limit_deg + _CELL_DEG, _CELL_DEG)
    counts = np.histogram2d(answers.estimated_deg, answers.true_deg, [edges_deg, edges_deg])[0]
    shares_pct = np.ma.masked_equal(100 * counts / np.maximum(counts.sum(axis=0), 1), 0)
    axes.axline((0, 0), slope=1, color="0.8", linewidth=0.8, zorder=0)
    ticks_deg = range(-limit_deg, limit_deg + 1, limit_deg // 3)
    axes.set(xticks=ticks_deg, yticks=ticks_deg)
    return axes.pcolormesh(edges_deg, edges_deg, shares_pct, cmap="viridis_r", vmin=0, vmax=100)
