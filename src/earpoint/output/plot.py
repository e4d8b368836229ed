"""The picture of a result: evidence as an azimuth-time heat map, with the estimates on it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from earpoint.angles import CONFIDENCE_RADIUS_DEG, arc_deg, wrap_deg
from earpoint.output.figures import new_figure
from earpoint.tracking.estimates import Estimate, Evidence
from earpoint.util.arrays import Floats
from earpoint.util.files import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

TRACK_COLOURS = ("#e6550d", "#31a354", "#c51b8a", "#e6ab02", "#756bb1", "#8c510a")
_LANDMARKS = {-180: "behind", -90: "right", 0: "ahead", 90: "left", 180: "behind"}
_MOST_COLUMNS = 1024
_PADDING_DEG = 5.0
_TIME_UNITS = (("h", 3600.0), ("min", 60.0), ("s", 1.0))


def source_colour(source: int) -> str:
    return TRACK_COLOURS[(source - 1) % len(TRACK_COLOURS)]


def time_unit(duration_s: float) -> tuple[str, float]:
    """Return an axis's unit and its length: seconds up to five minutes, then minutes or hours."""
    return next((unit for unit in _TIME_UNITS if duration_s > 5 * unit[1]), _TIME_UNITS[-1])


def plot_azimuths(
    evidence: Evidence,
    estimates: Sequence[Estimate],
    duration_s: float,
    title: str,
    offset_deg: float = 0.0,
    axes: "Axes | None" = None,
    start_s: float = 0.0,
) -> "Figure":
    """Draw evidence, and estimates with their margins as pale bars. Left is up.

    Without `axes`, a new figure's first hold them.
    `offset_deg` turns the evidence, which is seen from the head, as the estimates were turned.
    """
    axes = axes or new_figure().subplots()
    unit, unit_s = time_unit(duration_s)
    heard = [estimate for estimate in estimates if estimate.azimuth_deg is not None]
    reach_deg = max(
        np.abs(wrap_deg(evidence.azimuths_deg + offset_deg)).max(),
        *(abs(estimate.azimuth_deg or 0.0) for estimate in heard),
        90.0,
    )
    limit_deg = 90 if reach_deg <= 90 + _PADDING_DEG else 180
    span = start_s / unit_s, (start_s + duration_s) / unit_s
    _draw_evidence(axes, evidence, offset_deg, span, unit_s)
    _draw_estimates(axes, heard, unit_s)

    ticks_deg = range(-limit_deg, limit_deg + 1, 30 if limit_deg == 90 else 45)
    labels = [f"{_LANDMARKS.get(tick, '')}  {tick}°".replace("-", "−") for tick in ticks_deg]
    axes.set_yticks(ticks_deg, labels)
    axes.set(
        xlabel=f"time ({unit})",
        ylabel="azimuth",
        xlim=span,
        ylim=(-limit_deg - _PADDING_DEG, limit_deg + _PADDING_DEG),
    )
    axes.set_title(printable(title), parse_math=False)
    return axes.figure.figure


def _draw_evidence(
    axes: "Axes", evidence: Evidence, offset_deg: float, span: tuple[float, float], unit_s: float
) -> None:
    from matplotlib.colors import PowerNorm

    times = evidence.times_s / unit_s
    if not len(times):
        return
    starts = np.arange(0, len(times), -(-len(times) // _MOST_COLUMNS))
    # The largest value of each run of frames keeps a short sound visible.
    density = np.maximum.reduceat(evidence.density, starts)
    edges = np.insert(span, 1, (times[starts[1:]] + times[starts[1:] - 1]) / 2)
    edges_deg = np.arange(-180.0, 181.0)
    image = density @ _spread(evidence.azimuths_deg + offset_deg, edges_deg[:-1] + 0.5)
    brightest = max(float(image.max()), 1 / (2 * CONFIDENCE_RADIUS_DEG))
    mesh = axes.pcolorfast(
        np.maximum.accumulate(edges),
        edges_deg,
        image.T,
        cmap="Blues",
        norm=PowerNorm(0.5, 0, brightest),
    )
    axes.figure.colorbar(mesh, ax=axes, label="evidence (sources per degree)", pad=0.015)


def _spread(azimuths_deg: Floats, rows_deg: Floats) -> Floats:
    """Return the (directions, rows) weights that share each direction among its nearest rows."""
    arcs_deg = arc_deg(azimuths_deg[:, None], rows_deg)
    step_deg = np.median(np.diff(azimuths_deg)) if len(azimuths_deg) > 1 else 1.0
    nearest = arcs_deg <= np.minimum(arcs_deg.min(axis=0), max(step_deg, 1.0)) + 1e-6
    shares: Floats = nearest / np.maximum(nearest.sum(axis=1, keepdims=True), 1)
    return shares.astype(np.float32)


def _draw_estimates(axes: "Axes", heard: Sequence[Estimate], unit_s: float) -> None:
    tracks = sorted({estimate.source or 0 for estimate in heard})
    # With more tracks than colours, the colours repeat and a legend would mislead.
    named = len(tracks) <= len(TRACK_COLOURS)
    for index, colour in enumerate(TRACK_COLOURS[: len(tracks)]):
        shown = set(tracks[index :: len(TRACK_COLOURS)])
        own = [(e.time_s, e.azimuth_deg, e.margin_deg or 0) for e in heard if e.source in shown]
        times_s, azimuths_deg, margins_deg = np.array(own).T
        ends_deg = azimuths_deg - margins_deg, azimuths_deg + margins_deg
        axes.vlines(times_s / unit_s, *ends_deg, colour, alpha=0.2, linewidth=2, rasterized=True)
        axes.scatter(
            times_s / unit_s,
            azimuths_deg,
            s=12 if len(heard) < 1000 else 3,
            color=colour,
            linewidths=0,
            label=f"source {tracks[index]}" if named else None,
            rasterized=True,
        )
    if tracks and named:
        axes.legend(loc="upper right", ncols=3, fontsize="small")
