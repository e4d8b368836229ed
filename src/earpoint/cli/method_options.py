"""The methods' calibration options as flags, made from their dataclasses."""

import argparse
from dataclasses import Field, fields
from typing import Any, get_args, get_type_hints

from earpoint.methods.auditory.options import AuditoryOptions, OlivesOptions
from earpoint.methods.gcc.options import GccOptions, PeakOptions, PerceptronOptions

# Asking the methods themselves would import SciPy and numba, a second lost on every calibration.
OPTIONS_TYPES: dict[str, type[Any]] = {
    "peak": PeakOptions,
    "fisher": GccOptions,
    "perceptron": PerceptronOptions,
    "lso": AuditoryOptions,
    "mso": AuditoryOptions,
    "olives": OlivesOptions,
}

_PREFIX = "method_option_"
_METAVARS = {int: "N", float: "X", str: "NAME"}


def add_method_options(parser: argparse.ArgumentParser) -> None:
    """Add each option once, in a group named after the methods that have it."""
    owners: dict[str, dict[str, Field[Any]]] = {}
    types: dict[str, Any] = {}
    for method, options_type in OPTIONS_TYPES.items():
        types |= get_type_hints(options_type)
        for option in fields(options_type):
            owners.setdefault(option.name, {})[method] = option

    titles = {name: f"options of --method {', '.join(owners[name])}" for name in owners}
    groups = {title: parser.add_argument_group(title) for title in dict.fromkeys(titles.values())}
    for name, by_method in owners.items():
        value_type = next(iter(get_args(types[name])), types[name])
        # The method checks the value, as its choices may differ from another method's.
        parsing: dict[str, Any] = (
            {"action": argparse.BooleanOptionalAction}
            if value_type is bool
            else {"type": value_type, "metavar": _metavar(value_type, by_method)}
        )
        groups[titles[name]].add_argument(
            f"--{name.replace('_', '-')}",
            dest=_PREFIX + name,
            help=_help(by_method).replace("%", "%%"),
            **parsing,
        )


def given_method_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the options that were typed, by their names in Python."""
    return {
        name.removeprefix(_PREFIX): value
        for name, value in vars(arguments).items()
        if name.startswith(_PREFIX) and value is not None
    }


def _metavar(value_type: type, by_method: dict[str, Field[Any]]) -> str:
    choices = [str(c) for option in by_method.values() for c in option.metadata.get("choices", ())]
    return "|".join(dict.fromkeys(choices)) or _METAVARS[value_type]


def _help(by_method: dict[str, Field[Any]]) -> str:
    first = next(iter(by_method.values()))
    defaults = {method: option.default for method, option in by_method.items()}
    if len(set(defaults.values())) > 1:
        default = ", ".join(f"{value} for {method}" for method, value in defaults.items())
    else:
        default = "" if first.default is None or first.default is False else str(first.default)
    return f"{first.metadata['help']}{f' (default: {default})' if default else ''}"
