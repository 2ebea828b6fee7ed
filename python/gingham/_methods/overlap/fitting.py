"""Independent searches, of which the shortest description wins, wherever the matrix lies."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from gingham import _core
from gingham._data.kinds import Magnitudes
from gingham._data.lazy import LazyMatrix
from gingham._data.matrix import Matrix, as_matrix
from gingham._data.names import Names
from gingham._data.values import Floats
from gingham._methods.overlap.covariates import Design
from gingham._methods.overlap.model import Factors, Fit, fit_model
from gingham._methods.overlap.settings import DIVERGENCES, Settings
from gingham._runtime.call import Call
from gingham._runtime.cells import hash_cells, read_cells
from gingham._util.errors import ParameterError
from gingham._util.types import MatrixLike
from gingham._util.wording import Parameter


class Fitted(NamedTuple):
    """The best fit, and what was learnt of the matrix."""

    fit: Fit
    matrix_hash: str
    magnitudes: Magnitudes
    design: Design
    names: tuple[Names, Names]


def read(matrix: Matrix, divergence: str | None, runner: _core.Runner) -> _core.Cells:
    return read_cells(matrix, divergence or "euclidean", runner, offered=DIVERGENCES)


def fit_anywhere(X: MatrixLike, covariates: Any, settings: Settings, call: Call) -> Fitted:
    # The engine checks its own copy of a sparse matrix's indices.
    matrix = call.find_lazy(X) or as_matrix(X, copy_indices="offsets")
    design = Design.fit(covariates, matrix.row_names)
    known, terms = (design, (matrix.row_names, matrix.column_names)), design.of_fitted_rows()
    if isinstance(matrix, LazyMatrix):
        return Fitted(*_fit_blocks_of_rows(matrix, terms, settings, call), *known)

    cells = read(matrix, settings.divergence, call.runner)
    matrix_hash, magnitudes = hash_cells(cells, call.runner), Magnitudes.of(matrix.values)
    if call.client is not None:
        from gingham._runtime.cluster import distributing

        with distributing(call, "searching") as cluster:
            fits = cluster.repeat(_search_on_worker, (matrix, terms, settings), settings.n_init)
            return Fitted(_choose(fits), matrix_hash, magnitudes, *known)

    # Each of these may hold a copy of a sparse matrix's indices, and goes as soon as it can.
    del matrix
    prepared = _core.Prepared(cells, settings.divergence, call.runner)
    for_blocks = cells if prepared.is_full_enough or settings.overlap == "replace" else None
    del cells
    fit = _choose(_search(prepared, for_blocks, terms, settings, call))
    return Fitted(fit, matrix_hash, magnitudes, *known)


def find_only_values(X: MatrixLike, side: int, positions: Any) -> Floats:
    """The one value of each of some blank rows (0) or columns (1)."""
    if not len(positions):
        return np.zeros(0)
    values = as_matrix(X).values
    cells = values[:, positions].T if side else values[positions]
    dense = cells if isinstance(cells, np.ndarray) else cells.toarray()
    return np.asarray(np.fmax.reduce(dense, axis=1), float)


def _fit_blocks_of_rows(
    matrix: LazyMatrix, design: Floats, settings: Settings, call: Call
) -> tuple[Fit, str, Magnitudes]:
    from gingham._methods.overlap.distributed import preparing

    if settings.overlap == "replace":
        raise ParameterError(
            Parameter("overlap", "replace"),
            " needs the whole matrix in one process, and a Dask array is never gathered; give "
            "X.compute(), or use ",
            Parameter("overlap", "auto"),
        )
    with preparing(matrix, settings.divergence, call) as (prepared, survey):
        fit = _choose(_search(prepared, None, design, settings, call))
    return fit, survey.matrix_hash, survey.magnitudes


def _choose(fits: Iterable[tuple[int, Fit]]) -> Fit:
    # As within one search, blocks that leave no trends come before factors.
    def order(numbered: tuple[int, Fit]) -> tuple[bool, float, int]:
        number, fit = numbered
        return isinstance(fit.model, Factors), fit.history[-1], number

    return min(fits, key=order)[1]


def _search(
    prepared: _core.Prepared,
    cells: _core.Cells | None,
    design: Floats,
    settings: Settings,
    call: Call,
) -> Iterator[tuple[int, Fit]]:
    for number in range(settings.n_init):
        task = f"search {number + 1} of {settings.n_init}" if settings.n_init > 1 else "searching"
        with call.searching(task) as runner:
            fit = fit_model(prepared, cells, design, settings, number, runner)
        yield number, fit
        if call.was_late:
            return


def _search_on_worker(
    given: tuple[Matrix, Floats, Settings], number: int, runner: _core.Runner
) -> Fit:
    matrix, design, settings = given
    cells = read(matrix, settings.divergence, runner)
    prepared = _core.Prepared(cells, settings.divergence, runner)
    return fit_model(prepared, cells, design, settings, number, runner)
