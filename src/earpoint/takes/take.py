"""A labelled recording, and parts of one."""

from dataclasses import dataclass, replace

import numpy as np

from earpoint.audio.sound import Sound
from earpoint.util.arrays import Floats

LEARNED_SHARE = 0.75
_LONGEST_HELD_OUT_S = 4.0


@dataclass(frozen=True)
class Take:
    """A two-ear recording of one source at a known azimuth.

    `active_spans_s`, shaped (spans, 2), holds the start and end of each stretch in which the
    source sounds. The rest is pauses and noise, which no method may learn as the source.
    """

    name: str
    azimuth_deg: float
    sound: Sound
    active_spans_s: Floats


def excerpt(take: Take, start_s: float, end_s: float) -> Take:
    """Return a stretch of a take, with its times counted from that stretch's start."""
    spans_s = np.clip(take.active_spans_s, start_s, end_s) - start_s
    spans_s = spans_s[spans_s[:, 1] > spans_s[:, 0]]
    return replace(take, sound=cut(take.sound, start_s, end_s), active_spans_s=spans_s)


def whole(take: Take) -> Take:
    """Return a take as if its source sounded from end to end."""
    return replace(take, active_spans_s=np.array([[0.0, take.sound.duration_s]]))


def total_s(spans_s: Floats) -> float:
    return float(np.diff(spans_s).sum())


def cut(sound: Sound, start_s: float, end_s: float) -> Sound:
    start, end = (round(min(t, sound.duration_s) * sound.sample_rate_hz) for t in (start_s, end_s))
    return Sound(sound.audio[start:end], sound.sample_rate_hz)


def split_take(take: Take, gap_s: float) -> tuple[Take, Take]:
    """Return a take's start, and after a gap the last quarter of its sound, up to 4 s."""
    spans_s, end_s = take.active_spans_s, take.sound.duration_s
    heard_s = np.cumsum(np.diff(spans_s)[:, 0])
    # Leave room for the gap, but never learn from less than half.
    spare_s = heard_s[-1] - gap_s
    learned_s = max(LEARNED_SHARE * spare_s, spare_s - _LONGEST_HELD_OUT_S, heard_s[-1] / 2)
    span = int(np.searchsorted(heard_s, learned_s))
    cut_s = float(spans_s[span, 1] - (heard_s[span] - learned_s))
    return excerpt(take, 0, cut_s), excerpt(take, min(cut_s + gap_s, end_s), end_s)
