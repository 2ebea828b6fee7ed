"""Turns any array, frame or sparse matrix into plain numbers, with NaN for what is missing."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from gingham._data.names import Names, as_names
from gingham._data.sparse import Copying, as_native, as_rows
from gingham._util.extras import is_anndata, is_dask_array
from gingham._util.wording import shown

Floats: TypeAlias = NDArray[np.float64]
Number: TypeAlias = np.bool_ | np.integer | np.floating
Sparse: TypeAlias = "sparse.csr_array[Number, tuple[int, int]]"
Ones: TypeAlias = "sparse.csr_array[np.bool_, tuple[int, int]]"
Values: TypeAlias = "NDArray[Number] | Sparse"

# Within this factor of 1, no square or product of statistics overflows or vanishes.
MAX_SCALE = 1e100
TRANSACTIONS_HINT = "for lists of items, use gingham.Matrix.from_transactions"


def split_names(X: Any) -> tuple[Any, Names | None, Names | None]:
    """The cells of ``X``, and its row and column names if it is a frame or an AnnData."""
    if is_anndata(X):
        if X.X is None:
            raise ValueError(
                "the AnnData has no X; give one of its layers, or use gingham.annotate"
            )
        return load_backed(X.X), X.obs_names, X.var_names
    if isinstance(X, pd.DataFrame):
        return _frame_cells(X), X.index, X.columns
    if hasattr(X, "columns") and hasattr(X, "to_numpy"):
        for name, dtype in zip(X.columns, getattr(X, "dtypes", ()), strict=False):
            # polars would hand over a date as its count of days.
            if hasattr(dtype, "is_temporal") and dtype.is_temporal():
                raise TypeError(
                    f"column {shown(name)} holds dates or durations; drop or convert it"
                )
        return X.to_numpy(), None, as_names(X.columns)
    return X, None, None


def load_backed(cells: Any) -> Any:
    """An AnnData's sparse matrix may still be on the disk."""
    return cells.to_memory() if hasattr(cells, "to_memory") else cells


def _frame_cells(frame: pd.DataFrame) -> Any:
    dtypes = set(frame.dtypes)
    if dtypes and all(isinstance(d, pd.SparseDtype) and d.fill_value == 0 for d in dtypes):
        return frame.sparse.to_coo()  # type: ignore[attr-defined]
    is_plain = len(dtypes) == 1 and all(isinstance(dtype, np.dtype) for dtype in dtypes)
    if not is_plain and all(dtype.kind in "biuf" for dtype in dtypes):
        return frame.to_numpy(dtype=np.float64, na_value=np.nan)
    return frame.to_numpy()


def as_table(cells: Any, *, copy_indices: Copying = False) -> Values:
    """A two-dimensional array or canonical sparse matrix. The caller's data is never changed."""
    if isinstance(cells, str | bytes) or hasattr(cells, "__fspath__"):
        raise TypeError(f"expected a matrix, not {shown(cells)}; open a file with gingham.read")
    if is_dask_array(cells):
        cells = cells.compute()  # NumPy would take sparse chunks for single objects.
    if not sparse.issparse(cells):
        try:
            cells = cells if np.ma.isMaskedArray(cells) else np.asarray(cells)
        except ValueError as error:
            raise ValueError(f"the rows differ in length; {TRANSACTIONS_HINT}") from error
    if cells.ndim != 2:
        raise ValueError(
            f"expected a matrix with two dimensions, not {cells.ndim}. Reshape your data to rows "
            f"and columns or, {TRANSACTIONS_HINT}"
        )
    if cells.dtype.kind == "c":
        raise ValueError("Complex data not supported: give the real parts or the magnitudes")
    if sparse.issparse(cells):
        return as_rows(cells, copy_indices=copy_indices)
    if np.ma.is_masked(cells):
        wide_enough = np.result_type(cells, np.float32) if cells.dtype.kind in "biuf" else object
        cells = cells.astype(wide_enough).filled(np.nan)
    return np.asarray(cells)


def as_numbers(table: Values, row_names: Names, column_names: Names) -> Values:
    """The ``table`` with a numeric type, or an error that names a cell that is no number."""
    if not isinstance(table, np.ndarray):
        return table
    if table.dtype.kind in "biuf":
        return as_native(table)
    if table.dtype.kind in "mM":
        raise TypeError("the matrix holds dates or durations; convert them to numbers")
    cells = np.where(pd.isna(table), np.nan, table.astype(object))
    try:
        return cells.astype(np.float64)
    except (TypeError, ValueError, OverflowError):
        for (row, column), cell in np.ndenumerate(cells):
            try:
                float(cell)
            except (TypeError, ValueError, OverflowError) as error:
                where = name_cell(row_names, column_names, row, column)
                if isinstance(error, TypeError):
                    raise TypeError(f"{where} holds {shown(cell)}: {error}") from None
                raise ValueError(
                    f"{where} holds {shown(cell)}, which is not a number; drop that column or, "
                    "if the cell is missing, make it NaN"
                ) from None
        raise


def name_cell(row_names: Names, column_names: Names, row: int, column: int) -> str:
    return f"the cell at row {shown(row_names[row])}, column {shown(column_names[column])}"


def stored(values: Values) -> NDArray[Any]:
    """Every cell of a dense matrix, or the stored cells of a sparse one."""
    return values if isinstance(values, np.ndarray) else values.data


def ones_at(indptr: NDArray[Any], indices: NDArray[Any], n_columns: int) -> Ones:
    """A boolean sparse matrix from its index arrays."""
    data = np.ones(len(indices), dtype=bool)
    return sparse.csr_array((data, indices, indptr), shape=(len(indptr) - 1, n_columns))


def take_spans(
    indptr: NDArray[np.intp], chosen: NDArray[np.intp]
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The ``indptr`` of the ``chosen`` compressed rows, and where their entries now lie."""
    sizes = indptr[chosen + 1] - indptr[chosen]
    taken = np.append(0, np.cumsum(sizes))
    return taken, np.arange(taken[-1]) + np.repeat(indptr[chosen] - taken[:-1], sizes)
