"""The steps that expression data usually takes before a fit."""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gingham._data.features import match_features
from gingham._data.matrix import Matrix, as_matrix, describe_first, refuse_huge_cells
from gingham._data.names import Names
from gingham._data.values import MAX_SCALE, Floats, Values, stored
from gingham._data.zscores import ZScore
from gingham._util.errors import DataWarning, LimitError, ParameterError, warn
from gingham._util.parameters import check_choice, check_flag, check_integer, check_number
from gingham._util.types import MatrixLike
from gingham._util.wording import Parameter, counted, listed

MAX_DENSE_CELLS = 100_000_000
# Variances that agree in this many bits are tied, so that rounding does not choose the features.
_VARIANCE_BITS = 36


def preprocess(
    X: MatrixLike,
    *,
    library_size: float | Literal["median"] | None = None,
    log: bool = False,
    most_variable: int | None = None,
    standardize: bool = False,
) -> Matrix:
    """Prepare a matrix for a fit. The steps run in the order of the parameters.

    Names are kept and ``X`` is not changed. Missing cells stay missing, and count in no sum or
    variance. A sparse matrix stays sparse, unless it is standardised.

    Parameters
    ----------
    X : array, sparse matrix, frame or Matrix
        Samples in rows, features in columns.
    library_size : float or "median", optional
        ZScore each row to this total, or to the median of the totals. Rows of zeros stay so.
    log : bool, default=False
        Whether to take log2(1 + x).
    most_variable : int, optional
        Keep this many features, those of the largest variance, in their order.
    standardize : bool, default=False
        Whether to give each feature mean 0 and variance 1. A constant one becomes zeros.

    Raises
    ------
    LimitError
        If standardising would turn a sparse matrix into more than 100 million dense cells.

    Examples
    --------
    >>> import gingham as gh
    >>> gh.preprocess([[1, 3, 0], [14, 2, 0]], library_size=8, most_variable=2).values
    array([[2., 6.],
           [7., 1.]])
    """
    return prepare(X, library_size, log, most_variable, standardize)[0]


class Preparation(NamedTuple):
    """What the steps settled on, so that new rows can take the same ones."""

    library_size: float | None = None
    log: bool = False
    # The fields of the kept columns' ZScore.
    z_score: list[NDArray[Any]] | None = None

    def apply(self, matrix: Matrix, fitted: Names) -> Matrix:
        """New rows with the ``fitted`` columns. Their totals count all of their own columns."""
        if self.library_size is not None or self.log:
            matrix = prepare(matrix, self.library_size, self.log)[0]
        matrix = match_features(matrix, fitted)
        if self.z_score is None:
            return matrix
        cells = _as_dense(matrix)
        ZScore(*self.z_score).apply(cells)
        return Matrix(cells, matrix.row_names, fitted)


def prepare(
    X: MatrixLike,
    library_size: float | str | None = None,
    log: bool = False,
    most_variable: int | None = None,
    standardize: bool = False,
) -> tuple[Matrix, Preparation]:
    if isinstance(library_size, str):
        check_choice("library_size", library_size, ("median",))
    elif library_size is not None:
        check_number("library_size", library_size, 1 / MAX_SCALE, MAX_SCALE)
    if most_variable is not None:
        check_integer("most_variable", most_variable)
    log, standardize = check_flag("log", log), check_flag("standardize", standardize)

    given = as_matrix(X)
    matrix = Matrix(given.values.astype(np.float64), given.row_names, given.column_names)
    refuse_huge_cells(matrix)
    needs_counts = library_size is not None or log
    if needs_counts and (cell := describe_first(matrix, stored(matrix.values) < 0)):
        step = Parameter("log", True) if library_size is None else Parameter("library_size")
        reason = " is for counts and intensities; these may be logarithms already"
        raise ParameterError(f"{cell}, but ", step, reason)
    total = None if library_size is None else _scale_rows(matrix, library_size)
    if log:
        cells = stored(matrix.values)
        np.log1p(cells, out=cells)
        cells /= np.log(2)
    if most_variable is not None and most_variable < matrix.shape[1]:
        kept = _find_most_variable(matrix.values, most_variable)
        matrix = Matrix(matrix.values[:, kept], matrix.row_names, matrix.column_names[kept])
    if not standardize:
        return matrix, Preparation(total, log)
    cells = _as_dense(matrix)
    z_score = ZScore.of(cells, axis=0)
    z_score.apply(cells)
    fields = [z_score.exponent.astype(np.int64), z_score.mean, z_score.deviation]
    return Matrix(cells, matrix.row_names, matrix.column_names), Preparation(total, log, fields)


def _scale_rows(matrix: Matrix, library_size: float | str) -> float | None:
    """Scale them in place, and return their new total."""
    values, cells = matrix.values, stored(matrix.values)
    if isinstance(values, np.ndarray):
        rows = np.arange(len(values))[:, None]
        totals = np.nansum(values, axis=1)
    else:
        rows = np.repeat(np.arange(values.shape[0]), np.diff(values.indptr))
        totals = np.bincount(rows, np.nan_to_num(cells), values.shape[0])
    is_empty = totals == 0
    if is_empty.any():
        names = matrix.row_names[is_empty].tolist()
        warn(
            DataWarning,
            f"left {counted(len(names), 'sample')} without counts unscaled: {listed(names)}",
        )
    if is_empty.all():
        return None
    total = np.median(totals[~is_empty]) if isinstance(library_size, str) else library_size
    cells /= np.where(is_empty, 1, totals)[rows]
    cells *= total
    return float(total)


def _find_most_variable(values: Values, count: int) -> NDArray[np.intp]:
    """Ties go to the earlier column, and columns with no known cell come last."""
    fraction, exponent = np.frexp(_find_variances(values))
    variances = np.ldexp(np.rint(np.ldexp(fraction, _VARIANCE_BITS)), exponent - _VARIANCE_BITS)
    return np.sort(np.argsort(-variances, kind="stable")[:count])


def _find_variances(values: Values) -> Floats:
    """Of each column's known cells, or NaN if it has none."""
    n_rows, n_columns = values.shape
    with np.errstate(invalid="ignore"):
        if isinstance(values, np.ndarray):
            n_known = n_rows - np.isnan(values).sum(axis=0)
            squares = np.square(values - np.nansum(values, axis=0) / n_known)
            variances = np.nansum(squares, axis=0) / n_known
        else:
            is_known = ~np.isnan(values.data)
            columns, cells = values.indices[is_known], values.data[is_known]
            n_zeros = n_rows - np.bincount(values.indices, minlength=n_columns)
            n_known = n_zeros + np.bincount(columns, minlength=n_columns)
            means = np.bincount(columns, cells, n_columns) / n_known
            squares = np.bincount(columns, np.square(cells - means[columns]), n_columns)
            variances = (squares + n_zeros * np.square(means)) / n_known
    return np.asarray(variances, dtype=np.float64)


def _as_dense(matrix: Matrix) -> Floats:
    values = matrix.values
    if not isinstance(values, np.ndarray):
        size = f"{matrix.shape[0]:,} × {matrix.shape[1]:,}"
        if matrix.shape[0] * matrix.shape[1] > MAX_DENSE_CELLS:
            raise LimitError(
                Parameter("standardize", True),
                f" would make {size} sparse cells dense, but the limit is {MAX_DENSE_CELLS:,}; "
                "keep fewer features with ",
                Parameter("most_variable"),
            )
        warn(
            DataWarning,
            Parameter("standardize", True),
            f" made the sparse matrix dense, with {size} cells",
        )
        values = values.toarray()
    return np.array(values, dtype=np.float64)
