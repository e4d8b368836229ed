"""The methods by name. Each is imported on first use, because some need SciPy or numba."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from earpoint.errors import EarpointError

if TYPE_CHECKING:
    from earpoint.methods.contract import Method

DEFAULT_METHOD = "steered"

_CLASS_PATHS = {
    "steered": "earpoint.methods.steered.method:Steered",
    "peak": "earpoint.methods.gcc.method:Peak",
    "fisher": "earpoint.methods.gcc.method:Fisher",
    "perceptron": "earpoint.methods.gcc.method:Perceptron",
    "lso": "earpoint.methods.auditory.method:Lso",
    "mso": "earpoint.methods.auditory.method:Mso",
    "olives": "earpoint.methods.auditory.method:Olives",
}
METHOD_NAMES = tuple(_CLASS_PATHS)


def method_class(name: str) -> "type[Method]":
    """Return the class that implements a method."""
    if name not in _CLASS_PATHS:
        raise EarpointError(f"no method is called {name!r}; choose from {', '.join(METHOD_NAMES)}")
    found: type[Method] = resolve_name(_CLASS_PATHS[name])
    return found
