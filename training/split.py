"""Which files train the network, and which are kept back to judge it."""

from pathlib import Path

_EVERY = 7


def files_in(folder: Path, *, validation: bool) -> list[Path]:
    """Return every seventh file for validation, or all the others."""
    paths = sorted(folder.iterdir())
    return [path for index, path in enumerate(paths) if (index % _EVERY == 3) == validation]
