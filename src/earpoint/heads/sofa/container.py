"""A SOFA file's variables and attributes, read within stated limits."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from earpoint.errors import EarpointError
from earpoint.util.arrays import Floats, Integers
from earpoint.util.files import PathLike, open_to_read

MAX_DIRECTIONS = 500_000
MAX_SAMPLES = 4_000_000
MAX_VALUES = 200_000_000
"""The most numbers that are read from one variable, or unpacked at once on the way."""

_HDF5_SIGNATURE = b"\x89HDF"
_OTHER_FORMATS = {".mat": "MATLAB", ".npy": "NumPy", ".npz": "NumPy", ".daff": "OpenDAFF"}


class Container:
    """An open SOFA file."""

    def __init__(self, file: Any, name: str) -> None:
        self._file = file
        self.name = name

    def __contains__(self, variable: str) -> bool:
        return hasattr(self._file.get(variable), "dtype")

    def refusal(self, cause: str, cure: str = "export it again") -> EarpointError:
        return EarpointError(f"{self.name}: {cause}; {cure}")

    def text(self, attribute: str, variable: str = "/") -> str:
        """Return an attribute of the file or of a variable; empty where there is none."""
        value = self._file[variable].attrs.get(attribute) if variable in self._file else None
        if isinstance(value, np.ndarray) and value.size == 1:
            value = value.item()
        if isinstance(value, bytes):
            value = value.decode(errors="replace")
        return " ".join(value.strip("\0").split()) if isinstance(value, str) else ""

    def shape(self, variable: str) -> tuple[int, ...]:
        if variable not in self:
            raise self.refusal(f"{variable} is missing")
        dataset = self._file[variable]
        if dataset.dtype.kind not in "fiu" or not dataset.size:
            raise self.refusal(f"{variable} holds no numbers")
        self.limit(f"blocks of {variable}", math.prod(dataset.chunks or ()), MAX_VALUES, "values")
        return tuple(dataset.shape)

    def limit(self, what: str, count: int, most: int, unit: str) -> None:
        if count > most:
            raise self.refusal(
                f"declares {what} of {count:,} {unit}, over the limit of {most:,}",
                "export only the horizontal plane, with shorter responses",
            )

    def read(self, variable: str, most: int = 3 * MAX_DIRECTIONS) -> Floats:
        """Return the whole of a small variable."""
        self.limit(f"a {variable}", math.prod(self.shape(variable)), most, "values")
        return np.asarray(self._file[variable][()], float)

    def read_part(self, variable: str, *index: Integers | slice | int) -> Floats:
        """Return part of a large variable, whose size the caller has checked, as float32."""
        part: Floats = self._file[variable].astype(np.float32)[index]
        return part


def refuse_other_formats(path: PathLike) -> None:
    """Say what to give in place of a head that is stored as some program's own arrays."""
    if kind := _OTHER_FORMATS.get(Path(path).suffix.lower()):
        raise EarpointError(
            f"{path}: Earpoint does not read {kind} files; give the head as a SOFA file, or as a "
            "folder of two-channel impulse responses named by angle, such as az_30.wav"
        )


def is_sofa(path: PathLike) -> bool:
    """Say whether a path is meant as a SOFA file, by its suffix or its first bytes."""
    if not Path(path).is_file() or Path(path).suffix.lower() == ".sofa":
        return Path(path).suffix.lower() == ".sofa" and not Path(path).is_dir()
    with open_to_read(path) as file:
        return file.read(len(_HDF5_SIGNATURE)) == _HDF5_SIGNATURE


@contextmanager
def open_container(path: PathLike) -> Iterator[Container]:
    """Open a SOFA file, turning the HDF5 library's complaints into one line."""
    import h5py

    refuse_other_formats(path)
    with open_to_read(path) as raw:
        if not h5py.is_hdf5(path):
            raise EarpointError(
                f"{path}: is not a SOFA file (netCDF-4); check the path, or fetch it again"
            )
        try:
            with h5py.File(raw) as file:
                yield Container(file, str(path))
        except EarpointError:
            raise
        except (OSError, KeyError, RuntimeError, OverflowError, TypeError, ValueError) as error:
            raise EarpointError(
                f"{path}: is damaged or cut short ({' '.join(str(error).split())}); fetch it again"
            ) from error
