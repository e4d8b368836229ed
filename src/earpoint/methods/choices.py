"""Calibration options that take one of a few values."""

from dataclasses import Field
from typing import Any

from earpoint.errors import EarpointError


def check_choice(option: Field[Any], value: object) -> None:
    """Refuse a value that is not among the option's `metadata["choices"]`, if it has any."""
    choices = option.metadata.get("choices")
    if choices and value not in choices:
        name = option.name.replace("_", "-")
        raise EarpointError(f"{name} must be one of {', '.join(choices)}; got {value!r}")
