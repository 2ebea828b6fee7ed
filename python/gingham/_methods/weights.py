"""Weights for a method that has none of its own: how each feature correlates with an activity."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from gingham._data.values import Floats, Values, stored

_CELLS_AT_ONCE = 1 << 16


class Moments(NamedTuple):
    """Sums over the known cells of each column. Those of blocks of rows add up."""

    # Of 1, the activities and their squares.
    known: Floats
    # Of the values, and the values times the activities.
    products: Floats
    squares: Floats

    def add(self, other: Moments) -> Moments:
        return Moments(*(ours + theirs for ours, theirs in zip(self, other, strict=True)))

    def correlate(self) -> Floats:
        """A row for each activity. It is 0 where the feature or the activity is constant."""
        counts = np.maximum(self.known[:1], 1)
        levels, level_squares = np.split(self.known[1:] / counts, 2)
        means, squares = self.products[:1] / counts, self.squares / counts
        covariances = self.products[1:] / counts - levels * means
        deviations = _deviation(level_squares, levels) * _deviation(squares, means)
        return np.asarray((covariances / deviations).clip(-1, 1))


def sum_moments(
    values: Values, activities: Floats, centre: float | Floats = 0.0, are_counts: bool = False
) -> Moments:
    """``activities`` has a column for each. Dense values are measured from a ``centre``."""
    n_rows, n_columns = values.shape
    terms = np.hstack([np.ones((n_rows, 1)), activities, activities**2])
    n_linear = 1 + activities.shape[1]
    known = np.repeat(terms.sum(axis=0)[:, None], n_columns, axis=1)
    products, squares = np.zeros((n_linear, n_columns)), np.zeros(n_columns)
    # A sparse step also costs a pass over the columns.
    n_at_once = max(_CELLS_AT_ONCE, 16 * n_columns) * n_rows // max(1, stored(values).size)
    for start in range(0, n_rows, n_at_once):
        cells, own = (
            values[start : start + n_at_once].astype(np.float64),
            terms[start : start + n_at_once],
        )
        if are_counts:
            _take_root_shares(cells)
        elif isinstance(cells, np.ndarray):
            cells -= centre
        if (is_missing := np.isnan(stored(cells))).any():
            stored(cells)[is_missing] = 0
            holes = cells.copy()
            stored(holes)[...] = is_missing
            known -= own.T @ holes
        products += own[:, :n_linear].T @ cells
        if isinstance(cells, np.ndarray):
            squares += np.einsum("ij,ij->j", cells, cells)
        else:
            squares += np.bincount(cells.indices, cells.data**2, n_columns)
    return Moments(known, products, squares)


def _take_root_shares(counts: Any) -> None:
    """Allow for each row's depth. The root keeps a few large counts from ruling a correlation."""
    cells = stored(counts)
    if isinstance(counts, np.ndarray):
        totals = np.nansum(counts, axis=1, keepdims=True)
    else:
        rows = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
        totals = np.bincount(rows, np.nan_to_num(cells))[rows]
    cells /= np.where(totals > 0, totals, 1)
    np.sqrt(cells, out=cells)


def _deviation(mean_squares: Floats, means: Floats) -> Floats:
    variances = mean_squares - means**2
    return np.sqrt(np.where(variances > 1e-12 * mean_squares, np.abs(variances), np.inf))
