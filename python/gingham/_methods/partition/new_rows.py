"""New rows of a mixed table, with their levels numbered as the fitted ones were."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gingham._data.features import locate_features
from gingham._data.matrix import Matrix
from gingham._data.mixed import MixedTable, as_frame, find_levels
from gingham._data.names import Names
from gingham._data.spelling import Spelling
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
        frame = as_frame(X)
        if frame is None and not self.labels:
            return like_given(X, values, self.names, known.names), like_given(
                X, doubts, self.names, known.names
            )
        columns: dict[int, Any] = dict(enumerate(values.T))
        is_filled = np.isnan(self.values) & ~np.isnan(values)
        for at, given in self.labels.items():
            codes = np.nan_to_num(values[:, at], nan=-1).astype(np.intp)
            columns[at], is_given = (
                np.array([*known.levels[at], None], object)[codes],
                given.codes >= 0,
            )
            columns[at][is_given] = np.asarray(given, object)[is_given]
            doubts[is_given, at], is_filled[is_given, at] = 0, False
        if frame is not None:
            places = locate_features(frame.columns, known.names)
            for at in np.flatnonzero(
                (places >= 0) & (frame.dtypes.map(str).to_numpy()[places] != "float64")
            ).tolist():
                columns[at] = _fill(frame.iloc[:, places[at]], columns[at], is_filled[:, at])
        table = pd.DataFrame(columns).set_axis(self.names).set_axis(known.names, axis=1)
        return table, pd.DataFrame(doubts, self.names, known.names)


def _read_numbers(texts: pd.Index, known: Columns, at: int) -> Floats:
    """Of a column that held numbers in the fit. Text in a category is a new level."""
    spelling, cells = known.spellings.get(at, Spelling()), pd.Series(map(str, texts), dtype=object)
    numbers = spelling.read(cells.replace({"True": "1", "False": "0"}))
    is_word = np.isnan(numbers) & ~cells.isin(spelling.placeholders).to_numpy()
    if is_word.any() and known.types[at] not in ("categorical", "identifier"):
        raise ValueError(
            f"column {shown(known.names[at])} holds {shown(texts[is_word][0])}, but it "
            "held numbers in the fit; correct it, or make it missing"
        )
    return numbers


def _fill(given: pd.Series[Any], cells: NDArray[Any], is_filled: NDArray[np.bool_]) -> Any:
    """The ``given`` column with some of the ``cells``, in its own type if that can hold them."""
    if not is_filled.any():
        return given.array.copy()
    if cells.dtype != object and not pd.api.types.is_numeric_dtype(given):
        return cells
    fills = pd.Series(cells[is_filled])
    if not isinstance(given.dtype, pd.CategoricalDtype) or fills.isin(given.cat.categories).all():
        with suppress(TypeError, ValueError):
            typed, column = fills.astype(given.dtype), given.array.copy()
            if given.dtype.kind == "f" or typed.astype(object).eq(fills).all():
                column[is_filled] = typed.array
                return column
    return cells
