"""Row and column names, kept as they were given."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gingham._util.errors import ParameterError, ParameterTypeError
from gingham._util.wording import Parameter, shown

Names: TypeAlias = pd.Index


def as_names(names: Iterable[Hashable]) -> Names:
    """An index of the ``names``, none of them converted to another's type."""
    if isinstance(names, pd.Index):
        return names
    values = names.tolist() if isinstance(names, pd.Series) else list(names)
    values = [name.item() if isinstance(name, np.str_ | np.number) else name for name in values]
    index: Names = pd.Index(values, dtype=object, tupleize_cols=False)
    if len(set(map(type, values))) <= 1:
        with suppress(UnicodeEncodeError):  # Arrow's strings refuse a file name's stray bytes.
            index = pd.Index(values, tupleize_cols=False)
    return index


def join_levels(levels: Sequence[Names], titles: list[Hashable]) -> Names:
    """Names in several parts, of which each of the ``levels`` holds one."""
    codes, distinct = zip(*map(_number_level, levels), strict=True)
    return pd.MultiIndex(distinct, codes, names=titles)


def _number_level(level: Names) -> tuple[Any, Any]:
    # Slicing needs sorted levels, but pandas 3 deprecates the way it sorts unlike tuples.
    if any(isinstance(name, tuple) for name in level):
        return level.factorize()
    ordered = pd.Categorical(level, ordered=False)
    return ordered.codes, ordered.categories


def check_list(parameter: str, value: object, of: str) -> None:
    """Refuse what cannot be iterated, and what would give letters, rows or a frame's titles."""
    is_flat = isinstance(value, Iterable) and getattr(value, "ndim", 1) == 1
    if isinstance(value, str | bytes) or not is_flat:
        what = f"the string {shown(value)}" if isinstance(value, str) else shown(value)
        raise ParameterTypeError(Parameter(parameter), f" must be a list of {of}, not {what}")


def check_names(parameter: str, names: Iterable[Hashable] | None, length: int) -> Names:
    """The ``names`` of one side of a matrix, or else its positions."""
    if names is None:
        return pd.RangeIndex(length)
    check_list(parameter, names, "names")
    index = as_names(names)
    if len(index) != length:
        raise ParameterError(
            Parameter(parameter), f" has {len(index)} names, but the matrix needs {length}"
        )
    return index


def are_positions(names: Names) -> bool:
    """Whether these are the names that a side gets when none are given."""
    return isinstance(names, pd.RangeIndex) and (names.start, names.step) == (0, 1)


def may_be_same(ours: Names, theirs: Names) -> bool:
    """Whether equally many names can mean the same. Saving turns some kinds into text."""
    is_open = are_positions(ours) or are_positions(theirs) or ours.equals(theirs)
    return is_open or all(str(a) == str(b) for a, b in zip(ours, theirs, strict=True))


def encode(
    labels: Sequence[Hashable] | NDArray[Any], *, sort: bool
) -> tuple[NDArray[np.intp], Names]:
    """Number the distinct ``labels``, in sorted order or as first seen. Missing ones get -1."""
    if not isinstance(labels, np.ndarray):
        labels = np.fromiter(labels, dtype=object, count=len(labels))
    codes, uniques = pd.factorize(labels)
    distinct = list(uniques)
    if not sort:
        return codes, as_names(distinct)
    try:
        order = sorted(range(len(distinct)), key=distinct.__getitem__)
    except TypeError:
        order = sorted(range(len(distinct)), key=lambda at: repr(distinct[at]))
    ranks = np.append(np.argsort(order), -1)
    return ranks[codes], as_names(distinct[at] for at in order)


def find_names(wanted: Iterable[object], names: Names) -> NDArray[np.intp]:
    """For each of ``names``, its first position among the ``wanted``, or -1.

    They match as text. Letter case counts only where it tells two of ``names`` apart, and so do
    the zeros before a number, which spreadsheets drop.
    """
    own = [str(name).strip() for name in names]
    folds: list[Callable[[str], str]] = [str.casefold, str]
    if all(map(str.isdecimal, own)) and any(name[:-1].startswith("0") for name in own):
        folds.insert(0, lambda name: name.lstrip("0") or name[:1])
    fold = next(fold for fold in folds if len(set(map(fold, own))) == len(set(own)))
    places: dict[str, int] = {}
    for at, name in enumerate(wanted):
        places.setdefault(fold(str(name).strip()), at)
    return np.array([places.get(fold(name), -1) for name in own], dtype=np.intp)
