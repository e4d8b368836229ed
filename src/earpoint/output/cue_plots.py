"""Pictures of interaural cues: by band, over time, and against azimuth."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from earpoint.output.figures import label_bands, new_figure
from earpoint.util.arrays import Floats
from earpoint.util.files import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# By cue: its label, its factor to that unit, and the least that its scale reaches to each side.
_PANELS = {
    "itd_s": ("ITD (µs), positive left", 1e6, 100.0),
    "ild_db": ("ILD (dB), positive left", 1.0, 3.0),
    "coherence": ("coherence", 1.0, 0.0),
    "level_db": ("level (dB)", 1.0, 0.0),
}
_RANGE_DB = 60.0
_MOST_COLUMNS = 4096
_MOST_CURVES = 6
_OCTAVES_HZ = 1000 * 2.0 ** np.arange(-5, 5)


def plot_by_band(title: str, cues: Mapping[str, Floats], centres_hz: Floats) -> "Figure":
    """Draw cues, each (bands,), against frequency."""
    figure = _titled(title, 6)
    for axes, values in _line_panels(figure, cues):
        axes.semilogx(centres_hz, values, marker=".")
        axes.minorticks_off()
        axes.set_xticks(_OCTAVES_HZ, [f"{octave_hz:.0f}" for octave_hz in _OCTAVES_HZ])
        axes.set(xlabel="band (Hz)", xlim=(centres_hz[0] / 1.5, centres_hz[-1] * 1.5))
    return figure


def plot_against_azimuth(
    title: str, cues: Mapping[str, Floats], centres_hz: Floats, azimuths_deg: Floats
) -> "Figure":
    """Draw cues, each (azimuths, bands), as a curve for each of a few bands."""
    from matplotlib import colormaps

    bands = np.unique(np.linspace(0, len(centres_hz) - 1, _MOST_CURVES).round().astype(int))
    colours = colormaps["viridis"](np.linspace(0, 0.9, len(bands)))
    figure = _titled(title, 6)
    for axes, values in _line_panels(figure, cues):
        axes.set_prop_cycle(color=colours)
        curves = axes.plot(azimuths_deg, values[:, bands], marker=".", markersize=3)
        axes.set_xlabel("azimuth (°), positive left")
        axes.invert_xaxis()
    labels = [f"{centres_hz[band]:.0f} Hz" for band in bands]
    figure.legend(curves, labels, loc="outside lower center", ncols=len(bands), frameon=False)
    return figure


def plot_over_time(
    title: str, cues: Mapping[str, Floats], centres_hz: Floats, times_s: Floats
) -> "Figure":
    """Draw cues, each (times, bands), as images. What is 60 dB below the loudest is left grey."""
    rows = slice(None, None, -(-len(times_s) // _MOST_COLUMNS))
    times_s, levels_db = times_s[rows], cues["level_db"][rows]
    top_db = _highest(levels_db, -np.inf)
    half_step_s = (times_s[1] - times_s[0]) / 2 if len(times_s) > 1 else 0.005
    extent = (times_s[0] - half_step_s, times_s[-1] + half_step_s, -0.5, len(centres_hz) - 0.5)
    figure = _titled(title, 8)
    panels = figure.subplots(len(_PANELS), sharex=True)
    for axes, (name, (label, factor, least)) in zip(panels, _PANELS.items(), strict=True):
        values = np.where(levels_db > top_db - _RANGE_DB, factor * cues[name][rows], np.nan)
        scale: dict[str, Any] = {"cmap": "magma"}
        if least:
            reach = _highest(np.abs(values), least)
            scale = {"cmap": "RdBu", "vmin": -reach, "vmax": reach}
        elif name == "coherence":
            scale = {"cmap": "viridis", "vmin": 0, "vmax": 1}
        image = axes.imshow(values.T, origin="lower", aspect="auto", extent=extent, **scale)
        image.set_interpolation("nearest")
        axes.set_facecolor("0.75")
        label_bands(axes, centres_hz)
        figure.colorbar(image, label=label, pad=0.015)
    panels[-1].set_xlabel("time (s)")
    return figure


def _titled(title: str, height_in: float) -> "Figure":
    figure = new_figure(9, height_in)
    figure.suptitle(printable(title), parse_math=False)
    return figure


def _line_panels(figure: "Figure", cues: Mapping[str, Floats]) -> Iterator[tuple["Axes", Floats]]:
    """Yield labelled axes for each cue, with its values in the label's unit."""
    shown = [name for name in _PANELS if name != "level_db" or not np.isnan(cues[name]).all()]
    for place, name in enumerate(shown, 1):
        axes, (label, factor, least) = figure.add_subplot(2, 2, place), _PANELS[name]
        values = factor * cues[name]
        axes.set_ylabel(label)
        axes.grid(alpha=0.3)
        if least:
            reach = 1.1 * _highest(np.abs(values), least)
            axes.set_ylim(-reach, reach)
        elif name == "coherence":
            axes.set_ylim(0, 1.05)
        yield axes, values


def _highest(values: Floats, at_least: float) -> float:
    return float(values.max(initial=at_least, where=np.isfinite(values)))
