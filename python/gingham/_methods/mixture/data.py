"""The dense cells and the weights that mixtures take."""

from typing import Any

import numpy as np

from gingham._data.matrix import Matrix
from gingham._data.values import Floats
from gingham._util.errors import ParameterError, ParameterTypeError
from gingham._util.wording import Parameter


def as_dense(matrix: Matrix) -> Floats:
    if not isinstance(matrix.values, np.ndarray):
        raise TypeError(
            "a Gaussian mixture needs a dense table of measurements, and this matrix is sparse; "
            "use another method for counts and baskets, or in Python call toarray()"
        )
    return np.asarray(matrix.values, dtype=np.float64)


def find_extremes(values: Floats) -> tuple[Floats, Floats]:
    """Each column's least and greatest known cell, or NaN if it has none."""
    return np.fmin.reduce(values), np.fmax.reduce(values)


def check_weights(sample_weight: Any, n_rows: int) -> Floats:
    if sample_weight is None:
        return np.ones(n_rows)
    try:
        weights: Floats = np.asarray(sample_weight, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise ParameterTypeError(
            Parameter("sample_weight"), f" must hold numbers: {error}"
        ) from None
    weights = np.full(n_rows, weights) if weights.ndim == 0 else weights
    if weights.shape != (n_rows,):
        raise ParameterError(
            Parameter("sample_weight"), f" has the shape {weights.shape}, but X has {n_rows} rows"
        )
    if not (is_usable := (weights >= 0) & (weights <= 1e15)).all():
        row = int(np.argmin(is_usable))
        raise ParameterError(
            Parameter("sample_weight"), f" must be from 0 to 1e15, but row {row} has {weights[row]}"
        )
    if not weights.any():
        raise ParameterError(
            "every ", Parameter("sample_weight"), " is zero; at least one must be above zero"
        )
    if weights.max() < 1e-15:
        raise ParameterError(
            "every ",
            Parameter("sample_weight"),
            " is below 1e-15; they count rows, so scale them up",
        )
    # Lighter rows change no sum, but their products underflow in the engine.
    return np.where(weights < 1e-50, 0.0, weights)
