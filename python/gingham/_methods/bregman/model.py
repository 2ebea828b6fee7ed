"""A fitted Bregman model: the engine's arrays, and the approximation that they stand for."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gingham import _core
from gingham._data.kinds import Magnitudes
from gingham._data.matrix import Matrix
from gingham._data.values import Floats
from gingham._methods.bregman.settings import Settings
from gingham._runtime.cells import read_cells


def refuse_all_missing(least: float, greatest: float) -> None:
    if least > greatest:
        raise ValueError("every cell of the matrix is missing")


@dataclass(frozen=True, eq=False)
class Model:
    """ẑ_uv^gh is a block's value with a row and a column effect, added or multiplied, and shifted.

    Effects have one column or, in basis 6, one for each cluster of the other side.
    """

    divergence: str
    basis: int
    shift: float
    floor: float
    blocks: Floats
    row_effects: Floats
    column_effects: Floats
    row_memberships: Floats
    column_memberships: Floats
    temperatures: tuple[float, float]
    block_means: Floats
    contrasts: Floats
    history: list[float]
    inertia: float
    has_converged: bool

    @classmethod
    def fit(cls, cells: _core.Cells, settings: Settings, runner: _core.Runner) -> Model:
        refuse_all_missing(*cells.range())
        return cls(
            settings.divergence, settings.basis, **_core.fit_bregman(cells, settings, runner)
        )

    def predict(self, matrix: Matrix, runner: _core.Runner) -> tuple[Floats, float]:
        """The memberships of new rows, and their inertia."""
        cells = read_cells(matrix, self.divergence, runner, is_shifted=self.shift != 0)
        return _core.predict_bregman(cells, self, runner)

    @property
    def allows_for_depth(self) -> bool:
        return self.divergence == "kl" and self.basis in (3, 5, 6)

    def find_centres(self) -> Floats | None:
        """What the cells are measured from for the weights, unless they count as shares."""
        return None if self.allows_for_depth else np.full(len(self.column_memberships), self.shift)

    def reconstruct(self, rows: Any) -> Floats:
        """Σ_gh U_ug V_vh ẑ_uv^gh, for the ``rows`` and every column."""
        return self._approximate(rows, slice(None), lambda left, right: left @ right.T)

    def reconstruct_cells(self, rows: NDArray[np.intp], columns: NDArray[np.intp]) -> Floats:
        """The same, for each pair of a row and a column."""
        return self._approximate(rows, columns, lambda left, right: (left * right).sum(axis=1))

    def _approximate(self, rows: Any, columns: Any, inner: Any) -> Floats:
        U, V = self.row_memberships[rows], self.column_memberships[columns]
        of_rows, of_columns = self.row_effects[rows], self.column_effects[columns]
        if self.divergence != "kl":
            left = [U @ self.blocks + of_rows + self.shift, U]
            right = [V, np.broadcast_to(of_columns, (len(V), U.shape[1]))]
            return np.asarray(inner(np.hstack(left), np.hstack(right)))
        if of_columns.shape[1] == 1:
            return np.asarray(inner(U @ self.blocks * of_rows, V * of_columns))
        terms = (
            inner(U[:, [cluster]] * blocks * of_rows, V * of_columns[:, [cluster]])
            for cluster, blocks in enumerate(self.blocks)
        )
        return np.asarray(sum(terms))


class Fitted(NamedTuple):
    model: Model
    settings: Settings
    matrix_hash: str
    # The rows, and the columns, that fit every cluster equally.
    blanks: tuple[NDArray[np.intp], NDArray[np.intp]]
    # Each column's correlation with each row cluster, unless those are too many.
    weights: Floats | None
    magnitudes: Magnitudes
