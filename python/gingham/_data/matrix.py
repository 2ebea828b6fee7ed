"""A matrix with names: what readers return and what every method takes."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import DTypeLike, NDArray
from scipy import sparse

from gingham._data.names import Names, as_names, check_list, check_names, encode, find_names
from gingham._data.sparse import Copying
from gingham._data.values import (
    MAX_SCALE,
    Values,
    as_numbers,
    as_table,
    name_cell,
    split_names,
    stored,
)
from gingham._util.errors import DataWarning, ParameterError, ParameterTypeError, warn
from gingham._util.types import Key, MatrixLike
from gingham._util.wording import Parameter, listed, shown


class Matrix:
    """Numbers with row and column names. Rows are samples and columns are features.

    Parameters
    ----------
    values : array, sparse matrix, or pandas or polars frame
        An array or a sorted CSR matrix is not copied if it holds booleans, integers, float32 or
        float64 in the machine's byte order. NaN and masked cells are missing.
    row_names, column_names : iterable, optional
        By default those of a frame, or else the positions from 0. Names may repeat.

    Attributes
    ----------
    values : numpy.ndarray or scipy.sparse.csr_array
    row_names, column_names : pandas.Index

    Examples
    --------
    >>> import gingham as gh
    >>> gh.Matrix([[1, 0, 2], [0, 3, 0]], row_names=["heat", "cold"])
    <Matrix: 2 rows × 3 columns, dense>
    """

    def __init__(
        self,
        values: MatrixLike,
        row_names: Iterable[Hashable] | None = None,
        column_names: Iterable[Hashable] | None = None,
    ) -> None:
        self._fill(values, row_names, column_names, copy_indices=False)

    def _fill(
        self,
        values: Any,
        row_names: Iterable[Hashable] | None,
        column_names: Iterable[Hashable] | None,
        *,
        copy_indices: Copying,
    ) -> None:
        cells, own_rows, own_columns = (
            (values.values, values.row_names, values.column_names)
            if isinstance(values, Matrix)
            else split_names(values)
        )
        table = as_table(cells, copy_indices=copy_indices)
        n_rows, n_columns = table.shape
        rows = own_rows if row_names is None else row_names
        columns = own_columns if column_names is None else column_names
        self.row_names: Names = check_names("row_names", rows, n_rows)
        self.column_names: Names = check_names("column_names", columns, n_columns)
        self.values: Values = as_numbers(table, self.row_names, self.column_names)

    @classmethod
    def from_transactions(
        cls,
        lists: Iterable[Iterable[Hashable]] | Mapping[Key, Iterable[Hashable]],
        *,
        items: Iterable[Hashable] | None = None,
    ) -> Matrix:
        """A sparse 0/1 matrix with a row for each list and a column for each item, sorted.

        The keys of a mapping or a pandas Series name the rows. Repeats count once, and None or
        NaN is no item. Given ``items``, such as another matrix's ``column_names``, those are the
        columns, and any others are left out with a warning.

        >>> import gingham as gh
        >>> gh.Matrix.from_transactions([["tea", "milk"], ["milk"]]).column_names.tolist()
        ['milk', 'tea']
        """
        if isinstance(lists, pd.DataFrame):
            raise ParameterTypeError(
                Parameter("lists"), " is a data frame; for a long table use Matrix.from_pairs"
            )
        if not np.iterable(lists):
            raise ParameterTypeError(
                Parameter("lists"), f" must hold a list of items for each row, not {shown(lists)}"
            )
        row_names = lists.keys() if isinstance(lists, Mapping | pd.Series) else None
        taken: list[Hashable] = []
        sizes = []
        for row, basket in enumerate(lists.values() if isinstance(lists, Mapping) else lists):
            if isinstance(basket, str | bytes) or not isinstance(basket, Iterable):
                raise TypeError(f"transaction {row} is {shown(basket)}, not a list of items")
            before = len(taken)
            taken.extend(basket)
            sizes.append(len(taken) - before)
        rows = np.repeat(np.arange(len(sizes)), np.array(sizes, dtype=np.intp))
        found = incidence(rows, check_names("lists", row_names, len(sizes)), taken)
        return found if items is None else _with_items(found, items)

    @classmethod
    def from_pairs(cls, ids: Iterable[Hashable], items: Iterable[Hashable]) -> Matrix:
        """A sparse 0/1 matrix from two columns of a long table.

        It has a row for each id, as first seen, and a column for each item, sorted. Repeated
        pairs count once, and None or NaN is no item.

        >>> import gingham as gh
        >>> gh.Matrix.from_pairs([7, 7, 9], ["tea", "milk", "milk"]).shape
        (2, 2)
        """
        check_list("ids", ids, "names")
        check_list("items", items, "names")
        rows, row_names = encode(_column(ids), sort=False)
        column = _column(items)
        if len(rows) != len(column):
            raise ValueError(f"there are {len(rows)} ids but {len(column)} items; give pairs")
        if (rows < 0).any():
            raise ValueError(f"the id of pair {np.argmin(rows)} is missing; fill or drop it")
        return incidence(rows, row_names, column)

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and of columns."""
        return len(self.row_names), len(self.column_names)

    def transpose(self) -> Matrix:
        """The matrix with its rows and columns swapped."""
        return Matrix(as_table(self.values).T, self.column_names, self.row_names)

    def to_frame(self) -> pd.DataFrame:
        """A pandas frame, with sparse columns if the matrix is sparse."""
        if isinstance(self.values, np.ndarray):
            return pd.DataFrame(self.values, index=self.row_names, columns=self.column_names)
        # The frame's own from_spmatrix gives booleans a fill value that pandas then warns of.
        convert = pd.arrays.SparseArray.from_spmatrix  # type: ignore[attr-defined]
        values = sparse.csc_array(as_table(self.values, copy_indices=True))
        columns = {at: convert(values[:, at : at + 1]) for at in range(self.shape[1])}
        return pd.DataFrame(columns, self.row_names).set_axis(self.column_names, axis=1)

    def __array__(
        self, dtype: DTypeLike | None = None, copy: bool | None = None
    ) -> NDArray[np.generic]:
        if not isinstance(self.values, np.ndarray):
            raise TypeError("this Matrix is sparse; to make it dense, use values.toarray()")
        return np.array(self.values, dtype=dtype, copy=copy)

    def __repr__(self) -> str:
        layout = "dense" if isinstance(self.values, np.ndarray) else "sparse"
        return f"<Matrix: {self.shape[0]} rows × {self.shape[1]} columns, {layout}>"


