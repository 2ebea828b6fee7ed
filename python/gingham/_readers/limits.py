"""Refuses what a file declares before any memory is set aside for it."""

import os
from collections.abc import Sequence
from typing import Any, BinaryIO

import numpy as np

from gingham._errors import LimitError

MAX_LINES = 20_000_000
# Any file may declare this many values. For more it needs a size that could hold them.
FREE_VALUES = 10_000_000
MAX_VALUES_PER_BYTE = 200

_REMEDY = "if the file is sound, load it with its own library and pass it to gingham.Matrix"


def size_of(file: BinaryIO) -> int:
    return os.fstat(file.fileno()).st_size


def check_shape(shape: Sequence[int]) -> None:
    if len(shape) != 2:
        raise ValueError(f"it holds an array of shape {tuple(map(int, shape))}, not a matrix")
    if max(shape) > MAX_LINES:
        raise LimitError(
            f"it declares {shape[0]:,} × {shape[1]:,} cells, but the limit is {MAX_LINES:,} rows "
            f"or columns; {_REMEDY}"
        )


def check_count(n_values: int, n_bytes: int) -> None:
    if n_values > (limit := max(FREE_VALUES, MAX_VALUES_PER_BYTE * n_bytes)):
        raise LimitError(
            f"it declares {n_values:,} values, but the limit for a file of its size is "
            f"{limit:,}; {_REMEDY}"
        )


def count_values(size: int, dtype: np.dtype[Any]) -> int:
    """An item that is wider than a number, such as a long string, counts as several."""
    return size * max(1, dtype.itemsize // 8)
