"""Weights for a method that has none of its own: how each feature correlates with an activity."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gingham import _core
from gingham._data.values import Floats, Values
from gingham._runtime.cells import to_cells


class Moments(NamedTuple):
    """Sums over the known cells of each column. Those of blocks of rows add up."""

    # Of 1 and the activities, and then of the squares of those.
    known: Floats
    # Of the values, and the values times the activities.
    products: Floats
    squares: Floats

    def add(self, other: Moments) -> Moments:
        return Moments(*(ours + theirs for ours, theirs in zip(self, other, strict=True)))

    def correlate(self) -> Floats:
        """A row for each activity. It is 0 where the feature or the activity is constant."""
        counts = np.maximum(self.known[:1], 1)
        levels, level_squares = (half[1:] for half in np.split(self.known / counts, 2))
        means, squares = self.products[:1] / counts, self.squares / counts
        covariances = self.products[1:] / counts - levels * means
        deviations = _deviation(level_squares, levels) * _deviation(squares, means)
        return np.asarray((covariances / deviations).clip(-1, 1))


def sum_moments(
    cells: _core.Cells, activities: Floats, centres: Floats | None, runner: _core.Runner
) -> Moments:
    """``activities`` has a column for each. Dense cells are measured from their ``centres``.

    Without any, the cells are counts, and each stands as the root of its share of its row.
    """
    terms = np.hstack([np.ones((len(activities), 1)), activities])
    sums, missing = cells.moments(terms, centres, runner)
    known = np.append(terms.sum(axis=0), np.einsum("ij,ij->j", terms, terms))[:, None]
    known = known - (np.zeros(len(sums)) if missing is None else missing.T)
    return Moments(known, sums.T[1:], sums.T[0])


def correlate(values: Values, activities: Floats, centres: Floats, runner: _core.Runner) -> Floats:
    return sum_moments(to_cells(values, runner), activities, centres, runner).correlate()


def _deviation(mean_squares: Floats, means: Floats) -> Floats:
    variances = mean_squares - means**2
    return np.sqrt(np.where(variances > 1e-12 * mean_squares, np.abs(variances), np.inf))
