"""What each cluster's rows are like, in the columns' own units and levels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gingham._data.names import Names
from gingham._data.spelling import Spelling
from gingham._data.values import Floats

_N_SUMMARISED = 8


@dataclass(frozen=True)
class Columns:
    """What is known of each column of the fitted table."""

    names: Names
    types: list[str]
    # By position, for those whose cells number their levels.
    levels: dict[int, pd.Index]
    # And for those whose numbers came as text.
    spellings: dict[int, Spelling]

    def label(self, column: int, values: Floats) -> list[Any]:
        if column in self.levels:
            return list(self.levels[column][values.astype(np.intp)])
        return [int(value) if value.is_integer() else value for value in values.tolist()]


@dataclass(frozen=True)
class Profile:
    """Of some columns. Each table has a row for each cluster, and then one for all the rows."""

    columns: NDArray[np.intp]
    sizes: NDArray[np.intp]
    means: Floats
    deviations: Floats
    # By position in the table, for categories and ranks: their values, and the share of each.
    shares: dict[int, tuple[Floats, Floats]]
    # How far each cluster lies from all the rows in each column, in standard deviations.
    effects: Floats

    @classmethod
    def of(cls, values: Floats, own: NDArray[np.intp], known: Columns, shares: Floats) -> Self:
        cells, weights = values[:, own], np.c_[shares, np.ones(len(shares))]
        is_known, centres = ~np.isnan(cells), np.nanmean(cells, axis=0)
        away = np.where(is_known, cells - centres, 0)
        counts = np.maximum(weights.T @ is_known, 1e-300)
        shifts = weights.T @ away / counts
        deviations = np.sqrt((weights.T @ away**2 / counts - shifts**2).clip(0))
        effects = shifts[:-1] / np.where(deviations[-1] > 0, deviations[-1], 1)
        tables = {}
        for at, column in enumerate(own.tolist()):
            if known.types[column] in ("categorical", "ordinal"):
                levels, codes = np.unique(cells[is_known[:, at], at], return_inverse=True)
                sums = np.array([np.bincount(codes, each) for each in weights[is_known[:, at]].T])
                sums += 1e-9 * sums[-1]
                table = sums / sums.sum(axis=1, keepdims=True)
                tables[column] = levels, table
                if known.types[column] == "categorical" and len(levels) > 2:
                    distances = ((table[:-1] - table[-1]) ** 2 / table[-1]).sum(axis=1)
                    effects[:, at] = np.sqrt(distances)
        sizes = np.append(
            np.bincount(shares.argmax(axis=1), minlength=shares.shape[1]), len(shares)
        )
        return cls(own, sizes, centres + shifts, deviations, tables, effects)

    def find_signs(self, known: Columns) -> Floats:
        """Those of the effects, or 0 for categories that have no order."""
        has_order = [
            known.types[at] != "categorical"
            or (at not in known.levels and len(self.shares[at][0]) == 2)
            for at in self.columns.tolist()
        ]
        return np.asarray(np.sign(self.effects) * has_order)

    def list_rows(self, known: Columns) -> list[tuple[Any, ...]]:
        """For each cluster, the cluster, size, feature, level, value, std and overall value."""
        rows = []
        for cluster, size in enumerate(self.sizes[:-1].tolist()):
            for at in np.argsort(-np.abs(self.effects[cluster]), kind="stable"):
                start = cluster, size, known.names[column := int(self.columns[at])]
                if column not in self.shares:
                    means = self.means[:, at]
                    rows.append(
                        (*start, None, means[cluster], self.deviations[cluster, at], means[-1])
                    )
                    continue
                values, table = self.shares[column]
                levels = zip(known.label(column, values), table[cluster], table[-1], strict=True)
                rows += [(*start, level, share, np.nan, usual) for level, share, usual in levels]
        return rows

    def summarise(self, known: Columns) -> list[list[str]]:
        """A short table of the most telling columns, as rows of text below a header."""
        n_clusters = len(self.effects)
        rows = [
            ["cluster", *map(str, range(n_clusters)), "all"],
            ["size", *(f"{n:,}" for n in self.sizes)],
        ]
        for at in np.argsort(-self.sizes[:-1] @ self.effects**2, kind="stable")[:_N_SUMMARISED]:
            column = int(self.columns[at])
            if known.types[column] == "categorical" or column in known.levels:
                values, table = self.shares[column]
                commonest = known.label(column, values[table.argmax(axis=1)])
                cells = [
                    f"{x} ({p:.0%})" for x, p in zip(commonest, table.max(axis=1), strict=True)
                ]
            else:
                cells = [
                    f"{x:,.0f}" if 100 <= abs(x) < 1e9 else f"{x:.3g}" for x in self.means[:, at]
                ]
            rows.append([str(known.names[column]), *cells])
        return rows


def tabulate(profiles: Sequence[Profile], known: Columns) -> pd.DataFrame:
    rows = [(view, *row) for view, own in enumerate(profiles) for row in own.list_rows(known)]
    titles = ["view", "cluster", "size", "feature", "level", "value", "std", "overall"]
    table = pd.DataFrame(rows, columns=titles, dtype=object)
    numbers = dict.fromkeys(titles[:3], "int64") | dict.fromkeys(titles[5:], "float64")
    return table.astype(numbers)
