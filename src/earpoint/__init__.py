"""Earpoint tells where a sound comes from, using two microphones.

Azimuth is in degrees in (-180, 180]: 0 is ahead and positive is left. Audio is (samples, 2),
left ear first. Beside these names, only `angles`, `auditory` and the modules that a subpackage's
`__all__` lists are public.
"""

import re
from importlib import import_module
from pathlib import Path

__version__ = "0.4.0"

# The stub beside this file declares the public names, and each is imported on first use.
_STUB = Path(__file__).with_suffix(".pyi").read_text(encoding="utf-8")
_MODULES = {name: module for module, name in re.findall(r"from (\S+) import \(?\s*(\w+)", _STUB)}
__all__ = list(_MODULES)


def __getattr__(name: str) -> object:
    if name == "auditory":
        return import_module("earpoint.auditory")
    if name not in _MODULES:
        raise AttributeError(f"module 'earpoint' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return __all__
