"""A matrix of zeros and ones, or of quantities, as the miner takes it."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gingham._data.matrix import Matrix, as_matrix, describe_first
from gingham._data.values import TRANSACTIONS_HINT, Sparse, stored
from gingham._runtime.cells import to_pattern
from gingham._util.errors import DataWarning, ParameterError, warn
from gingham._util.types import MatrixLike
from gingham._util.wording import counted

_MAX_RETURNS = 0.25


class Transactions:
    """The names, and the engine's own copy of the ones, which later changes to X cannot reach."""

    def __init__(self, X: MatrixLike) -> None:
        matrix = as_matrix(X)
        self.row_names, self.column_names = matrix.row_names, matrix.column_names
        self.pattern = to_pattern(find_ones(matrix))

    @cached_property
    def by_column(self) -> tuple[NDArray[np.uintp], NDArray[np.uint32]]:
        """Where each column's rows start, and those rows."""
        return self.pattern.by_column()

    def __getstate__(self) -> dict[str, object]:
        # Results need only the rows of each column, and the engine's copy does not pickle.
        return {name: getattr(self, name) for name in ("row_names", "column_names", "by_column")}


def find_other_values(matrix: Matrix) -> NDArray[np.bool_]:
    """Which of the stored cells are neither 0, 1 nor missing."""
    cells = stored(matrix.values)
    return np.asarray((cells != 0) & (cells != 1) & ~np.isnan(cells))


def holds_quantities(matrix: Matrix) -> bool:
    """Whether the cells say how much of an item was taken, so that zero means none of it.

    Measurements have no such zeros, and log ratios are as often negative as not. A few negative
    cells are returned goods.
    """
    cells = stored(matrix.values)
    if np.count_nonzero(cells < 0) > _MAX_RETURNS * np.count_nonzero(cells > 0):
        return False
    if not isinstance(matrix.values, np.ndarray):
        return True
    is_whole = cells.dtype.kind != "f" or not (np.abs(cells - np.rint(cells)) > 0).any()
    return is_whole and bool((cells == 0).any())


def find_ones(matrix: Matrix) -> Sparse:
    """A sparse matrix that stores a one for each item taken. It may be the matrix's own."""
    values = matrix.values
    if values.dtype != bool:
        if (is_other := find_other_values(matrix)).any() and not holds_quantities(matrix):
            cell = describe_first(matrix, is_other)
            raise ParameterError(
                f"{cell}, but only 0 and 1, or quantities, can be mined; binarize the data or, ",
                TRANSACTIONS_HINT,
            )
        if is_other.any() and (n_missing := int(np.isnan(stored(values)).sum())):
            warn(
                DataWarning,
                f"counted {counted(n_missing, 'missing amount')} as not taken",
            )
    elif not isinstance(values, np.ndarray) and values.data.all():
        return values
    is_taken: Any = values > 0
    return sparse.csr_array(is_taken)
