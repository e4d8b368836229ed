"""The methods by name. Each is imported on first use, because some need SciPy or numba."""

from pkgutil import resolve_name
from typing import Any

from earpoint.errors import EarpointError
from earpoint.methods.contract import Method
from earpoint.util.options import declared_options

DEFAULT_METHOD = "steered"

# Each method's class, and that of its calibration options, which must be light to import.
_METHODS = {
    "steered": ("steered.method:Steered", "contract:MethodOptions"),
    "peak": ("gcc.method:Peak", "gcc.options:PeakOptions"),
    "fisher": ("gcc.method:Fisher", "gcc.options:GccOptions"),
    "perceptron": ("gcc.method:Perceptron", "gcc.options:PerceptronOptions"),
    "lso": ("auditory.method:Lso", "auditory.options:AuditoryOptions"),
    "mso": ("auditory.method:Mso", "auditory.options:AuditoryOptions"),
    "olives": ("auditory.method:Olives", "auditory.options:OlivesOptions"),
}
METHOD_NAMES = tuple(_METHODS)


def method_class(name: str) -> type[Method]:
    """Return the class that implements a method."""
    if name not in _METHODS:
        raise EarpointError(f"no method is called {name!r}; choose from {', '.join(METHOD_NAMES)}")
    found: type[Method] = resolve_name(f"earpoint.methods.{_METHODS[name][0]}")
    return found


def options_class(name: str) -> type:
    """Return the `MethodOptions` class of a method."""
    found: type = resolve_name(f"earpoint.methods.{_METHODS[name][1]}")
    return found


def method_options(name: str, /, **given: Any) -> Any:
    """Return a method's options, refusing those that it does not have."""
    known = declared_options(options_class(name))
    if unknown := [option for option in given if option not in known]:
        offered = ", ".join(f"`{option}`" for option in known)
        raise EarpointError(
            f"the {name} method has no option `{unknown[0]}`; "
            + (f"it has {offered}" if offered else "leave it out, or choose another method")
        )
    return options_class(name)(**given)
