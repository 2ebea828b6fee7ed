"""A matrix as blocks of rows, each of which is read where it is needed."""

from __future__ import annotations

from functools import cached_property, partial
from itertools import accumulate, pairwise
from math import isnan
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from dask.array import Array
from dask.delayed import Delayed
from distributed import futures_of
from scipy import sparse

from gingham import _core
from gingham._data.matrix import Matrix
from gingham._data.values import stored
from gingham._runtime.cells import read_cells, stays_sparse
from gingham._runtime.task import defer, make_runner

_BLOCK_BYTES = 1 << 27


class RowBlock:
    """Some rows, which know their place so that an error can name a cell."""

    def __init__(self, matrix: Matrix, divergence: str) -> None:
        self.matrix, self.divergence = matrix, divergence

    @cached_property
    def cells(self) -> _core.Cells:
        return read_cells(self.matrix, self.divergence, make_runner())

    def __reduce__(self) -> tuple[Any, ...]:
        return RowBlock, (self.matrix, self.divergence)

    def __sizeof__(self) -> int:
        """Dask goes by this. The engine may need its own copy of the values and of the indices."""
        values = self.matrix.values
        cells = stored(values)
        n_bytes = cells.nbytes + (0 if cells.dtype in (np.float32, np.float64) else 8 * cells.size)
        return n_bytes + 8 * cells.size if stays_sparse(values) else n_bytes


class RowBlocks(NamedTuple):
    """The tasks that make the blocks, and where each block starts and the last one ends."""

    blocks: list[Delayed]
    starts: list[int]
    # Whether a block can be dropped and read again, and whether its cells are on a worker already.
    can_reread: bool
    is_placed: bool


def check_shape(X: Array) -> tuple[int, int]:
    if X.ndim != 2:
        raise ValueError(f"expected a matrix with two dimensions, not {X.ndim}")
    if any(isnan(side) for side in X.shape):
        raise ValueError("the sizes of X's chunks are unknown; call X.compute_chunk_sizes() first")
    if 0 in X.shape:
        raise ValueError(f"the matrix is empty: its shape is {X.shape}")
    return int(X.shape[0]), int(X.shape[1])


def read_array(X: Array, divergence: str) -> RowBlocks:
    """A block for each run of rows, however the columns are chunked."""
    starts = [0, *accumulate(X.chunks[0])]
    blocks = [
        defer(partial(_join_chunks, range(start, end), divergence))(*chunks)
        for (start, end), chunks in zip(pairwise(starts), X.to_delayed(), strict=True)
        if end > start
    ]
    return RowBlocks(blocks, sorted(set(starts)), True, bool(futures_of(X)))


def cut_matrix(matrix: Matrix, divergence: str, n_slots: int) -> RowBlocks:
    """A block for each thread of the cluster, or several if those would be large."""
    n_each = -(-stored(matrix.values).nbytes // (n_slots * _BLOCK_BYTES)) or 1
    starts = np.unique(np.linspace(0, matrix.shape[0], n_each * n_slots + 1).astype(int)).tolist()
    parts = (
        Matrix(matrix.values[start:end], matrix.row_names[start:end], matrix.column_names)
        for start, end in pairwise(starts)
    )
    blocks = [defer(RowBlock(part, divergence), traverse=False) for part in parts]
    return RowBlocks(blocks, starts, False, False)


def _join_chunks(rows: range, divergence: str, *chunks: Any) -> RowBlock:
    """This may run in every round, so the search for infinite cells is left to the first use."""
    # Chunks of the ``sparse`` package are not SciPy's, but can become so.
    parts: list[Any] = [c.tocsr() if _is_foreign(c) else c for c in chunks]
    if len(parts) > 1:
        parts = [Matrix(part).values for part in parts]
        is_dense = all(isinstance(part, np.ndarray) for part in parts)
        parts = [np.hstack(parts) if is_dense else sparse.hstack(parts, format="csr")]
    return RowBlock(Matrix(parts[0], pd.RangeIndex(rows.start, rows.stop)), divergence)


def _is_foreign(chunk: object) -> bool:
    return hasattr(chunk, "tocsr") and not sparse.issparse(chunk)
