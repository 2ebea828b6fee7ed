"""Matrix Market files, as https://math.nist.gov/MatrixMarket/formats.html specifies them."""

from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gingham import _core
from gingham._data.matrix import Matrix
from gingham._data.values import Floats
from gingham._io.limits import check_shape
from gingham._io.text.numbers import Numbers
from gingham._io.text.pieces import parse_pieces
from gingham._util.wording import counted, shown

# What an entry is multiplied by on the other side of the diagonal.
_MIRRORS = {"general": 0, "symmetric": 1, "hermitian": 1, "skew-symmetric": -1}
_FIELDS = ("real", "double", "integer", "unsigned-integer", "pattern")


def read_market(lines: Iterator[str]) -> Matrix:
    is_sparse, has_values, symmetry = _parse_banner(next(lines, ""))
    line, (n_rows, n_columns, *declared) = _take_sizes(lines, 2 + is_sparse)
    check_shape(shape := (n_rows, n_columns))
    if (mirror := _MIRRORS[symmetry]) and n_rows != n_columns:
        raise ValueError(f"it says that it is {symmetry}, but it is not square")
    if not n_rows * n_columns:
        raise ValueError("it holds no values")
    if is_sparse:
        return _from_entries(_take_entries(lines, line, 2 + has_values, *declared), shape, mirror)
    n_values = n_rows * (n_rows + mirror) // 2 if mirror else n_rows * n_columns
    values = _take_entries(lines, line, 1, n_values).ravel()
    if not mirror:
        return Matrix(np.ascontiguousarray(values.reshape(shape, order="F")))
    # The lower triangle comes column by column, which is the upper one row by row.
    square, (columns, rows) = np.zeros(shape), np.triu_indices(n_rows, int(mirror < 0))
    square[columns, rows], square[rows, columns] = mirror * values, values
    return Matrix(square)


def _parse_banner(banner: str) -> tuple[bool, bool, str]:
    if not banner.startswith("%%MatrixMarket"):
        raise ValueError("it does not start with %%MatrixMarket" if banner else "it is empty")
    match banner.lower().split()[1:]:
        case ["matrix", _, "complex", _]:
            raise ValueError("it holds complex numbers; save the real parts or the magnitudes")
        case ["matrix", "coordinate" | "array" as storage, field, symmetry] if (
            field in _FIELDS and symmetry in _MIRRORS
        ):
            return storage == "coordinate", field != "pattern", symmetry
    raise ValueError(
        "its first line must be like %%MatrixMarket matrix coordinate real general, not "
        f"{shown(banner.strip())}"
    )


def _take_sizes(lines: Iterator[str], count: int) -> tuple[int, list[int]]:
    """The number of the line after the sizes, and the sizes. R may write one as 1e+05."""
    for number, line in enumerate(lines, start=2):
        sizes, _, fault = _core.parse_words(line, count)
        if fault or not all(size >= 0 and size.is_integer() for size in sizes.tolist()):
            raise ValueError(f"line {number} has {shown(line.strip())} where the shape belongs")
        if len(sizes):
            return number + 1, [int(size) for size in sizes]
    raise ValueError("it ends before its shape")


def _take_entries(lines: Iterator[str], line: int, width: int, n_declared: int) -> Floats:
    """Memory follows what the file holds, whatever it declares."""
    numbers = Numbers()
    with closing(parse_pieces(lines, lambda piece: _core.parse_words(piece, width))) as pieces:
        for _, (values, n_lines, fault) in pieces:
            if fault is not None:
                raise ValueError(_describe_line(line + fault[0], fault[1], width))
            numbers.extend(values)
            line += n_lines
            if len(numbers) > n_declared * width:
                raise ValueError(f"it holds more values than the {n_declared:,} that it declares")
    if (n_held := len(numbers) // width) < n_declared:
        raise ValueError(
            f"it holds {n_held:,} of the {n_declared:,} values that it declares, so it may be cut "
            "short"
        )
    return numbers.finish().reshape(-1, width)


def _describe_line(number: int, text: str, width: int) -> str:
    words = text.split(maxsplit=width)
    for word in words[:width]:
        if _core.parse_words(word, 1)[2] is not None:
            return f"line {number} holds {shown(word)}, which is not a number"
    return f"line {number} has {shown(text.strip())}, but each needs {counted(width, 'number')}"


def _from_entries(entries: Floats, shape: tuple[int, int], mirror: int) -> Matrix:
    rows, columns = (_as_positions(entries[:, at], shape[at]) for at in (0, 1))
    values = entries[:, 2].copy() if entries.shape[1] > 2 else np.ones(len(entries))
    if mirror:
        is_off = rows != columns
        rows, columns = np.append(rows, columns[is_off]), np.append(columns, rows[is_off])
        values = np.append(values, mirror * values[is_off])
    return Matrix(sparse.coo_array((values, (rows, columns)), shape=shape))


def _as_positions(numbers: Floats, length: int) -> NDArray[Any]:
    with suppress(FloatingPointError), np.errstate(invalid="raise"):
        positions = numbers.astype(np.int32)
        if ((positions == numbers) & (positions >= 1) & (positions <= length)).all():
            return positions - 1
    stray = numbers[~np.isin(numbers, np.arange(1, length + 1))][0]
    raise ValueError(f"it has an entry at {stray:g}, out of bounds for positions 1 to {length:,}")
