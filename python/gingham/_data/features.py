"""Puts the columns of new rows in the order of a fit, by their names."""

from collections import Counter
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gingham._data.lazy import LazyMatrix
from gingham._data.matrix import Matrix
from gingham._data.names import Names, are_positions, as_names, find_names
from gingham._data.values import Values
from gingham._util.errors import DataWarning, LimitError, warn
from gingham._util.wording import counted, listed

# With fewer of the fitted features than this share, the two matrices are not of the same kind.
_LEAST_SHARE = 0.1
_MAX_MISSING_CELLS = 1 << 28


def locate_features(names: Names, fitted: Names) -> NDArray[np.intp]:
    """The position among ``names`` of each fitted feature, or -1. Repeats match in their order."""
    if are_positions(names) or are_positions(fitted) or names.equals(fitted):
        if len(names) != len(fitted):
            raise ValueError(
                f"X has {counted(len(names), 'feature')} and the fit had {len(fitted):,}; to match "
                "them by name, both need names"
            )
        return np.arange(len(fitted))
    return find_names(_number_repeats(names), _number_repeats(fitted))


def match_features(matrix: Matrix, fitted: Names) -> Matrix:
    """The matrix with just the ``fitted`` columns. Those that it lacks are missing."""
    places = _check_features(matrix.column_names, fitted, _are_baskets(matrix.values))
    return Matrix(take_features(matrix.values, places), matrix.row_names, fitted)


def match_lazily(matrix: LazyMatrix, fitted: Names) -> LazyMatrix:
    """As ``match_features``, but each block is matched when it is read."""
    places = _check_features(matrix.column_names, fitted, _are_baskets(matrix.values._meta))
    return replace(matrix, column_names=fitted, places=places)


def take_features(values: Values, places: NDArray[np.intp]) -> Values:
    """The columns at these ``places``, and a blank one for each -1."""
    if not np.array_equal(places, np.arange(values.shape[1])):
        values = values[:, np.maximum(places, 0)]
    if (is_absent := places < 0).any():
        return _blank(values, is_absent, is_missing=not _are_baskets(values))
    return values


def _are_baskets(values: Values) -> bool:
    """Baskets name only the items that somebody took, so the others are known to be absent."""
    return sparse.issparse(values) and values.dtype == bool


def _check_features(names: Names, fitted: Names, are_baskets: bool) -> NDArray[np.intp]:
    places = locate_features(names, fitted)
    is_absent = places < 0
    if is_absent.all() or (is_absent.mean() > 1 - _LEAST_SHARE and not are_baskets):
        raise ValueError(
            f"X has {(~is_absent).sum():,} of the {len(fitted):,} fitted features: its columns are "
            f"like {listed(names.tolist(), 2)}, and the fit's like "
            f"{listed(fitted.tolist(), 2)}; use the same kind of names, with features in columns"
        )
    if is_absent.any() and not are_baskets:
        absent = fitted[is_absent].tolist()
        lacking = f"{len(absent):,} of the {len(fitted):,} fitted features"
        warn(DataWarning, f"X lacks {lacking}, so they count as missing: {listed(absent)}")
    return places


def _number_repeats(names: Names) -> Names:
    seen: Counter[str] = Counter()
    numbered = []
    for text in (str(name).strip() for name in names):
        numbered.append(f"{seen[text]} {text}")
        seen[text] += 1
    return as_names(numbered)


def _blank(values: Values, is_absent: NDArray[np.bool_], *, is_missing: bool) -> Values:
    dtype = np.result_type(values.dtype, np.float32)
    if isinstance(values, np.ndarray):
        return np.where(is_absent, dtype.type(np.nan), values)
    kept = values.copy()
    kept.data[is_absent[kept.indices]] = 0
    kept.eliminate_zeros()
    if not is_missing:
        return kept
    n_rows, absent = values.shape[0], np.flatnonzero(is_absent)
    if n_rows * len(absent) > _MAX_MISSING_CELLS:
        raise LimitError(
            f"the features that X lacks make over {_MAX_MISSING_CELLS:,} missing cells; score "
            "fewer rows at a time"
        )
    gaps = np.full(n_rows * len(absent), np.nan, dtype), np.tile(absent, n_rows)
    holes = sparse.csr_array((*gaps, len(absent) * np.arange(n_rows + 1)), shape=values.shape)
    return sparse.csr_array(kept + holes)
