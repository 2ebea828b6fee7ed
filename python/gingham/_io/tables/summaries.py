"""Sets aside the rows and columns that sum up a table, or hold a program's bookkeeping."""

import warnings
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gingham._data.matrix import Matrix
from gingham._data.names import Names, are_positions
from gingham._io.text.titles import BOOKKEEPING_ROW, MEAN, TOTAL, means, plain_title
from gingham._util.errors import ReadWarning, warn
from gingham._util.wording import counted, listed, shown

# Totals and bookkeeping are among this many rows or columns at either end.
_MARGIN = 8
# A total is often saved with fewer digits than its parts.
_ROUNDING = 0.005


def without_summaries(matrix: Matrix, *, keep_columns: bool) -> Matrix:
    values, rows, columns = np.asarray(matrix.values), matrix.row_names, matrix.column_names
    bookkeeping = [at for at in _margins(rows) if BOOKKEEPING_ROW.fullmatch(str(rows[at]))]
    # Alone, such a word is a term or a class. The programs write several.
    if [str(rows[at]) for at in bookkeeping] == ["ambiguous"]:
        bookkeeping = []
    spare_rows = sorted(bookkeeping + _find_totals(values, rows, bookkeeping, "row"))
    spare_columns = [] if keep_columns else _find_totals(values.T, columns, [], "column")
    if not (spare_rows or spare_columns) or len(spare_rows) == len(rows):
        return matrix
    for axis, (side, names, spare) in enumerate(
        (("row", rows, spare_rows), ("column", columns, spare_columns))
    ):
        if spare:
            _warn_of_summaries(names[spare], side)
            values = np.delete(values, spare, axis)
    rows = rows.delete(spare_rows) if spare_rows else rows
    return Matrix(values, rows, columns.delete(spare_columns) if spare_columns else columns)


def without_labelled_totals(matrix: Matrix, levels: dict[Hashable, pd.Index]) -> Matrix:
    """For rows without names, where a total is labelled in the first column of categories."""
    has_levels = matrix.column_names.isin([*levels])
    if not (has_levels.any() and are_positions(matrix.row_names)):
        return matrix
    values, first = np.asarray(matrix.values), int(has_levels.argmax())
    codes = np.nan_to_num(values[:, first], nan=-1).astype(np.intp)
    labels = pd.Index([*levels[matrix.column_names[first]], ""], dtype=object)[codes]
    if not (spare := _find_totals(values[:, ~has_levels], labels, [], "row")):
        return matrix
    _warn_of_summaries(labels[spare], "row")
    return Matrix(np.delete(values, spare, 0), None, matrix.column_names)


def _warn_of_summaries(names: Names, side: str) -> None:
    count = counted(len(names), f"summary {side}")
    warn(ReadWarning, f"set aside {count}: {listed(names.tolist(), 10)}")


def _margins(names: Names) -> list[int]:
    if are_positions(names):
        return []
    return sorted({*range(len(names))[:_MARGIN], *range(len(names))[-_MARGIN:]})


def _find_totals(
    values: NDArray[Any], names: Names, bookkeeping: list[int], side: str
) -> list[int]:
    """The rows or columns that are named as a total or a mean, and are that of the others."""
    kinds: dict[int, Callable[..., Any]] = {}
    for at in _margins(names):
        if means(TOTAL, str(names[at])) or means(MEAN, str(names[at])):
            kinds[at] = np.nanmean if means(MEAN, str(names[at])) else np.nansum
    found = []
    for at, summarise in kinds.items():
        # The parts may be named "total" too, and a total may count the bookkeeping or not.
        ways = dict.fromkeys([(at,), (*kinds,), (*kinds, *bookkeeping)])
        if any(_sums_up(values[at], values, [*spare], summarise) for spare in ways):
            found.append(at)
        elif at == len(names) - 1 and plain_title(str(names[at])) in ("total", "grand total"):
            warn(
                ReadWarning,
                f"kept the last {side}, {shown(names[at])}, since it is not the others' sum",
            )
    return found


def _sums_up(
    summary: NDArray[Any], values: NDArray[Any], spare: list[int], summarise: Callable[..., Any]
) -> bool:
    is_part = np.ones(len(values), dtype=bool)
    is_part[spare] = False
    is_known = ~np.isnan(summary)
    if is_part.sum() < 2 or not summary[is_known].any():
        return False
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        expected = summarise(values, axis=0, dtype=np.float64, where=is_part[:, None])
        slack = _ROUNDING * min(1.0, float(np.abs(summary[is_known]).max()))
        is_close = np.isclose(summary, expected, rtol=_ROUNDING, atol=slack)
    return bool(is_close[is_known].all())
