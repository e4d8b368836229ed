"""The demo in one picture: the recording, where its sources are, and who or what they are."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from earpoint.audio.sound import Sound
from earpoint.demo.scene import Event
from earpoint.locating.extract import Extracted
from earpoint.locating.result import Result
from earpoint.output.figures import new_figure
from earpoint.output.plot import source_colour
from earpoint.tracking.estimates import Segment
from earpoint.util.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_STEP_S = 0.01
_LANE_HALF = 0.46


def draw_demo(
    recording: Sound,
    events: Sequence[Event],
    result: Result,
    turns: Sequence[Segment],
    sources: Sequence[Extracted],
) -> "Figure":
    """Draw three panels on one axis of time, with one colour for each source."""
    figure = new_figure(height_in=5.0)
    heard, where, who = figure.subplots(3, sharex=True, height_ratios=[1, 2, 2.2])
    for lane, ear in enumerate(recording.audio.T):
        _draw_waveform(heard, Sound(ear, recording.sample_rate_hz), lane, "#555555")
    heard.set_yticks([0, -1], ["left", "right"])
    heard.set_title(f"The recording: microphones taken for {result.microphones}", loc="left")
    _draw_where(where, result, events)
    _draw_who(who, turns, sources)
    who.set(xlabel="time (s)", xlim=(0, recording.duration_s))
    return figure


def _draw_where(axes: "Axes", result: Result, events: Sequence[Event]) -> None:
    columns = result.columns()
    for source in result.sources:
        own, colour = columns["source"] == source.source, source_colour(source.source)
        axes.scatter(columns["time_s"][own], columns["azimuth_deg"][own], s=18, color=colour)
    _, starts_s, ends_s, azimuths_deg = zip(*events, strict=True)
    axes.hlines(azimuths_deg, starts_s, ends_s, "black", linewidth=0.8, label="truth")
    axes.legend(loc="lower right", frameon=False)
    axes.set_yticks([-60, 0, 60], ["right −60°", "ahead 0°", "left 60°"])
    axes.set_ylim(-75, 75)
    axes.set_title("Where: the direction of each source", loc="left")


def _draw_who(axes: "Axes", turns: Sequence[Segment], sources: Sequence[Extracted]) -> None:
    labels = []
    for lane, sound in enumerate(sorted(sources, key=lambda each: -each.source.azimuth_deg)):
        number = sound.source.source
        own = [turn for turn in turns if turn.source == number]
        bars = [(turn.start_s, turn.end_s - turn.start_s) for turn in own]
        axes.broken_barh(
            bars, (-lane - _LANE_HALF, 2 * _LANE_HALF), color=source_colour(number), alpha=0.15
        )
        _draw_waveform(axes, sound, lane, source_colour(number))
        kind = "speech" if any(turn.speech for turn in own) else "not speech"
        labels.append(f"source {number}\n{kind}")
    axes.set_yticks(-np.arange(len(labels)), labels)
    axes.set_title("Who and what: each source's turns, and its sound by itself", loc="left")


def _draw_waveform(axes: "Axes", sound: Sound, lane: int, colour: str) -> None:
    starts = np.arange(0, len(sound.audio), round(_STEP_S * sound.sample_rate_hz))
    peaks: Floats = np.maximum.reduceat(np.abs(sound.audio), starts)
    peaks *= _LANE_HALF / peaks.max()
    times_s = starts / sound.sample_rate_hz
    axes.fill_between(times_s, -lane - peaks, -lane + peaks, color=colour, linewidth=0.3)
