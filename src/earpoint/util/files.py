"""Opening, writing and naming files so that nothing is lost and every failure is explained."""

import os
import re
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple, Self, TypeAlias

from earpoint.errors import EarpointError

PathLike: TypeAlias = str | os.PathLike[str]

_OPENING_BYTES = 1024


class FileKind(NamedTuple):
    """What an output may replace: its name in a message, and a pattern for its first bytes."""

    name: str
    opening: bytes


ANY_FILE = FileKind("a file", b"")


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


def can_seek(file: BinaryIO) -> bool:
    """Say whether a file lies on a disk. On Windows, `seekable` is true of pipes too."""
    return stat.S_ISREG(os.fstat(file.fileno()).st_mode)


def unreadable(path: PathLike, error: OSError) -> EarpointError:
    """Return the error for a file that the system would not read."""
    if isinstance(error, FileNotFoundError):
        return EarpointError(f"{path}: no such file; check the path")
    return EarpointError(f"{path}: cannot be read ({error.strerror}); name a readable file")


def check_writable(path: PathLike, replaces: FileKind | None = ANY_FILE) -> None:
    """Refuse an output path that cannot work, so that long work does not end in failure.

    A file that is already there must be empty, or of the kind that the output `replaces`.
    """
    target = Path(path)
    if not target.parent.is_dir():
        raise EarpointError(f"{path}: there is no folder {target.parent}; create it first")
    if not target.exists():
        return
    if not target.is_file():
        raise EarpointError(f"{path}: is a folder or a device; name a file to write")
    if not os.access(target, os.W_OK):
        raise EarpointError(f"{path}: is write-protected; use another name")
    with open_to_read(path) as file:
        opening = file.read(_OPENING_BYTES)
    if opening and not (replaces and re.match(replaces.opening, opening, re.DOTALL)):
        cause = f"is not {replaces.name}" if replaces else "would be lost"
        raise EarpointError(f"{path}: exists, and {cause}; remove it or use another name")


def refuse_overwrite(
    output: PathLike, inputs: Iterable[PathLike | None], replaces: FileKind | None = ANY_FILE
) -> None:
    """Refuse an output that is one of the inputs, by any link or spelling, or is unwritable."""
    refuse_overwrites([output], inputs, replaces)


def refuse_overwrites(
    outputs: Sequence[PathLike],
    inputs: Iterable[PathLike | None],
    replaces: FileKind | None = ANY_FILE,
) -> None:
    """Do what `refuse_overwrite` does for many outputs, looking at each input only once."""
    existing = {_identity(output): output for output in outputs if Path(output).exists()}
    for path in inputs if existing else ():
        if path is not None and Path(path).exists() and _identity(path) in existing:
            raise EarpointError(
                f"{existing[_identity(path)]}: would overwrite the input {path}; "
                "choose another name"
            )
    for output in outputs:
        check_writable(output, replaces)


def _identity(path: PathLike) -> tuple[int, int]:
    status = Path(path).stat()
    return status.st_dev, status.st_ino


@contextmanager
def atomic_write(path: PathLike, replaces: FileKind | None = ANY_FILE) -> Iterator[Path]:
    """Give a temporary path, with the same suffix, that becomes `path` if all goes well.

    An older file gives way only if it is of the kind `replaces`, and passes its mode on.
    """
    check_writable(path, replaces)
    target = Path(path).resolve()
    temporary = target.with_name(f".earpoint-{os.urandom(6).hex()}{Path(path).suffix}")
    try:
        temporary.touch()
        if target.exists():
            with suppress(PermissionError):  # Memory cards have no modes.
                temporary.chmod(stat.S_IMODE(target.stat().st_mode))
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        check_writable(path, replaces)  # Something may have come in the meantime.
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
