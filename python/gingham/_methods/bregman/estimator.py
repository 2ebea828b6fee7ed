"""The estimator, and the ranked co-clusters that its memberships give."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import ClassifierTags, Tags
from sklearn.utils.validation import check_is_fitted

from gingham._data.divergences import DivergenceName
from gingham._data.names import Names
from gingham._data.values import Floats
from gingham._methods.bregman.degenerate import warn_of_collapse
from gingham._methods.bregman.distinct import count_distinct
from gingham._methods.bregman.fitting import fit_anywhere, predict_anywhere
from gingham._methods.bregman.model import Fitted
from gingham._methods.convergence import warn_of_no_convergence
from gingham._methods.estimator import Coclustering, choose_rows
from gingham._results.details import Details
from gingham._results.members import Members
from gingham._results.profiles import Profiles
from gingham._results.record import Record
from gingham._runtime.call import Call
from gingham._util.parameters import check_number
from gingham._util.types import Flag, MatrixLike, Seed

if TYPE_CHECKING:
    from distributed import Client

_DETAILS = Details(
    sliced=["blocks"],
    explanations={
        "score": "How far its mean lies from what is expected without clusters, times its size.",
        "activity": "A row's membership of this cluster of rows, from 0 to 1.",
        "weight": "The correlation between that column and the activity.",
    },
)


class BregmanCoclustering(Coclustering):
    """A grid of row clusters by column clusters, with soft memberships that let them overlap.

    It follows section 2 of Gupta and Chandola (2006). With memberships U and V it minimises
    ``F = Σ U_ug V_vh d(z_uv, ẑ_uv^gh) + T_r Σ U log U + T_c Σ V log V`` over the known cells.
    It keeps the best of several hard fits, and then softens it. F never rises.

    Parameters
    ----------
    n_row_clusters, n_column_clusters : int or "auto", default="auto"
        By default the square root of half the side, and at most 10. That is only a first look:
        :func:`select_bregman` chooses from the data.
    divergence : {"auto", "euclidean", "kl", "itakura-saito", "bernoulli"}, default="auto"
        The loss d: for any numbers, for counts, for positive intensities, or for 0 to 1. By default
        it is ``"kl"`` if no value is below 0 and their standard deviation exceeds their mean, as
        with counts and intensities, and otherwise ``"euclidean"``.
    basis : int from 1 to 6 or "auto", default="auto"
        The means that ẑ preserves. 1: of row clusters and column clusters. 2: of blocks. 3: of
        blocks and rows. 4: of blocks and columns. 5: of all three. 6: of each row in each column
        cluster, and the reverse. The last two divergences have only basis 2. By default it is 5
        for ``"kl"``, and otherwise 2.
    temperature : float, pair of floats or "auto", default="auto"
        T_r and T_c, in the units of F. 0 gives hard clusters. By default each is 0.15 of the
        median gap between the best two clusters' costs, and is halved if clusters would merge.
    threshold : float, default=0.1
        The least membership that puts a row or a column in a co-cluster.
    init : {"auto", "kmeans", "spectral", "random"} or pair of arrays, default="auto"
        One-way k-means of each side, k-means on the normalised graph's singular vectors, random
        labels, or given row and column labels. ``"auto"`` is spectral for ``"kl"`` with bases 3 to
        6, and otherwise k-means.
    n_init : int, default=10
        How many starts. Given labels are one start.
    max_iter : int, default=300
        The most iterations of each hard fit, and of the soft one.
    stop : {"memberships", "objective"}, default="memberships"
        Stop once at most ``tol`` of either side's membership moves in an iteration, or once F
        falls by at most ``tol`` of the inertia.
    tol : float, default=1e-4
    max_time : float, optional
        Seconds after which the search returns its best so far, with a warning.
    random_state : int, RandomState or Generator, optional
    n_jobs : int, optional
        Threads. By default, all that the process may use. The result does not depend on it.
    verbose : int, default=0
        Whether to show progress on stderr.

    Attributes
    ----------
    row_membership_, column_membership_ : arrays with a column for each cluster
        U and V. Each row sums to 1.
    row_labels_, column_labels_ : integer arrays
        The cluster of greatest membership.
    block_means_ : array of shape (n_row_clusters_, n_column_clusters_)
    result_ : Biclusters
        The blocks that have members, ranked by how far they stand out. Strengths are memberships,
        and the sign of a block's columns says whether it lies above or below what the basis
        expects without the grid. Under ``"kl"`` and ``"bernoulli"``, those above come first. A
        block's activities are its row cluster's memberships, and weights are the correlations with
        them.
    rows_, columns_ : boolean arrays with a row for each co-cluster of ``result_``
    blocks_ : integer array with a row for each co-cluster of ``result_``
        Its row cluster and its column cluster.
    n_row_clusters_, n_column_clusters_ : int
    divergence_ : str
    basis_ : int
    temperature_ : (float, float)
    objective_history_ : array of shape (n_iter_,)
        F after each iteration at ``temperature_``.
    inertia_ : float
        F without its entropies.
    n_iter_ : int
    converged_ : bool

    Examples
    --------
    >>> import gingham as gh
    >>> X = [[9, 8, 0, 1], [8, 9, 1, 0], [0, 1, 5, 4], [1, 0, 4, None]]
    >>> model = gh.BregmanCoclustering(2, 2, temperature=0, random_state=0).fit(X)
    >>> model.result_[0]
    <Bicluster: rows 2, 3 × columns 2, 3>
    >>> print(model.reconstruct()[3].round(1))
    [0.5 0.5 4.1 3.5]
    """

    column_labels_: NDArray[np.intp]
    objective_history_: Floats

    def __init__(
        self,
        n_row_clusters: int | Literal["auto"] = "auto",
        n_column_clusters: int | Literal["auto"] = "auto",
        *,
        divergence: DivergenceName | Literal["auto"] = "auto",
        basis: int | Literal["auto"] = "auto",
        temperature: float | tuple[float, float] | Literal["auto"] = "auto",
        threshold: float = 0.1,
        init: Literal["auto", "kmeans", "spectral", "random"] | Sequence[ArrayLike] = "auto",
        n_init: int = 10,
        max_iter: int = 300,
        stop: Literal["memberships", "objective"] = "memberships",
        tol: float = 1e-4,
        max_time: float | None = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_row_clusters = n_row_clusters
        self.n_column_clusters = n_column_clusters
        self.divergence = divergence
        self.basis = basis
        self.temperature = temperature
        self.threshold = threshold
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.stop = stop
        self.tol = tol
        self.max_time = max_time
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(
        self,
        X: MatrixLike,
        y: object = None,
        *,
        cancel: Flag | None = None,
        client: Client | None = None,
    ) -> Self:
        """Co-cluster ``X``. Missing cells are left out of the loss.

        Setting ``cancel`` from another thread raises ``concurrent.futures.CancelledError`` here.
        A Dask array is never gathered: its blocks of rows are fitted where they lie, on ``client``
        or the default one. Given a ``client``, any other ``X`` is cut into blocks and sent.
        """
        return self._fit(X, Call(self.n_jobs, self.verbose, cancel, self.max_time, client))

    def _fit(self, X: MatrixLike, call: Call) -> Self:
        threshold = check_number("threshold", self.threshold, 0, 1)
        fitted, names = fit_anywhere(X, vars(self), call)
        model, settings = fitted.model, fitted.settings
        call.warn_if_late()
        if not (model.has_converged or call.was_late):
            warn_of_no_convergence(self.max_iter, self.tol)
        if settings.temperatures is not None:
            warn_of_collapse(model)

        self._model, self._magnitudes = model, fitted.magnitudes
        self.divergence_, self.basis_ = model.divergence, model.basis
        self.row_membership_ = model.row_memberships
        self.column_membership_ = model.column_memberships
        self.row_labels_: NDArray[np.intp] = model.row_memberships.argmax(axis=1)
        self.column_labels_ = model.column_memberships.argmax(axis=1)
        self.n_row_clusters_, self.n_column_clusters_ = settings.n_clusters
        self.block_means_, self.temperature_ = model.block_means, model.temperatures
        self.objective_history_, self.n_iter_ = np.array(model.history), len(model.history)
        self.inertia_, self.converged_ = model.inertia, model.has_converged
        self._keep_blocks(names, fitted, threshold, settings.seed)
        self._n_features_out = self.n_row_clusters_
        return self

    @property
    def n_distinct_clusters_(self) -> tuple[int, int]:
        """How many of the row clusters, and of the column clusters, differ by more than noise."""
        check_is_fitted(self)
        return count_distinct(self._model, bool(self._magnitudes and self._magnitudes.are_whole))

    def fit_predict(
        self,
        X: MatrixLike,
        y: object = None,
        *,
        cancel: Flag | None = None,
        client: Client | None = None,
    ) -> NDArray[np.intp]:
        """Fit, and return ``row_labels_``."""
        return self.fit(X, cancel=cancel, client=client).row_labels_

    def predict(self, X: MatrixLike) -> NDArray[np.intp]:
        """The best row cluster for each new row."""
        return np.asarray(self.predict_proba(X).argmax(axis=1))

    def predict_proba(self, X: MatrixLike) -> Floats:
        """Each new row's memberships at the fitted temperature, of shape (n, n_row_clusters_)."""
        return self._predict(X)[0]

    def transform(self, X: MatrixLike) -> Floats:
        """The memberships that :meth:`predict_proba` gives."""
        return self._predict(X)[0]

    def score(self, X: MatrixLike, y: object = None) -> float:
        """Minus the inertia of new rows. It compares fits of one divergence and basis only."""
        return -self._predict(X)[1]

    def reconstruct(self, rows: ArrayLike | slice | None = None) -> Floats:
        """The model's value for each cell of the fitted matrix, the missing ones too.

        ``rows`` chooses some of the rows, by positions, a slice or a mask. The result is dense.
        """
        check_is_fitted(self)
        return self._model.reconstruct(choose_rows(rows, len(self.row_labels_)))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = self.divergence not in ("auto", "euclidean")
        # scikit-learn's checks ask this of whatever has predict_proba and takes sparse input.
        tags.classifier_tags = ClassifierTags(multi_class=self.n_row_clusters != 2)
        return tags

    def _prepare_refit(self, refit: Self, rows: NDArray[np.intp], share: float) -> dict[str, Any]:
        if not isinstance(self.init, str):
            of_rows, of_columns = self.init
            refit.init = np.asarray(of_rows)[rows], of_columns
        return {}

    def _predict(self, X: MatrixLike) -> tuple[Floats, float]:
        call = Call(self.n_jobs)
        matrix = self._read_new_rows_anywhere(X, call)
        shares, inertia, magnitudes = predict_anywhere(matrix, self._model, call)
        self._magnitudes.check_new(magnitudes, allows_for_depth=self._model.allows_for_depth)
        return shares, inertia

    def _keep_blocks(
        self, names: tuple[Names, Names], fitted: Fitted, threshold: float, seed: int
    ) -> None:
        rows = _list_members(names[0], self.row_membership_, threshold, fitted.blanks[0])
        columns = _list_members(names[1], self.column_membership_, threshold, fitted.blanks[1])
        blocks = np.argwhere(np.outer(rows.sizes > 0, columns.sizes > 0))
        contrasts = self._model.contrasts[tuple(blocks.T)]
        # What is left of rounding must not pass for a direction.
        contrasts[np.abs(contrasts) <= 1e-13 * (self.inertia_ + np.abs(contrasts).sum())] = 0
        # In counts, that some words are rare in some documents is seldom a finding.
        is_lacking = (contrasts < 0) & (self.divergence_ in ("kl", "bernoulli"))
        order = np.lexsort((-np.abs(contrasts), is_lacking))
        self.blocks_, contrasts = blocks[order], contrasts[order]

        rows, columns = rows.take(self.blocks_[:, 0]), columns.take(self.blocks_[:, 1])
        columns = replace(
            columns, signs=np.repeat(np.sign(contrasts).astype(np.int8), columns.sizes)
        )
        saved = ["n_row_clusters", "n_column_clusters", "temperature", "inertia", "converged"]
        saved += ["divergence", "basis", "blocks", "block_means"]
        origin = self._make_origin(
            matrix_hash=fitted.matrix_hash,
            fitted={name: getattr(self, f"{name}_") for name in saved},
            seed=seed,
            traces={"objective": self._model.history},
        )
        record = Record(rows, columns, np.abs(contrasts), origin, _DETAILS)
        if fitted.weights is not None:
            tables = self.row_membership_.T, fitted.weights
            activities, weights = (Profiles.of(table, self.blocks_[:, 0]) for table in tables)
            record = replace(record, activities=activities, weights=weights)
        self._keep_result(record)


def _list_members(
    names: Names, memberships: Floats, threshold: float, blanks: NDArray[np.intp]
) -> Members:
    """The members of each cluster of one side."""
    belongs = memberships >= max(threshold, np.finfo(float).tiny)
    belongs[blanks] = False
    clusters, positions = np.nonzero(belongs.T)
    indptr = np.searchsorted(clusters, np.arange(memberships.shape[1] + 1))
    return Members(
        names,
        indptr,
        positions,
        np.zeros(len(positions), np.int8),
        memberships[positions, clusters],
    )
