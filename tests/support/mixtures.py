"""Measures of how well a source was separated."""

import numpy as np


def level_db(audio):
    return 10 * np.log10(np.mean(np.square(np.abs(audio), dtype=float)) + 1e-30)


def share_db(heard, wanted):
    """The wanted signal over all that differs from it."""
    return level_db(wanted) - level_db(heard - wanted)
