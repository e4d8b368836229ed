"""Which takes are fit to learn from. Before one is left out, `locate` listens to it."""

from dataclasses import replace
from statistics import mode

import numpy as np

from earpoint.audio.limits import MAX_SAMPLES_IN_MEMORY
from earpoint.audio.sound import Sound
from earpoint.errors import EarpointError, warn
from earpoint.heads.sides import spans_sides
from earpoint.methods.contract import Material
from earpoint.methods.registry import DEFAULT_METHOD, method_class, method_options
from earpoint.methods.steered.layers import shipped_weights
from earpoint.methods.steered.recorded import cues_of_takes
from earpoint.models.model import Model, load
from earpoint.takes.activity import has_a_direction, spans_of
from earpoint.takes.agreement import Suspect, check_labels, find_suspects
from earpoint.takes.bearing import Bearing, take_bearing
from earpoint.takes.recordings import Recordings
from earpoint.takes.take import Take, total_s, whole
from earpoint.util.arrays import Floats

_FAINT_SHARE = 0.25
# In sines, which is 8 degrees ahead and 30 at the side.
_NEAR_THE_LABEL = 0.14
_LEAD_HOPS = 3
_SAME_HEIGHT_DEG = 7.5
_CURE = "record again, closer or louder"


def screen_takes(
    recordings: Recordings,
    channels: tuple[int, int] | None,
    ego_noise: Sound | None,
    *,
    whole_head: bool,
) -> tuple[tuple[Take, ...], list[Suspect]]:
    """Return the takes that are fit to learn from, by azimuth, and those with doubtful labels.

    With `whole_head`, they must span enough directions to learn a head from.
    """
    takes = _read(_at_one_height(recordings), channels)
    faint = [total_s(t.active_spans_s) < _FAINT_SHARE * t.sound.duration_s for t in takes]
    if any(faint):
        model = _model_of([t if len(t.active_spans_s) else whole(t) for t in takes], ego_noise)
        takes = [_heard_out(t, model) if f else t for t, f in zip(takes, faint, strict=True)]
    if not any(len(take.active_spans_s) for take in takes):
        raise EarpointError(f"{recordings.name}: no take holds a source, only background; {_CURE}")
    for take in takes:
        if not len(take.active_spans_s):
            warn(f"{take.name}: left out, as it holds no source, only background; {_CURE}")
    measured = [
        _faint_bearing(take) if is_faint else take_bearing(take)
        for take, is_faint in zip(takes, faint, strict=True)
        if len(take.active_spans_s)
    ]
    takes, bearings = [take for take, _ in measured], [bearing for _, bearing in measured]

    suspects = find_suspects(bearings)
    doubted = {suspect.index for suspect in suspects}
    trusted = [bearing for n, bearing in enumerate(bearings) if n not in doubted]
    if doubted and len(doubted) <= len(trusted):
        # One delay for a whole take is easily misled, by noise or by a bang from elsewhere.
        model = _model_of([take for n, take in enumerate(takes) if n not in doubted], ego_noise)
        for n in sorted(doubted):
            if len(spans_s := _heard_spans_s(takes[n], model, forced=True)):
                takes[n] = replace(takes[n], active_spans_s=spans_s)
                doubted.remove(n)
    suspects = [suspect for suspect in suspects if suspect.index in doubted]
    check_labels(
        recordings.name, trusted, len(suspects) / len(takes), channels, whole_head=whole_head
    )
    for suspect in suspects:
        warn(str(suspect))
    return tuple(take for n, take in enumerate(takes) if n not in doubted), suspects


def _at_one_height(recordings: Recordings) -> Recordings:
    """Keep the takes nearest the horizontal plane: an azimuth sounds different at each height."""
    nearest_deg = min((label.elevation_deg for label in recordings.labels), key=abs, default=0.0)
    kept = [x for x in recordings.labels if abs(x.elevation_deg - nearest_deg) <= _SAME_HEIGHT_DEG]
    if others := len(recordings.labels) - len(kept):
        warn(
            f"{recordings.name}: left out {others} takes at elevations other than {nearest_deg:g}°"
        )
    return replace(recordings, labels=kept)


def _read(recordings: Recordings, channels: tuple[int, int] | None) -> list[Take]:
    takes, samples = [], 0
    for take in recordings.takes(channels):
        if (samples := samples + take.sound.audio.size) > MAX_SAMPLES_IN_MEMORY:
            raise EarpointError(
                f"{recordings.name}: holds more than {MAX_SAMPLES_IN_MEMORY:,} samples; "
                "a few seconds for each direction are enough"
            )
        takes.append(take)
    return sorted(takes, key=lambda take: take.azimuth_deg)


def _heard_out(take: Take, model: Model) -> Take:
    """Find a source that hardly stands out by its level, being steady or deep in noise."""
    spans_s, stands_out_s = _heard_spans_s(take, model), total_s(take.active_spans_s)
    if not len(spans_s) and not stands_out_s:
        spans_s = _heard_spans_s(take, load(), anywhere=True)
        if not len(spans_s) and has_a_direction(take.sound):
            return whole(take)
    # A track outlasts its sound, so the spans of a brief and clear one are better as they are.
    return replace(take, active_spans_s=spans_s) if total_s(spans_s) > 2 * stands_out_s else take


def _faint_bearing(take: Take) -> tuple[Take, Bearing]:
    """Measure a take where the default method's network trusts it, which is slower but keener."""
    take, bearing = take_bearing(take)
    delay_s = cues_of_takes([take], shipped_weights(), None).delays_s[0]
    return take, replace(bearing, delay_s=float(delay_s))


def _model_of(takes: list[Take], ego_noise: Sound | None) -> Model:
    """Return the default method's model of takes, or the built-in one if they are too few."""
    if not spans_sides(np.array([take.azimuth_deg for take in takes])):
        return load()
    material = Material(takes=tuple(takes), ego_noise=ego_noise)
    return Model(method_class(DEFAULT_METHOD).fit(material, method_options(DEFAULT_METHOD)))


def _heard_spans_s(
    take: Take, model: Model, *, anywhere: bool = False, forced: bool = False
) -> Floats:
    """Return when a model hears the take's longest source, if that lies where the label says.

    `forced` is for a take that is known to hold a source, however little it stands out.
    """
    stream = model.stream(take.sound.sample_rate_hz, min_confidence=0 if forced else None)
    estimates = [each for each in (*stream.push(take.sound.audio), *stream.flush()) if each.source]
    if not stream.sources:
        return np.empty((0, 2))
    # The summary would not do: beside one clear bang, it leaves out a source that was forced.
    longest = mode(each.source for each in estimates)
    found_deg = np.array([each.azimuth_deg for each in estimates if each.source == longest], float)
    sine = np.median(np.sin(np.radians(found_deg)))
    if not anywhere and abs(sine - np.sin(np.radians(take.azimuth_deg))) > _NEAR_THE_LABEL:
        return np.empty((0, 2))
    hop_s = model.method.framing.hop_s
    heard = np.zeros((2, int(take.sound.duration_s / hop_s) + 1), bool)
    for estimate in estimates:
        hop = min(round(estimate.time_s / hop_s), heard.shape[1] - 1)
        heard[int(estimate.source != longest), hop] = True
    own, others = heard
    # Another source is left out from before its track begins, unless it is always there.
    alone = own & (np.convolve(others, np.ones(2 * _LEAD_HOPS + 1))[_LEAD_HOPS:-_LEAD_HOPS] == 0)
    spans_s = spans_of(alone if alone.sum() >= _FAINT_SHARE * own.sum() else own) * hop_s
    return spans_s.clip(max=take.sound.duration_s)
