"""Audio that is kept to be read again: in memory while it is short, and on disk after that."""

import threading
from collections.abc import Iterator
from pathlib import Path
from tempfile import SpooledTemporaryFile

import numpy as np

from earpoint.util.arrays import Floats

_BLOCK_SAMPLES = 2**17


class Spool:
    """Holds float32 (samples, channels), counted from the first one written.

    One thread may read while another writes. The file in `folder` has no name, so nothing is left
    there however the program ends.

    Attributes
    ----------
    first, end
        The samples that can be read.
    peak
        The greatest magnitude that was written.
    """

    def __init__(self, channels: int, folder: Path | None = None, bytes_in_memory: int = 1) -> None:
        self.first = self.end = 0
        self.peak = 0.0
        self._channels, self._folder = channels, None if folder is None else str(folder)
        self._bytes_in_memory = bytes_in_memory
        self._file = self._new_file()
        self._lock = threading.RLock()

    def close(self) -> None:
        self._file.close()

    def write(self, block: Floats) -> None:
        with self._lock:
            self._seek(self.end)
            self._file.write(np.asarray(block, np.float32).tobytes())
            self.end += len(block)
        self.peak = max(self.peak, float(np.abs(block).max(initial=0)))

    def read(self, start: int, end: int, size: int = _BLOCK_SAMPLES) -> Iterator[Floats]:
        """Yield the samples from `start` to `end`, in blocks of at most `size`."""
        for first in range(start, end, size):
            with self._lock:
                self._seek(first)
                content = self._file.read(4 * self._channels * min(size, end - first))
            yield np.frombuffer(content, np.float32).reshape(-1, self._channels)

    def forget(self, before: int) -> None:
        """Give up earlier samples, once they are more than the rest, which has to be copied."""
        if before - self.first <= max(self.end - before, _BLOCK_SAMPLES):
            return
        with self._lock:
            rest = self._new_file()
            rest.writelines(block.tobytes() for block in self.read(before, self.end))
            self._file.close()
            self._file, self.first = rest, min(before, self.end)

    def _new_file(self) -> SpooledTemporaryFile[bytes]:
        return SpooledTemporaryFile(self._bytes_in_memory, dir=self._folder)

    def _seek(self, sample: int) -> None:
        self._file.seek(4 * self._channels * (sample - self.first))
