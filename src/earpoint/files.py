"""Opening and writing files so that nothing is lost and every failure is explained."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeAlias

from earpoint.errors import EarpointError

PathLike: TypeAlias = str | os.PathLike[str]


def open_to_read(path: PathLike) -> BinaryIO:
    """Open a file for its bytes, unbuffered, or raise `EarpointError` with the reason."""
    try:
        return Path(path).open("rb", buffering=0)
    except FileNotFoundError:
        raise EarpointError(f"{path}: no such file; check the path") from None
    except OSError as error:
        raise EarpointError(
            f"{path}: cannot be read ({error.strerror}); name a file that you may read"
        ) from None


def check_writable(path: PathLike) -> None:
    """Refuse an output path that cannot work, so that long work does not end in failure."""
    target = Path(path)
    if target.exists() and not target.is_file():
        raise EarpointError(f"{path}: is a folder or a device; name a file to write")
    if not target.parent.is_dir():
        raise EarpointError(f"{path}: there is no folder {target.parent}; create it first")


def refuse_overwrite(output: PathLike, inputs: Iterable[PathLike | None]) -> None:
    """Refuse an output that is one of the inputs, by any link or spelling, or is unwritable."""
    check_writable(output)
    target = Path(output)
    if not target.exists():
        return
    for path in inputs:
        if path is not None and Path(path).exists() and target.samefile(path):
            raise EarpointError(f"{output}: would overwrite the input {path}; choose another name")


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
