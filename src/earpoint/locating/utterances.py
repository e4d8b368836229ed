"""Each finished turn of a live stream, extracted into a file of its own."""

import re
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from earpoint.audio.writer import sound_writer
from earpoint.locating.extract_files import check_folder
from earpoint.locating.extractor import Extractor
from earpoint.locating.job import Job
from earpoint.models.stream import Stream
from earpoint.tracking.estimates import Segment
from earpoint.util.arrays import Floats
from earpoint.util.files import PathLike, atomic_write

# The room is learned from the turn and the sound before it: this much in all, or a second more.
_LEAST_HEARD_S = 5.0
_LEAST_BEFORE_S = 1.0
_AFTER_S = 0.25
_MOST_WAITING = 16


class Utterances:
    """Writes turns on a thread of its own, so that a long one costs the stream no audio.

    Files are numbered on from those already in the folder. `on_written` is called on that thread.

    Attributes
    ----------
    extractor
        It is to be given all the audio and every estimate.
    """

    def __init__(
        self,
        job: Job,
        sample_rate_hz: float,
        folder: PathLike,
        on_written: Callable[[Path, Segment], object],
    ) -> None:
        check_folder(folder)
        self._folder, self._on_written = Path(folder), on_written
        self._folder.mkdir(parents=True, exist_ok=True)
        names = (re.match(r"turn-(\d+)-", path.name) for path in self._folder.iterdir())
        self._number = max((int(name[1]) for name in names if name), default=0)
        self.extractor = Extractor(job, sample_rate_hz, self._folder)
        self._writer = ThreadPoolExecutor(1)
        self._waiting: deque[tuple[float, Future[None]]] = deque()

    def add(self, turn: Segment, stream: Stream) -> None:
        """Start on a turn that has just ended."""
        first_s = min(turn.start_s - _LEAST_BEFORE_S, turn.end_s - _LEAST_HEARD_S)
        times_s = first_s, turn.start_s, turn.end_s, turn.end_s + _AFTER_S
        first, start, end, last = map(self.extractor.sample_at, times_s)
        blocks = self.extractor.separate(stream, [turn.source], first, last)
        self._number += 1
        path = self._folder / f"turn-{self._number:06}-source-{turn.source}.wav"
        work = self._writer.submit(self._write, path, turn, blocks, start - first, end - first)
        self._waiting.append((first_s, work))

    def settle(self, settled_s: float) -> None:
        """Raise any failure to write, and forget what no turn from `settled_s` on can need."""
        while self._waiting and (self._waiting[0][1].done() or len(self._waiting) > _MOST_WAITING):
            self._waiting.popleft()[1].result()
        needed_s = [settled_s - _LEAST_HEARD_S, *(first_s for first_s, _ in self._waiting)]
        self.extractor.forget(min(needed_s))

    def close(self) -> None:
        """Wait until every turn has been written."""
        with closing(self.extractor.audio):
            self._writer.shutdown()
        for _, work in self._waiting:
            work.result()

    def _write(
        self, path: Path, turn: Segment, blocks: Iterable[Floats], start: int, end: int
    ) -> None:
        gain, rate_hz = self.extractor.gain, self.extractor.sample_rate_hz
        with (
            atomic_write(path, None) as temporary,
            sound_writer(temporary, rate_hz, (end - start, 1)) as write,
        ):
            for (samples,) in blocks:
                write(gain * samples[max(start, 0) : max(end, 0)])
                start, end = start - len(samples), end - len(samples)
        self._on_written(path, turn)
