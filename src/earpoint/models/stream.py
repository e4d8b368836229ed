"""The streaming core: blocks of audio in, estimates out. Files run through it too."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from earpoint.angles import wrap_deg
from earpoint.audio.hops import HopCutter, as_ears, as_playback, hop_levels_db, silent_hops
from earpoint.audio.limits import check_sample_rate
from earpoint.audio.muting import Muter
from earpoint.audio.wiring.findings import Finding
from earpoint.audio.wiring.monitor import WiringMonitor
from earpoint.errors import EarpointError
from earpoint.heads.microphones import Microphones
from earpoint.methods.contract import Frames, Method
from earpoint.methods.steered.analyzer import SteeredAnalyzer
from earpoint.methods.steered.method import builtin_method
from earpoint.methods.steered.table import Table
from earpoint.tracking.estimates import Estimate, Evidence, Segment, Source
from earpoint.tracking.options import TrackingOptions, unfiltered
from earpoint.tracking.tracker import Tracker
from earpoint.tracking.yaw import YawLog, YawOverTime, yaws_at
from earpoint.util.arrays import Floats
from earpoint.util.pipeline import one_ahead
from earpoint.util.process import one_blas_thread

if TYPE_CHECKING:
    from earpoint.audio.playback.canceller import EchoCanceller

# Any shorter input is only the click of its own two ends.
_SHORTEST_SOUND_S = 0.002
_MID_SIDE = np.array([[1, 1], [1, -1]], np.float32)


class Stream:
    """Locates sources in audio that arrives block by block. Get one from `Model.stream`.

    The estimates do not depend on how the audio is split into blocks, and memory does not grow
    with time.

    Attributes
    ----------
    muted
        Set it to hear nothing of the blocks that follow, as while motors run. Times go on, and
        tracks are kept as through any silence.
    """

    def __init__(
        self,
        method: Method,
        sample_rate_hz: float,
        options: TrackingOptions,
        on_evidence: Callable[[Evidence], Any] | None = None,
        on_segment: Callable[[Segment], Any] | None = None,
        on_heard: Callable[[list[Estimate]], Any] | None = None,
        *,
        look_ahead: bool = False,
    ) -> None:
        check_sample_rate(sample_rate_hz, "the stream")
        self.sample_rate_hz = sample_rate_hz
        self._method, self._look_ahead = method, look_ahead
        self._options = options
        self._on_evidence = on_evidence
        self._on_segment, self._on_heard = on_segment, on_heard
        self.reset()

    def reset(self) -> None:
        """Start afresh: time 0, no tracks, nothing remembered."""
        framing = self._method.framing
        # Where answers may wait, a short input is analyzed in one call, with its last hop.
        first_hops = framing.hops_per_call if self._look_ahead else 1
        self._cutter = HopCutter(
            self.sample_rate_hz, framing.sample_rate_hz, framing.hop_samples, first_hops
        )
        self._analyzer = self._method.analyzer(min(self.sample_rate_hz, framing.sample_rate_hz) / 2)
        self._monitor = WiringMonitor(
            framing.sample_rate_hz, framing.hop_samples, self._method.expectation
        )
        options, self._diarizer = self._options, None
        hides_some = options["sources"] or options["min_confidence"]
        if options["speech_only"] or self._on_segment or (self._on_heard and hides_some):
            from earpoint.voices.diarizer import Diarizer

            self._diarizer = Diarizer(framing, self._options)
            # A voice is told from every other source, so the diarizer does the hiding, afterwards.
            options = unfiltered(options)
        self._tracker = Tracker(self._method.grid, framing.hop_s, self._method.thresholds, options)
        self.muted = False
        self._muter = Muter(self.sample_rate_hz)
        self._canceller: EchoCanceller | None = None
        self._samples_in = 0
        self._yaw_log = YawLog()
        self._yaw: YawOverTime | None = None
        self._last_yaw_deg: float | None = None
        self._hops_out = 0
        self._skipped_s = 0.0
        self._flushed = self._heard = False
        self._waits = self._look_ahead
        self._held: list[Floats] = []

    def push(
        self,
        block: ArrayLike,
        head_yaw_deg: float | YawOverTime | None = None,
        *,
        playback: ArrayLike | None = None,
    ) -> list[Estimate]:
        """Take the next audio and return the estimates that it completes.

        Parameters
        ----------
        block : (samples, 2)
            Left ear first, float or integer. It is not kept, so its buffer may be reused.
        head_yaw_deg
            Where the head faces at the end of the block, positive left, or a function from an
            array of times in seconds to that. Left out, the last one holds.
        playback : (samples,)
            What the device's loudspeaker was given meanwhile, to be removed from the ears. It may
            reach them up to 300 ms later. Left out, it is silence.

        Returns
        -------
        list of Estimate

        Examples
        --------
        >>> earpoint.load().stream(16_000).push(np.zeros((1024, 2)))[0].azimuth_deg is None
        True
        """
        if self._flushed:
            raise EarpointError("the stream has been flushed; call reset() to start a new one")
        audio = self.ears(block)
        played = None if playback is None else as_playback(playback, len(audio))
        if callable(head_yaw_deg):
            self._yaw = head_yaw_deg
        elif head_yaw_deg is not None:
            end_s = (self._samples_in + len(audio)) / self.sample_rate_hz + self._skipped_s
            self._yaw_log.add(end_s, head_yaw_deg)
            self._yaw = self._yaw_log
        with one_blas_thread:
            return self._estimate(self._preview(self._cutter.push(self._clean(audio, played))))

    def push_all(
        self, blocks: Iterable[ArrayLike], head_yaw_deg: YawOverTime | None = None
    ) -> Iterator[list[Estimate]]:
        """Yield what `push` gives for each of some long blocks, while a thread starts on the next.

        Unlike there, a block's buffer must not be reused.
        """
        self._yaw = head_yaw_deg or self._yaw

        def start(audio: Floats) -> list[Floats]:
            return self._preview(self._cutter.push(self._clean(audio, None)))

        # Held throughout, or rounding would depend on how the two threads happen to overlap.
        with one_blas_thread:
            yield from map(self._estimate, one_ahead(start, map(self.ears, blocks)))

    def flush(self) -> list[Estimate]:
        """End the stream and return its last estimates."""
        if self._flushed:
            return []
        self._flushed = True
        rest = np.zeros((0, 2), np.float32) if self._canceller is None else self._canceller.flush()
        with one_blas_thread:
            parts = self._cutter.push(self._muter.apply(rest)), self._cutter.flush()
            estimates = self._estimate(self._preview(np.concatenate(parts)))
        if self._diarizer:
            end_s = self._cutter.samples_in / self.sample_rate_hz + self._skipped_s
            estimates += self._diarizer.flush(end_s)
            self._hand_over(self._diarizer.finished)
        return estimates

    def ears(self, block: ArrayLike) -> Floats:
        """Return a block as it is located: float32 left and right, decoded if it is mid/side."""
        audio, known = as_ears(block), self._method.microphones
        return audio @ _MID_SIDE if known is not None and known.kind == "ms" else audio

    def next_estimate_after(self, samples: int) -> int:
        """Return how many samples in all bring the first estimate that `samples` do not."""
        return self._cutter.next_hop_after(samples)

    def skip(self, duration_s: float) -> None:
        """Note that audio was lost, so that later time stamps stay true."""
        if not duration_s >= 0:
            raise EarpointError(f"a skip must last 0 seconds or more; got {duration_s}")
        self._skipped_s += duration_s

    @property
    def sources(self) -> list[Source]:
        """Every source heard so far, strongest first."""
        if self.spoiled:
            return []
        if self._diarizer and self._options["speech_only"]:
            return self._diarizer.voices
        return self._tracker.sources()

    @property
    def spoiled(self) -> bool:
        """Whether the channels have crept out of step, which makes the earlier estimates wrong."""
        return self._monitor.spoils_the_past and not self._tracker.forced

    @property
    def speaking(self) -> set[int]:
        """The sources that are talking now, by number, given `on_segment` or `speech_only`."""
        return self._diarizer.speaking if self._diarizer else set()

    @property
    def settled_s(self) -> float:
        """The time before which no turn starts that `on_segment` has still to get."""
        return self._diarizer.settled_s if self._diarizer else math.inf

    @property
    def table(self) -> Table:
        """The head by which sources are separated: the method's own, or else the built-in one."""
        return (
            self._analyzer.table
            if isinstance(self._analyzer, SteeredAnalyzer)
            else builtin_method().table
        )

    @property
    def microphones(self) -> Microphones | None:
        """What the microphones are taken for by now; None with a calibrated model."""
        return self._analyzer.microphones or self._method.microphones

    @property
    def why_no_source(self) -> str | None:
        """If sound has been heard but no source is reported, the reason in one line."""
        if not self._heard or self.sources:
            return None
        if findings := self.findings:
            return findings[0].problem
        if (learned := self._analyzer.microphones) is not None and learned.kind == "ms":
            return "the channels sound like mid and side; if they are, give `mics='ms'`"
        if self._options["speech_only"] and self._tracker.sources():
            return "none of the sources is a voice"
        if self._tracker.has_tracks:
            return "no source is as sure as `min_confidence` asks"
        return (
            "nothing stands out from the background: the sound comes from all round, as hiss and "
            "crowds do, or from the device itself, as hum does, or is one steady tone"
        )

    @property
    def findings(self) -> list[Finding]:
        """The wiring faults seen so far."""
        return self._monitor.findings if self._flushed else self._monitor.findings_so_far

    def _clean(self, audio: Floats, played: Floats | None) -> Floats:
        self._samples_in += len(audio)
        if self.muted:
            self._muter.until_sample = self._samples_in
        if played is not None and self._canceller is None:
            from earpoint.audio.playback.canceller import EchoCanceller

            self._canceller = EchoCanceller(self.sample_rate_hz)
        if self._canceller is not None:
            silence = np.zeros(len(audio), np.float32)
            audio = self._canceller.push(audio, silence if played is None else played)
        return self._muter.apply(audio)

    def _preview(self, audio: Floats) -> list[Floats]:
        """Cut hops into the method's runs, and return them unless it is still looking ahead."""
        framing = self._method.framing
        samples = framing.hops_per_call * framing.hop_samples
        parts = [audio[start : start + samples] for start in range(0, len(audio), samples)]
        if not parts and not self._flushed:
            return []
        for part in parts:
            self._waits &= self._analyzer.preview(part, may_wait=self._waits)
        if self._waits and not self._flushed:
            self._held += map(np.copy, parts)  # The caller may reuse its buffer.
            return []
        parts, self._held = self._held + parts, []
        return parts

    def _estimate(self, parts: list[Floats]) -> list[Estimate]:
        if not parts:
            return []
        framing, audio = self._method.framing, np.concatenate(parts)
        hops = len(audio) // framing.hop_samples
        ends_s = (self._hops_out + np.arange(1, hops + 1)) * framing.hop_s
        # Until a method's window has filled, a frame describes the middle of what there is.
        times_s = np.maximum(ends_s - framing.lag_s, (ends_s - framing.hop_s) / 2) + self._skipped_s
        self._hops_out += hops
        yaws_deg = None if self._yaw is None else yaws_at(self._yaw, times_s)
        frames = self._analyze(parts, self._turns_deg(yaws_deg))
        faulty = self._monitor.faulty(audio)
        silent = silent_hops(audio, framing.hop_samples)
        faulty |= self._cutter.samples_in < _SHORTEST_SOUND_S * self.sample_rate_hz
        self._heard = self._heard or not silent.all()
        frames.density[silent if self._tracker.forced else silent | faulty] = 0
        measures = dict(frames.measures)
        if "level_db" not in measures:
            levels_db = hop_levels_db(audio, framing.hop_samples)
            measures["level_db"] = np.broadcast_to(levels_db[:, None], frames.density.shape)
        evidence = Evidence(times_s, self._method.grid.azimuths_deg, frames.density, measures)
        if self._on_evidence is not None:
            self._on_evidence(evidence)
        estimates = self._tracker.follow(evidence, yaws_deg)
        if self._on_heard:
            self._on_heard(estimates)
        if self._diarizer:
            estimates = self._diarizer.push(audio, estimates, self.table, self._skipped_s)
            self._hand_over(self._diarizer.finished)
        return estimates

    def _hand_over(self, turns: list[Segment]) -> None:
        while turns:
            turn = turns.pop(0)
            if self._on_segment:
                self._on_segment(turn)

    def _analyze(self, parts: list[Floats], turns_deg: Floats | None) -> Frames:
        frames, first = [], 0
        for part in parts:
            end = first + len(part) // self._method.framing.hop_samples
            turned_deg = None if turns_deg is None else turns_deg[first:end]
            frames.append(self._analyzer.analyze(part, turned_deg))
            first = end
        return Frames.join(frames)

    def _turns_deg(self, yaws_deg: Floats | None) -> Floats | None:
        if yaws_deg is None:
            return None
        before_deg = yaws_deg[0] if self._last_yaw_deg is None else self._last_yaw_deg
        self._last_yaw_deg = yaws_deg[-1]
        return wrap_deg(np.diff(yaws_deg, prepend=before_deg))
