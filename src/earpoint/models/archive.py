"""The model file: a zip archive of one JSON manifest and plain NumPy arrays, never a pickle."""

import io
import json
import math
import re
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earpoint.audio.limits import MAX_CHANNELS, DeviceChannels
from earpoint.errors import EarpointError
from earpoint.methods.contract import State
from earpoint.util.files import FileKind, PathLike, atomic_write, open_to_read

FORMAT_VERSION = 1
MAX_UNPACKED_BYTES = 512 * 2**20
# The manifest comes first, so even a file that was cut short shows what it was.
MODEL_FILE = FileKind("an Earpoint model", rb"PK\x03\x04.{26}earpoint\.json")

_MANIFEST = "earpoint.json"
_MAX_MANIFEST_BYTES = 2**20
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    KeyError,
    OSError,
    RuntimeError,
    SyntaxError,
    TokenError,
    TypeError,
    ValueError,
)


@dataclass(frozen=True)
class Archive:
    """What a model file holds."""

    method_name: str
    origin: Mapping[str, str]
    state: State
    channels: DeviceChannels | None = None


def write_archive(path: PathLike, archive: Archive) -> None:
    """Write a model file atomically. The same model always gives the same bytes."""
    manifest = {
        "format": FORMAT_VERSION,
        "method": archive.method_name,
        "origin": dict(archive.origin),
        "settings": dict(archive.state.settings),
        "arrays": list(archive.state.arrays),
    }
    if archive.channels is not None:
        manifest["channels"] = [int(channel) for channel in archive.channels]
    with atomic_write(path, MODEL_FILE) as temporary, zipfile.ZipFile(temporary, "w") as zipped:
        zipped.writestr(zipfile.ZipInfo(_MANIFEST), json.dumps(manifest, indent=1))
        for name, array in archive.state.arrays.items():
            with zipped.open(zipfile.ZipInfo(f"{name}.npy"), "w") as member:
                np.lib.format.write_array(member, array, version=(1, 0), allow_pickle=False)
        _check_size(zipped, path)


def read_archive(path: PathLike) -> Archive:
    """Read a model file, or raise `EarpointError` if it is foreign, damaged, newer or too large."""
    with open_to_read(path) as file:
        start = file.read(64)
        if not re.match(MODEL_FILE.opening, start, re.DOTALL):
            cause = "is not an Earpoint model" if start else "is empty"
            raise EarpointError(f"{path}: {cause}; make a model with earpoint calibrate")
        try:
            with zipfile.ZipFile(file) as zipped:
                return _unpack(zipped, path)
        except EarpointError:
            raise
        except _DAMAGE as error:
            raise damaged(path, error) from error


def damaged(path: PathLike, cause: Exception) -> EarpointError:
    """Return the error for a model file whose contents make no sense."""
    detail = f"missing {cause}" if isinstance(cause, KeyError) else str(cause)
    return EarpointError(
        f"{path}: the model is damaged ({' '.join(detail.split()) or 'cut short'}); "
        "copy it again, or calibrate anew"
    )


def _unpack(zipped: zipfile.ZipFile, path: PathLike) -> Archive:
    _check_size(zipped, path)
    manifest = json.loads(_member_bytes(zipped, _MANIFEST))
    if manifest["format"] > FORMAT_VERSION:
        raise EarpointError(
            f"{path}: has model format {manifest['format']}, from a newer Earpoint, and this one "
            f"reads format {FORMAT_VERSION}; upgrade Earpoint, or calibrate anew"
        )
    if manifest["format"] != FORMAT_VERSION:
        raise ValueError(f"there is no format {manifest['format']}")
    names = dict.fromkeys(manifest["arrays"])
    arrays = {name: _array(name, _member_bytes(zipped, f"{name}.npy")) for name in names}
    origin = {label: str(fact) for label, fact in {**manifest["origin"]}.items()}
    state = State({**manifest["settings"]}, arrays)
    channels = _channels(*manifest["channels"]) if "channels" in manifest else None
    return Archive(str(manifest["method"]), origin, state, channels)


def _channels(left: int, right: int) -> DeviceChannels:
    if left == right or not {left, right} <= set(range(1, MAX_CHANNELS + 1)):
        raise ValueError("its channels cannot be two ears")
    return DeviceChannels(int(left), int(right))


def _check_size(zipped: zipfile.ZipFile, path: PathLike) -> None:
    unpacked_bytes = sum(member.file_size for member in zipped.infolist())
    for what, size, limit in (
        ("model", unpacked_bytes, MAX_UNPACKED_BYTES),
        ("manifest", zipped.getinfo(_MANIFEST).file_size, _MAX_MANIFEST_BYTES),
    ):
        if size > limit:
            raise EarpointError(
                f"{path}: a {what} of {size / 2**20:.1f} MiB is over the limit of "
                f"{limit // 2**20} MiB; calibrate a smaller model"
            )


def _member_bytes(zipped: zipfile.ZipFile, name: str) -> bytes:
    member = zipped.getinfo(name)
    # Only these two stop unpacking at the size that was checked.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{name} is compressed in an unknown way")
    with zipped.open(member) as file:
        return file.read(member.file_size)


def _array(name: str, content: bytes) -> NDArray[Any]:
    file = io.BytesIO(content)
    np.lib.format.read_magic(file)
    shape, _, dtype = np.lib.format.read_array_header_1_0(file)
    if dtype.kind not in "biufc":
        raise ValueError(f"{name} holds something other than numbers")
    if math.prod(shape) * dtype.itemsize != len(content) - file.tell():
        raise ValueError(f"{name} declares the shape {shape}, which it does not hold")
    file.seek(0)
    array: NDArray[Any] = np.lib.format.read_array(file, allow_pickle=False)
    if np.isnan(array).any():
        raise ValueError(f"{name} holds NaN")
    return array