def _column(values: Iterable[Hashable]) -> list[Hashable] | NDArray[Any]:
    return np.asarray(values) if hasattr(values, "__array__") else list(values)


def incidence(rows: NDArray[Any], row_names: Names, items: list[Hashable] | NDArray[Any]) -> Matrix:
    """The 0/1 matrix in which row ``rows[i]`` holds ``items[i]``."""
    columns, column_names = encode(items, sort=True)
    known = columns >= 0
    cells = (
        np.ones(known.sum(), dtype=bool),
        (rows[known].astype(np.int32), columns[known].astype(np.int32)),
    )
    values = sparse.csr_array(cells, shape=(len(row_names), len(column_names)))
    return Matrix(values, row_names, column_names)


def _with_items(found: Matrix, items: Iterable[Hashable]) -> Matrix:
    check_list("items", items, "names")
    names = as_names([*items])
    if not names.is_unique:
        raise ParameterError(
            Parameter("items"), f" has {shown(names[names.duplicated()][0])} twice"
        )
    places = find_names(names, found.column_names)
    if unknown := found.column_names[places < 0].tolist():
        warn(
            DataWarning, f"left out {listed(unknown)}, for not being among the ", Parameter("items")
        )
    known = np.flatnonzero(places >= 0)
    moves = np.ones(len(known), bool), (known, places[known])
    values = found.values @ sparse.csr_array(moves, shape=(len(places), len(names)))
    return Matrix(values, found.row_names, names)


def snapshot(X: Any, copy_indices: Copying = True) -> Matrix:
    """``Matrix(X)`` with indices of its own, which no other thread can send out of bounds.

    It still shares the values, which are never used as positions, so it must not outlive the call.
    """
    matrix = Matrix.__new__(Matrix)
    matrix._fill(X, None, None, copy_indices=copy_indices)
    return matrix


def as_matrix(X: Any, copy_indices: Copying = True) -> Matrix:
    """The input layer of every method: any matrix that has cells, none of them infinite."""
    matrix = snapshot(X, copy_indices)
    if 0 in matrix.shape:
        side = "feature" if matrix.shape[0] else "sample"
        raise ValueError(
            f"the matrix is empty: it has 0 {side}(s) (shape={matrix.shape}) while a minimum of 1 "
            "is required."
        )
    if matrix.values.dtype.kind == "f":
        infinite = np.isinf(stored(matrix.values))
        refuse_cells(matrix, infinite, "but infinity cannot be used; make it finite, or missing")
    return matrix


def refuse_huge_cells(matrix: Matrix) -> None:
    is_huge = np.abs(stored(matrix.values)) > np.float64(MAX_SCALE)
    refuse_cells(matrix, is_huge, f"but the limit is {MAX_SCALE:g}; rescale the matrix")


def refuse_cells(matrix: Matrix, is_bad: NDArray[np.bool_], reason: str) -> None:
    if cell := describe_first(matrix, is_bad):
        raise ValueError(f"{cell}, {reason}")


def describe_first(matrix: Matrix, is_bad: NDArray[np.bool_]) -> str | None:
    """The place and the value of the first of the stored cells for which ``is_bad`` holds."""
    if not is_bad.any():
        return None
    values, first = matrix.values, int(np.argmax(is_bad))
    if isinstance(values, np.ndarray):
        row, column = divmod(first, matrix.shape[1])
    else:
        row, column = int(np.searchsorted(values.indptr, first, "right")) - 1, values.indices[first]
    where = name_cell(matrix.row_names, matrix.column_names, row, column)
    return f"{where} is {values[row, column]}"
