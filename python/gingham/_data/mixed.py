"""Tables with columns of text or categories, as matrices in which each level has a number."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from gingham._data.matrix import Matrix, as_matrix
from gingham._data.spelling import Spelling, as_numbers, find_unit, strip_bounds, strip_unit
from gingham._data.trait_values import find_placeholders, is_blank
from gingham._data.values import Floats
from gingham._util.wording import shown

_TIMES = ("date", "datetime", "datetime64", "time", "timedelta", "timedelta64", "period")


@dataclass(frozen=True)
class MixedTable:
    matrix: Matrix
    # By position, for the columns whose cells number their levels from 0.
    levels: dict[int, pd.Index] = field(default_factory=dict)
    ordered: frozenset[int] = frozenset()
    # For the columns of text that held numbers.
    spellings: dict[int, Spelling] = field(default_factory=dict)


def as_mixed(X: Any, *, keeps_text: bool = False) -> MixedTable:
    """As ``as_matrix``, but a column may hold text or categories.

    If it ``keeps_text``, all text is levels, even where it spells numbers.
    """
    frame = _find_frame(X)
    if frame is None:
        return MixedTable(as_matrix(X))
    cells, levels, ordered, spellings = np.empty(frame.shape), {}, set(), {}
    for at, (name, column) in enumerate(frame.items()):
        if isinstance(column.dtype, pd.CategoricalDtype):
            codes, levels[at] = column.cat.codes.to_numpy(), column.cat.categories
            cells[:, at] = np.where(codes < 0, np.nan, codes)
            ordered |= {at} if column.cat.ordered else set()
        elif column.dtype.kind in "biuf":
            cells[:, at] = column.to_numpy(np.float64, na_value=np.nan)
        elif pd.api.types.infer_dtype(column) in _TIMES:
            raise TypeError(f"column {shown(name)} holds dates or durations; drop or convert it")
        elif keeps_text:
            cells[:, at], levels[at] = _number_levels(_list_known(column), len(column))
        else:
            cells[:, at], own = read_texts(column)
            if isinstance(own, Spelling):
                spellings[at] = own
            else:
                levels[at] = own
    matrix = as_matrix(Matrix(cells, frame.index, frame.columns))
    return MixedTable(matrix, levels, frozenset(ordered), spellings)


def read_texts(column: pd.Series[Any]) -> tuple[Floats, pd.Index | Spelling]:
    """The numbers that a column spells, and how. Or else the numbers of its levels, and those."""
    known, cells = _list_known(column), np.full(len(column), np.nan)
    bare = strip_unit(known, unit := find_unit(known))
    placeholders = find_placeholders(plain := strip_bounds(bare))
    numbers = bare[~bare.isin(placeholders)]
    # Leading zeros make a code, as in a postal address.
    if (
        numbers.str.fullmatch(r"0\d+").any()
        or (spelling := Spelling.of(numbers, placeholders, unit)) is None
    ):
        return _number_levels(known, len(column))
    cells[numbers.index] = as_numbers(plain[numbers.index], spelling.mark)
    return cells, spelling


def _list_known(column: pd.Series[Any]) -> pd.Series[str]:
    """The text of the cells that are not missing, by position."""
    texts = (
        column.reset_index(drop=True).dropna().astype(object).map(str).astype(object).str.strip()
    )
    return texts[~(is_blank(texts) | (texts == "?"))]


def _number_levels(known: pd.Series[str], n_rows: int) -> tuple[Floats, pd.Index]:
    """Spellings that differ only in case or Unicode form are one level, under the commonest."""
    cells = np.full(n_rows, np.nan)
    cells[known.index], keys = pd.factorize(known.map(_fold), sort=True)
    spellings = {_fold(text): text for text in known.value_counts().index[::-1]}
    return cells, pd.Index([spellings[key] for key in keys], dtype=object)


def _fold(text: str) -> str:
    return normalize("NFC", text).casefold()


def find_levels(labels: Iterable[object], levels: pd.Index) -> Floats:
    """The number of each of the ``labels`` among the ``levels``, or NaN, however they are typed."""

    def spell(label: object) -> str:
        text = _fold(str(label).strip())
        with suppress(ValueError):
            return repr(float({"true": "1", "false": "0"}.get(text, text)))
        return text

    exact = {str(level): at for at, level in enumerate(levels)}
    loose = {spell(level): at for at, level in enumerate(levels)}
    return np.array([exact.get(str(x), loose.get(spell(x), np.nan)) for x in labels], np.float64)


def as_frame(X: Any) -> pd.DataFrame | None:
    """``X`` as a pandas frame, if its columns have types of their own."""
    if hasattr(X, "get_columns"):
        return pd.DataFrame({own.name: _from_polars(own) for own in X.get_columns()})
    return X if isinstance(X, pd.DataFrame) else _find_frame(X)


def _find_frame(X: Any) -> pd.DataFrame | None:
    """``X`` as a pandas frame, unless it holds only numbers or is no table of columns."""
    if isinstance(X, pd.DataFrame):
        is_numeric = all(dtype.kind in "biufc" for dtype in set(X.dtypes))
        return None if is_numeric else X
    if hasattr(X, "get_columns"):
        columns = X.get_columns()
        if all(own.dtype.is_numeric() or own.dtype.is_temporal() for own in columns):
            return None
        return as_frame(X)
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
