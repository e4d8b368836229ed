"""From a head's responses, or labelled recordings, to a model."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from earpoint.angles import CONFIDENCE_RADIUS_DEG
from earpoint.audio.limits import DeviceChannels
from earpoint.audio.sound import Sound
from earpoint.audio.span import Span
from earpoint.calibration.held_out import Fit, decide_held_out
from earpoint.calibration.inputs import SpeechInput, read_ego_noise, read_speech
from earpoint.calibration.report import CalibrationReport
from earpoint.calibration.screening import screen_takes
from earpoint.errors import EarpointError, warn
from earpoint.heads.microphones import Microphones
from earpoint.heads.responses import Responses, thinned
from earpoint.heads.sides import spans_sides
from earpoint.heads.sofa import is_sofa, refuse_other_formats
from earpoint.methods.contract import Material, Method
from earpoint.methods.registry import DEFAULT_METHOD, method_class, method_options
from earpoint.models.model import Model, as_model
from earpoint.takes.agreement import Suspect
from earpoint.takes.recordings import LabelledInput, Recordings, find_recordings
from earpoint.takes.response_files import as_responses, read_head
from earpoint.takes.take import total_s
from earpoint.util.files import PathLike
from earpoint.util.options import check_seed
from earpoint.util.process import one_blas_thread

CalibrationInput = LabelledInput | Recordings | Responses


def calibrate(
    source: CalibrationInput | None = None,
    *,
    mics: str = "auto",
    method: str | None = None,
    ego_noise: PathLike | Sound | None = None,
    speech: SpeechInput | None = None,
    update: Model | PathLike | None = None,
    channels: tuple[int, int] | None = None,
    positive: str = "left",
    start_s: float = 0.0,
    end_s: float | None = None,
    seed: int = 0,
    on_progress: Callable[[float], object] = lambda _: None,
    **options: Any,
) -> Model:
    """Learn a head.

    Parameters
    ----------
    source
        A SOFA file, `Responses`, a CSV of `file,azimuth_deg`, a folder whose names carry the
        angles, or `(Sound, azimuth_deg)` pairs with audio shaped (samples, 2). Labelled files may
        hold recordings or impulse responses. Without a source, the model holds only `mics`,
        `ego_noise` and `channels`.
    mics
        In place of a source: "head", a bare pair's spacing such as "6cm", "ortf", "xy" or "ms".
    method
        By default "steered".
    ego_noise
        A two-ear recording of the device's own noise alone, which is then not reported: fans,
        servos, its loudspeaker.
    speech
        Dry files, folders or sounds, for a method that renders its training sound.
    update
        A model that goes on learning from `source`. It is left as it is.
    channels
        The left and the right ear, numbered from 1. The model remembers them.
    positive
        "right" if the labels count clockwise.
    start_s, end_s
        Use only this part of every recording.
    on_progress
        Gets each share of the work as it is done.
    **options
        The method's own options.

    Returns
    -------
    Model

    Examples
    --------
    >>> earpoint.calibrate("head.sofa").save("own.earpoint")
    """
    return calibrate_with_report(
        source,
        mics=mics,
        method=method,
        ego_noise=ego_noise,
        speech=speech,
        update=update,
        channels=channels,
        positive=positive,
        start_s=start_s,
        end_s=end_s,
        seed=seed,
        on_progress=on_progress,
        **options,
    )[0]


def calibrate_with_report(
    source: CalibrationInput | None = None,
    *,
    mics: str = "auto",
    method: str | None = None,
    ego_noise: PathLike | Sound | None = None,
    speech: SpeechInput | None = None,
    update: Model | PathLike | None = None,
    channels: tuple[int, int] | None = None,
    positive: str = "left",
    start_s: float = 0.0,
    end_s: float | None = None,
    seed: int = 0,
    on_progress: Callable[[float], object] = lambda _: None,
    **options: Any,
) -> tuple[Model, CalibrationReport]:
    """Do what `calibrate` does, with the same parameters, and say how well that went.

    Returns
    -------
    model : Model
    report : CalibrationReport

    Examples
    --------
    >>> model, report = earpoint.calibrate_with_report("labels.csv")
    >>> report.takes
    7
    """
    check_seed(seed)
    old = None if update is None else as_model(update)
    if channels is None and old is not None:
        channels = old.channels
    method_type, fit = learner(method, old, options)
    for given, used, keyword in (
        (ego_noise, method_type.uses_ego_noise, "ego_noise"),
        (speech, method_type.uses_speech, "speech"),
    ):
        if given is not None and not used:
            raise EarpointError(f"the {method_type.name} method takes no `{keyword}`; leave it out")

    microphones = Microphones.parse(mics)
    if source is None and method_type.name != DEFAULT_METHOD:
        raise EarpointError(f"the {method_type.name} method needs a head's responses or recordings")
    if source is not None and microphones is not None:
        raise EarpointError("responses and recordings show the microphones; leave out `mics`")

    found = None if source is None else find_input(source, positive, ego_noise)
    span = Span.between(start_s, end_s)
    if isinstance(found, Recordings):
        found = found.within(span)
        name, found = found.name, as_responses(found, channels) or found
    elif span != Span():
        raise EarpointError("`start_s` and `end_s` are for recordings; with a head, leave them out")
    else:
        name = "the head" if isinstance(found, Responses) else os.fspath(found or "")
    if speech is not None and isinstance(found, Recordings):
        raise EarpointError(f"{name}: recordings bring their own sound; leave out `speech`")
    material = Material(
        speech=() if speech is None else read_speech(speech, seed),
        ego_noise=None if ego_noise is None else read_ego_noise(ego_noise, channels),
        seed=seed,
        microphones=microphones,
    )
    if found is None:
        report = CalibrationReport(np.empty(0))
    elif isinstance(found, Recordings):
        with one_blas_thread:
            takes, suspects = screen_takes(
                found, channels, material.ego_noise, whole_head=old is None
            )
            material = replace(material, takes=takes)
            on_progress(0.2)
            report = _report_on_takes(fit, material, suspects, old, method_type)
        on_progress(0.45)
    else:
        responses = thinned(read_head(found, channels))
        if old is None and not spans_sides(responses.azimuths_deg):
            raise EarpointError(
                f"{name}: holds responses only from {responses.azimuths_deg[0]:g}° to "
                f"{responses.azimuths_deg[-1]:g}°; a head is learned from left to right"
            )
        material = replace(material, responses=responses)
        report = CalibrationReport(responses.azimuths_deg)
    remembered = None if channels is None else DeviceChannels(*channels)
    with one_blas_thread:
        return Model(fit(material), _origin(name, material, report, old), remembered), report


def find_input(
    source: CalibrationInput, positive: str, ego_noise: PathLike | Sound | None
) -> Recordings | Responses | PathLike:
    """Tell responses from recordings, and read the latter's labels."""
    if isinstance(source, Responses):
        return source
    if isinstance(source, str | os.PathLike):
        refuse_other_formats(source)
        if is_sofa(source):
            return source
    ignore = [] if isinstance(ego_noise, Sound | None) else [Path(ego_noise).resolve()]
    return find_recordings(source, positive, ignore)


