"""Fits a matrix, or places its rows, whether it is here or in the blocks of a Dask array."""

from __future__ import annotations

from typing import Any

from gingham._data.kinds import Magnitudes
from gingham._data.lazy import LazyMatrix
from gingham._data.matrix import Matrix, as_matrix
from gingham._data.names import Names
from gingham._data.values import Floats
from gingham._methods.bregman.degenerate import find_blanks, merge_copies
from gingham._methods.bregman.model import Fitted, Model
from gingham._methods.bregman.settings import choose_settings, list_settings
from gingham._methods.weights import sum_moments
from gingham._results.profiles import has_room
from gingham._runtime.call import Call
from gingham._runtime.cells import hash_cells, read_cells
from gingham._util.types import MatrixLike


def fit_anywhere(
    X: MatrixLike, parameters: dict[str, Any], call: Call
) -> tuple[Fitted, tuple[Names, Names]]:
    """The fit, and the names of ``X``."""
    matrix = call.find_lazy(X) or as_matrix(X)
    names, shape = (matrix.row_names, matrix.column_names), matrix.shape
    options = list_settings(parameters, shape)
    if not isinstance(matrix, Matrix) or call.client is not None:
        from gingham._methods.bregman.distributed import fit_distributed

        return fit_distributed(matrix, options, call), names

    cells = read_cells(matrix, options[0].divergence, call.runner)
    settings = options[choose_settings(options, [cells.totals()])]
    values, divergence = matrix.values, settings.divergence
    rows, columns = (find_blanks(values, divergence, settings.basis, side) for side in (0, 1))
    magnitudes = Magnitudes.of(values)
    del matrix, values  # They have a copy of a sparse matrix's indices, and so has the engine.
    matrix_hash = hash_cells(cells, call.runner)
    with call.searching("co-clustering") as runner:
        model = merge_copies(Model.fit(cells, settings, runner))
    weights = None
    if has_room(settings.n_clusters[0], shape):
        moments = sum_moments(cells, model.row_memberships, model.find_centres(), call.runner)
        weights = moments.correlate()
    blanks = rows, columns
    return Fitted(model, settings, matrix_hash, blanks, weights, magnitudes), names


def predict_anywhere(
    X: Matrix | LazyMatrix, model: Model, call: Call
) -> tuple[Floats, float, Magnitudes]:
    """The rows' memberships, their inertia, and how large their values are."""
    if isinstance(X, Matrix):
        return *model.predict(X, call.runner), Magnitudes.of(X.values)
    from gingham._methods.bregman.distributed import predict_distributed

    return predict_distributed(X, model, call)
