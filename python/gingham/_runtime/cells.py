"""Hands a matrix to the engines, without copying its values where their layout allows."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gingham import _core
from gingham._data.divergences import DIVERGENCES, check_domain
from gingham._data.matrix import Matrix
from gingham._data.values import Values, as_table


def to_pattern(values: Values) -> _core.BinaryMatrix:
    """Where the stored cells lie, or the non-zero cells of a dense matrix."""
    rows = sparse.csr_array(values)
    indices = np.ascontiguousarray(rows.indices)
    narrow = indices.view(np.uint32) if indices.dtype == np.int32 else indices.astype(np.uint32)
    return _core.BinaryMatrix(rows.shape[1], rows.indptr.astype(np.uintp), narrow)


def to_cells(values: Values, runner: _core.Runner) -> _core.Cells:
    if not isinstance(values, np.ndarray):
        return _core.Cells(_as_floats(values.data), to_pattern(values), False, runner)
    is_by_column = values.flags.f_contiguous and not values.flags.c_contiguous
    contiguous = values.T if is_by_column else values
    return _core.Cells(
        _as_floats(contiguous).reshape(-1), contiguous.shape[1], is_by_column, runner
    )


def stays_sparse(values: Values) -> bool:
    # Only dense cells can be centred. Any matrix that needs it is this full, and so smaller dense.
    return not isinstance(values, np.ndarray) and 3 * values.nnz <= 2 * math.prod(values.shape)


def read_cells(
    matrix: Matrix,
    divergence: str,
    runner: _core.Runner,
    *,
    is_shifted: bool = False,
    offered: Iterable[str] = DIVERGENCES,
) -> _core.Cells:
    """The engine's view of a matrix that lies in the divergence's domain."""
    values = matrix.values
    if not isinstance(values, np.ndarray) and (is_shifted or not stays_sparse(values)):
        values = sparse.csr_array(as_table(values, copy_indices=True)).toarray()
    cells = to_cells(values, runner)
    check_domain(matrix, divergence, *cells.range(), offered=offered)
    return cells


def hash_cells(cells: _core.Cells, runner: _core.Runner) -> str:
    """A digest of the shape and the values, whatever their type and layout."""
    return format_digest(cells.digest(runner))


def format_digest(digest: int) -> str:
    return f"{digest:016x}"


def hash_values(values: Values, runner: _core.Runner) -> str:
    return hash_cells(to_cells(values, runner), runner)


def _as_floats(values: NDArray[Any]) -> NDArray[Any]:
    is_exact = np.can_cast(values.dtype, np.float32) or (
        values.dtype.kind in "iu"
        and max(int(values.max(initial=0)), -int(values.min(initial=0))) <= 2**24
    )
    return np.require(values, np.float32 if is_exact else np.float64, ["C", "A"])
