"""Tells counts and intensities from other numbers, and one scale of values from another."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from gingham._data.values import MAX_SCALE, Floats, Values, stored

_LEAST_ROWS, _MAX_CELLS = 32, 1 << 15
# So many rows seldom miss a kind of sample with much larger or smaller values than the others.
_MANY_ROWS = 1000
# New rows are on another scale once they are this many times larger or smaller.
_RATIO = 4
# Fewer new values than this could all be outliers.
_LEAST_VALUES = 20


def is_skewed(least: float, count: float, total: float, squares: float) -> bool:
    """Whether no value is below 0 and their deviation exceeds their mean, as with counts."""
    return least >= 0 and count > 0 and squares / count > 2 * (total / count) ** 2


def sample_rows(values: Values, least: int = _LEAST_ROWS) -> Values:
    """Evenly spaced rows, few enough to judge at no cost worth counting."""
    per_row = max(1, stored(values).size // values.shape[0])
    return values[:: -(-values.shape[0] // max(least, _MAX_CELLS // per_row))]


class Magnitudes(NamedTuple):
    """How large a matrix's values are, leaving out zeros and judged on some of its rows."""

    # The least, the median and the greatest of the rows' largest values.
    peaks: list[float]
    mean: float
    are_whole: bool
    # Values that are all of one size show no scale, and count as one.
    n_values: int

    @classmethod
    def of(cls, values: Values) -> Self:
        sizes = np.abs(stored(sample_rows(values)), dtype=np.float64)
        sizes = np.minimum(sizes[sizes > 0], MAX_SCALE)
        peaks = _find_peaks(sample_rows(values, _MANY_ROWS))
        if not (sizes.size and (peaks > 0).any()):
            return cls([], 0.0, True, 0)
        span = np.quantile(np.minimum(peaks[peaks > 0], MAX_SCALE), [0, 0.5, 1]).tolist()
        is_constant = sizes.min() == span[2]
        return cls(
            span,
            float(sizes.mean()),
            bool(np.mean(sizes % 1 == 0) > 0.99),
            1 if is_constant else sizes.size,
        )

    @classmethod
    def join(cls, parts: Iterable[Magnitudes]) -> Self:
        """Those of a matrix, from those of its blocks of rows."""
        if not (known := [part for part in parts if part.n_values]):
            return cls([], 0.0, True, 0)
        least, usual, greatest = zip(*(part.peaks for part in known), strict=True)
        counts = [part.n_values for part in known]
        return cls(
            [min(least), float(np.median(usual)), max(greatest)],
            float(np.average([part.mean for part in known], weights=counts)),
            all(part.are_whole for part in known),
            sum(counts) if max(counts) > 1 else 1,
        )

    def check_new(self, new: Magnitudes, *, allows_for_depth: bool) -> None:
        """Refuse ``new`` values that are plainly on another scale than these."""
        if min(self.n_values, new.n_values) < _LEAST_VALUES:
            return
        (least, usual, greatest), peak = self.peaks, new.peaks[1]
        if allows_for_depth:
            # Logarithms shrink a row's largest values towards its others. Normalising does not.
            is_other = self.are_whole != new.are_whole
            is_other &= _differ(usual / self.mean, peak / new.mean, _RATIO / 2)
        else:
            is_other = not least / _RATIO <= peak <= greatest * _RATIO
            is_other |= not least <= peak <= greatest and _differ(self.mean, new.mean, _RATIO)
        if is_other:
            raise ValueError(
                f"the new values are on another scale than the fitted ones: a usual row has "
                f"{new._describe()}, against {self._describe()}; prepare them as the fitted data "
                "were, such as with or without logarithms"
            )

    def _describe(self) -> str:
        kind = "whole numbers" if self.are_whole else "values"
        return f"{kind} up to {self.peaks[1]:.3g}"


def _differ(one: float, other: float, ratio: float) -> bool:
    return max(one, other) > ratio * min(one, other)


def _find_peaks(values: Values) -> Floats:
    """Each row's largest magnitude. Rows that store nothing may be left out."""
    if isinstance(values, np.ndarray):
        ends = (extreme.reduce(values, axis=1) for extreme in (np.fmin, np.fmax))
    else:
        starts = np.unique(values.indptr)[:-1]
        ends = (extreme.reduceat(values.data, starts) for extreme in (np.fmin, np.fmax))
    return np.asarray(np.abs([*ends], dtype=np.float64).max(axis=0))
