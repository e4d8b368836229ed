"""Opening, writing and naming files so that nothing is lost and every failure is explained."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO, Self, TypeAlias

from earpoint.errors import EarpointError

PathLike: TypeAlias = str | os.PathLike[str]


class Closing:
    """A context manager that closes the `_resources` that it has gathered, if any."""

    _resources = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._resources.close()


def open_to_read(path: PathLike) -> BinaryIO:
    """Open a file for its bytes, unbuffered, or raise `EarpointError` with the reason."""
    try:
        return Path(path).open("rb", buffering=0)
    except OSError as error:
        raise unreadable(path, error) from None


def unreadable(path: PathLike, error: OSError) -> EarpointError:
    """Return the error for a file that the system would not read."""
    if isinstance(error, FileNotFoundError):
        return EarpointError(f"{path}: no such file; check the path")
    return EarpointError(f"{path}: cannot be read ({error.strerror}); name a readable file")


def check_writable(path: PathLike) -> None:
    """Refuse an output path that cannot work, so that long work does not end in failure."""
    target = Path(path)
    if target.exists() and not target.is_file():
        raise EarpointError(f"{path}: is a folder or a device; name a file to write")
    if not target.parent.is_dir():
        raise EarpointError(f"{path}: there is no folder {target.parent}; create it first")


def refuse_overwrite(output: PathLike, inputs: Iterable[PathLike | None]) -> None:
    """Refuse an output that is one of the inputs, by any link or spelling, or is unwritable."""
    refuse_overwrites([output], inputs)


def refuse_overwrites(outputs: Iterable[PathLike], inputs: Iterable[PathLike | None]) -> None:
    """Do what `refuse_overwrite` does for many outputs, looking at each file only once."""
    existing = {}
    for output in outputs:
        check_writable(output)
        if Path(output).exists():
            existing[_identity(output)] = output
    for path in inputs if existing else ():
        if path is not None and Path(path).exists() and _identity(path) in existing:
            raise EarpointError(
                f"{existing[_identity(path)]}: would overwrite the input {path}; "
                "choose another name"
            )


def _identity(path: PathLike) -> tuple[int, int]:
    status = Path(path).stat()
    return status.st_dev, status.st_ino


@contextmanager
def atomic_write(path: PathLike) -> Iterator[Path]:
    """Give a temporary path, with the same suffix, that replaces `path` if all goes well."""
    check_writable(path)
    target = Path(path).resolve()
    temporary = target.with_name(f".earpoint-{os.urandom(6).hex()}{Path(path).suffix}")
    try:
        temporary.touch()
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        temporary.replace(target)
    except OSError as error:
        raise EarpointError(
            f"{path}: cannot be written ({error.strerror or error}); choose another place"
        ) from error
    finally:
        if temporary.exists():
            temporary.unlink()


def printable(text: str) -> str:
    """Escape line breaks and terminal control codes, and leave the rest as typed."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
