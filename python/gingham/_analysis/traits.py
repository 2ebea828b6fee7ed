"""Tells which traits of the samples are categories and which are measurements."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gingham._data.names import Names
from gingham._data.spelling import as_numbers
from gingham._data.trait_values import (
    MAX_NUMBERED_LABELS,
    find_placeholders,
    is_missing,
)
from gingham._data.values import Floats
from gingham._io.traits import as_traits
from gingham._util.errors import DataWarning, warn
from gingham._util.wording import listed, shown

_MAX_CLASSES = 12
# What counts as significant.
MAX_Q = 0.05
UNTESTABLE = "the same for all the samples, or a name for each"


class Trait(NamedTuple):
    title: Any
    # The rows for which it is known, and their numbers or the positions of their levels.
    rows: NDArray[np.intp]
    values: Floats
    # None for a measurement.
    levels: list[str] | None

    @property
    def name(self) -> str:
        """Labels that came without a title have the number 0 for one."""
        return (
            self.title
            if isinstance(self.title, str)
            else "group"
            if self.title == 0
            else f"trait {self.title}"
        )

    @property
    def is_testable(self) -> bool:
        n_distinct = len(np.unique(self.values))
        return n_distinct > 1 and len(self.rows) > (2 if self.levels is None else n_distinct)

    def in_classes(self) -> Trait:
        """With levels. Those of a measurement are its values if they are few, or its quarters."""
        if self.levels is not None:
            return self
        distinct, codes = np.unique(self.values, return_inverse=True)
        if len(distinct) > _MAX_CLASSES:
            quarters = np.searchsorted(np.quantile(self.values, [0.25, 0.5, 0.75]), self.values)
            codes = np.unique(quarters, return_inverse=True)[1]
        spans = pd.Series(self.values).groupby(codes).agg(["min", "max"]).to_numpy()
        levels = [
            f"{low:.4g}" if low == high else f"{low:.4g} to {high:.4g}" for low, high in spans
        ]
        return self._replace(values=codes.astype(float), levels=levels)

    def for_all(self, n_rows: int) -> Floats:
        """Its value in every row, with NaN where it is unknown."""
        values = np.full(n_rows, np.nan)
        values[self.rows] = self.values
        return values


def check_testable(traits: list[Trait]) -> None:
    if not any(trait.is_testable for trait in traits):
        raise ValueError(
            f"the annotations have no trait to test: each is {UNTESTABLE}; "
            "they need a row for each sample and a column for each trait"
        )


def read_traits(given: Any, names: Names) -> list[Trait]:
    return list_traits(as_traits(given, names, "annotation"))


def list_traits(table: pd.DataFrame) -> list[Trait]:
    for title, column in table.items():
        if words := find_placeholders(column):
            warn(
                DataWarning, f"took {listed(words)} as missing among the numbers of {shown(title)}"
            )
    return [_read_trait(title, column[~is_missing(column)]) for title, column in table.items()]


def _read_trait(title: Any, column: pd.Series[Any]) -> Trait:
    rows, text = column.index.to_numpy(np.intp), column.astype(str).str.strip()
    if isinstance(column.dtype, pd.CategoricalDtype):
        # The user's own order is the one to draw them in.
        present = column.cat.remove_unused_categories().cat
        return Trait(title, rows, np.asarray(present.codes, float), [*map(str, present.categories)])
    numbers = as_numbers(text)
    if np.isnan(numbers).any():
        numbered, levels = pd.factorize(text, sort=True)
        return Trait(title, rows, numbered.astype(float), [*levels])
    rows, numbers = rows[np.isfinite(numbers)], numbers[np.isfinite(numbers)]
    distinct, codes, counts = np.unique(numbers, return_inverse=True, return_counts=True)
    # Clusters and batches are often numbered from 0 or 1, in an order that means nothing.
    is_numbering = 2 <= len(distinct) <= MAX_NUMBERED_LABELS and counts.min() > 1
    if is_numbering and distinct[0] in (0, 1) and (np.diff(distinct) == 1).all():
        return Trait(title, rows, codes.astype(float), [f"{level:g}" for level in distinct])
    return Trait(title, rows, numbers, None)
