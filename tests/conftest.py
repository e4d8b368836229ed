"""Fixtures that every test folder may use."""

import signal

import pytest
from support.environment import DATA, require


def pytest_configure():
    # A shell's background job ignores Ctrl-C, and an ignored signal stays so in every child.
    # One that is handled starts out at its default there, as it does for a user at a terminal.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def data():
    """The folder of measured heads, rooms and sounds."""
    require(DATA.is_dir(), f"no measured data in {DATA}; set EARPOINT_DATA (docs/data.md)")
    return DATA


@pytest.fixture
def small_blocks(monkeypatch):
    """Read a few seconds at a time, so that a short sound shows whether memory grows."""
    for module in ("inputs", "sndfile"):
        monkeypatch.setattr(f"earpoint.audio.{module}.SAMPLES_PER_BLOCK", 2**18)
