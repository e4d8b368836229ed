"""Fixtures that every test folder may use."""

from pathlib import Path

import pytest
from support.environment import require

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def data():
    """The folder of measured heads, rooms and sounds."""
    require((SHARED / "data").is_dir(), "the measured data in ../shared is absent")
    return SHARED / "data"