def learner(
    method: str | None, old: Model | None, given: dict[str, Any]
) -> tuple[type[Method], Fit]:
    """Return the method's class, and what fits it: afresh, or going on from an old model."""
    if old is None:
        method_type = method_class(method or DEFAULT_METHOD)
        options = method_options(method_type.name, **given)
        return method_type, lambda material: method_type.fit(material, options)
    if given or method not in (None, old.method.name):
        raise EarpointError(
            f"an updated model keeps its method, {old.method.name}, and its options; leave them out"
        )
    if type(old.method).partial_fit is Method.partial_fit:
        raise EarpointError(
            f"a {old.method.name} model cannot be updated, as a perceptron can; calibrate anew"
        )
    return type(old.method), old.method.partial_fit


def _report_on_takes(
    fit: Fit,
    material: Material,
    suspects: list[Suspect],
    old: Model | None,
    method_type: type[Method],
) -> CalibrationReport:
    report = CalibrationReport(
        np.unique([take.azimuth_deg for take in material.takes]),
        len(material.takes),
        sum(total_s(take.active_spans_s) for take in material.takes),
        tuple(suspects),
    )
    # The papers' methods are slow to fit, and take a new direction for a learned one beside it.
    classifies = method_type.name != DEFAULT_METHOD
    if not (decided := decide_held_out(fit, material, old, trials=1 if classifies else 2)):
        return report
    after, *before = decided
    spacing_deg = np.median(np.diff(report.azimuths_deg)) if classifies else 0
    if (error_deg := after.folded.score.l1_deg) > CONFIDENCE_RADIUS_DEG + spacing_deg:
        warn(
            f"the held-out error is large ({error_deg:.0f}°); check the angles, add directions "
            "between them, or record closer to the source or in a quieter room"
        )
    return replace(report, held_out=after, before_update=before[0] if before else None)


def _origin(
    name: str, material: Material, report: CalibrationReport, old: Model | None
) -> dict[str, str]:
    learned = f"{Path(name).name or name}: {report.material}" if name else report.material
    origin = (
        {"calibrated from": learned} if old is None else {**old.origin, "updated from": learned}
    )
    origin.pop("held-out error", None)
    if material.ego_noise is not None:
        origin["ego noise"] = f"{material.ego_noise.duration_s:.1f} s"
    if report.held_out is not None:
        origin["held-out error"] = (
            f"{report.held_out.score.l1_deg:.1f} degrees on average, at directions left out"
        )
    return origin
