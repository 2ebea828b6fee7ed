"""A matrix's values as pictures show them."""

from __future__ import annotations

import math
from typing import Any, Literal, TypeAlias

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import Normalize
from numpy.typing import NDArray
from scipy import sparse

from gingham._data.kinds import is_skewed, sample_rows
from gingham._data.names import may_be_same
from gingham._data.preprocess import preprocess
from gingham._data.values import MAX_SCALE, Floats, Values, stored
from gingham._results.biclusters import Bicluster
from gingham._results.record import Record, read_fitted
from gingham._util.errors import DataWarning, muting, warn
from gingham._util.parameters import check_flag, is_auto
from gingham._util.types import MatrixLike
from gingham.plot._order import Positions, sample_others, subsample

Standardize: TypeAlias = bool | Literal["auto"]

_CELLS_AT_ONCE = 1 << 22
_Z_REACH = 2.5
_FEW_CATEGORIES = 0.1


class ScaledMatrix:
    """The values of the matrix that a result came from, with a scale of colours for them."""

    def __init__(self, X: MatrixLike, record: Record, standardize: Standardize = "auto") -> None:
        matrix = read_fitted(record, X)
        expected = len(record.rows.names), len(record.columns.names)
        if matrix.shape != expected:
            hint = "transpose it" if matrix.shape == expected[::-1] else "give the fitted matrix"
            raise ValueError(f"X has the shape {matrix.shape}, but the result {expected}; {hint}")
        for ours, theirs in zip(
            (matrix.row_names, matrix.column_names),
            (record.rows.names, record.columns.names),
            strict=True,
        ):
            if not may_be_same(ours, theirs):
                raise ValueError("X and the result differ in their names, or in the order of them")
        self.values, kind = _clip(matrix.values), "value"
        is_binary = np.isin(stored(sample_rows(self.values)), (0, 1)).all()
        types = record.origin.fitted.get("column_types", [])
        # The numbers of levels are not amounts, and have no logarithms.
        if (
            types.count("categorical") + types.count("ordinal")
            > _FEW_CATEGORIES * self.values.shape[1]
        ):
            standardize = not is_binary if is_auto(standardize) else standardize
        elif is_auto(standardize) and not is_binary and _has_long_tail(self.values):
            self.values, kind = _take_logs(self.values)
            standardize = True
        self.shape = matrix.shape
        self._centres, self._scales = np.zeros(self.shape[1]), np.ones(self.shape[1])

        centres, scales = _describe_columns(self.values)
        if is_auto(standardize):
            standardize = isinstance(self.values, np.ndarray) and _differ(centres, scales)
            standardize = standardize and not is_binary
        if check_flag("standardize", standardize):
            self._centres, self._scales = centres, np.where(scales > 0, scales, 1)
        self.label = (
            kind if not standardize else "z-score" if kind == "value" else f"z-score of {kind}"
        )

        sample = self._sample()
        is_signed = sample.min() < 0 < sample.max()
        if is_signed:
            reach = (
                _Z_REACH if standardize else float(np.quantile(np.abs(sample[sample != 0]), 0.99))
            )
            self.norm = Normalize(-reach, reach)
        else:
            # Most cells of a sparse matrix are zeros, which would set both ends.
            filled = stored(self.values)[:100_000] if sparse.issparse(self.values) else sample
            low, high = (
                np.quantile(sample, 0.01),
                np.nanquantile(np.append(filled * 1.0, sample.min()), 0.99),
            )
            self.norm = Normalize(low, high if high > low else max(sample.max(), low + 1))
        self.colours = colormaps["RdBu_r" if is_signed else "Reds"].with_extremes(bad="#c8c8c8")

    def take(self, rows: Positions, columns: Positions) -> Floats:
        cells = self._block(rows, columns)
        dense = cells if isinstance(cells, np.ndarray) else cells.toarray()
        return np.asarray((dense - self._centres[columns]) / self._scales[columns])

    def pool(self, rows: Positions, columns: Positions, shape: tuple[int, int]) -> Floats:
        """Some cells, with known neighbours averaged until they fit in ``shape``."""
        down, across = _bins(len(rows), shape[0]), _bins(len(columns), shape[1]).T
        scaled = sparse.diags_array(1 / self._scales[columns]) @ across
        shifts = sparse.diags_array(self._centres[columns]) @ scaled
        sums = -np.outer(down.sum(axis=1), shifts.sum(axis=0))
        counts = np.outer(down.sum(axis=1), across.sum(axis=0))
        step = (
            max(1, _CELLS_AT_ONCE // len(columns))
            if isinstance(self.values, np.ndarray)
            else len(rows)
        )
        for start in range(0, len(rows), step):
            cells = self._block(rows[start : start + step], columns).astype(np.float64)
            part = down[:, start : start + step]
            if np.isnan(stored(cells)).any():
                holes = cells.copy()
                stored(holes)[...] = np.isnan(stored(cells))
                np.nan_to_num(stored(cells), copy=False)
                sums += part @ holes @ shifts
                counts -= part @ holes @ across
            sums += part @ cells @ scaled
        return np.asarray(sums / np.where(counts > 0, counts, np.nan))

    def arrange(self, bicluster: Bicluster) -> tuple[list[Positions], list[Positions]]:
        """For the rows and for the columns: the members in a telling order, and some others."""
        rows, columns, signs = bicluster.rows, bicluster.columns, bicluster.column_signs
        if len(rows) and len(columns):
            columns = columns[np.lexsort((-self.pool(rows, columns, (1, len(columns)))[0], -signs))]
        others = sample_others(rows, self.shape[0], 0.5)
        return (
            [self.rank(rows, bicluster), self.rank(others, bicluster)],
            [columns, sample_others(columns, self.shape[1], 0.3)],
        )

    def rank(self, rows: Positions, bicluster: Bicluster) -> Positions:
        """The ``rows``, from the one that goes furthest in the bicluster's direction."""
        levels, is_down = np.zeros(len(rows)), bicluster.column_signs < 0
        for sign, columns in ((-1, bicluster.columns[~is_down]), (1, bicluster.columns[is_down])):
            if len(rows) and len(columns):
                levels += sign * self.pool(rows, columns, (len(rows), 1))[:, 0]
        return rows[np.argsort(levels, kind="stable")]

    def _block(self, rows: Positions, columns: Positions) -> Values:
        if isinstance(self.values, np.ndarray):
            return self.values[np.ix_(rows, columns)]
        return self.values[rows][:, columns]

    def _sample(self) -> Floats:
        rows, columns = (subsample(np.arange(side), 500) for side in self.shape)
        cells = self.take(rows, columns)
        return np.zeros(1) if np.isnan(cells).all() else cells[~np.isnan(cells)]


def _clip(values: Values) -> Values:
    """Scales of colours and of axes come from squares and differences, which must be finite."""
    cells = stored(values)
    if cells.dtype != np.float64 or not ((cells > MAX_SCALE).any() or (cells < -MAX_SCALE).any()):
        return values
    warn(DataWarning, f"cells larger than {MAX_SCALE:g} are drawn as if they were that large")
    clipped = values.copy()
    stored(clipped)[...] = cells.clip(-MAX_SCALE, MAX_SCALE)
    return clipped


def _has_long_tail(values: Values) -> bool:
    """As counts and intensities have. On their own scale, a few large cells take all the colour."""
    if (stored(values) < 0).any():
        return False
    sample = sample_rows(values)
    cells = np.nan_to_num(stored(sample).astype(np.float64))
    return is_skewed(0, math.prod(sample.shape), cells.sum(), np.square(cells).sum())


def _take_logs(values: Values) -> tuple[Values, str]:
    sample = stored(sample_rows(values))
    are_counts = not (sample % 1 > 0).any() and (sparse.issparse(values) or (sample == 0).any())
    with muting(DataWarning):
        logs = preprocess(values, library_size="median" if are_counts else None, log=True)
    return logs.values, "log counts" if are_counts else "log values"


def _bins(length: int, n_bins: int) -> sparse.csc_array[Any]:
    """A one where a position falls in a bin."""
    bins = np.arange(length) * min(length, n_bins) // length
    return sparse.csc_array((np.ones(length), bins, np.arange(length + 1)))


def _describe_columns(values: Values) -> tuple[Floats, Floats]:
    """The mean and the standard deviation of each column, judged on some of the rows."""
    n_rows, n_columns = values.shape
    if not isinstance(values, np.ndarray):
        known = np.nan_to_num(values.data.astype(np.float64))
        means, squares = (np.bincount(values.indices, known**n, n_columns) / n_rows for n in (1, 2))
        return means, np.sqrt(np.maximum(squares - means**2, 0))
    rows = subsample(np.arange(n_rows), max(200, _CELLS_AT_ONCE // n_columns))
    cells = np.ma.masked_invalid(values[rows].astype(np.float64))
    return np.ma.filled(cells.mean(axis=0), 0), np.ma.filled(cells.std(axis=0), 0)


def _differ(centres: NDArray[Any], scales: NDArray[Any]) -> bool:
    """Whether one scale of colours would show little but how the columns differ."""
    narrow, usual, wide = np.quantile(scales, [0.1, 0.5, 0.9])
    return bool(wide > 4 * narrow or max(centres.std(), abs(np.median(centres))) > usual)
