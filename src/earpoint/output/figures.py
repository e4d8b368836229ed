"""Making and saving figures, without pyplot and so without a window or global state."""

from pathlib import Path
from typing import TYPE_CHECKING

from earpoint.errors import EarpointError
from earpoint.util.files import FileKind, PathLike, atomic_write, check_writable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

IMAGE_SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
IMAGE_FILE = FileKind("an image", rb"\x89PNG|\xff\xd8\xff|%PDF|<.*svg")


def new_figure(width_in: float = 9.0, height_in: float = 4.5) -> "Figure":
    """Return an empty figure that lays itself out; add axes with its `subplots`."""
    from matplotlib.figure import Figure

    return Figure(figsize=(width_in, height_in), dpi=130, layout="constrained")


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
