"""Closed itemsets of a 0/1 matrix."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator
from functools import cached_property
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from gingham import _core
from gingham._cells import to_pattern
from gingham._engine import running
from gingham._matrix import Matrix, as_matrix, refuse_cells
from gingham._names import Names
from gingham._parameters import check_index, check_integer, is_integer
from gingham._text import counted, shown
from gingham._values import TRANSACTIONS_HINT, stored

DEFAULT_MAX_BYTES = 1 << 30


class Itemsets:
    """The sets that :func:`closed_itemsets` found, in flat arrays.

    Attributes
    ----------
    supports : numpy.ndarray
        How many rows hold each set.
    indptr, indices : numpy.ndarray
        Set ``i`` has the columns ``indices[indptr[i]:indptr[i + 1]]``, ascending.
    row_names, column_names : pandas.Index
        Those of the mined matrix.
    """

    def __init__(
        self,
        ones: Matrix,
        indptr: NDArray[np.intp],
        indices: NDArray[np.int32],
        supports: NDArray[np.int64],
    ) -> None:
        self._ones = ones.values
        self.row_names: Names = ones.row_names
        self.column_names: Names = ones.column_names
        self.indptr = indptr
        self.indices = indices
        self.supports = supports

    def columns(self, i: int) -> NDArray[np.int32]:
        """The positions of the columns that make up set ``i``."""
        at = check_index("itemset", i, len(self))
        return self.indices[self.indptr[at] : self.indptr[at + 1]]

    def rows(self, i: int) -> NDArray[np.intp]:
        """The positions of the rows that hold set ``i``."""
        starts, holders = self._by_column.indptr, self._by_column.indices
        rows, *others = sorted(
            (holders[starts[c] : starts[c + 1]] for c in self.columns(i)), key=len
        )
        for other in others:
            if len(rows) == self.supports[i]:
                break
            rows = rows[other.take(np.searchsorted(other, rows), mode="clip") == rows]
        return rows.astype(np.intp)

    def to_frame(self) -> pd.DataFrame:
        """A row for each set: ``support`` as a share of the rows, and ``itemsets`` by name."""
        sets = [names for names, _ in self]
        shares = self.supports / len(self.row_names)
        return pd.DataFrame({"support": shares, "itemsets": pd.Series(sets, dtype=object)})

    @cached_property
    def _by_column(self) -> sparse.csc_array[Any]:
        return sparse.csc_array(self._ones)

    def __len__(self) -> int:
        return len(self.supports)

    def __iter__(self) -> Iterator[tuple[frozenset[Hashable], int]]:
        """Each set's names, and how many rows hold it."""
        names = self.column_names.to_numpy(dtype=object)
        for (start, end), support in zip(pairwise(self.indptr), self.supports, strict=True):
            yield frozenset(names[self.indices[start:end]]), int(support)

    def __repr__(self) -> str:
        shape = f"{len(self.row_names)} × {len(self.column_names)}"
        return f"<Itemsets: {counted(len(self), 'closed set')} of a {shape} matrix>"


def closed_itemsets(
    X: Any,
    min_support: int | float,
    min_size: int = 1,
    *,
    max_bytes: int | None = DEFAULT_MAX_BYTES,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> Itemsets:
    """Find every set of columns that enough rows hold, and that no column can join for free.

    The order of the sets depends on ``X`` and the thresholds alone.

    Parameters
    ----------
    X : array, sparse matrix, frame or Matrix
        Zeros and ones. Rows are transactions and columns are items. A missing cell is no item.
    min_support : int or float
        The fewest rows: a count, or as a float a share of them all.
    min_size : int, default=1
        The fewest columns. A higher value shortens the search.
    max_bytes : int or None, default=2**30
        The most memory for the result, at 16 bytes a set and 4 an item.
    n_jobs : int, optional
        Threads. By default, all that the process may use.
    verbose : int, default=0
        Whether to show progress on stderr.

    Raises
    ------
    LimitError
        If the sets need more than ``max_bytes``.

    Examples
    --------
    >>> sets = closed_itemsets([[1, 1, 0], [1, 1, 1], [0, 0, 1]], min_support=2, min_size=2)
    >>> sets.columns(0).tolist(), sets.rows(0).tolist()
    ([0, 1], [0, 1])
    """
    ones = as_ones(as_matrix(X))
    miner = make_miner(count_support(min_support, ones.shape[0]), min_size, max_bytes)
    with running("mining", n_jobs, verbose) as runner:
        (indptr, indices), supports = miner.mine(to_pattern(ones.values), runner)
    return Itemsets(ones, indptr.view(np.intp), indices.view(np.int32), supports.astype(np.int64))


def count_closed_itemsets(
    X: Any,
    min_support: int | float,
    min_size: int = 1,
    *,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> int:
    """How many sets :func:`closed_itemsets` would find. It stores none, so it has no limit.

    >>> count_closed_itemsets([[1, 1, 0], [1, 1, 1], [0, 0, 1]], min_support=1)
    3
    """
    ones = as_ones(as_matrix(X))
    miner = make_miner(count_support(min_support, ones.shape[0]), min_size)
    with running("counting", n_jobs, verbose) as runner:
        return miner.count(to_pattern(ones.values), runner)


def find_other_values(matrix: Matrix) -> NDArray[np.bool_]:
    """Which of the stored cells are neither 0, 1 nor missing."""
    cells = stored(matrix.values)
    return np.asarray((cells != 0) & (cells != 1) & ~np.isnan(cells))


def as_ones(matrix: Matrix) -> Matrix:
    """A sparse boolean copy of a 0/1 matrix, which stores its ones alone."""
    if matrix.values.dtype != bool:
        reason = f"but only 0 and 1 can be mined; binarize the data or, {TRANSACTIONS_HINT}"
        refuse_cells(matrix, find_other_values(matrix), reason)
    is_one: Any = matrix.values == 1
    return Matrix(sparse.csr_array(is_one), matrix.row_names, matrix.column_names)


def count_support(min_support: object, n_rows: int) -> int:
    """``min_support`` as a number of rows."""
    if is_integer(min_support):
        return check_integer("min_support", min_support)
    if not isinstance(min_support, Real) or isinstance(min_support, bool):
        raise TypeError(f"min_support must be a count or a fraction, not {shown(min_support)}")
    if not 0 < float(min_support) <= 1:
        raise ValueError(
            f"min_support is {min_support}, but a fraction must be above 0 and at most 1; for a "
            "count, give an integer"
        )
    # A set exactly on the threshold is kept, though 0.07 * 100 comes out just above 7.
    share = float(str(min_support) if isinstance(min_support, np.floating) else min_support)
    return math.ceil(share * n_rows * (1 - 1e-12))


def make_miner(min_support: int, min_size: object, max_bytes: object = None) -> _core.Miner:
    """The engine's query. Values beyond its integers mean the same as the largest of them."""
    size = check_integer("min_size", min_size)
    limit = None if max_bytes is None else min(check_integer("max_bytes", max_bytes), 2**63)
    return _core.Miner(min(min_support, 2**31), min(size, 2**31), max_bytes=limit)
