"""A layer, and what is reported of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gingham._data.values import Floats


class Side(NamedTuple):
    """A layer's rows or columns, ascending, with their coefficients."""

    members: NDArray[np.uint32]
    shifts: NDArray[np.float32]
    slopes: NDArray[np.float32]

    def take(self, kept: NDArray[np.bool_]) -> Side:
        return Side(self.members[kept], self.shifts[kept], self.slopes[kept])


@dataclass(frozen=True)
class Layer:
    pattern: str
    level: float
    noise: float
    rows: Side
    columns: Side

    @classmethod
    def from_engine(cls, fields: Any) -> Self:
        pattern, level, noise, rows, columns = fields
        return cls(pattern, level, noise, Side(*rows), Side(*columns))

    def effect(self, rows: Any = slice(None)) -> Floats:
        """What it adds to its cells, in all its rows or in those at some positions among them."""
        shifts, slopes = self.rows.shifts[rows].astype(float), self.rows.slopes[rows].astype(float)
        shifted = self.level + np.add.outer(shifts, self.columns.shifts)
        return np.asarray(shifted + np.outer(slopes, self.columns.slopes))

    def row_effects(self) -> Floats:
        """The mean effect on each of its rows."""
        shift, slope = (part.mean(dtype=float) for part in self.columns[1:])
        return np.asarray(self.level + shift + self.rows.shifts + slope * self.rows.slopes, float)


@dataclass(frozen=True)
class Finding:
    """A co-cluster. A block's layer here includes the members that other layers hide."""

    layer: Layer
    saving: float
    # The log odds that each row, and each column, is a member.
    evidence: list[Floats]
    # Of the member columns, between the member rows and the others.
    differences: Floats
    activities: NDArray[np.float32]
    weights: NDArray[np.float32]
    # An activity is the centred working values times the first, less the design times the second.
    projection: Floats
    baseline: Floats

    def with_evidence(self, side: int, evidence: Floats) -> Finding:
        """Without those of its rows (0) or columns (1) that the new ``evidence`` is against."""
        rows, columns = self.evidence
        rows, columns = (rows, evidence) if side else (evidence, columns)
        layer = self.layer
        kept = rows[layer.rows.members] > 0, columns[layer.columns.members] > 0
        layer = replace(layer, rows=layer.rows.take(kept[0]), columns=layer.columns.take(kept[1]))
        differences = self.differences[kept[1]]
        return replace(self, layer=layer, evidence=[rows, columns], differences=differences)


def keep_strongest(evidence: Floats) -> Floats:
    """Turn each row of evidence, a column for each co-cluster, against all but its strongest."""
    if not evidence.size:
        return evidence
    behind = evidence - evidence.max(axis=1, keepdims=True) - np.finfo(np.float32).eps
    is_best = np.arange(evidence.shape[1]) == evidence.argmax(axis=1)[:, None]
    return np.where(is_best | (evidence <= 0), evidence, behind)


def stack_columns(columns: Sequence[ArrayLike], length: int) -> Floats:
    return np.array(columns, float).reshape(-1, length).T
