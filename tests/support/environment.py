"""Things that a test needs from outside the checkout."""

import os
from pathlib import Path

import pytest

# Resolved now, as tests change their working folder.
DATA = Path(os.environ.get("EARPOINT_DATA") or "data").resolve()


def require(present, reason):
    """Skip without something; in CI, where everything must run, fail instead."""
    if not present:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
