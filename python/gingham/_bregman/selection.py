"""Chooses a Bregman model by how well it predicts cells that it has not seen."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from tqdm import tqdm

from gingham._bregman.divergences import DIVERGENCES, DivergenceName, check_domain
from gingham._bregman.estimator import BregmanCoclustering
from gingham._bregman.model import Model, read_cells
from gingham._bregman.settings import Settings, check_basis
from gingham._engine import running
from gingham._matrix import Matrix, as_matrix
from gingham._parameters import check_choice, check_integer, check_number, check_seed, is_auto
from gingham._values import Floats

_AUTO_COUNTS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32)
_MAX_HELD_OUT = 100_000
# The least of many losses is partly luck, so the usual one standard error is too few.
_STANDARD_ERRORS = 3


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class BregmanSelection:
    """What :func:`select_bregman` found.

    Attributes
    ----------
    table : pandas.DataFrame
        A row for each candidate, by ``loss``, the mean loss of a held-out cell. ``excess_error``
        is the standard error of its excess over the least loss, and ``chosen`` marks the choice.
    best_params : dict
        The chosen cluster counts, divergence and basis.
    best_estimator : BregmanCoclustering
        With those parameters, fitted on all the cells.
    """

    table: pd.DataFrame
    best_params: dict[str, Any]
    best_estimator: BregmanCoclustering

    def __repr__(self) -> str:
        chosen = ", ".join(f"{name}={value!r}" for name, value in self.best_params.items())
        return f"Chose {chosen}\n{self.table.to_string(index=False, max_rows=10)}"


def select_bregman(
    X: Any,
    n_row_clusters: int | Iterable[int] | str = "auto",
    n_column_clusters: int | Iterable[int] | str = "auto",
    *,
    divergence: str | Iterable[str] = "auto",
    basis: int | Iterable[int] | str = "auto",
    scoring: DivergenceName = "euclidean",
    holdout: float = 0.1,
    random_state: int | np.random.RandomState | np.random.Generator | None = None,
    n_jobs: int | None = None,
    verbose: int = 0,
    **options: Any,
) -> BregmanSelection:
    """Choose the cluster counts, the divergence and the basis by held-out cells.

    Some cells are hidden, each candidate is fitted without them, and its ``reconstruct`` is scored
    on them. Of the candidates within three standard errors of the least loss, the one with the fewest
    parameters is chosen.

    Parameters
    ----------
    X : array, sparse matrix, frame or Matrix
    n_row_clusters, n_column_clusters : int, list of int or "auto", default="auto"
        The counts to try. By default 1, 2, 3, 4, 6, 8, 12, 16, 24 and 32, up to half the side.
    divergence : str, list of str or "auto", default="auto"
        By default all whose domain holds the data.
    basis : int, list of int or "auto", default="auto"
        By default all that each divergence has.
    scoring : str, default="euclidean"
        The divergence that scores every candidate, so that they can be compared.
    holdout : float, default=0.1
        The share of the cells to hide, up to 100,000 of them.
    random_state, n_jobs, verbose
        As for :class:`BregmanCoclustering`.
    **options
        Its other parameters. The candidates get ``n_init=3`` unless you give another.

    Notes
    -----
    If both counts are given, every combination is tried. Otherwise the search changes one of the
    row count, the column count and the model at a time, until no change lowers the loss.
    """
    matrix, seed = as_matrix(X), check_seed(random_state)
    check_choice("scoring", scoring, list(DIVERGENCES))
    share = check_number("holdout", holdout, 0, 1)
    given = {**vars(BregmanCoclustering(random_state=seed, **options))}
    given["n_init"] = options.get("n_init", 3)
    check_number("threshold", given["threshold"], 0, 1)
    row_counts = _list_counts("n_row_clusters", n_row_clusters, matrix.shape[0])
    column_counts = _list_counts("n_column_clusters", n_column_clusters, matrix.shape[1])

    with (
        running("selecting", n_jobs, verbose=0) as runner,
        tqdm(desc="candidates", unit="", disable=not verbose) as bar,
    ):
        extremes = read_cells(matrix, scoring, runner).range()
        models = _list_models(matrix, divergence, basis, extremes)
        training, rows, columns, hidden = _hide_cells(matrix, share, np.random.default_rng(seed))
        cells = read_cells(training, scoring, runner)
        losses: dict[_Candidate, Floats] = {}

        def mean_loss(candidate: _Candidate) -> float:
            if candidate not in losses:
                settings = Settings.check(given | _as_params(candidate), matrix.shape)
                guesses = Model.fit(cells, settings, runner).reconstruct_cells(rows, columns)
                losses[candidate] = _score(scoring, hidden, guesses)
                bar.update()
            return float(losses[candidate].mean())

        choices: list[list[Any]] = [row_counts, column_counts, models]
        if is_auto(n_row_clusters) or is_auto(n_column_clusters):
            _descend(choices, mean_loss)
        else:
            for candidate in product(row_counts, column_counts, models):
                mean_loss(candidate)

    table, best = _tabulate(losses, matrix.shape)
    estimator = BregmanCoclustering(**best, **options, random_state=seed, n_jobs=n_jobs)
    return BregmanSelection(table=table, best_params=best, best_estimator=estimator.fit(matrix))


# The row count, the column count, and the divergence with the basis.
_Candidate = tuple[int, int, tuple[str, int]]


def _as_params(candidate: _Candidate) -> dict[str, Any]:
    n_rows, n_columns, (divergence, basis) = candidate
    counts = {"n_row_clusters": n_rows, "n_column_clusters": n_columns}
    return {**counts, "divergence": divergence, "basis": basis}


def _as_list(name: str, value: object) -> list[Any]:
    values = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    if not values:
        raise ValueError(f"{name} has no candidate")
    return values


def _list_counts(name: str, counts: object, length: int) -> list[int]:
    if is_auto(counts):
        return [count for count in _AUTO_COUNTS if count <= max(1, length // 2)]
    chosen = sorted({check_integer(name, count) for count in _as_list(name, counts)})
    if chosen[-1] > length:
        raise ValueError(f"{name} has {chosen[-1]}, but that side of the matrix is only {length}")
    return chosen


def _list_models(
    matrix: Matrix, divergence: object, basis: object, extremes: tuple[float, float]
) -> list[tuple[str, int]]:
    suitable = [name for name, each in DIVERGENCES.items() if each.admits(*extremes)]
    names = suitable if is_auto(divergence) else _as_list("divergence", divergence)
    bases = range(1, 7) if is_auto(basis) else _as_list("basis", basis)
    for number in bases:
        check_basis("euclidean", number)
    for name in names:
        check_choice("divergence", name, list(DIVERGENCES))
        check_domain(matrix, name, *extremes)
    models = [(name, int(b)) for name in names for b in bases if b in DIVERGENCES[name].bases]
    if not models:
        check_basis(names[0], bases[0])
    return models


def _hide_cells(
    matrix: Matrix, share: float, generator: np.random.Generator
) -> tuple[Matrix, NDArray[np.intp], NDArray[np.intp], Floats]:
    """A copy with NaN in some known cells, and their rows, columns and values."""
    n_cells = math.prod(matrix.shape)
    places = generator.choice(n_cells, min(round(share * n_cells), _MAX_HELD_OUT), replace=False)
    rows, columns = np.divmod(np.sort(places), matrix.shape[1])
    values: Any = matrix.values
    hidden = np.asarray(values[rows, columns] if len(rows) else [], dtype=np.float64)
    is_known = ~np.isnan(hidden)
    rows, columns, hidden = rows[is_known], columns[is_known], hidden[is_known]
    if len(hidden) < 2 or len(places) == n_cells:
        raise ValueError(f"holdout={share} must hide at least two known cells, and not all")
    dtype = np.result_type(values.dtype, np.float32)
    if isinstance(values, np.ndarray):
        training = values.astype(dtype)
        training[rows, columns] = np.nan
    else:
        holes: NDArray[Any] = np.full(len(rows), np.nan, dtype)
        training = values + sparse.csr_array((holes, (rows, columns)), shape=matrix.shape)
    return Matrix(training, matrix.row_names, matrix.column_names), rows, columns, hidden


def _score(scoring: str, hidden: Floats, guesses: Floats) -> Floats:
    """Each cell's loss. A guess is kept just inside the domain, where every loss is finite."""
    divergence = DIVERGENCES[scoring]
    margin = 1e-12 * (np.abs(hidden).mean() or 1.0)
    return divergence.between(
        hidden, guesses.clip(divergence.low + margin, divergence.high - 1e-12)
    )


