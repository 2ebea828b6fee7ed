"""Refuses what a file declares, or expands to, before it takes the machine's memory."""

import os
from collections.abc import Sequence
from typing import Any, BinaryIO

import numpy as np

from gingham._util.errors import LimitError

MAX_SIDE = 20_000_000
MAX_LINE_BYTES = 64_000_000
# Any file may declare this many values, or expand to this many bytes.
FREE_VALUES = 10_000_000
FREE_BYTES = 100_000_000
# Beyond those, each byte of the file may stand for this many. Counts compress some 10 to 100 times.
MAX_EXPANSION = 500

_REMEDY = "if the file is sound, load it with its own library and pass it to gingham.Matrix"


def size_of(file: BinaryIO) -> int:
    return os.fstat(file.fileno()).st_size


def check_shape(shape: Sequence[int]) -> None:
    if len(shape) != 2:
        raise ValueError(f"it holds an array of shape {tuple(map(int, shape))}, not a matrix")
    if max(shape) > MAX_SIDE:
        raise LimitError(
            f"it declares {shape[0]:,} × {shape[1]:,} cells, but the limit is {MAX_SIDE:,} rows "
            f"or columns; {_REMEDY}"
        )


def check_count(n_values: int, n_bytes: int, expansion: int = MAX_EXPANSION) -> None:
    if n_values > (limit := max(FREE_VALUES, expansion * n_bytes)):
        raise LimitError(
            f"it declares {n_values:,} values, but the limit for a file of its size is "
            f"{limit:,}; {_REMEDY}"
        )


def allowed_bytes(n_bytes: int, expansion: int = MAX_EXPANSION) -> int:
    return max(FREE_BYTES, expansion * n_bytes)


def check_expansion(
    n_expanded: int, n_bytes: int, expansion: int = MAX_EXPANSION, remedy: str = _REMEDY
) -> None:
    if n_expanded > allowed_bytes(n_bytes, expansion):
        raise LimitError(
            f"it expands past the limit, which is {FREE_BYTES // 10**6} MB or {expansion} times "
            f"its size; {remedy}"
        )


def count_values(size: int, dtype: np.dtype[Any]) -> int:
    """An item that is wider than a number, such as a long string, counts as several."""
    return size * max(1, dtype.itemsize // 8)
