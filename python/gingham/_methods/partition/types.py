"""Decides what kind of values each column holds."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from gingham._data.mixed import MixedTable
from gingham._data.names import Names, find_names
from gingham._data.values import Floats
from gingham._io.text.titles import COUNTED, IDENTIFIER, means
from gingham._util.errors import ParameterError, ParameterTypeError
from gingham._util.parameters import check_choice, is_integer
from gingham._util.wording import Parameter, listed, shown

ColumnType: TypeAlias = Literal[
    "continuous", "count", "ordinal", "categorical", "gaussian", "identifier"
]
COLUMN_TYPES: tuple[str, ...] = get_args(ColumnType)
# Numbers are levels if there are at most this many, each in the next many rows on average.
_MAX_LEVELS, _ROWS_PER_LEVEL = 7, 3
# Whole numbers that start higher, such as ages, are measurements.
_LEAST_COUNT = 2


def choose_types(table: MixedTable, given: object, *, is_gaussian: bool) -> list[str]:
    """With ``is_gaussian``, numbers are plain Gaussians unless ``given`` says otherwise."""
    names, values = table.matrix.column_names, np.asarray(table.matrix.values)
    asked = _locate(given, names)
    types = []
    for at, cells in enumerate(values.T):
        known = cells[~np.isnan(cells)].astype(np.float64)
        if at in asked:
            _check_suits(asked[at], known, table, at)
            types.append(asked[at])
        elif at in table.levels:
            is_unique = 2 * len(np.unique(known)) > max(len(known), _MAX_LEVELS)
            kind = "ordinal" if at in table.ordered else "categorical"
            types.append("identifier" if is_unique else kind)
        else:
            types.append("gaussian" if is_gaussian else _recognise(known, names[at]))
    return types


def _recognise(known: Floats, name: object) -> str:
    distinct = np.unique(known)
    if 1 < len(distinct) <= min(_MAX_LEVELS, len(known) / _ROWS_PER_LEVEL):
        steps = np.diff(distinct / 2)
        if len(distinct) > 2 and np.ptp(steps) <= 1e-6 * steps[0]:
            return "ordinal"
        # Counts skip a value now and then, but only in their tail.
        is_count = len(distinct) > 2 and distinct[0] == 0 and _are_counts(distinct)
        return (
            "count"
            if is_count and np.mean(known <= np.argmax(steps > 0.5)) > 0.9
            else "categorical"
        )
    if len(distinct) < 2 or not _are_counts(distinct):
        return "continuous"
    is_titled = isinstance(name, str) and means(IDENTIFIER, name) and not means(COUNTED, name)
    if is_titled and len(distinct) == len(known):
        return "identifier"
    return "count" if distinct[0] <= _LEAST_COUNT else "continuous"


def _are_counts(values: Floats) -> bool:
    return bool(((values >= 0) & (values == np.floor(values))).all())


def _locate(given: Any, names: Names) -> dict[int, str]:
    if isinstance(given, str):
        check_choice("column_types", given, ("auto", *COLUMN_TYPES))
        return {} if given == "auto" else dict.fromkeys(range(len(names)), given)
    if not isinstance(given, Mapping):
        raise ParameterTypeError(
            Parameter("column_types"), f" must be a type or a dict of them, not {shown(given)}"
        )
    asked: dict[int, str] = {}
    for name, kind in given.items():
        places = [at for at, own in enumerate(names) if own == name]
        places = places or [at for at in find_names([name], names).tolist() if at >= 0]
        places = places or [name] * (is_integer(name) and 0 <= name < len(names))
        if not places:
            raise ParameterError(
                Parameter("column_types"),
                f" has {shown(name)}, but the columns are {listed(names.tolist(), 10)}",
            )
        if not isinstance(kind, str) or kind not in COLUMN_TYPES:
            raise ParameterError(
                Parameter("column_types"),
                f" has {shown(kind)} for column {shown(name)}, but the types are "
                f"{listed(COLUMN_TYPES, 10)}",
            )
        asked |= dict.fromkeys(places, kind)
    return asked


def _check_suits(kind: str, known: Floats, table: MixedTable, at: int) -> None:
    levels, problem = table.levels.get(at), None
    if levels is None:
        if kind == "count" and not _are_counts(known):
            wrong = known[(known < 0) | (known != np.floor(known))]
            problem = f"it holds {wrong[0]:g}"
    elif kind == "ordinal" and at not in table.ordered and levels.dtype.kind not in "biuf":
        problem = "its levels have no order; make it an ordered pandas category, or number them"
    elif kind not in ("ordinal", "categorical", "identifier"):
        problem = f"it holds the levels {listed(levels.tolist(), 3)}"
    if problem:
        name = shown(table.matrix.column_names[at])
        raise ParameterError(
            Parameter("column_types"), f" has {shown(kind)} for column {name}, but {problem}"
        )
