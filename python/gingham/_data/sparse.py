"""Checks a sparse matrix of any format, because SciPy follows indices even out of bounds."""

from __future__ import annotations

from collections.abc import Callable
from itertools import chain
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

_Rows: TypeAlias = "sparse.csr_array[Any, tuple[int, int]]"
Copying: TypeAlias = bool | Literal["offsets"]
_Take: TypeAlias = Callable[[Any], NDArray[Any]]


def as_rows(cells: Any, *, copy_indices: Copying) -> _Rows:
    """The matrix as canonical CSR. No flag of the caller's object is believed.

    With ``copy_indices`` the checks are of a copy, and so stay true whatever other threads write.
    ``"offsets"`` spares a CSR matrix's columns, for a caller that never follows them in SciPy.
    """
    spared = cells.indices if copy_indices == "offsets" and cells.format == "csr" else None

    def take(given: Any) -> NDArray[Any]:
        indices = np.array(given) if copy_indices and given is not spared else np.asarray(given)
        if indices.ndim != 1 or (indices.size and indices.dtype.kind not in "iu"):
            raise ValueError("indices must be a flat array of integers")
        return indices

    try:
        checked = _REBUILDERS[cells.format](cells, take)
    except (ValueError, TypeError, OverflowError) as error:
        raise ValueError(f"the sparse matrix is corrupt: {error}; build it again") from error
    rows: _Rows = sparse.csr_array(checked)
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    return rows


def as_native(numbers: NDArray[Any]) -> NDArray[Any]:
    """The ``numbers`` in a byte order and a width that SciPy, pandas and the engines all take."""
    dtype = numbers.dtype.newbyteorder("=")
    if dtype.kind == "f":
        dtype = np.dtype(np.float32 if dtype.itemsize <= 4 else np.float64)
    with np.errstate(over="ignore"):  # What overflows is later refused as infinite.
        return numbers.astype(dtype, copy=False)


def _take_data(data: Any) -> NDArray[Any]:
    numbers = np.asarray(data)
    if numbers.dtype.kind not in "biuf":
        raise ValueError(f"its values are of type {numbers.dtype}, not real numbers")
    return as_native(numbers)


def _compress(wrap: Any, parts: tuple[Any, Any, Any], shape: tuple[int, int]) -> Any:
    data, indices, indptr = parts
    # SciPy skips this check if the last offset is not above zero, and its differences overflow.
    if (indptr[1:] < indptr[:-1]).any() or (indptr[-1:] > len(indices)).any():
        raise ValueError("its offsets must rise, and end within its indices")
    checked = wrap((_take_data(data), indices, indptr), shape=shape)
    checked.check_format(full_check=True)
    return checked


def _from_compressed(cells: Any, take: _Take) -> Any:
    wrap = sparse.csr_array if cells.format == "csr" else sparse.csc_array
    return _compress(wrap, (cells.data, take(cells.indices), take(cells.indptr)), cells.shape)


def _from_blocks(cells: Any, take: _Take) -> Any:
    data = np.asarray(cells.data)
    if data.ndim != 3 or 0 in data.shape[1:] or np.mod(cells.shape, data.shape[1:]).any():
        raise ValueError("its blocks do not tile its shape")
    return _compress(sparse.bsr_array, (data, take(cells.indices), take(cells.indptr)), cells.shape)


def _from_coordinates(cells: Any, take: _Take) -> Any:
    rows, columns = map(take, cells.coords)
    return sparse.coo_array((_take_data(cells.data), (rows, columns)), shape=cells.shape)


def _from_keys(cells: Any, take: _Take) -> Any:
    return _from_coordinates(cells.tocoo(), take)


def _from_lists(cells: Any, take: _Take) -> Any:
    sizes = [*map(len, cells.rows)]
    if sizes != [*map(len, cells.data)]:
        raise ValueError("its rows and its values differ in length")
    data = np.array([*chain.from_iterable(cells.data)], dtype=cells.dtype)
    indices = take([*chain.from_iterable(cells.rows)])
    return _compress(sparse.csr_array, (data, indices, np.cumsum([0, *sizes])), cells.shape)


def _from_diagonals(cells: Any, take: _Take) -> Any:
    offsets, (n_rows, n_columns) = take(cells.offsets), cells.shape
    if not all(-n_rows <= offset <= n_columns for offset in offsets.tolist()):
        raise ValueError("a diagonal lies outside its shape")
    return sparse.dia_array((_take_data(cells.data), offsets), shape=cells.shape)


_REBUILDERS = {
    "csr": _from_compressed,
    "csc": _from_compressed,
    "bsr": _from_blocks,
    "coo": _from_coordinates,
    "dok": _from_keys,
    "lil": _from_lists,
    "dia": _from_diagonals,
}
