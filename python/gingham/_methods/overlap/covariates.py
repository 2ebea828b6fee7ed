"""Known traits of the rows, such as a batch or a donor, as columns of a design matrix."""

from __future__ import annotations

import os
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gingham._data.names import Names, are_positions
from gingham._data.trait_values import MAX_NUMBERED_LABELS, is_missing
from gingham._data.values import Floats
from gingham._io.traits import as_traits
from gingham._results.record import plain
from gingham._util.errors import LimitError
from gingham._util.wording import counted, listed, shown

# The design is dense, with a column for each level.
_MAX_LEVELS = 1000


@dataclass(frozen=True)
class Design:
    """Turns covariates into columns, orthonormal on the fitted rows. The first is constant."""

    # For the fitted rows. A saved design has only its titles.
    table: pd.DataFrame
    n_rows: int
    # The levels of each categorical covariate.
    levels: dict[Hashable, pd.Index] = field(default_factory=dict)
    means: Floats = field(default_factory=lambda: np.zeros(0))
    whitening: Floats = field(default_factory=lambda: np.zeros((0, 0)))

    @classmethod
    def fit(cls, covariates: Any, names: Names) -> Self:
        if covariates is None:
            return cls(pd.DataFrame(index=range(len(names))), len(names))
        table = _align(covariates, names)
        levels = {title: pd.Index(x.unique()) for title, x in table.items() if _is_categorical(x)}
        for title, own in levels.items():
            if len(own) == len(names):
                raise ValueError(
                    f"the covariate {shown(title)} has as many levels as there are rows, "
                    f"{len(names):,}, so it would explain everything; leave it out"
                )
        if (n_levels := sum(map(len, levels.values()))) > _MAX_LEVELS:
            raise LimitError(f"the covariates have {n_levels:,} levels; keep to {_MAX_LEVELS:,}")
        columns = _encode(table, levels)
        means, extents = columns.mean(axis=0), np.ptp(columns, axis=0)
        scales = np.divide(1, extents, out=np.zeros_like(extents), where=extents > 0)
        _, values, directions = np.linalg.svd((columns - means) * scales, full_matrices=False)
        kept = values > 1e-8
        if kept.any() and kept.sum() + 2 >= len(names):
            raise ValueError(
                f"the covariates make {counted(int(kept.sum()), 'column')}, which with the mean is "
                f"about as many as the {len(names):,} rows, so nothing is left to find; use fewer"
            )
        return cls(
            table, len(names), levels, means, scales[:, None] * directions[kept].T / values[kept]
        )

    def to_fields(self) -> dict[str, Any]:
        """What new rows need. The fitted rows' own traits stay out of a file that may be shared."""
        levels = [
            self.levels[title].tolist() if title in self.levels else None for title in self.table
        ]
        titles = plain(self.table.columns.tolist())
        return {
            "titles": titles,
            "levels": levels,
            "n_rows": self.n_rows,
            "means": self.means,
            "whitening": self.whitening,
        }

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> Self:
        pairs = zip(fields["titles"], fields["levels"], strict=True)
        levels = {title: pd.Index(own) for title, own in pairs if own is not None}
        table = pd.DataFrame(columns=fields["titles"])
        return cls(table, fields["n_rows"], levels, fields["means"], fields["whitening"])

    @property
    def width(self) -> int:
        return 1 + int(self.whitening.shape[1])

    def of_fitted_rows(self) -> Floats:
        return self._whiten(_encode(self.table, self.levels))

    def of_new_rows(self, covariates: Any, names: Names) -> Floats:
        """A row counts as average where it has no covariates, or a level that the fit had not."""
        if covariates is None:
            return self._whiten(np.full((len(names), len(self.means)), np.nan))
        table, titles = _align(covariates, names), self.table.columns.tolist()
        if len(titles) == table.shape[1] == 1:
            table = table.set_axis(self.table.columns, axis=1)
        if set(table.columns) != set(titles):
            raise ValueError(
                f"the covariates are {listed(table.columns.tolist())}, but the fit had "
                f"{listed(titles) or 'none'}"
            )
        return self._whiten(_encode(table[titles], self.levels))

    def take(self, rows: NDArray[np.intp]) -> pd.DataFrame | None:
        """The covariates of some fitted rows, for a fit that reads them as this one did."""
        if self.table.columns.empty:
            return None
        table = self.table.iloc[rows].reset_index(drop=True)
        return table.astype(dict.fromkeys(self.levels, "category"))

    def describe(self) -> str:
        kinds = {title: counted(len(own), "level") for title, own in self.levels.items()}
        return ", ".join(f"{title} ({kinds.get(title, 'numeric')})" for title in self.table)

    def _whiten(self, columns: Floats) -> Floats:
        constant = np.full((len(columns), 1), self.n_rows**-0.5)
        return np.hstack([constant, np.nan_to_num(columns - self.means) @ self.whitening])


def _align(covariates: Any, names: Names) -> pd.DataFrame:
    """A row for each of ``names``, in their order, with numbers as floats and the rest as text."""
    if isinstance(covariates, pd.Series | pd.DataFrame):
        index = covariates.index
        if index.equals(names) or (are_positions(names) and not index.isin(names).all()):
            covariates = covariates.reset_index(drop=True)
    table = as_traits(covariates, names, "covariate")
    if len(table) < len(names):
        absent = names[np.setdiff1d(np.arange(len(names)), table.index)].tolist()
        raise ValueError(f"the covariates are missing for the rows {listed(absent)}")
    if not table.columns.is_unique:
        raise ValueError("two of the covariates have the same name")
    is_file = isinstance(covariates, str | os.PathLike)
    columns = {title: _clean(title, column, names, is_file) for title, column in table.items()}
    return pd.DataFrame(columns, index=table.index)


def _clean(title: Hashable, column: pd.Series[Any], names: Names, is_file: bool) -> pd.Series[Any]:
    text = column.astype(str).str.strip()
    numbers = pd.to_numeric(text.str.replace(",", ".") if is_file else text, errors="coerce")
    if (gaps := (is_missing(column) | np.isinf(numbers)).to_numpy()).any():
        raise ValueError(
            f"the covariate {shown(title)} is missing for the rows {listed(names[gaps].tolist())}; "
            "fill it in, or leave those rows out"
        )
    is_declared = isinstance(column.dtype, pd.CategoricalDtype | pd.StringDtype) and not is_file
    return text.astype(object) if is_declared or numbers.isna().any() else numbers.astype(float)


def _is_categorical(column: pd.Series[Any]) -> bool:
    """Text is, and so are a few whole numbers that each repeat, as batches are often written."""
    if column.dtype == object:
        return True
    counts = column.value_counts()
    return bool((column % 1 == 0).all() and len(counts) <= MAX_NUMBERED_LABELS and counts.min() > 1)


def _encode(table: pd.DataFrame, levels: dict[Hashable, pd.Index]) -> Floats:
    """A column for each number and for each level. An unknown level is NaN throughout."""
    parts = [np.zeros((len(table), 0))]
    for title, column in table.items():
        if title in levels:
            places = levels[title].get_indexer(pd.Index(column))[:, None]
            parts.append(np.where(places < 0, np.nan, places == np.arange(len(levels[title]))))
        elif column.dtype == object:
            raise ValueError(f"the covariate {shown(title)} must be numeric, as it was in the fit")
        else:
            parts.append(column.to_numpy(float)[:, None])
    return np.hstack(parts)
