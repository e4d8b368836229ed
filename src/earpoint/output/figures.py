"""Making and saving figures, without pyplot and so without a window or global state."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from earpoint.errors import EarpointError
from earpoint.util.arrays import Floats
from earpoint.util.files import FileKind, PathLike, atomic_write, check_writable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

IMAGE_SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
IMAGE_FILE = FileKind("an image", rb"\x89PNG|\xff\xd8\xff|%PDF|<.*svg")

_MOST_BAND_TICKS = 7


def new_figure(width_in: float = 9.0, height_in: float = 4.5) -> "Figure":
    """Return an empty figure that lays itself out; add axes with its `subplots`."""
    from matplotlib.figure import Figure

    return Figure(figsize=(width_in, height_in), dpi=130, layout="constrained")


def label_bands(axes: "Axes", centres_hz: Floats) -> None:
    """Label the vertical axis of an image that has one row for each band."""
    ticks = np.unique(np.linspace(0, len(centres_hz) - 1, _MOST_BAND_TICKS).round().astype(int))
    axes.set_yticks(ticks, [f"{centres_hz[tick]:.0f}" for tick in ticks])
    axes.set_ylabel("band (Hz)")


def check_figure_path(path: PathLike) -> None:
    """Refuse a path that `save_figure` would refuse, before the work that the figure shows."""
    if Path(path).suffix.lower() not in IMAGE_SUFFIXES:
        raise EarpointError(
            f"{path}: is not the name of an image; end it in one of {', '.join(IMAGE_SUFFIXES)}"
        )
    check_writable(path, IMAGE_FILE)


def save_figure(figure: "Figure", path: PathLike) -> None:
    """Write a figure atomically, in the format that the path's suffix names."""
    check_figure_path(path)
    with atomic_write(path, IMAGE_FILE) as temporary:
        figure.savefig(temporary)
