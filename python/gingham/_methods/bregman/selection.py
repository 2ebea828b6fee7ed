"""Chooses a Bregman model by how well it predicts cells that it has not seen."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, TypedDict, Unpack, cast

import numpy as np
import pandas as pd
from tqdm import tqdm

from gingham._data.divergences import DIVERGENCES, DivergenceName, check_domain
from gingham._data.matrix import Matrix, as_matrix
from gingham._data.values import Floats
from gingham._methods.bregman.estimator import BregmanCoclustering
from gingham._methods.bregman.holdout import hide_cells, score_predictions
from gingham._methods.bregman.model import Model, refuse_all_missing
from gingham._methods.bregman.search import Candidate, Search
from gingham._methods.bregman.settings import Settings, check_basis
from gingham._runtime.call import Call
from gingham._runtime.cells import read_cells
from gingham._util.errors import ParameterError, ParameterTypeError
from gingham._util.parameters import (
    as_list,
    check_choice,
    check_integer,
    check_number,
    check_seed,
    is_auto,
)
from gingham._util.types import Flag, MatrixLike, Seed
from gingham._util.wording import Parameter

_QUICK_FIT: dict[str, Any] = {"n_init": 3, "max_iter": 30}
# The rest of max_time is for the last fit.
_TIME_TO_CHOOSE = 0.8
_AUTO_COUNTS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32)


class _Options(TypedDict, total=False):
    temperature: float | tuple[float, float] | Literal["auto"]
    threshold: float
    init: Literal["auto", "kmeans", "spectral", "random"]
    n_init: int
    max_iter: int
    stop: Literal["memberships", "objective"]
    tol: float


class _Choice(TypedDict):
    n_row_clusters: int
    n_column_clusters: int
    divergence: DivergenceName
    basis: int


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
    best_params: _Choice
    best_estimator: BregmanCoclustering

    def __repr__(self) -> str:
        chosen = ", ".join(f"{name}={value!r}" for name, value in self.best_params.items())
        return f"Chose {chosen}\n{self.table.to_string(index=False, max_rows=10)}"


def select_bregman(
    X: MatrixLike,
    n_row_clusters: int | Iterable[int] | str = "auto",
    n_column_clusters: int | Iterable[int] | str = "auto",
    *,
    divergence: str | Iterable[str] = "auto",
    basis: int | Iterable[int] | str = "auto",
    scoring: DivergenceName | Literal["auto"] = "auto",
    holdout: float = 0.1,
    max_time: float | None = None,
    random_state: Seed = None,
    n_jobs: int | None = None,
    verbose: int = 0,
    cancel: Flag | None = None,
    **options: Unpack[_Options],
) -> BregmanSelection:
    """Choose the cluster counts, the divergence and the basis by held-out cells.

    Some cells are hidden, each candidate is fitted without them, and its ``reconstruct`` is scored
    on them. Of the candidates within three standard errors of the least loss, the one with the
    fewest parameters is chosen.

    Parameters
    ----------
    X : array, sparse matrix, frame or Matrix
    n_row_clusters, n_column_clusters : int, list of int or "auto", default="auto"
        The counts to try. By default 1, 2, 3, 4, 6, 8, 12, 16, 24 and 32, up to half the side.
    divergence : str, list of str or "auto", default="auto"
        By default all whose domain holds the data.
    basis : int, list of int or "auto", default="auto"
        By default all that each divergence has.
    scoring : str, default="auto"
        The divergence that scores every candidate, so that they can be compared. By default
        ``"kl"`` for counts that are mostly zero, and otherwise ``"euclidean"``.
    holdout : float, default=0.1
        The share of the cells to hide, up to 100,000 of them.
    max_time, random_state, n_jobs, verbose, cancel
        As for :class:`BregmanCoclustering` and its ``fit``. ``max_time`` is for the whole call.
    **options
        Its other parameters. Unless you give others, candidates get ``n_init=3, max_iter=30``.

    Notes
    -----
    If both counts are given, every combination is tried. Otherwise the search changes one of the
    row count, the column count and the model at a time, until the choice stays the same.
    """
    call = Call(n_jobs, verbose, cancel, max_time)
    matrix, seed = as_matrix(X), check_seed(random_state)
    check_choice("scoring", scoring, ["auto", *DIVERGENCES])
    if not isinstance(options.get("init", ""), str):
        raise ParameterTypeError(
            Parameter("init"), " must be a name here, since labels suit only one count of clusters"
        )
    share = check_number("holdout", holdout, 0, 1)
    given = vars(BregmanCoclustering(random_state=seed, **options)) | _QUICK_FIT | options
    check_number("threshold", given["threshold"], 0, 1)
    row_counts = _list_counts("n_row_clusters", n_row_clusters, matrix.shape[0])
    column_counts = _list_counts("n_column_clusters", n_column_clusters, matrix.shape[1])

    with (
        call.searching(None, _TIME_TO_CHOOSE) as runner,
        tqdm(desc="candidates", unit="", disable=not verbose) as bar,
    ):
        extremes = read_cells(matrix, "euclidean", runner).range()
        refuse_all_missing(*extremes)
        models = _list_models(matrix, divergence, basis, extremes)
        training, rows, columns, hidden = hide_cells(matrix, share, np.random.default_rng(seed))
        if is_auto(scoring):
            # On such counts, squared error is ruled by the few large cells that were hidden.
            scoring = "kl" if extremes[0] >= 0 and (hidden == 0).mean() > 0.5 else "euclidean"
        check_domain(matrix, scoring, *extremes, parameter="scoring")
        cells = read_cells(training, scoring, runner)

        def find_losses(candidate: Candidate) -> Floats | None:
            if runner.was_late:
                return None
            settings = Settings.check(given | candidate._asdict(), matrix.shape)
            predictions = Model.fit(cells, settings, runner).reconstruct_cells(rows, columns)
            bar.update()
            return score_predictions(scoring, hidden, predictions)

        search = Search((row_counts, column_counts, models), matrix.shape, find_losses)
        if is_auto(n_row_clusters) or is_auto(n_column_clusters):
            search.descend()
        else:
            search.try_all()

    table, best = search.to_frame(), cast(_Choice, search.choose()._asdict())
    estimator = BregmanCoclustering(**best, **options, random_state=seed, n_jobs=n_jobs)
    estimator._fit(matrix, call)
    return BregmanSelection(table=table, best_params=best, best_estimator=estimator)


def _list_counts(name: str, counts: object, length: int) -> list[int]:
    if is_auto(counts):
        return [count for count in _AUTO_COUNTS if count <= max(1, length // 2)]
    chosen = sorted({check_integer(name, count) for count in as_list(name, counts)})
    if chosen[-1] > length:
        raise ParameterError(
            Parameter(name), f" has {chosen[-1]}, but that side of the matrix is only {length}"
        )
    return chosen


def _list_models(
    matrix: Matrix, divergence: object, basis: object, extremes: tuple[float, float]
) -> list[tuple[str, int]]:
    suitable = [name for name, each in DIVERGENCES.items() if each.admits(*extremes)]
    names = suitable if is_auto(divergence) else as_list("divergence", divergence)
    bases = range(1, 7) if is_auto(basis) else as_list("basis", basis)
    for number in bases:
        check_basis("euclidean", number)
    for name in names:
        check_choice("divergence", name, list(DIVERGENCES))
        check_domain(matrix, name, *extremes)
    models = [(name, int(b)) for name in names for b in bases if b in DIVERGENCES[name].bases]
    if not models:
        check_basis(names[0], bases[0])
    return models
