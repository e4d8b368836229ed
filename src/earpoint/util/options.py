"""Checks of the options that users give."""

from dataclasses import Field
from typing import Any

from earpoint.errors import EarpointError


def check_seed(seed: int) -> None:
    """Refuse a seed that NumPy would, with a message that a user can act on."""
    if seed < 0:
        raise EarpointError(f"the seed must be 0 or more; got {seed}")


def check_choice(option: Field[Any], value: object) -> None:
    """Refuse a value that is not among the option's `metadata["choices"]`, if it has any."""
    choices = option.metadata.get("choices")
    if choices and value not in choices:
        name = option.name.replace("_", "-")
        raise EarpointError(f"{name} must be one of {', '.join(choices)}; got {value!r}")
