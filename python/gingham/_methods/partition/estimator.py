"""The estimator: standardises the columns, runs the search and keeps its views."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from gingham import _core
from gingham._data.kinds import Magnitudes
from gingham._data.matrix import Matrix, as_matrix, refuse_huge_cells
from gingham._data.names import Names
from gingham._data.values import Floats
from gingham._methods.estimator import Coclustering
from gingham._methods.mixture.components import Components
from gingham._methods.mixture.data import as_dense, find_extremes
from gingham._methods.mixture.diagnostics import describe_outliers, find_outliers, is_skewed
from gingham._methods.mixture.estimator import GaussianMixture, components_of, keep_fit
from gingham._methods.mixture.failures import check_columns
from gingham._methods.mixture.settings import Shape
from gingham._methods.partition.chains import search_views
from gingham._methods.partition.settings import Settings
from gingham._methods.partition.starts import make_starts
from gingham._methods.partition.views import View, list_coclusters
from gingham._methods.weights import correlate
from gingham._results.details import Details, ViewShape
from gingham._results.profiles import Profiles, has_room
from gingham._results.record import Record
from gingham._runtime.call import Call
from gingham._runtime.cells import hash_values
from gingham._util.errors import DataWarning, LimitError, warn
from gingham._util.parameters import check_flag
from gingham._util.types import Flag, MatrixLike, Seed

if TYPE_CHECKING:
    from distributed import Client

_MAX_PAIRED_FEATURES = 20_000
_MAX_SAVED_STEPS = 10_000
_EXPLANATIONS = {
    "score": "How far its values lie from their columns' means: the sum of the squared z-scores.",
    "view": "The group of columns on which this clustering of the rows is based.",
    "cluster": "Its number among the clusters of that view.",
    "activity": "The probability that a row is in this cluster.",
    "weight": "The correlation between that column and the activity.",
}


class FeaturePartitionMixture(Coclustering):
    """Several unrelated clusterings of one table, each in its own features.

    It follows Namkoong, Joo and Dankel (2010). The features are cut into independent views, each
    with its own Gaussian mixture, so as to minimise the sum of the views' criteria. Columns are
    standardised, and missing cells are marginalised.

    Parameters
    ----------
    covariance_type : {"auto", "full", "tied", "diag", "spherical", "pooled"}, default="auto"
        ``"pooled"`` is the model for wide tables: each feature has one variance for all of its
        view's components. ``"auto"`` is that if there are over 40 features, or more features than
        rows, and otherwise ``"full"``.
    criterion : {"bic", "aic"}, default="bic"
    search : {"anneal", "exact"}, default="anneal"
        Annealed chains, or the best of all partitions of up to 16 features.
    init : {"auto", "tree", "singletons", "random", "single"} or a partition, default="auto"
        Where the chains begin. ``"auto"`` takes the four in turn, or singletons for the pooled
        model. A partition is a label for each feature, or lists of their names or positions.
    em, max_components, guards
        As for :class:`GaussianMixture`.
    n_chains : int, default=4
    temperature : float, default=400.0
        That of the first step, in the units of the criterion. The pooled model, whose search is
        greedy, has no use for this or the next five.
    cooling : float, default=0.997
        What multiplies the temperature at each step.
    n_steps : int or "auto", default="auto"
        By default until the temperature is 0.1, and at least 1,000.
    split_merge : float, default=0.2
        The share of the steps that split or merge views. The rest move one feature.
    polish : bool, default=True
        Whether a greedy search follows each chain.
    refit : bool, default=True
        Whether a second one follows, on careful fits of the nearby partitions.
    max_time : float, optional
        Seconds after which the search returns its best so far, with a warning.
    random_state : int, RandomState or Generator, optional
    n_jobs : int, optional
        Threads. By default, all that the process may use. The result does not depend on it.
    verbose : int, default=0
        Whether to show progress on stderr.

    Attributes
    ----------
    views_ : list of View
        The clustered ones first, and then the larger first.
    column_labels_ : integer array of shape (n_features,)
        Each feature's view. It is -1 for a constant feature, and for one that the pooled model
        leaves unclustered.
    row_labels_ : integer array of shape (n_rows, n_views)
    criterion_ : float
        On the standardised columns. Lower is better.
    covariance_type_ : str
    traces_ : list of arrays
        Each chain's criterion after each step, by its quick fits. The exact search has none.
    chain_labels_ : integer array of shape (n_chains, n_features)
        The partition that each chain ended with.
    result_ : Biclusters
        A co-cluster for each component of each clustered view. The rows' strengths are their
        probabilities, and the columns' signs and strengths give the standardised mean.
        Activities are the probabilities, and weights are the features' correlations with them.
    rows_, columns_ : boolean arrays with a row for each co-cluster of ``result_``
    blocks_ : integer array with a row for each co-cluster of ``result_``
        Its view and its component.

    Examples
    --------
    >>> import gingham as gh
    >>> X, truth = gh.datasets.make_views(300, [3, 2], [2, 3], shuffle=False, random_state=0)
    >>> gh.FeaturePartitionMixture(random_state=0).fit(X).views_
    [<View: 2 clusters on 0, 1, 2>, <View: 3 clusters on 3, 4>]
    """

    row_labels_: NDArray[np.intp]
    column_labels_: NDArray[np.intp]
    chain_labels_: NDArray[np.intp]

    def __init__(
        self,
        *,
        covariance_type: Shape | Literal["auto", "pooled"] = "auto",
        criterion: Literal["bic", "aic"] = "bic",
        search: Literal["anneal", "exact"] = "anneal",
        init: Literal["auto", "tree", "singletons", "random", "single"] | Iterable[object] = "auto",
        em: Literal["restarts", "daem"] = "restarts",
        max_components: int = 9,
        guards: bool = True,
        n_chains: int = 4,
        temperature: float = 400.0,
        cooling: float = 0.997,
        n_steps: int | Literal["auto"] = "auto",
        split_merge: float = 0.2,
        polish: bool = True,
        refit: bool = True,
        max_time: float | None = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.covariance_type = covariance_type
        self.criterion = criterion
        self.search = search
        self.init = init
        self.em = em
        self.max_components = max_components
        self.guards = guards
        self.n_chains = n_chains
        self.temperature = temperature
        self.cooling = cooling
        self.n_steps = n_steps
        self.split_merge = split_merge
        self.polish = polish
        self.refit = refit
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
        """Find the views of ``X``.

        Setting ``cancel`` from another thread raises ``concurrent.futures.CancelledError`` here.
        Given a Dask ``client``, each chain is a task.
        """
        call = Call(self.n_jobs, self.verbose, cancel, self.max_time, client)
        matrix = as_matrix(X)
        values = as_dense(matrix)
        check_columns(matrix, values)
        kept = self._without_outliers(values, matrix.row_names)
        used = np.flatnonzero(np.less(*find_extremes(kept)))
        settings = Settings.check(vars(self), (len(kept), len(used)))
        standard = kept[:, used]
        centre, scale = np.nanmean(standard, axis=0), np.nanstd(standard, axis=0)
        standard -= centre
        standard /= scale
        if settings.search == "pooled" and len(used) and is_skewed(standard):
            warn(
                DataWarning,
                "most features are skewed, which can pass for clusters; take logarithms first",
            )
        starts = make_starts(self.init, standard, matrix.column_names, used, settings)
        found = search_views(standard, starts, settings, call)
        call.warn_if_late()

        matrix_hash = hash_values(matrix.values, call.runner)
        views = [
            self._make_view(
                matrix, used[at], fit, Components.from_fit(fit, centre[at], scale[at]), call.runner
            )
            for at, fit in found["views"]
        ]
        views.sort(key=lambda view: (view.n_components == 1, -len(view.columns), view.columns[0]))
        self.views_, self.criterion_ = views, float(found["criterion"])
        self.covariance_type_ = settings.covariance_type
        self.column_labels_ = np.full(matrix.shape[1], -1)
        for label, view in enumerate(views):
            self.column_labels_[view.columns] = label
        is_apart = self.column_labels_[used] < 0
        self._unclustered = used[is_apart], centre[is_apart], scale[is_apart]
        probabilities = self._stack([view.probabilities for view in views], len(values))
        self.row_labels_ = probabilities.argmax(axis=2)
        self.traces_: list[Floats] = [trace for _, trace, _ in found["chains"]]
        self.chain_labels_ = np.full((len(self.traces_), matrix.shape[1]), -1)
        for chain, (labels, *_) in zip(self.chain_labels_, found["chains"], strict=True):
            chain[used] = labels
        self._keep_coclusters(matrix, matrix_hash, settings.seed, call.runner)
        return self

    @property
    def co_occurrence_(self) -> Floats:
        """For each pair of features, the share of the chains that put them in one view."""
        check_is_fitted(self)
        width = len(self.column_labels_)
        if width > _MAX_PAIRED_FEATURES:
            raise LimitError(
                f"co_occurrence_ takes up to {_MAX_PAIRED_FEATURES:,} features; use chain_labels_"
            )
        chains = self.chain_labels_ if len(self.chain_labels_) else self.column_labels_[None]
        shares = np.zeros((width, width))
        for labels in chains:
            shares += (labels == labels[:, None]) & (labels >= 0)
        shares /= len(chains)
        np.fill_diagonal(shares, 1)
        return shares

    def fit_predict(
        self,
        X: MatrixLike,
        y: object = None,
        *,
        cancel: Flag | None = None,
        client: Client | None = None,
    ) -> NDArray[np.intp]:
        """Fit, and return ``row_labels_``."""
        return np.asarray(self.fit(X, cancel=cancel, client=client).row_labels_)

    def predict(self, X: MatrixLike) -> NDArray[np.intp]:
        """Each new row's likeliest component in each view, of shape (n, n_views)."""
        return np.asarray(self.predict_proba(X).argmax(axis=2))

    def predict_proba(self, X: MatrixLike) -> Floats:
        """Probabilities by row, view and component. Views of fewer components end in zeros."""
        values, evaluated = self._evaluate(X)
        self._magnitudes.check_new(Magnitudes.of(values), allows_for_depth=False)
        return self._stack([probabilities for probabilities, _ in evaluated], len(values))

    def transform(self, X: MatrixLike) -> Floats:
        """Each new row's probability of each co-cluster of ``result_``."""
        return self._hand_on(self.predict_proba(X)[:, self.blocks_[:, 0], self.blocks_[:, 1]])

    def score_samples(self, X: MatrixLike) -> Floats:
        """The log density of each row. A feature in no view is one Gaussian, unless constant."""
        values, evaluated = self._evaluate(X)
        columns, centre, scale = self._unclustered
        squares = ((values[:, columns] - centre) / scale) ** 2
        apart = -np.nansum(squares / 2 + np.log(math.sqrt(math.tau) * scale), axis=1)
        return np.asarray(apart + sum(densities for _, densities in evaluated))

    def score(self, X: MatrixLike, y: object = None) -> float:
        """The log-likelihood of the average row."""
        return float(self.score_samples(X).mean())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = False
        return tags

    def _without_outliers(self, values: Floats, names: Names) -> Floats:
        is_outlier = find_outliers(values[:, np.less(*find_extremes(values))])
        if not (check_flag("guards", self.guards) and is_outlier.any()):
            return values
        warn(DataWarning, f"the views were fitted without {describe_outliers(names[is_outlier])}")
        return values[~is_outlier]

    def _make_view(
        self,
        matrix: Matrix,
        columns: NDArray[np.intp],
        fit: dict[str, Any],
        components: Components,
        runner: _core.Runner,
    ) -> View:
        values, names = as_dense(Matrix(matrix.values[:, columns])), matrix.column_names[columns]
        log_jacobian = float((~np.isnan(values)).sum(axis=0) @ np.log(components.scale))
        shared = {name: vars(self)[name] for name in ("criterion", "em", "guards", "n_jobs")}
        mixture = GaussianMixture(
            len(components.weights), covariance_type=fit["chosen"][0], random_state=0, **shared
        )
        keep_fit(mixture, fit, components, names, len(values), log_jacobian)
        return View(
            columns=columns,
            column_names=names,
            mixture=mixture,
            probabilities=components.evaluate(values, runner)[0],
            criterion=fit["chosen"][4],
        )

    def _keep_coclusters(
        self, matrix: Matrix, matrix_hash: str, seed: int, runner: _core.Runner
    ) -> None:
        rows, columns, scores, self.blocks_ = list_coclusters(
            self.views_, matrix.row_names, matrix.column_names
        )
        names = ("covariance_type", "criterion", "column_labels", "blocks")
        fitted = {name: getattr(self, f"{name}_") for name in names}
        fitted["n_components"] = [view.n_components for view in self.views_]
        details = Details(
            trace_titles=("saved step of the annealing", "criterion"),
            table={"view": self.blocks_[:, 0].tolist(), "cluster": self.blocks_[:, 1].tolist()},
            sliced=["blocks"],
            views=[ViewShape(view.columns.tolist(), view.n_components) for view in self.views_],
            explanations=_EXPLANATIONS,
        )
        traces = {
            f"chain {at}": trace[:: 1 + len(trace) // _MAX_SAVED_STEPS]
            for at, trace in enumerate(self.traces_)
        }
        origin = self._make_origin(matrix_hash=matrix_hash, fitted=fitted, seed=seed, traces=traces)
        record = Record(rows, columns, scores, origin, details)
        if has_room(len(scores), matrix.shape):
            levels = [self.views_[view].probabilities[:, cluster] for view, cluster in self.blocks_]
            activities = np.reshape(levels, (-1, matrix.shape[0]))
            values = as_dense(matrix)
            weights = correlate(values, activities.T, np.nan_to_num(np.fmin.reduce(values)), runner)
            record = replace(
                record, activities=Profiles.of(activities), weights=Profiles.of(weights)
            )
        self._magnitudes = Magnitudes.of(matrix.values)
        self._keep_result(record)

    def _evaluate(self, X: MatrixLike) -> tuple[Floats, list[tuple[Floats, Floats]]]:
        matrix = self._read_new_rows(X)
        refuse_huge_cells(matrix)
        values, runner = as_dense(matrix), Call(self.n_jobs).runner
        evaluated = [
            components_of(v.mixture).evaluate(values[:, v.columns], runner) for v in self.views_
        ]
        return values, evaluated

    @staticmethod
    def _stack(probabilities: list[Floats], n_rows: int) -> Floats:
        most = max((part.shape[1] for part in probabilities), default=1)
        stacked = np.zeros((n_rows, len(probabilities), most))
        for at, part in enumerate(probabilities):
            stacked[:, at, : part.shape[1]] = part
        return stacked
