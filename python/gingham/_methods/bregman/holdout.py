"""Hides cells from a fit, and scores its predictions at them."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gingham._data.divergences import DIVERGENCES
from gingham._data.matrix import Matrix
from gingham._data.values import Floats
from gingham._util.errors import ParameterError
from gingham._util.wording import Parameter

_MAX_HELD_OUT = 100_000


def hide_cells(
    matrix: Matrix, share: float, generator: np.random.Generator
) -> tuple[Matrix, NDArray[np.intp], NDArray[np.intp], Floats]:
    """A copy with NaN in some known cells, and their rows, columns and values."""
    n_cells = math.prod(matrix.shape)
    places = generator.choice(n_cells, min(round(share * n_cells), _MAX_HELD_OUT), replace=False)
    rows, columns = np.divmod(np.sort(places), matrix.shape[1])
    values: Any = matrix.values
    hidden = np.asarray(values[rows, columns] if len(rows) else [], dtype=np.float64)
    is_known = ~np.isnan(hidden)
    rows, columns, hidden = rows[is_known], columns[is_known], hidden[is_known]
    if len(hidden) < 2 or len(places) == n_cells:
        raise ParameterError(
            Parameter("holdout", share), " must hide at least two known cells, and not all"
        )
    dtype = np.result_type(values.dtype, np.float32)
    if isinstance(values, np.ndarray):
        training = values.astype(dtype)
        training[rows, columns] = np.nan
    else:
        holes: NDArray[Any] = np.full(len(rows), np.nan, dtype)
        training = values + sparse.csr_array((holes, (rows, columns)), shape=matrix.shape)
    return Matrix(training, matrix.row_names, matrix.column_names), rows, columns, hidden


def score_predictions(scoring: str, hidden: Floats, predictions: Floats) -> Floats:
    """Each cell's loss. A prediction is kept just inside the domain, where every loss is finite."""
    divergence = DIVERGENCES[scoring]
    margin = 1e-12 * (np.abs(hidden).mean() or 1.0)
    return divergence.between(
        hidden, predictions.clip(divergence.low + margin, divergence.high - 1e-12)
    )
