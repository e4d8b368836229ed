"""Weighted quantiles of many rows at once. NumPy's own loops over the rows in Python."""

import numpy as np

from earpoint.util.arrays import Floats, Integers


def quantile_index(values: Floats, weights: Floats, share: float) -> tuple[Integers, Integers]:
    """Index the least value of each row that has `share` of the row's weight at or below it."""
    order, rows = values.argsort(axis=1), np.arange(len(values))
    reached = np.take_along_axis(weights, order, axis=1).cumsum(axis=1)
    return rows, order[rows, (reached >= share * reached[:, -1:]).argmax(axis=1)]
