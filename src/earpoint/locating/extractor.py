"""What is kept of a stream so that its sources can be separated afterwards."""

from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from earpoint.angles import wrap_deg
from earpoint.audio.spool import Spool
from earpoint.locating.job import Job
from earpoint.methods.steered.method import Steered
from earpoint.models.model import load
from earpoint.models.stream import Stream
from earpoint.separation import paths
from earpoint.separation.separator import HIGHEST_PEAK, MARGIN_S, Separator
from earpoint.tracking.estimates import Estimate
from earpoint.util.arrays import Floats

_MOST_BYTES_IN_MEMORY = 2**25  # enough that a live stream seldom touches the disk
_SILENCE = np.zeros((2**16, 2), np.float32)


class Extractor:
    """Holds the audio, which goes to a nameless file in `folder` once it is long, and the paths.

    Times are the stream's, and samples count from its first.
    """

    def __init__(self, job: Job, sample_rate_hz: float, folder: Path | None = None) -> None:
        self.sample_rate_hz = sample_rate_hz
        self.audio = Spool(2, folder, _MOST_BYTES_IN_MEMORY)
        self._start_s, self._offset_deg = job.span.start_s, job.options["offset_deg"]
        # The papers' methods hold no table, so the default one works out the microphones for them.
        has_table = isinstance(job.model.method, Steered)
        self._default_stream = None if has_table else load().stream(sample_rate_hz)
        self._heard: dict[int, tuple[array[float], array[float]]] = defaultdict(
            lambda: (array("d"), array("d"))
        )

    def add_audio(self, block: Floats) -> None:
        """Take the next (samples, 2)."""
        self.audio.write(block)
        if self._default_stream:
            self._default_stream.push(block)

    def add_estimates(self, estimates: Iterable[Estimate]) -> None:
        """Take the next estimates of every source, wanted or not: the others must be taken out."""
        for estimate in estimates:
            if estimate.source is not None and estimate.azimuth_deg is not None:
                times_s, azimuths_deg = self._heard[estimate.source]
                times_s.append(estimate.time_s)
                azimuths_deg.append(estimate.azimuth_deg - self._offset_deg)

    def skip(self, duration_s: float) -> None:
        """Put silence in the place of lost audio."""
        samples = round(duration_s * self.sample_rate_hz)
        for start in range(0, samples, len(_SILENCE)):
            self.audio.write(_SILENCE[: samples - start])

    def sample_at(self, time_s: float) -> int:
        """Return the nearest sample that is held."""
        sample = round((time_s - self._start_s) * self.sample_rate_hz)
        return min(max(sample, self.audio.first), self.audio.end)

    def forget(self, before_s: float) -> None:
        """Give up what is not needed to separate later audio."""
        self.audio.forget(self.sample_at(before_s))
        for number, (times_s, azimuths_deg) in list(self._heard.items()):
            stale = bisect_left(times_s, before_s - MARGIN_S)
            del times_s[:stale], azimuths_deg[:stale]
            if not times_s:
                del self._heard[number]

    def separate(
        self, stream: Stream, wanted: Sequence[int], start: int, end: int
    ) -> Iterator[Floats]:
        """Return blocks of (wanted, samples), which are worked out as they are taken.

        The head is the one that `stream` has arrived at. Another thread may take the blocks while
        this one goes on adding.
        """
        heard = {
            number: paths.Path(np.array(times_s), wrap_deg(np.array(azimuths_deg)))
            for number, (times_s, azimuths_deg) in self._heard.items()
        }
        start_s = self._start_s + start / self.sample_rate_hz
        separator = Separator((self._default_stream or stream).table, self.sample_rate_hz)
        return separator.separate(self.audio.read(start, end), heard, wanted, start_s)

    @property
    def gain(self) -> float:
        """What keeps the sources within full scale where floating-point input goes beyond it."""
        return HIGHEST_PEAK / max(self.audio.peak, HIGHEST_PEAK)
