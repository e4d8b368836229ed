"""Earpoint tells where a sound comes from, using two microphones on a head.

Azimuth is in degrees in (-180, 180]: 0 is ahead and positive is left. Audio is (samples, 2),
left ear first.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from earpoint.errors import EarpointError, EarpointWarning

__version__ = "0.1.0"

# Each name is imported on first use, so that `import earpoint` costs nothing.
_MODULES = {
    "Estimate": "tracking.estimates",
    "Evidence": "tracking.estimates",
    "Model": "models.model",
    "Responses": "heads.responses",
    "Result": "locating.result",
    "Sound": "audio.sound",
    "Source": "tracking.estimates",
    "Stream": "models.stream",
    "calibrate": "calibration.calibrate",
    "calibrate_with_report": "calibration.calibrate",
    "evaluate": "evaluation.evaluate",
    "load": "models.model",
    "locate": "locating.locate",
    "locate_many": "locating.batch",
    "read_ears": "audio.files",
    "read_mono": "audio.files",
    "read_sofa": "heads.sofa",
    "render": "rendering.scene",
    "render_file": "rendering.files",
    "sphere_responses": "heads.sphere",
}

__all__ = ["EarpointError", "EarpointWarning", *_MODULES]

if TYPE_CHECKING:
    from earpoint.audio.files import read_ears as read_ears
    from earpoint.audio.files import read_mono as read_mono
    from earpoint.audio.sound import Sound as Sound
    from earpoint.calibration.calibrate import calibrate as calibrate
    from earpoint.calibration.calibrate import calibrate_with_report as calibrate_with_report
    from earpoint.evaluation.evaluate import evaluate as evaluate
    from earpoint.heads.responses import Responses as Responses
    from earpoint.heads.sofa import read_sofa as read_sofa
    from earpoint.heads.sphere import sphere_responses as sphere_responses
    from earpoint.locating.batch import locate_many as locate_many
    from earpoint.locating.locate import locate as locate
    from earpoint.locating.result import Result as Result
    from earpoint.models.model import Model as Model
    from earpoint.models.model import load as load
    from earpoint.models.stream import Stream as Stream
    from earpoint.rendering.files import render_file as render_file
    from earpoint.rendering.scene import render as render
    from earpoint.tracking.estimates import Estimate as Estimate
    from earpoint.tracking.estimates import Evidence as Evidence
    from earpoint.tracking.estimates import Source as Source
else:

    def __getattr__(name: str) -> object:
        if name == "auditory":
            return import_module("earpoint.auditory")
        if name not in _MODULES:
            raise AttributeError(f"module 'earpoint' has no attribute {name!r}")
        return getattr(import_module(f"earpoint.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
