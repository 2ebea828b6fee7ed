"""Tells counts and intensities from other numbers, and one scale of values from another."""

from __future__ import annotations

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from gingham._data.values import MAX_SCALE, Values, stored

_MAX_ROWS, _MAX_CELLS = 1000, 1 << 20
# New rows are on another scale once the usual one lies this many times beyond the fitted ones.
_RATIO = 4
# Fewer new values than this could all be outliers.
_LEAST_VALUES = 20


def is_skewed(least: float, count: float, total: float, squares: float) -> bool:
    """Whether no value is below 0 and their deviation exceeds their mean, as with counts."""
    return least >= 0 and count > 0 and squares / count > 2 * (total / count) ** 2


def sample_rows(values: Values) -> Values:
    """Evenly spaced rows, few enough to judge at no cost worth counting."""
    per_row = max(1, stored(values).size // values.shape[0])
    return values[:: -(-values.shape[0] // min(_MAX_ROWS, _MAX_CELLS // per_row + 1))]


class Magnitudes(NamedTuple):
    """How large a matrix's values are. Each list has the least, the usual and the greatest row."""

    # The mean size of a row's values that are not 0, and the largest.
    means: list[float]
    peaks: list[float]
    whole_share: float
    n_values: int

    @classmethod
    def of(cls, values: Values) -> Self:
        sizes = sparse.csr_array(sample_rows(values).astype(np.float64))
        sizes.data = np.minimum(np.abs(np.nan_to_num(sizes.data)), MAX_SCALE)
        sizes.eliminate_zeros()
        if not sizes.nnz:
            return cls([], [], 1.0, 0)
        starts, cells = np.unique(sizes.indptr), sizes.data
        means = np.add.reduceat(cells, starts[:-1]) / np.diff(starts)
        peaks = np.maximum.reduceat(cells, starts[:-1])
        means, peaks = (np.quantile(each, [0, 0.5, 1]) for each in (means, peaks))
        return cls(means.tolist(), peaks.tolist(), float(np.mean(cells % 1 == 0)), len(cells))

    def check_new(self, values: Values, *, allows_for_depth: bool) -> None:
        """Refuse ``values`` that are plainly on another scale than these."""
        new = Magnitudes.of(values)
        if not self.n_values or new.n_values < _LEAST_VALUES:
            return
        if allows_for_depth:
            # Logarithms shrink a row's largest values towards its others. Normalising does not.
            ours, theirs = (each.peaks[1] / each.means[1] for each in (self, new))
            is_other = max(ours / theirs, theirs / ours) > _RATIO / 2
            is_other &= (self.whole_share > 0.99) != (new.whole_share > 0.99)
        else:
            pairs = (self.means, new.means), (self.peaks, new.peaks)
            is_other = any(not old[0] / _RATIO <= now[1] <= old[2] * _RATIO for old, now in pairs)
        if is_other:
            raise ValueError(
                f"the new values are on another scale than the fitted ones: a usual row has "
                f"{new._describe()}, against {self._describe()}; prepare them as the fitted data "
                "were, such as with or without logarithms"
            )

    def _describe(self) -> str:
        kind = "whole numbers" if self.whole_share == 1 else "values"
        return f"{kind} up to {self.peaks[1]:.3g}"
