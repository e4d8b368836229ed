"""Running one model, with one set of options, over any number of inputs."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias, cast

from numpy.typing import ArrayLike

from earpoint.audio.files import AudioInput
from earpoint.audio.limits import Channels, WithPlayback
from earpoint.audio.playback.settings import PlaybackOptions
from earpoint.audio.span import Span, SpanOptions
from earpoint.audio.wiring.findings import Finding
from earpoint.errors import EarpointError, Remark, warn
from earpoint.locating.overview import EvidencePool
from earpoint.models.model import Model, as_model
from earpoint.tracking.estimates import Estimate
from earpoint.tracking.options import TrackingOptions
from earpoint.tracking.yaw import YawOverTime, yaws_at
from earpoint.util.arrays import Floats
from earpoint.util.files import PathLike
from earpoint.util.options import settle_options
from earpoint.util.process import keep_spare_memory

Yaw: TypeAlias = YawOverTime | PathLike | ArrayLike

_SETTLING_S = 4.0
_WORTH_A_THREAD_SAMPLES = 2**22


class RecordingOptions(TrackingOptions, SpanOptions, PlaybackOptions, total=False):
    """The options of every call that follows sources through a recording."""


@dataclass(frozen=True)
class Job:
    """All that locating needs besides the audio. It pickles, so that workers can have it."""

    model: Model
    channels: Channels
    yaw: YawOverTime | None
    options: TrackingOptions
    span: Span


def prepare_job(
    model: Model | PathLike | None,
    channels: tuple[int, int] | None,
    yaw: Yaw | None,
    options: Mapping[str, Any],
) -> Job:
    """Load and check what all inputs share, so that a fault in it is reported once."""
    settled, span = settle_options(TrackingOptions, options), Span.from_options(options)
    if yaw is not None and not callable(yaw):
        from earpoint.heads.yaw import yaw_over_time

        yaw = yaw_over_time(yaw)
    model = as_model(model).with_mics(settled["mics"])
    ears = model.channels if channels is None else channels
    playback = settle_options(PlaybackOptions, options)["playback"]
    return Job(
        model, ears if playback is None else WithPlayback(ears, playback), yaw, settled, span
    )


class Pass:
    """One pass over an open input. Iterating gives the estimates of each block in turn.

    Each wiring fault becomes an `EarpointWarning` as soon as it is found. `hooks` go to the stream,
    and `on_block` gets each block before the stream does.
    """

    def __init__(
        self, job: Job, audio: AudioInput, pool: EvidencePool | None = None, **hooks: Any
    ) -> None:
        keep_spare_memory()
        options = job.options.copy()
        if options["memory_s"] is None:
            options["memory_s"] = math.inf  # A recording ends, so its seats can be kept throughout.
        hooks.setdefault("look_ahead", audio.frames is not None)  # Anything else may be live.
        self.stream = job.model.stream(
            audio.sample_rate_hz,
            on_evidence=pool.add if pool else None,
            **hooks,
            **options,
        )
        self.stream.skip(job.span.start_s)
        self.on_block: Callable[[Floats], object] = lambda _: None
        self.frames_read = 0
        self.yaw = job.yaw
        self._audio, self._span = audio, job.span
        self._has_playback = isinstance(job.channels, WithPlayback)
        self._reported: set[Finding] = set()
        self._told = job.model.method.microphones

    @property
    def duration_s(self) -> float:
        """How much has been read, from the span's start."""
        return self.frames_read / self._audio.sample_rate_hz

    @property
    def share_read(self) -> float:
        """From 0 to 1; it stays at 0 where the length is unknown."""
        expected = self._span.samples(self._audio.frames, self._audio.sample_rate_hz)
        return min(self.frames_read / expected, 1) if expected else 0

    def __iter__(self) -> Iterator[list[Estimate]]:
        audio = self._audio
        self._check_yaw(audio.frames and audio.frames / audio.sample_rate_hz)
        blocks = self._span.cut(audio.blocks(), audio.sample_rate_hz, audio.name)
        if self._has_playback:
            from earpoint.audio.playback.canceller import without_playback

            blocks = without_playback(blocks, audio.sample_rate_hz)
        blocks = map(self._take, blocks)
        samples = audio.frames and self._span.samples(audio.frames, audio.sample_rate_hz)
        if samples and samples > _WORTH_A_THREAD_SAMPLES:
            pushed = self.stream.push_all(blocks, self.yaw and self._yaws_deg)
        else:
            pushed = (self.stream.push(block, self.yaw and self._yaws_deg) for block in blocks)
        for estimates in pushed:
            yield self.unless_spoiled(estimates)
            self._report_findings()
            if self.duration_s > _SETTLING_S and estimates and estimates[-1].source:
                self._tell_microphones()
        if audio.frames is None:
            self._check_yaw(self._span.start_s + self.duration_s)
        yield self.unless_spoiled(self.stream.flush())
        self._report_findings()
        if (why := self.stream.why_no_source) is None:
            self._tell_microphones()
        elif not self._reported:
            warn(Remark(f"{audio.name}: sound is heard but gets no angle: {why}"))

    def _take(self, block: Floats) -> Floats:
        self.frames_read += len(block)
        self.on_block(block)
        return block

    def _yaws_deg(self, times_s: Floats) -> Floats:
        try:
            return yaws_at(cast(YawOverTime, self.yaw), times_s)
        except EarpointError as error:
            raise EarpointError(f"{self._audio.name}: {error}") from None

    def _check_yaw(self, length_s: float | None) -> None:
        """Refuse a log that belongs to other audio, before any row if the length is known."""
        if self.yaw is None:
            return
        from earpoint.heads.yaw import RecordedYaw

        if isinstance(self.yaw, RecordedYaw):
            try:
                self.yaw.check_counts_seconds(length_s)
                self.yaw.check_covers(self._span.start_s, min(self._span.end_s, length_s or 0))
            except EarpointError as error:
                raise EarpointError(f"{self._audio.name}: {error}") from None

    def unless_spoiled(self, estimates: list[Estimate]) -> list[Estimate]:
        """Return estimates as they are, or empty if the stream has since shown them to be wrong."""
        if not self.stream.spoiled:
            return estimates
        return [Estimate(time_s) for time_s in dict.fromkeys(each.time_s for each in estimates)]

    def _tell_microphones(self) -> None:
        """Say what is assumed once a source depends on it, and again if it changes much."""
        assumed = self.stream.microphones
        if assumed is not None and not assumed.resembles(self._told) and self.stream.sources:
            self._told = assumed
            warn(Remark(f"{self._audio.name}: assumed {assumed}; if you know better, give `mics`"))

    def _report_findings(self) -> None:
        for finding in self.stream.findings:
            if finding not in self._reported:
                self._reported.add(finding)
                warn(f"{self._audio.name}: {finding}")
