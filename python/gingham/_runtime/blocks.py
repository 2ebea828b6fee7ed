"""A matrix as blocks of rows, each of which is read where it is needed."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property, partial
from itertools import accumulate, pairwise
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from dask.delayed import Delayed
from distributed import futures_of
from numpy.typing import NDArray
from scipy import sparse

from gingham import _core
from gingham._data.divergences import DIVERGENCES
from gingham._data.features import take_features
from gingham._data.kinds import Magnitudes
from gingham._data.lazy import LazyMatrix
from gingham._data.matrix import Matrix, as_matrix
from gingham._data.values import stored
from gingham._runtime.cells import format_digest, read_cells, stays_sparse
from gingham._runtime.task import defer, make_runner

_BLOCK_BYTES = 1 << 27

# Of a block's known cells: the count, least, greatest, sum, squares and a part of the digest.
Description = tuple[int, float, float, float, float, int]
BlockSummary = tuple[Description, Magnitudes]


class RowBlock:
    """Some rows, which know their place so that an error can name a cell."""

    # The divergences that such an error may suggest.
    offered: ClassVar[Iterable[str]] = DIVERGENCES

    def __init__(self, matrix: Matrix, divergence: str) -> None:
        self.matrix, self.divergence = matrix, divergence

    @cached_property
    def cells(self) -> _core.Cells:
        return read_cells(self.matrix, self.divergence, make_runner(), offered=self.offered)

    def check(self) -> Matrix:
        """Refuses infinite cells. A block may be read in every round, so only the first asks."""
        return as_matrix(self.matrix)

    def summarise(self, first_row: int) -> BlockSummary:
        magnitudes = Magnitudes.of(self.check().values)
        return self.cells.describe(first_row, make_runner()), magnitudes

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.matrix, self.divergence)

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


class Survey(NamedTuple):
    """What one pass learns of a matrix in blocks."""

    descriptions: list[Description]
    matrix_hash: str
    magnitudes: Magnitudes

    @classmethod
    def of(cls, summaries: Iterable[BlockSummary], shape: tuple[int, int]) -> Self:
        descriptions, magnitudes = zip(*summaries, strict=True)
        digest = _core.join_digests([own[-1] for own in descriptions], shape)
        return cls(list(descriptions), format_digest(digest), Magnitudes.join(magnitudes))


def read_array(X: LazyMatrix, divergence: str, kind: type[RowBlock] = RowBlock) -> RowBlocks:
    """A block for each run of rows, however the columns are chunked."""
    starts = [0, *accumulate(X.values.chunks[0])]
    places = None if X.places is None else defer(X.places, traverse=False)
    blocks = [
        defer(partial(_join_chunks, kind, range(start, end), divergence))(places, *chunks)
        for (start, end), chunks in zip(pairwise(starts), X.values.to_delayed(), strict=True)
        if end > start
    ]
    return RowBlocks(blocks, sorted(set(starts)), True, bool(futures_of(X.values)))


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


def _join_chunks(
    kind: type[RowBlock],
    rows: range,
    divergence: str,
    places: NDArray[np.intp] | None,
    *chunks: Any,
) -> RowBlock:
    # Chunks of the ``sparse`` package are not SciPy's, but can become so.
    parts: list[Any] = [c.tocsr() if _is_foreign(c) else c for c in chunks]
    if len(parts) > 1:
        parts = [Matrix(part).values for part in parts]
        is_dense = all(isinstance(part, np.ndarray) for part in parts)
        parts = [np.hstack(parts) if is_dense else sparse.hstack(parts, format="csr")]
    if places is not None:
        parts = [take_features(Matrix(parts[0]).values, places)]
    return kind(Matrix(parts[0], pd.RangeIndex(rows.start, rows.stop)), divergence)


def _is_foreign(chunk: object) -> bool:
    return hasattr(chunk, "tocsr") and not sparse.issparse(chunk)
