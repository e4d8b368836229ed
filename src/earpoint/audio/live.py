"""Live audio that never waits for its reader: what has grown old is dropped instead."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import Self

import numpy as np

from earpoint.audio.clock import Arrival, Capture, CaptureClock
from earpoint.audio.files import AudioInput
from earpoint.audio.microphone import Microphone
from earpoint.audio.recorder import Recorder
from earpoint.util.arrays import Floats

_OLDEST_S = 1.0
_MOST_WAITING_BLOCKS = 8


class LiveInput:
    """An `AudioInput` that a thread fills from a device or a pipe.

    The thread also records, so a slow reader costs the recording nothing. Audio that comes faster
    than it sounds is not live, and none of it is dropped.

    Parameters
    ----------
    duration_s
        End after this long, lost audio included.

    Attributes
    ----------
    origin_unix_s
        When the first sample was captured, as the latest block tells it.
    on_loss
        Called with the seconds that were lost, before the block that follows them.
    next_wake
        Given a sample, it returns the next one at which the reader has something to do. Waking
        costs as much as the work, so both threads sleep until then. The filling thread calls it.
    """

    frames = None

    def __init__(
        self,
        source: Microphone | AudioInput,
        *,
        duration_s: float | None = None,
        recorder: Recorder | None = None,
    ) -> None:
        self.name = source.name
        self.sample_rate_hz = source.sample_rate_hz
        self.origin_unix_s = time.time()
        self.next_wake: Callable[[int], int] = lambda sample: sample
        self.on_loss: Callable[[float], None] = lambda _: None
        if isinstance(source, Microphone):
            self._arrivals, self._room_samples = source.arrivals(), math.inf
        else:
            self._arrivals = (Arrival(block, time.monotonic()) for block in source.blocks())
            self._room_samples = 0
        self._clock = CaptureClock(self.sample_rate_hz, can_lose=isinstance(source, Microphone))
        self._last_sample = None if duration_s is None else round(duration_s * self.sample_rate_hz)
        self._recorder = recorder
        self._changed = threading.Condition()
        self._waiting: deque[tuple[float, list[Capture]]] = deque()
        self._gathered: list[Capture] = []
        self._wake_sample = 0
        self._ended = False
        self._failure: Exception | None = None

    def __enter__(self) -> Self:
        # A daemon, because nothing can wake it from a read of a silent pipe.
        threading.Thread(target=self._pump, daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()
        # The thread may outlast the program, and must not keep the reader's objects alive.
        del self.on_loss
        self.next_wake = lambda sample: sample

    def stop(self) -> None:
        """End the blocks, after those that are waiting."""
        # Under the lock, so that the recorder is never closed in the middle of a write.
        with self._changed:
            self._ended = True
            self._changed.notify_all()

    def blocks(self) -> Iterator[Floats]:
        """Yield the source's blocks."""
        next_sample = 0
        while captures := self._take():
            self.origin_unix_s = captures[-1].origin_unix_s
            if captures[0].start_sample > next_sample:
                self.on_loss((captures[0].start_sample - next_sample) / self.sample_rate_hz)
            next_sample = captures[-1].end_sample
            yield np.concatenate([capture.audio for capture in captures])
        if self._failure is not None:
            raise self._failure

    def _take(self) -> list[Capture]:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._ended)
            self._changed.notify()
            if not self._waiting:
                self._release()
            return self._waiting.popleft()[1] if self._waiting else []

    def _release(self) -> None:
        """Queue the gathered blocks as one."""
        if self._gathered:
            self._waiting.append((time.monotonic(), self._gathered))
            self._gathered = []
            self._changed.notify()

    def _pump(self) -> None:
        try:
            for arrival in self._arrivals:
                for capture in self._clock.place(arrival):
                    self._offer(capture)
                if self._ended:
                    break
                # A full pipe would stall its sender, so it is left no more than it has held.
                self._room_samples = max(self._room_samples, len(arrival.audio))
                room_s = self._room_samples / self.sample_rate_hz
                if wait_s := min(self._clock.wait_s(self._wake_sample), room_s):
                    time.sleep(wait_s)
        except Exception as failure:  # The reader raises it, after the audio that came before.
            self._failure = failure
        finally:
            self.stop()

    def _offer(self, capture: Capture) -> None:
        is_last = self._last_sample is not None and capture.end_sample >= self._last_sample
        if self._last_sample is not None and is_last:
            start_sample = min(capture.start_sample, self._last_sample)
            audio = capture.audio[: self._last_sample - start_sample]
            capture = Capture(audio, start_sample, capture.origin_unix_s)
        with self._changed:
            while not (
                self._clock.live or self._ended or len(self._waiting) < _MOST_WAITING_BLOCKS
            ):
                self._changed.wait()
            if self._ended:
                return
            if self._recorder is not None:
                self._recorder.write(capture)
            now_s = time.monotonic()
            if self._clock.live and self._waiting and now_s - self._waiting[0][0] > _OLDEST_S:
                self._waiting.clear()
            if self._gathered and self._gathered[-1].end_sample < capture.start_sample:
                self._release()
            self._gathered.append(capture)
            self._ended = is_last
            if is_last or capture.end_sample >= self._wake_sample:
                self._wake_sample = self.next_wake(capture.end_sample)
                self._release()
