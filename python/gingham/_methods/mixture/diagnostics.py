"""Outlying rows, which would distort a Gaussian model."""

import math

import numpy as np
from numpy.typing import NDArray

from gingham._data.names import Names
from gingham._data.values import Floats
from gingham._util.wording import counted, listed

# Fewer rows than this cannot be a component of their own.
_LEAST_SIZE = 5
_OUTLIER_RATIO = 4.0
# A smaller table says too little of what is usual in it.
_LEAST_ROWS = 20


def find_outliers(values: Floats) -> NDArray[np.bool_]:
    """Rows too few for a component, and much farther out than both the rest and chance."""
    n_rows, width = values.shape
    if n_rows < _LEAST_ROWS or not width:
        return np.zeros(n_rows, bool)
    scale = np.nanstd(values, axis=0)
    standard = (values - np.nanmean(values, axis=0)) / np.where(scale > 0, scale, 1)
    squares = np.nansum(standard**2, axis=1)
    # Laurent and Massart's bound on a chi-square, at one table in a thousand.
    log_odds = math.log(1000 * n_rows)
    by_chance = width + 2 * math.sqrt(width * log_odds) + 2 * log_odds
    return np.asarray(squares > max(by_chance, _OUTLIER_RATIO * np.sort(squares)[-_LEAST_SIZE]))


def describe_outliers(names: Names) -> str:
    return f"{counted(len(names), 'row')} lying far from all the others ({listed(list(names))})"
