"""The estimator: runs the search, keeps its views and applies them to new rows."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, Self, overload

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from gingham import _core
from gingham._data.kinds import Magnitudes
from gingham._data.matrix import Matrix, refuse_huge_cells
from gingham._data.mixed import as_mixed
from gingham._data.values import Floats
from gingham._methods.estimator import Coclustering
from gingham._methods.mixture.data import as_dense
from gingham._methods.mixture.failures import check_columns
from gingham._methods.mixture.imputation import Filled
from gingham._methods.mixture.settings import Shape
from gingham._methods.partition.coclusters import find_weights, list_coclusters
from gingham._methods.partition.fitting import fit_views
from gingham._methods.partition.imputation import fill_view
from gingham._methods.partition.model import Model
from gingham._methods.partition.new_rows import NewRows
from gingham._methods.partition.profiles import Columns, Profile, tabulate
from gingham._methods.partition.types import ColumnType, choose_types
from gingham._methods.partition.views import make_view
from gingham._results.details import Details, ViewShape
from gingham._results.profiles import Profiles, has_room
from gingham._results.record import Record
from gingham._runtime.call import Call
from gingham._runtime.cells import hash_values
from gingham._util.errors import LimitError
from gingham._util.parameters import check_flag
from gingham._util.types import Flag, Key, MatrixLike, Seed

if TYPE_CHECKING:
    from distributed import Client

_MAX_PAIRED_FEATURES = 20_000
_MAX_SAVED_STEPS = 10_000
_EXPLANATIONS = {
    "score": "How much of its columns' variation it explains, less what a higher one repeats.",
    "view": "The group of columns on which this clustering of the rows is based.",
    "cluster": "Its number among the clusters of that view.",
    "activity": "The probability that a row is in this cluster.",
    "weight": "The correlation between that column and the activity.",
}


class FeaturePartitionMixture(Coclustering):
    """Several unrelated clusterings of one table, each in its own features.

    It follows Namkoong, Joo and Dankel (2010). The features are cut into independent views, each
    with its own mixture, so as to minimise the sum of the views' criteria. Give it the table as it
    is: measurements, counts, ranks and categories can share a view, and cells may be missing. A
    column's own shape, such as a skew or a floor, makes no clusters.

    Parameters
    ----------
    column_types : "auto", a type, or a dict of types by column, default="auto"
        A type is ``"continuous"``, ``"count"``, ``"ordinal"`` or ``"categorical"``. A column of
        ``"identifier"`` is left out, and one of ``"gaussian"`` gets no allowance for its shape, as
        in the paper. The others' types come from their dtypes and values.
    covariance_type : {"auto", "full", "tied", "diag", "spherical", "pooled"}, default="auto"
        ``"pooled"`` is the model for wide tables: each feature has one variance for all of its
        view's components. ``"auto"`` is that if there are over 40 features, or more features than
        rows. Otherwise each view takes the best of the first three.
    criterion : {"bic", "aic"}, default="bic"
    search : {"anneal", "exact"}, default="anneal"
        Annealed chains, or the best of all partitions of up to 16 features.
    init : {"auto", "tree", "singletons", "random", "single"} or a partition, default="auto"
        Where the chains begin. ``"auto"`` takes the four in turn, or singletons for the pooled
        model. A partition is a label for each feature, or lists of their names or positions.
    em, max_components, guards
        As for :class:`GaussianMixture`. ``em="daem"`` is the paper's, and so by default are its
        Gaussian columns, its full covariances and its limit of nine components.
    n_chains : int, default=4
    temperature : float, default=400.0
        That of the first step, in the units of the criterion. The pooled model, whose search is
        greedy, has no use for this or the next five.
    cooling : float, default=0.997
        What multiplies the temperature at each step.
    n_steps : int or "auto", default="auto"
        By default until the temperature is 0.1, and at least 1,000. If a polish follows, the steps
        above a temperature of 6 then cool a hundred times as fast.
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
        Each feature's view. It is -1 for a constant feature, an identifier, and one that the pooled
        model leaves unclustered.
    column_types_ : dict
        Each feature's type, by its name.
    row_labels_ : integer array of shape (n_rows, n_views)
    criterion_ : float
        On the standardised columns. Lower is better.
    covariance_type_ : str
        That of the first view that has measurements.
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

    traces_: list[Floats]
    row_labels_: NDArray[np.intp]
    column_labels_: NDArray[np.intp]
    chain_labels_: NDArray[np.intp]

    def __init__(
        self,
        *,
        column_types: Literal["auto"] | ColumnType | Mapping[Key, ColumnType] = "auto",
        covariance_type: Shape | Literal["auto", "pooled"] = "auto",
        criterion: Literal["bic", "aic"] = "bic",
        search: Literal["anneal", "exact"] = "anneal",
        init: Literal["auto", "tree", "singletons", "random", "single"] | Iterable[object] = "auto",
        em: Literal["restarts", "daem"] = "restarts",
        max_components: int | Literal["auto"] = "auto",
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
        self.column_types = column_types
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
        table = as_mixed(X)
        matrix, values = table.matrix, as_dense(table.matrix)
        check_columns(matrix, values)
        types = choose_types(table, self.column_types, is_gaussian=self.em == "daem")
        known = Columns(matrix.column_names, types, table.levels, table.spellings)
        for at, spelling in table.spellings.items():
            spelling.tell(matrix.column_names[at])
        fitted = fit_views(values, matrix.row_names, known, vars(self), call)
        call.warn_if_late()

        encoder, working = fitted.encoder, fitted.encoder.encode(values)
        options = {name: vars(self)[name] for name in ("criterion", "em", "guards", "n_jobs")}
        views, models, labels = [], [], np.full(matrix.shape[1], -1)
        for label, found in enumerate(fitted.views):
            shares = found.model.to_clusters(found.model.evaluate(working, call.runner)[0])
            profile = Profile.of(values, found.columns, known, shares)
            views.append(make_view(found, (values, shares, profile), encoder, known, options))
            models.append((found.model, profile))
            labels[found.columns] = label
        # The other columns are as one more view, without clusters.
        is_left = (labels < 0) & (np.array(types) != "identifier") & ~np.isnan(values).all(axis=0)
        taken = [part for model, _ in models for part in (*model.normal_parts, *model.levels)]
        rest = Model.of_standard(np.setdiff1d(np.arange(len(encoder.laws)), taken))
        profile = Profile.of(values, np.flatnonzero(is_left), known, np.ones((len(values), 1)))

        self._known, self._encoder, self._models = known, encoder, [*models, (rest, profile)]
        self.views_, self.criterion_, self.column_labels_ = views, fitted.criterion, labels
        self.column_types_ = dict(zip(matrix.column_names, types, strict=True))
        self.covariance_type_ = fitted.settings.covariance_type
        if self.covariance_type_ == "auto":
            chosen = (
                view.model.components.shape for view in fitted.views if len(view.model.normal_parts)
            )
            self.covariance_type_ = next(chosen, "diag")
        probabilities = self._stack([view.probabilities for view in views], len(values))
        self.row_labels_ = probabilities.argmax(axis=2)
        self.traces_, self.chain_labels_ = fitted.traces, fitted.chain_labels
        self._keep_coclusters(matrix, fitted.settings.seed, call.runner)
        return self

    def describe(self) -> pd.DataFrame:
        """Each cluster's profile, in the columns' own units and levels, the most telling first.

        The frame has the ``view``, the ``cluster``, its ``size``, and a ``feature``. For numbers,
        ``value`` and ``std`` are the cluster's mean and standard deviation. For categories and
        ranks there is a row for each ``level``, and ``value`` is its share of the cluster.
        ``overall`` is the value for all the rows. Views without clusters are left out.
        """
        check_is_fitted(self)
        clustered = [profile for model, profile in self._models if model.n_clusters > 1]
        return tabulate(clustered, self._known)

    @overload
    def impute(self, X: MatrixLike, *, return_uncertainty: Literal[False] = False) -> Filled: ...
    @overload
    def impute(
        self, X: MatrixLike, *, return_uncertainty: Literal[True]
    ) -> tuple[Filled, Filled]: ...
    def impute(
        self, X: MatrixLike, *, return_uncertainty: bool = False
    ) -> Filled | tuple[Filled, Filled]:
        """A copy of ``X`` with its missing cells filled in from the rest of their rows.

        A number gets its expected value, a rank its median and a category its likeliest level.
        Identifiers stay as they are. The copy is a frame if ``X`` has names or text.

        With ``return_uncertainty``, a second table follows it. That has the standard deviation of
        each filled number, the probability that each filled level is wrong, and 0 elsewhere.
        """
        check_flag("return_uncertainty", return_uncertainty)
        rows, runner = self._read_mixed_rows(X), Call(self.n_jobs).runner
        filled = rows.values.copy(), np.zeros(rows.values.shape)
        working = self._encoder.encode(rows.values)
        for view in self._models:
            fill_view(filled, working, view, self._encoder, self._known, runner)
        tables = rows.restore(X, filled, self._known)
        return tables if return_uncertainty else tables[0]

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
        """Probabilities by row, view and cluster. Views of fewer clusters end in zeros.

        A level that the fit never saw counts as missing.
        """
        values, evaluated = self._evaluate(X)
        self._magnitudes.check_new(self._measure(values), allows_for_depth=False)
        pairs = zip(self._models[:-1], evaluated, strict=False)
        return self._stack([model.to_clusters(own) for (model, _), (own, _) in pairs], len(values))

    def transform(self, X: MatrixLike) -> Floats:
        """Each new row's probability of each co-cluster of ``result_``."""
        return self._hand_on(self.predict_proba(X)[:, self.blocks_[:, 0], self.blocks_[:, 1]])

    def score_samples(self, X: MatrixLike) -> Floats:
        """The log density of each row. A feature in no view is one Gaussian, unless constant."""
        values, evaluated = self._evaluate(X)
        return sum((densities for _, densities in evaluated), self._encoder.log_jacobian(values))

    def score(self, X: MatrixLike, y: object = None) -> float:
        """The log-likelihood of the average row."""
        return float(self.score_samples(X).mean())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = False
        return tags

    def _prepare_refit(self, refit: Self, rows: NDArray[np.intp], share: float) -> dict[str, Any]:
        if hasattr(self, "_known"):
            vars(refit)["column_types"] = dict(enumerate(self._known.types))
        return {}

    def _keep_coclusters(self, matrix: Matrix, seed: int, runner: _core.Runner) -> None:
        known, profiles = self._known, [profile for _, profile in self._models[:-1]]
        rows, columns, scores, self.blocks_ = list_coclusters(
            self.views_, profiles, matrix.row_names, known
        )
        shapes = [
            ViewShape(
                view.columns.tolist(),
                view.n_components,
                profile.summarise(known) if view.n_components > 1 else [],
                view.certainty,
            )
            for view, profile in zip(self.views_, profiles, strict=True)
        ]
        names = ("covariance_type", "criterion", "column_labels", "blocks")
        fitted = {name: getattr(self, f"{name}_") for name in names}
        fitted["column_types"] = known.types
        fitted["n_components"] = [view.n_components for view in self.views_]
        details = Details(
            trace_titles=("saved step of the annealing", "criterion"),
            table={"view": self.blocks_[:, 0].tolist(), "cluster": self.blocks_[:, 1].tolist()},
            sliced=["blocks"],
            views=shapes,
            explanations=_EXPLANATIONS,
        )
        traces = {
            f"chain {at}": trace[:: 1 + len(trace) // _MAX_SAVED_STEPS]
            for at, trace in enumerate(self.traces_)
        }
        matrix_hash = hash_values(matrix.values, runner)
        origin = self._make_origin(matrix_hash=matrix_hash, fitted=fitted, seed=seed, traces=traces)
        record = Record(rows, columns, scores, origin, details)
        if has_room(len(scores), matrix.shape):
            levels = [self.views_[view].probabilities[:, cluster] for view, cluster in self.blocks_]
            activities = np.reshape(levels, (-1, matrix.shape[0]))
            values = as_dense(matrix)
            weights = find_weights(values, activities, known, runner)
            record = replace(
                record, activities=Profiles.of(activities), weights=Profiles.of(weights)
            )
        self._magnitudes = self._measure(as_dense(matrix))
        self._keep_result(record)

    def _measure(self, values: Floats) -> Magnitudes:
        is_number = np.isin(self._known.types, ("continuous", "gaussian", "count"))
        return Magnitudes.of(values[:, is_number] if is_number.any() else np.zeros((1, 1)))

    def _read_mixed_rows(self, X: MatrixLike) -> NewRows:
        check_is_fitted(self)
        table = as_mixed(X, keeps_text=True)
        matrix = self._read_new_rows(table.matrix)
        refuse_huge_cells(matrix)
        return NewRows.read(table, matrix, self._known)

    def _evaluate(self, X: MatrixLike) -> tuple[Floats, list[tuple[Floats, Floats]]]:
        values, runner = self._read_mixed_rows(X).values, Call(self.n_jobs).runner
        working = self._encoder.encode(values)
        return values, [model.evaluate(working, runner) for model, _ in self._models]

    @staticmethod
    def _stack(probabilities: list[Floats], n_rows: int) -> Floats:
        most = max((part.shape[1] for part in probabilities), default=1)
        stacked = np.zeros((n_rows, len(probabilities), most))
        for at, part in enumerate(probabilities):
            stacked[:, at, : part.shape[1]] = part
        return stacked
