"""The content of a result, apart from how it is shown or stored."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gingham._core import __version__
from gingham._results.details import Details
from gingham._results.members import Members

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
class Record:
    rows: Members
    columns: Members
    scores: NDArray[np.float64]
    origin: Origin
    details: Details = field(default_factory=Details)

    def take(self, chosen: NDArray[np.intp]) -> Record:
        fitted = {
            name: [value[at] for at in chosen] if name in self.details.sliced else value
            for name, value in self.origin.fitted.items()
        }
        rows, columns = self.rows.take(chosen), self.columns.take(chosen)
        origin, details = replace(self.origin, fitted=fitted), self.details.take(chosen.tolist())
        return Record(rows, columns, self.scores[chosen], origin, details)

    def first(self, count: int) -> Record:
        return self.take(np.arange(min(count, len(self.scores))))

    def describe_each(self) -> list[str]:
        sizes = zip(self.rows.sizes, self.columns.sizes, strict=True)
        return [f"{n_rows} rows x {n_columns} columns" for n_rows, n_columns in sizes]


def plain(value: object) -> Any:
    """A parameter as JSON holds it. An object that JSON cannot hold is only described."""
    if hasattr(value, "__array__"):
        return np.asarray(value).tolist()
    if isinstance(value, dict):
        return {str(key): plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [plain(part) for part in value]
    return value if value is None or isinstance(value, str | int | float) else repr(value)
