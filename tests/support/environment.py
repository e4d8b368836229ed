"""Things that a test needs from outside the checkout."""

import os

import pytest


def require(present, reason):
    """Skip without something; in CI, where everything must run, fail instead."""
    if not present:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
