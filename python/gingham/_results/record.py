"""The content of a result, apart from how it is shown or stored."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gingham._core import __version__
from gingham._data.matrix import Matrix, as_matrix
from gingham._data.mixed import as_mixed
from gingham._results.details import Details
from gingham._results.members import Members
from gingham._results.profiles import Profiles

Plain: TypeAlias = "str | int | float | bool | list[Plain] | dict[str, Plain] | None"


@dataclass(frozen=True)
class Origin:
    """How a result was made. Every field holds plain JSON values."""

    method: str | None = None
    parameters: dict[str, Any] = field(default_factory=dict)
    fitted: dict[str, Any] = field(default_factory=dict)
    seed: int | None = None
    version: str = __version__
    traces: dict[str, list[float]] = field(default_factory=dict)
    matrix_hash: str | None = None
    source: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Scoring:
    """What a method needs to score new rows. Only that method reads the ``fields``."""

    # Plain values and arrays.
    fields: dict[str, Any]
    # Which of the fitted biclusters the result holds.
    used: NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Record:
    rows: Members
    columns: Members
    scores: NDArray[np.float64]
    origin: Origin
    details: Details = field(default_factory=Details)
    activities: Profiles | None = None
    weights: Profiles | None = None
    # NaN where no refit saw any of a bicluster's rows.
    stability: NDArray[np.float64] | None = None
    scoring: Scoring | None = None

    def take(self, chosen: NDArray[np.intp]) -> Record:
        fitted = {
            name: [value[at] for at in chosen] if name in self.details.sliced else value
            for name, value in self.origin.fitted.items()
        }
        return Record(
            self.rows.take(chosen),
            self.columns.take(chosen),
            self.scores[chosen],
            replace(self.origin, fitted=fitted),
            self.details.take(chosen.tolist()),
            self.activities and self.activities.take(chosen),
            self.weights and self.weights.take(chosen),
            None if self.stability is None else self.stability[chosen],
            self.scoring and replace(self.scoring, used=self.scoring.used[chosen]),
        )

    def first(self, count: int) -> Record:
        return self.take(np.arange(min(count, len(self.scores))))

    def activities_or_members(self) -> Profiles:
        """Without activities, a member has 1 and any other row 0."""
        return self.activities or Profiles.of(self.rows.to_sparse().toarray())

    def top_columns(
        self, bicluster: int, count: int
    ) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        """The columns that are most typical of a bicluster, and their weights."""
        span = self.columns.span(bicluster)
        columns, signs = self.columns.indices[span], self.columns.signs[span]
        if self.weights is None:
            weights = self.columns.strengths[span] * np.where(signs, signs, 1)
        else:
            weights = self.weights.table[self.weights.used[bicluster], columns].astype(np.float64)
        best = np.argsort(-np.where(signs, signs * weights, np.abs(weights)), kind="stable")[:count]
        return columns[best], weights[best]

    def name_top_columns(self, count: int) -> list[str]:
        names = self.columns.names
        tops = (names[self.top_columns(at, count)[0]] for at in range(len(self.scores)))
        return [", ".join(map(str, own)) for own in tops]

    def describe_each(self) -> list[str]:
        sizes = zip(self.rows.sizes, self.columns.sizes, strict=True)
        return [f"{n_rows} rows x {n_columns} columns" for n_rows, n_columns in sizes]


def read_fitted(record: Record, X: Any) -> Matrix:
    """``X`` as the method of a result read it. Only a feature partition takes text."""
    return as_matrix(X) if record.details.views is None else as_mixed(X).matrix


def plain(value: object) -> Any:
    """A parameter as JSON holds it. An object that JSON cannot hold is only described."""
    if hasattr(value, "__array__"):
        return np.asarray(value).tolist()
    if isinstance(value, dict):
        return {str(key): plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [plain(part) for part in value]
    return value if value is None or isinstance(value, str | int | float) else repr(value)