def _descend(choices: list[list[Any]], mean_loss: Any) -> None:
    """From the middle counts, take the best of one choice at a time until none changes."""
    current = tuple(options[len(options) // 2] for options in choices)
    while True:
        earlier = current
        for at in (2, 0, 1):
            tries = [(*current[:at], option, *current[at + 1 :]) for option in choices[at]]
            current = min([current, *tries], key=mean_loss)
        if current == earlier:
            return


def _tabulate(
    losses: dict[_Candidate, Floats], shape: tuple[int, int]
) -> tuple[pd.DataFrame, dict[str, Any]]:
    ranked = sorted(losses, key=lambda candidate: losses[candidate].mean())
    least = losses[ranked[0]]
    table = pd.DataFrame([_as_params(candidate) for candidate in ranked])
    table["n_parameters"] = [_count_parameters(candidate, shape) for candidate in ranked]
    table["loss"] = [losses[candidate].mean() for candidate in ranked]
    table["excess_error"] = [
        (losses[c] - least).std(ddof=1) / math.sqrt(len(least)) for c in ranked
    ]
    is_close = table["loss"] <= least.mean() * (1 + 1e-9) + _STANDARD_ERRORS * table["excess_error"]
    chosen = int(table["n_parameters"][is_close].idxmin())
    table["chosen"] = table.index == chosen
    return table, _as_params(ranked[chosen])


def _count_parameters(candidate: _Candidate, shape: tuple[int, int]) -> int:
    """The free memberships and the free statistics."""
    (k, l, (_, basis)), (m, n) = candidate, shape  # noqa: E741
    effects = {
        1: k + l - 1 - k * l,
        3: m - k,
        4: n - l,
        5: m - k + n - l,
        6: (m - k) * l + (n - l) * k,
    }
    return m * (k - 1) + n * (l - 1) + k * l + effects.get(basis, 0)
