"""Compiling with numba. Import this from a module of kernels only, as numba is slow to load."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(**options: Any) -> Callable[[Function], Function]:
    """Return `numba.njit` with these options, caching the machine code wherever it can."""

    def decorate(function: Function) -> Function:
        try:
            return cast(Function, numba.njit(cache=True, **options)(function))
        except RuntimeError:  # Neither the package's folder nor a home folder can be written.
            return cast(Function, numba.njit(**options)(function))

    return decorate
