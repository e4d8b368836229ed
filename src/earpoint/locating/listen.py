"""`listen`: estimates from a device or a pipe, as the sound happens."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import groupby
from numbers import Real
from pathlib import Path
from typing import IO, Annotated, Any, Unpack

import numpy as np

from earpoint.audio.clock import WallClock
from earpoint.audio.decoder import RawPcm
from earpoint.audio.files import STDIN, AudioInput, open_audio
from earpoint.audio.limits import WithPlayback
from earpoint.audio.live import LiveInput
from earpoint.audio.microphone import Microphone, choose_device, input_devices
from earpoint.audio.playback.settings import PlaybackOptions, block_samples
from earpoint.audio.recorder import Recorder, check_recording_path
from earpoint.errors import EarpointError, warn
from earpoint.locating.job import Job, Pass, prepare_job
from earpoint.locating.utterances import Utterances
from earpoint.models.model import Model
from earpoint.models.stream import Stream
from earpoint.tracking.estimates import Estimate, Segment
from earpoint.tracking.options import LIVE_MEMORY_S, TrackingOptions
from earpoint.tracking.yaw import YawLog
from earpoint.util.arrays import Floats
from earpoint.util.files import Closing, PathLike
from earpoint.util.options import Option, settle_options, shows_options

_MOST_YAW_READINGS = 4096


class ListenOptions(TrackingOptions, PlaybackOptions, total=False):
    """Each is a keyword of `listen`, a flag, and a parameter of the ROS node."""

    sample_rate_hz: Annotated[
        int | None, Option("the device's sample rate; by default, its own", flag=("--rate", "HZ"))
    ]
    duration_s: Annotated[
        float | None,
        Option("stop after this long", bounds=(0.001, 1e9), flag=("--duration", "SECONDS")),
    ]


@shows_options(ListenOptions)
def listen(
    device: str | int | IO[bytes] | None = None,
    *,
    model: Model | PathLike | None = None,
    channels: tuple[int, int] | None = None,
    raw: RawPcm | None = None,
    record: PathLike | None = None,
    turns: bool = False,
    utterances: PathLike | None = None,
    **options: Unpack[ListenOptions],
) -> "Listener":
    """Start listening, in a `with` block.

    Parameters
    ----------
    device
        A capture device's number, name or part of a name; None is the system's. Or a pipe that
        nothing has been read from, such as a subprocess's `stdout`; "-" is standard input.
    model
        A `Model` or the path of one. With None, the microphones are worked out from the sound.
    channels
        The left and right ear, numbered from 1. Needed where there are more than two.
    raw
        The layout of a pipe's samples, if they have no header.
    record
        A new .wav or .flac file in which to keep both ears, and any playback as a third channel.
    turns
        Also give a `Segment` for each finished turn, about a second after its end.
    utterances
        A folder in which to write each finished turn, extracted. See `Listener.on_utterance`.
    **options

    Returns
    -------
    Listener
        An iterator of `Estimate`, each with its `unix_time_s`, and with `turns` of `Segment`.

    Examples
    --------
    >>> with open("talk.wav", "rb") as pipe, earpoint.listen(pipe) as listener:
    ...     heard = next(estimate for estimate in listener if estimate.source)
    >>> round(heard.azimuth_deg, -1)
    30.0
    """
    settled = settle_options(ListenOptions, options)
    if settled["memory_s"] is None:
        settled["memory_s"] = LIVE_MEMORY_S
    job = prepare_job(model, channels, None, settled)
    if record is not None:
        check_recording_path(record)
    with ExitStack() as resources:
        source = _open(device, job, raw, settled["sample_rate_hz"])
        resources.push(source)
        _warm_up(job, source.sample_rate_hz)
        recorder = None
        if record is not None:
            recorder = Recorder(record, source.sample_rate_hz, _recorded_columns(job))
            resources.push(recorder)
        live = LiveInput(source, duration_s=settled["duration_s"], recorder=recorder)
        return Listener(job, live, resources, turns=turns, utterances=utterances)


class Listener(Closing):
    """What `listen` returns. One thread iterates over it, and any thread may call its methods.

    Attributes
    ----------
    name, sample_rate_hz
        Of the device or the pipe.
    stream
        The `Stream` behind it, with the `sources` and the `findings` so far.
    lost_s
        How much audio has been dropped in all. Each loss is also an `EarpointWarning`.
    on_block
        A function of yours, called with each block of both ears, (samples, 2), less any playback.
    on_utterance
        A function of yours, called on another thread with the path and the `Segment` of each file
        that `utterances` has gained. Leaving the `with` block writes any turn that is under way.
    """

    def __init__(
        self,
        job: Job,
        live: LiveInput,
        resources: ExitStack,
        *,
        turns: bool,
        utterances: PathLike | None,
    ) -> None:
        self.name, self.sample_rate_hz = live.name, live.sample_rate_hz
        self.lost_s = 0.0
        self.on_block: Callable[[Floats], Any] | None = None
        self.on_utterance: Callable[[Path, Segment], Any] = lambda *_: None
        self._live, self._gives_turns = live, turns
        self._turns: deque[Segment] = deque()
        self._utterances: Utterances | None = None
        hooks: dict[str, Any] = {"on_segment": self._end_turn} if turns else {}
        if utterances is not None:
            self._utterances = Utterances(
                job, live.sample_rate_hz, utterances, lambda *written: self.on_utterance(*written)
            )
            resources.callback(self._utterances.close)
            resources.callback(lambda: self.stream.flush())
            hooks = {
                "on_segment": self._end_turn,
                "on_heard": self._utterances.extractor.add_estimates,
            }
        self._pass = Pass(job, live, **hooks)
        self.stream: Stream = self._pass.stream
        self._yaw_readings: deque[tuple[float, float]] = deque(maxlen=_MOST_YAW_READINGS)
        self._yaw_log, self._yaw_time_s = YawLog(), -math.inf
        self._muted_until_unix_s = -math.inf
        self._has_playback = isinstance(job.channels, WithPlayback)
        self._clock = WallClock()
        self._moments = self._follow()
        self._items: Iterator[Estimate | Segment] = (
            item for each in self._moments for item in (each if isinstance(each, list) else [each])
        )
        live.on_loss, self._pass.on_block = self._skip, self._prepare
        live.next_wake = self._next_wake
        resources.enter_context(live)
        self._resources = resources.pop_all()

    def __iter__(self) -> Iterator[Estimate | Segment]:
        return self

    def __next__(self) -> Estimate | Segment:
        return next(self._items)

    @property
    def origin_unix_s(self) -> float:
        """When the first sample was captured, which turns the stream's times into the clock's."""
        return self._live.origin_unix_s

    def moments(self) -> Iterator[list[Estimate] | Segment]:
        """Iterate over the estimates a moment at a time, in place of singly.

        Returns
        -------
        iterator of list of Estimate
            The estimates that share a time, as soon as they are known. Turns come singly.

        Examples
        --------
        >>> with open("talk.wav", "rb") as pipe, earpoint.listen(pipe) as listener:
        ...     max(len(moment) for moment in listener.moments())
        1
        """
        return self._moments

    def set_yaw(self, yaw_deg: float, unix_time_s: float | None = None) -> None:
        """Say where the head faces, positive left: now, or at a `time.time()` just past.

        Readings are joined by straight lines, and the last one holds.

        Examples
        --------
        >>> with open("talk.wav", "rb") as pipe, earpoint.listen(pipe) as listener:
        ...     listener.set_yaw(90)
        ...     round(next(e for e in listener if e.source).world_azimuth_deg, -1)
        120.0
        """
        reading = (time.time() if unix_time_s is None else unix_time_s, yaw_deg)
        if not all(isinstance(number, Real) and math.isfinite(number) for number in reading):
            raise EarpointError(
                f"`yaw_deg` and `unix_time_s` must be numbers; got {yaw_deg!r} and {unix_time_s!r}"
            )
        self._yaw_readings.append(reading)

    def mute(self) -> None:
        """Hear nothing until `unmute`, as while motors run. Times go on, and tracks are kept.

        Examples
        --------
        >>> with open("talk.wav", "rb") as pipe, earpoint.listen(pipe) as listener:
        ...     listener.mute()
        ...     any(estimate.source for estimate in listener)
        False
        """
        self._muted_until_unix_s = math.inf

    def unmute(self) -> None:
        """Hear what is captured from now on. Audio from before stays muted, even if unread."""
        self._muted_until_unix_s = min(self._muted_until_unix_s, time.time())

    def stop(self) -> None:
        """End the iteration, after the audio that has already arrived.

        Examples
        --------
        >>> with open("talk.wav", "rb") as pipe, earpoint.listen(pipe) as listener:
        ...     listener.stop()
        """
        self._live.stop()

    def _follow(self) -> Iterator[list[Estimate] | Segment]:
        for estimates in self._pass:
            for time_s, moment in groupby(estimates, lambda estimate: estimate.time_s):
                unix_time_s = self._clock.stamp(time_s, self._live.origin_unix_s)
                yield [estimate._replace(unix_time_s=unix_time_s) for estimate in moment]
            while self._turns:
                yield self._turns.popleft()

    def _end_turn(self, turn: Segment) -> None:
        if self._gives_turns:
            self._turns.append(turn)
        if self._utterances:
            self._utterances.add(turn, self.stream)

    def _prepare(self, block: Floats) -> None:
        """Bring the stream up to date with other threads, before it hears a block."""
        while self._yaw_readings:
            unix_time_s, yaw_deg = self._yaw_readings.popleft()
            self._yaw_time_s = max(self._yaw_time_s, unix_time_s - self._live.origin_unix_s)
            self._yaw_log.add(self._yaw_time_s, yaw_deg)
            self._pass.yaw = self._yaw_log
        start_s = self._pass.duration_s + self.lost_s - len(block) / self.sample_rate_hz
        self.stream.muted = self._live.origin_unix_s + start_s < self._muted_until_unix_s
        if self._utterances:
            self._utterances.settle(self.stream.settled_s)
            self._utterances.extractor.add_audio(self.stream.ears(block))
        if self.on_block:
            self.on_block(self.stream.ears(block))

    def _next_wake(self, sample: int) -> int:
        """Return the sample that completes the method's next hop."""
        lost = round(self.lost_s * self.sample_rate_hz)
        if not self._has_playback:
            return lost + self.stream.next_estimate_after(sample - lost)
        block = block_samples(self.sample_rate_hz)  # The canceller holds one whole block back.
        due = self.stream.next_estimate_after(((sample - lost) // block - 1) * block)
        return lost + (math.ceil(due / block) + 1) * block

    def _skip(self, lost_s: float) -> None:
        self.lost_s += lost_s
        self.stream.skip(lost_s)
        if self._utterances:
            self._utterances.extractor.skip(lost_s)
        warn(f"{self.name}: dropped {lost_s:.2f} s of audio after a stall or a slow reader")


def _open(
    device: str | int | IO[bytes] | None, job: Job, raw: RawPcm | None, sample_rate_hz: int | None
) -> Microphone | AudioInput:
    if device != STDIN and not hasattr(device, "fileno"):
        if raw is not None:
            raise EarpointError("`raw` describes a pipe; add - to read standard input")
        chosen = choose_device(input_devices(), None if device is None else str(device))
        return Microphone(chosen, job.channels, sample_rate_hz)
    if sample_rate_hz is not None:
        raise EarpointError("`sample_rate_hz` is for a device; for raw samples, use `raw`")
    return open_audio(STDIN if isinstance(device, str | int | None) else device, job.channels, raw)


def _recorded_columns(job: Job) -> list[int]:
    if isinstance(job.channels, WithPlayback):
        return [0, 1, 2]
    # A model that swaps the channels will swap those of the recording too.
    return [1, 0] if job.channels == job.model.channels == (2, 1) else [0, 1]


def _warm_up(job: Job, sample_rate_hz: float) -> None:
    """Let the method import and compile what it needs before any audio has to wait for that."""
    noise = np.random.default_rng(0).normal(0, 0.01, (round(sample_rate_hz / 4), 2))
    job.model.stream(sample_rate_hz, **job.options).push(noise)
