"""A matrix with names whose cells are a Dask array, and are never gathered."""

from __future__ import annotations

from dataclasses import dataclass
from math import isnan
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from gingham._data.names import Names, check_names
from gingham._util.extras import is_anndata, is_dask_array

if TYPE_CHECKING:
    from dask.array import Array


@dataclass(frozen=True, eq=False)
class LazyMatrix:
    values: Array
    row_names: Names
    column_names: Names
    # Where each named column lies in the values, or -1, unless they are just those columns.
    places: NDArray[np.intp] | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.row_names), len(self.column_names)

    def __array__(self) -> NoReturn:
        raise TypeError("this method needs the whole matrix, and this one is never gathered")


def as_lazy(X: Any) -> LazyMatrix | None:
    """None unless ``X`` is a Dask array, or holds one."""
    if isinstance(X, LazyMatrix):
        return X
    cells, rows, columns = (X.X, X.obs_names, X.var_names) if is_anndata(X) else (X, None, None)
    if not is_dask_array(cells):
        return None
    if cells.ndim != 2:
        raise ValueError(f"expected a matrix with two dimensions, not {cells.ndim}")
    if any(isnan(side) for side in cells.shape):
        raise ValueError("the sizes of X's chunks are unknown; call X.compute_chunk_sizes() first")
    if 0 in cells.shape:
        raise ValueError(f"the matrix is empty: its shape is {cells.shape}")
    n_rows, n_columns = map(int, cells.shape)
    return LazyMatrix(cells, check_names("X", rows, n_rows), check_names("X", columns, n_columns))
