"""Tables with columns of text or categories, as matrices in which each level has a number."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from gingham._data.matrix import Matrix, as_matrix
from gingham._data.trait_values import as_numbers, is_missing
from gingham._data.values import Floats
from gingham._util.wording import shown

_TIMES = ("date", "datetime", "datetime64", "time", "timedelta", "timedelta64", "period")


@dataclass(frozen=True)
class MixedTable:
    matrix: Matrix
    # By position, for the columns whose cells number their levels from 0.
    levels: dict[int, pd.Index] = field(default_factory=dict)
    ordered: frozenset[int] = frozenset()


def as_mixed(X: Any) -> MixedTable:
    """As ``as_matrix``, but a column may hold text or categories."""
    frame = _find_frame(X)
    if frame is None:
        return MixedTable(as_matrix(X))
    cells, levels, ordered = np.empty(frame.shape), {}, set()
    for at, (name, column) in enumerate(frame.items()):
        if isinstance(column.dtype, pd.CategoricalDtype):
            codes, levels[at] = column.cat.codes.to_numpy(), column.cat.categories
            cells[:, at] = np.where(codes < 0, np.nan, codes)
            ordered |= {at} if column.cat.ordered else set()
        elif column.dtype.kind in "biuf":
            cells[:, at] = column.to_numpy(np.float64, na_value=np.nan)
        elif pd.api.types.infer_dtype(column) in _TIMES:
            raise TypeError(f"column {shown(name)} holds dates or durations; drop or convert it")
        else:
            cells[:, at], own = read_texts(column)
            levels |= {} if own is None else {at: own}
    matrix = as_matrix(Matrix(cells, frame.index, frame.columns))
    return MixedTable(matrix, levels, frozenset(ordered))


def read_texts(column: pd.Series[Any]) -> tuple[Floats, pd.Index | None]:
    """The numbers that a column spells or else, with its levels, the numbers of those.

    Spellings that differ only in case or in outer spaces are one level, under the commonest.
    """
    texts = column.astype(object).map(str).str.strip().reset_index(drop=True)
    known = texts[~(is_missing(column).to_numpy() | (texts == "?").to_numpy())]
    cells = np.full(len(column), np.nan)
    if not np.isnan(numbers := as_numbers(known)).any():
        cells[known.index] = numbers
        return cells, None
    cells[known.index], keys = pd.factorize(known.str.casefold(), sort=True)
    spellings = {text.casefold(): text for text in known.value_counts().index[::-1]}
    return cells, pd.Index([spellings[key] for key in keys], dtype=object)


def find_levels(labels: Iterable[object], levels: pd.Index) -> Floats:
    """The number of each of the ``labels`` among the ``levels``, or NaN, however they are typed."""

    def spell(label: object) -> str:
        text = str(label).strip().casefold()
        with suppress(ValueError):
            return repr(float({"true": "1", "false": "0"}.get(text, text)))
        return text

    exact = {str(level): at for at, level in enumerate(levels)}
    loose = {spell(level): at for at, level in enumerate(levels)}
    return np.array([exact.get(str(x), loose.get(spell(x), np.nan)) for x in labels], np.float64)


def _find_frame(X: Any) -> pd.DataFrame | None:
    """``X`` as a pandas frame, unless it holds only numbers or is no table of columns."""
    if isinstance(X, pd.DataFrame):
        is_numeric = all(dtype.kind in "biufc" for dtype in set(X.dtypes))
        return None if is_numeric else X
    if hasattr(X, "get_columns"):
        columns = X.get_columns()
        if all(own.dtype.is_numeric() or own.dtype.is_temporal() for own in columns):
            return None
        return pd.DataFrame({own.name: _from_polars(own) for own in columns})
    if isinstance(X, np.ndarray | list):
        with suppress(ValueError):
            cells = np.asarray(X)
            if cells.ndim == 2 and cells.dtype.kind in "OU":
                has_text = any(isinstance(cell, str) for cell in cells.flat)
                return pd.DataFrame(X, dtype=object) if has_text else None
    return None


def _from_polars(column: Any) -> Any:
    if (order := getattr(column.dtype, "categories", None)) is not None and hasattr(
        order, "to_list"
    ):
        return pd.Categorical(column.to_list(), order.to_list(), ordered=True)
    return pd.Series(column.to_list())
