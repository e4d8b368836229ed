"""Options that are declared once, from which come their checks, keywords, help and flags."""

import inspect
import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import cache, wraps
from numbers import Integral, Real
from typing import Any, ParamSpec, TypeVar, get_args, get_type_hints

from earpoint.errors import EarpointError

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")


@dataclass(frozen=True)
class Option:
    """Declares a field of a TypedDict or a dataclass, as `Annotated[type, Option(...)]`.

    Attributes
    ----------
    default
        For a TypedDict. A dataclass gives its own.
    bounds
        The least and the greatest value. A number without any must be finite.
    flag
        The flag and its placeholder, where they do not follow from the name and the type.
    """

    help: str
    default: Any = None
    choices: Collection[str] = ()
    bounds: tuple[float, float] | None = None
    flag: tuple[str, str] | None = None
    annotation: Any = None

    @property
    def value_type(self) -> Any:
        """The type of a value other than None."""
        return next(iter(get_args(self.annotation)), self.annotation)

    def checked(self, name: str, value: Any) -> Any:
        """Return a value in the option's own type, or refuse it."""
        if value is None and isinstance(None, self.annotation):
            return None
        if self.choices and value not in self.choices:
            raise EarpointError(f"`{name}` must be one of {', '.join(self.choices)}; got {value!r}")
        if self.value_type not in (int, float):
            return value
        kind, wanted = (
            (Integral, "a whole number") if self.value_type is int else (Real, "a number")
        )
        if not (isinstance(value, kind) and (self.bounds or math.isfinite(value))):
            raise EarpointError(f"`{name}` must be {wanted}; got {value!r}")
        least, most = self.bounds or (-math.inf, math.inf)
        if not least <= float(value) <= most:
            span = f"lie from {least:g} to {most:g}" if most < math.inf else f"be {least:g} or more"
            raise EarpointError(f"`{name}` must {span}; got {value}")
        return self.value_type(value)


@cache
def declared_options(options_type: type) -> dict[str, Option]:
    """Return a class's options by name, each with its default and its annotation filled in."""
    options = {}
    for name, hint in get_type_hints(options_type, include_extras=True).items():
        annotation, option = get_args(hint)
        default = getattr(options_type, name, option.default)
        options[name] = replace(option, default=default, annotation=annotation)
    return options


def settle_options(options_type: type, given: Mapping[str, Any]) -> Any:
    """Return a dict of every option of a class: checked where it is given, or else its default."""
    return {
        name: option.checked(name, given.get(name, option.default))
        for name, option in declared_options(options_type).items()
    }


def shows_options(
    options_type: type,
) -> Callable[[Callable[Arguments, Returned]], Callable[Arguments, Returned]]:
    """Put each option in place of `**options`, in a function's signature and its docstring."""

    def decorate(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
        options, signature = declared_options(options_type), inspect.signature(function)
        *named, rest = signature.parameters.values()
        named += [
            rest.replace(
                name=name, kind=rest.KEYWORD_ONLY, default=o.default, annotation=o.annotation
            )
            for name, o in options.items()
        ]
        known = {parameter.name for parameter in named}

        @wraps(function)
        def checked(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Returned:
            if unknown := sorted(keywords.keys() - known):
                raise TypeError(
                    f"{function.__qualname__}() got an unexpected keyword argument {unknown[0]!r}; "
                    f"it takes {', '.join(sorted(known - {'self'}))}"
                )
            return function(*arguments, **keywords)

        entries = [f"{name}\n    {o.help[0].upper()}{o.help[1:]}." for name, o in options.items()]
        checked.__doc__ = (inspect.getdoc(function) or "").replace("**options", "\n".join(entries))
        vars(checked)["__signature__"] = signature.replace(parameters=named)
        return checked

    return decorate


def check_seed(seed: int) -> None:
    """Refuse a seed that NumPy would, with a message that a user can act on."""
    if seed < 0:
        raise EarpointError(f"`seed` must be 0 or more; got {seed}")
