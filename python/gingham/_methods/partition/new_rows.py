"""New rows of a mixed table, with their levels numbered as the fitted ones were."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from gingham._data.features import locate_features
from gingham._data.matrix import Matrix
from gingham._data.mixed import MixedTable, find_levels
from gingham._data.names import Names
from gingham._data.values import Floats
from gingham._methods.mixture.data import as_dense
from gingham._methods.mixture.imputation import Filled, like_given
from gingham._methods.partition.profiles import Columns
from gingham._util.wording import shown


@dataclass(frozen=True)
class NewRows:
    names: Names
    # In the fitted columns. A level that the fit never saw is missing here.
    values: Floats
    # By fitted column, the cells as they were given, where they are or were levels.
    labels: dict[int, pd.Categorical]

    @classmethod
    def read(cls, table: MixedTable, matched: Matrix, known: Columns) -> Self:
        """``matched`` is the ``table``'s matrix with the fitted columns."""
        values, labels = as_dense(matched).copy(), {}
        places = locate_features(table.matrix.column_names, known.names)
        own_levels = {
            at: table.levels[p] for at, p in enumerate(places.tolist()) if p in table.levels
        }
        for at in own_levels.keys() | known.levels.keys():
            if at in own_levels:
                codes = np.nan_to_num(values[:, at], nan=-1).astype(np.intp)
                given = pd.Categorical.from_codes(codes, own_levels[at])
            else:
                given = pd.Categorical(values[:, at])
            if at in known.levels:
                numbers, labels[at] = find_levels(given.categories, known.levels[at]), given
            else:
                numbers = _read_numbers(given.categories, known, at)
            values[:, at] = np.append(numbers, np.nan)[given.codes]
        return cls(matched.row_names, values, labels)

    def restore(
        self, X: object, filled: tuple[Floats, Floats], known: Columns
    ) -> tuple[Filled, Filled]:
        """The filled values and their uncertainties, with levels by name. No given cell changes."""
        values, doubts = filled
        if not self.labels:
            like = partial(like_given, X, rows=self.names, columns=known.names)
            return like(values), like(doubts)
        table = pd.DataFrame(values, self.names)
        for at, given in self.labels.items():
            codes = np.nan_to_num(values[:, at], nan=-1).astype(np.intp)
            cells = np.array([*known.levels[at], None], object)[codes]
            is_given = given.codes >= 0
            cells[is_given], doubts[is_given, at] = np.asarray(given, object)[is_given], 0
            dtypes: Any = X.dtypes if isinstance(X, pd.DataFrame) and X.columns.is_unique else {}
            table[at] = _as_given(cells, dtypes.get(known.names[at]))
        return table.set_axis(known.names, axis=1), pd.DataFrame(doubts, self.names, known.names)


def _read_numbers(texts: pd.Index, known: Columns, at: int) -> Floats:
    """Of a column that held numbers in the fit. Text in a category is a new level."""
    numbers = pd.to_numeric(texts.to_series().astype(object), errors="coerce").to_numpy(float)
    if np.isnan(numbers).any() and known.types[at] not in ("categorical", "identifier"):
        raise ValueError(
            f"column {shown(known.names[at])} holds {shown(texts[np.isnan(numbers)][0])}, but it "
            "held numbers in the fit; correct it, or make it missing"
        )
    return np.asarray(numbers)


def _as_given(cells: Any, dtype: object) -> Any:
    """A pandas category stays one, unless it lacks a level that was filled in."""
    if (
        isinstance(dtype, pd.CategoricalDtype)
        and pd.Series(cells).dropna().isin(dtype.categories).all()
    ):
        return pd.Categorical(cells, dtype=dtype)
    return cells
