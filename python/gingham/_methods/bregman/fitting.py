"""Fits a matrix, or places its rows, whether it is here or in the blocks of a Dask array."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any

import pandas as pd

from gingham._data.matrix import Matrix, as_matrix
from gingham._data.names import Names
from gingham._data.values import Floats
from gingham._methods.bregman.degenerate import find_blanks
from gingham._methods.bregman.model import Fitted, Model
from gingham._methods.bregman.settings import Settings
from gingham._runtime.call import Call
from gingham._runtime.cells import hash_cells, read_cells
from gingham._util.extras import is_dask_array, require
from gingham._util.types import MatrixLike

if TYPE_CHECKING:
    from dask.array import Array


def read_rows(X: MatrixLike, call: Call) -> tuple[Matrix | Array, tuple[Names, Names]]:
    """``X`` and its names. For a Dask array, a ``call`` without a client takes the default one."""
    if not is_dask_array(X):
        matrix = as_matrix(X)
        return matrix, (matrix.row_names, matrix.column_names)
    distributed = require("distributed", "dask", "fitting a Dask array")
    from gingham._methods.bregman.blocks import check_shape

    with suppress(ValueError):
        call.client = call.client or distributed.Client.current()
    n_rows, n_columns = check_shape(X)
    return X, (pd.RangeIndex(n_rows), pd.RangeIndex(n_columns))


def fit_anywhere(
    X: MatrixLike, parameters: dict[str, Any], call: Call
) -> tuple[Fitted, Settings, tuple[Names, Names]]:
    """The fit, with the checked ``parameters`` and the names of ``X``."""
    matrix, names = read_rows(X, call)
    settings = Settings.check(parameters, (len(names[0]), len(names[1])))
    if not isinstance(matrix, Matrix) or call.client is not None:
        from gingham._methods.bregman.distributed import fit_distributed

        return fit_distributed(matrix, settings, call), settings, names

    divergence, basis = settings.divergence, settings.basis
    cells = read_cells(matrix, divergence, call.runner)
    rows, columns = (find_blanks(matrix.values, divergence, basis, side) for side in (0, 1))
    del matrix  # It has a copy of a sparse matrix's indices, and so has the engine.
    matrix_hash = hash_cells(cells, call.runner)
    with call.searching("co-clustering") as runner:
        model = Model.fit(cells, settings, runner)
    return Fitted(model, matrix_hash, (rows, columns)), settings, names


def predict_anywhere(X: Matrix | Array, model: Model, call: Call) -> tuple[Floats, float]:
    if isinstance(X, Matrix):
        return model.predict(X, call.runner)
    from gingham._methods.bregman.distributed import predict_distributed

    return predict_distributed(X, model, call)
