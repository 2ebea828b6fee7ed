"""Searches among candidate models, by their losses on the same held-out cells."""

import math
from collections.abc import Callable, Iterable
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gingham._data.values import Floats

# The least of many losses is partly luck, so the usual one standard error is too few.
_STANDARD_ERRORS = 3


class Candidate(NamedTuple):
    n_row_clusters: int
    n_column_clusters: int
    divergence: str
    basis: int

    def count_parameters(self, shape: tuple[int, int]) -> int:
        """The free memberships and the free statistics."""
        (n_rows, n_columns), (height, width) = shape, self[:2]
        by_row, by_column = n_rows - height, n_columns - width
        beyond_blocks = {
            1: -(height - 1) * (width - 1),
            2: 0,
            3: by_row,
            4: by_column,
            5: by_row + by_column,
            6: by_row * width + by_column * height,
        }
        memberships = n_rows * (height - 1) + n_columns * (width - 1)
        return memberships + height * width + beyond_blocks[self.basis]


class Search:
    """Tries combinations of the row counts, the column counts and the (divergence, basis) pairs.

    ``find_losses`` gives None once there is no time for another candidate.
    """

    def __init__(
        self,
        choices: tuple[list[int], list[int], list[tuple[str, int]]],
        shape: tuple[int, int],
        find_losses: Callable[[Candidate], Floats | None],
    ) -> None:
        self._choices, self._shape, self._find_losses = choices, shape, find_losses
        self._losses: dict[Candidate, Floats] = {}

    def try_all(self) -> None:
        self._try(
            Candidate(rows, columns, *model) for rows, columns, model in product(*self._choices)
        )

    def descend(self) -> None:
        """Vary one thing at a time, around the least loss and the choice, until nothing is new."""
        row_counts, column_counts, models = self._choices
        changes: list[list[dict[str, Any]]] = [
            [{"divergence": divergence, "basis": basis} for divergence, basis in models],
            [{"n_row_clusters": count} for count in row_counts],
            [{"n_column_clusters": count} for count in column_counts],
        ]
        middles = row_counts[len(row_counts) // 2], column_counts[len(column_counts) // 2]
        self._try([Candidate(*middles, *models[0])])
        n_tried = 0
        while n_tried < len(self._losses):
            n_tried = len(self._losses)
            for find_centre, options in product((self._find_least, self.choose), changes):
                centre = find_centre()
                self._try(centre._replace(**change) for change in options)

    def choose(self) -> Candidate:
        """The simplest candidate whose loss cannot be told from the least."""
        least = self._losses[self._find_least()]
        close = (
            candidate
            for candidate in sorted(self._losses, key=self._mean_loss)
            if self._mean_loss(candidate) - least.mean() - 1e-9 * abs(least.mean())
            <= _STANDARD_ERRORS * self._error(candidate, least)
        )
        return min(close, key=lambda candidate: candidate.count_parameters(self._shape))

    def to_frame(self) -> pd.DataFrame:
        ranked, chosen = sorted(self._losses, key=self._mean_loss), self.choose()
        return pd.DataFrame(ranked).assign(
            n_parameters=[candidate.count_parameters(self._shape) for candidate in ranked],
            loss=[self._mean_loss(candidate) for candidate in ranked],
            excess_error=[self._error(each, self._losses[ranked[0]]) for each in ranked],
            chosen=[candidate == chosen for candidate in ranked],
        )

    def _try(self, candidates: Iterable[Candidate]) -> None:
        for candidate in candidates:
            if (
                candidate not in self._losses
                and (found := self._find_losses(candidate)) is not None
            ):
                self._losses[candidate] = found

    def _find_least(self) -> Candidate:
        return min(self._losses, key=self._mean_loss)

    def _mean_loss(self, candidate: Candidate) -> float:
        return float(self._losses[candidate].mean())

    def _error(self, candidate: Candidate, least: Floats) -> float:
        excess = self._losses[candidate] - least
        # Losses are squares already, so their own squares could overflow.
        unit = math.ldexp(1.0, math.frexp(np.abs(excess).max())[1])
        return unit * float((excess / unit).std(ddof=1)) / math.sqrt(len(least))
