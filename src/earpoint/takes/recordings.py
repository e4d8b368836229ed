"""Labelled recordings, read into takes that hold a source and no wiring fault."""

import math
import os
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path

import numpy as np

from earpoint.audio.files import read_ears
from earpoint.audio.hops import ears_of
from earpoint.audio.sound import Sound
from earpoint.audio.span import Span
from earpoint.audio.wiring.findings import DUPLICATED, PANNED
from earpoint.audio.wiring.monitor import WiringMonitor
from earpoint.errors import EarpointError, warn
from earpoint.takes.activity import active_spans_s, frame_samples
from earpoint.takes.labels import LABELS_NAME, Label, left_positive_deg, read_labels, sign_of
from earpoint.takes.take import Take, total_s
from earpoint.util.files import PathLike

LabelledInput = PathLike | Iterable[PathLike | tuple[Sound | PathLike, float]]
"""A CSV file or a folder, or any number of those and of `(sound or file, azimuth_deg)` pairs."""

_END_TOLERANCE_S = 1.0
_FAULTY_SHARE = 0.25


@dataclass(frozen=True)
class Recordings:
    """Labelled recordings that have been found, but not yet read.

    Attributes
    ----------
    labels, sounds
        The takes that lie in files, and the (sound, azimuth) pairs that were given as arrays.
    paths
        Every file that they come from.
    span
        The part of every file and sound that is used.
    """

    name: str
    labels: list[Label]
    sounds: list[tuple[Sound, float]]
    paths: list[PathLike]
    span: Span = field(default_factory=Span)

    def __len__(self) -> int:
        return len(self.labels) + len(self.sounds)

    def within(self, span: Span) -> "Recordings":
        """Keep only a part of every recording, and only the labels that reach into it."""
        labels = [x for x in self.labels if x.start_s < span.end_s and x.end_s > span.start_s]
        if not labels and not self.sounds:
            raise EarpointError(f"{self.name}: no label lies between `start_s` and `end_s`")
        return replace(self, labels=labels, span=span)

    def takes(self, channels: tuple[int, int] | None) -> Iterator[Take]:
        """Read one take after another. One with a wiring fault is left out, with a warning."""
        faults = []
        for name, azimuth_deg, sound in self.sounds_in_turn(channels):
            take = _without_faults(Take(name, azimuth_deg, sound, active_spans_s(sound)))
            if isinstance(take, Take):
                yield take
            else:
                faults.append((name, take))
        if len(faults) > len(self) / 2:
            name, fault = faults[0]
            raise EarpointError(f"{name}, one of {len(faults)} faulty takes: {fault}")
        for name, fault in faults:
            warn(f"{name}: left out, as {fault}")

    def sounds_in_turn(
        self, channels: tuple[int, int] | None
    ) -> Iterator[tuple[str, float, Sound]]:
        """Read each recording's name, azimuth and two ears, as they are."""
        by_file = sorted(self.labels, key=lambda label: label.path)
        for path, labels in groupby(by_file, lambda label: label.path):
            whole = read_ears(path, channels)
            for label in labels:
                yield label.name, label.azimuth_deg, _labelled_part(whole, label, self.span)
        for number, (sound, azimuth_deg) in enumerate(self.sounds, 1):
            name = f"take {number}"
            yield name, azimuth_deg, _part(ears_of(sound, channels, name), self.span, name)


def find_recordings(
    source: LabelledInput | Recordings, positive: str = "left", ignore: Collection[Path] = ()
) -> Recordings:
    """Read the labels of a source. Resolved paths in `ignore` are no takes."""
    if isinstance(source, Recordings):
        return source
    sign = sign_of(positive)
    labels: list[Label] = []
    sounds: list[tuple[Sound, float]] = []
    lists: list[PathLike] = []
    for item in [source] if isinstance(source, str | os.PathLike) else source:
        if isinstance(item, str | os.PathLike):
            labels += read_labels(item, positive, ignore=ignore)
            lists.append(item)
            continue
        audio, azimuth_deg = item
        if not isinstance(audio, Sound | str | os.PathLike) or not math.isfinite(azimuth_deg):
            raise EarpointError("give each take as (Sound(audio, sample_rate_hz), azimuth_deg)")
        if isinstance(audio, Sound):
            sounds.append((audio, left_positive_deg(azimuth_deg, sign)))
        else:
            labels.append(Label(Path(audio), left_positive_deg(azimuth_deg, sign)))
    if not labels and not sounds:
        raise EarpointError("no recordings were given")
    name = os.fspath(lists[0]) if len(lists) == 1 else "the labelled recordings"
    paths = [*lists, *(Path(item, LABELS_NAME) for item in lists), *(x.path for x in labels)]
    return Recordings(name, labels, sounds, paths)


def _labelled_part(whole: Sound, label: Label, span: Span) -> Sound:
    overrun_s = label.end_s - whole.duration_s if math.isfinite(label.end_s) else 0.0
    if label.start_s >= whole.duration_s or overrun_s > _END_TOLERANCE_S:
        raise EarpointError(
            f"{label.path}: lasts {whole.duration_s:.2f} s, but is labelled from "
            f"{label.start_s:g} s to {label.end_s:g} s; give start_s and end_s in seconds"
        )
    both = Span(max(label.start_s, span.start_s), min(label.end_s, span.end_s))
    return _part(whole, both, str(label.path))


def _part(sound: Sound, span: Span, name: str) -> Sound:
    parts = list(span.cut([sound.audio], sound.sample_rate_hz, name))
    return Sound(parts[0], sound.sample_rate_hz) if parts else sound


def _without_faults(take: Take) -> Take | str:
    """Return the take without the spans that a brief fault touches, or name a lasting fault."""
    sound, hop = take.sound, frame_samples(take.sound)
    if not len(sound.audio) or not np.ptp(sound.audio[:, 0]) + np.ptp(sound.audio[:, 1]):
        return "it is silent; record it again"
    if len(sound.audio) < hop:
        return "it is too short to hear; record it again"
    monitor = WiringMonitor(sound.sample_rate_hz, hop)
    faulty = monitor.faulty(sound.audio[: len(sound.audio) // hop * hop])
    # A symmetric head, simulated without hiss, does give identical channels from dead ahead,
    # and a coincident pair's differ only in level.
    natural = (PANNED,) if take.azimuth_deg % 180 else (PANNED, DUPLICATED)
    findings = [finding for finding in monitor.findings if finding not in natural]
    if not findings:
        return take
    faulty_before = np.concatenate([[0], np.cumsum(faulty)])
    span_hops = np.round(take.active_spans_s * sound.sample_rate_hz / hop).astype(int)
    clean_s = take.active_spans_s[np.diff(faulty_before[span_hops])[:, 0] == 0]
    if total_s(clean_s) <= (1 - _FAULTY_SHARE) * total_s(take.active_spans_s):
        return str(findings[0])
    return replace(take, active_spans_s=clean_s)
