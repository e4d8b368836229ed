"""Pictures of the auditory model's stages."""

from typing import TYPE_CHECKING, Any

import numpy as np

from earpoint.auditory.cochlea import erb_centres_hz
from earpoint.auditory.ear import middle_ear_taps, outer_ear_taps
from earpoint.auditory.inputs import SAMPLE_RATE_HZ, checked_signal
from earpoint.errors import EarpointError
from earpoint.output.figures import label_bands, new_figure
from earpoint.util.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_COLUMNS = 1500
_RANGE_DB = 60.0


def plot_ear(sample_rate_hz: float = SAMPLE_RATE_HZ) -> "Figure":
    """Draw the gain of the outer and the middle ear against frequency.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> plot_ear().savefig("ear.png")
    """
    filters = {
        "outer ear (dB)": outer_ear_taps(sample_rate_hz),
        "middle ear (dB re 1 m/s per Pa)": middle_ear_taps(sample_rate_hz),
    }
    frequencies_hz = np.fft.rfftfreq(8192, 1 / sample_rate_hz)
    shown = (frequencies_hz >= 100) & (frequencies_hz <= min(12_000, 0.48 * sample_rate_hz))
    figure = new_figure(9, 3.2)
    for axes, (label, taps) in zip(figure.subplots(1, 2), filters.items(), strict=True):
        axes.semilogx(frequencies_hz[shown], 20 * np.log10(np.abs(np.fft.rfft(taps, 8192))[shown]))
        axes.set(xlabel="frequency (Hz)", ylabel=label)
    return figure


def plot_cochleagram(
    velocity_m_per_s: Floats,
    centres_hz: Floats | None = None,
    sample_rate_hz: float = SAMPLE_RATE_HZ,
) -> "Figure":
    """Draw each ear's level by band over time, from the cochlea's or the hair cells' output.

    `velocity_m_per_s` is (samples, 2, bands); `centres_hz` defaults to the model's 27 bands.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> figure = plot_cochleagram(earpoint.auditory.Cochlea().process(np.full((441, 2), 1e-6)))
    """
    centres_hz = erb_centres_hz() if centres_hz is None else centres_hz
    velocity = checked_signal(velocity_m_per_s, "velocity_m_per_s", 2, len(centres_hz))
    levels_db = 10 * np.log10(_columns(velocity**2) + 1e-30)
    top_db = float(levels_db.max())
    return _band_images(
        {"left ear": levels_db[:, 0], "right ear": levels_db[:, 1]},
        centres_hz,
        len(velocity) / sample_rate_hz,
        "RMS velocity (dB re 1 m/s)",
        cmap="magma",
        vmin=top_db - _RANGE_DB,
        vmax=top_db,
    )


def plot_lateralization(
    lateralization: tuple[Floats, Floats],
    centres_hz: Floats | None = None,
    sample_rate_hz: float = SAMPLE_RATE_HZ,
) -> "Figure":
    """Draw the LSO's and the MSO's output, each (samples, bands), by band over time.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> figure = plot_lateralization(earpoint.auditory.AuditoryModel().process(np.ones((441, 2))))
    """
    centres_hz = erb_centres_hz() if centres_hz is None else centres_hz
    lso, mso = (
        checked_signal(olive, "lateralization", len(centres_hz)) for olive in lateralization
    )
    return _band_images(
        {"LSO": _columns(lso), "MSO": _columns(mso)},
        centres_hz,
        len(lso) / sample_rate_hz,
        "lateralization (−1 left, +1 right)",
        cmap="RdBu_r",
        vmin=-1,
        vmax=1,
    )


def _columns(values: Floats) -> Floats:
    """Average over time into no more columns than a picture can show."""
    if not len(values):
        raise EarpointError("there are no samples to plot")
    starts = np.linspace(0, len(values), min(len(values), _MOST_COLUMNS) + 1).astype(int)
    means: Floats = (np.add.reduceat(values, starts[:-1]).T / np.diff(starts)).T
    return means


def _band_images(
    images: dict[str, Floats], centres_hz: Floats, duration_s: float, label: str, **colours: Any
) -> "Figure":
    figure = new_figure()
    panels = figure.subplots(len(images), sharex=True)
    extent = (0, duration_s, -0.5, len(centres_hz) - 0.5)
    for axes, (title, columns) in zip(panels, images.items(), strict=True):
        image = axes.imshow(columns.T, origin="lower", aspect="auto", extent=extent, **colours)
        image.set_interpolation("nearest")
        label_bands(axes, centres_hz)
        axes.set_title(title)
    panels[-1].set_xlabel("time (s)")
    figure.colorbar(image, ax=panels, label=label, pad=0.015)
    return figure
