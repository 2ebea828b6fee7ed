"""The estimator, and the ranked co-clusters that its layers give."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from gingham._data.names import Names
from gingham._data.values import Floats
from gingham._methods.estimator import Coclustering, choose_rows
from gingham._methods.overlap.details import describe_layers
from gingham._methods.overlap.fitting import find_only_values, fit_anywhere
from gingham._methods.overlap.layers import Finding, keep_strongest, stack_columns
from gingham._methods.overlap.model import BITS_PER_NAT, Blocks, Fit
from gingham._methods.overlap.scorer import Scorer
from gingham._methods.overlap.settings import DivergenceName, OverlapName, PatternName, Settings
from gingham._results.members import Members
from gingham._results.profiles import Profiles
from gingham._results.record import Record, Scoring
from gingham._runtime.call import Call
from gingham._util.errors import CutShortWarning, warn
from gingham._util.parameters import check_index
from gingham._util.types import Annotations, Flag, MatrixLike, Seed

if TYPE_CHECKING:
    from distributed import Client


class OverlappingCoclustering(Coclustering):
    """The overlapping co-clusters that are really in a matrix, and none if there are none.

    A co-cluster's rows are the samples in which it is on, and its columns are their markers or its
    module. It stays only if it shortens the description of the matrix by more than it takes to
    state, which decides how many there are. Give it the data as they are: counts need no
    normalising, intensities no logarithm, and features no filtering.

    Parameters
    ----------
    n_clusters : int or "auto", default="auto"
        An upper limit. By default there is none.
    pattern : str or list of str, default="auto"
        What a co-cluster may add to its cells: ``"constant"`` (μ), ``"constant-rows"`` (μ + a_row),
        ``"constant-columns"`` (μ + b_column), ``"additive"`` (μ + a_row + b_column),
        ``"multiplicative"`` (μ + u_row · v_column), ``"affine-rows"`` (that and a_row) or
        ``"affine-columns"`` (that and b_column). By default any, or the first four for counts and
        0/1 data.
    divergence : {"auto", "euclidean", "log-normal", "kl", "bernoulli"}, default="auto"
        For any numbers, for skewed intensities, for counts, or for 0/1 data. By default, whichever
        the cells look like. Effects and offsets are differences under the first, natural log ratios
        under the next two, and log odds under the last.
    overlap : {"auto", "add", "replace", "partition-rows", "partition-columns"}, default="auto"
        A cell in several co-clusters may get the sum of their effects, or follow one of them. By
        default the data decide. The last two are the default, but report each row, or column, only
        in its strongest co-cluster.
    n_init : int, default=1
        How many independent searches. The shortest description wins.
    max_time : float, optional
        Seconds after which the search returns its best so far, with a warning.
    random_state : int, RandomState or Generator, optional
    n_jobs : int, optional
        Threads. By default, all that the process may use. The result does not depend on it.
    verbose : int, default=0
        Whether to show progress on stderr.

    Attributes
    ----------
    result_ : Biclusters
        Best first. A member's strength is its log odds of belonging, in bits. A column is up if it
        is higher in the co-cluster's rows than in the others.
    rows_, columns_ : boolean arrays with a row for each co-cluster
    n_clusters_ : int
    activities_ : array of shape (n_samples, n_clusters_)
        How strongly each co-cluster acts in every row: about 1 in a usual member, and 0 on average
        in the other rows.
    components_ : array of shape (n_clusters_, n_features)
        Every feature's signed weight: about how far an activity of 1 moves it, in standard
        deviations of its noise.
    divergence_ : str
    patterns_ : list of str
    effects_ : array of shape (n_clusters_,)
        Each co-cluster's mean effect. :meth:`get_effect` gives it cell by cell.
    bits_saved_ : array of shape (n_clusters_,)
        How much each shortens the description. These are the scores of ``result_``.
    row_membership_, column_membership_ : arrays with a column for each co-cluster
        The probability of belonging, given the rest of the model. Members have more than 0.5.
    row_offsets_, column_offsets_ : arrays
        What each row, or column, adds to all its cells.
    overlap_ : str
    objective_history_ : array
        The description length in bits: without co-clusters, and after each move. It never rises.

    Examples
    --------
    >>> import numpy as np, gingham as gh
    >>> X = np.random.default_rng(0).normal(size=(60, 40))
    >>> X[:20, :10] += 4
    >>> X[15:30, 5:25] -= 4
    >>> model = gh.OverlappingCoclustering(random_state=0).fit(X)
    >>> [found.shape for found in model.result_], model.patterns_, model.overlap_
    ([(15, 20), (20, 10)], ['constant', 'constant'], 'add')
    >>> print(model.effects_.round())
    [-4.  4.]
    """

    activities_: Floats
    components_: Floats
    effects_: Floats
    bits_saved_: Floats
    row_offsets_: Floats
    column_offsets_: Floats

    def __init__(
        self,
        n_clusters: int | Literal["auto"] = "auto",
        *,
        pattern: Literal["auto"] | PatternName | Sequence[PatternName] = "auto",
        divergence: Literal["auto"] | DivergenceName = "auto",
        overlap: OverlapName = "auto",
        n_init: int = 1,
        max_time: float | None = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.pattern = pattern
        self.divergence = divergence
        self.overlap = overlap
        self.n_init = n_init
        self.max_time = max_time
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(
        self,
        X: MatrixLike,
        y: object = None,
        *,
        covariates: Annotations | None = None,
        cancel: Flag | None = None,
        client: Client | None = None,
    ) -> Self:
        """Find the co-clusters of ``X``. Missing cells are left out.

        ``covariates`` are traits of the rows that should not be found, such as a batch or a donor:
        a frame, a series or a file that is matched to the rows by name, or a value for each row.
        Text, and a few repeated whole numbers, are levels. Other numbers act linearly.

        Setting ``cancel`` from another thread raises ``concurrent.futures.CancelledError`` here.
        A Dask array is never gathered: its blocks of rows stay where they lie, on ``client`` or
        else on the current one. For any other ``X``, each of the ``n_init`` searches is a task of
        the ``client``.
        """
        call = Call(self.n_jobs, self.verbose, cancel, self.max_time, client)
        settings = Settings.check(vars(self))
        found = fit_anywhere(X, covariates, settings, call)
        fit, design, (row_names, column_names) = found.fit, found.design, found.names
        call.warn_if_late()
        if fit.is_cut_short and not call.was_late:
            warn(
                CutShortWarning,
                "the search was cut short by its budget of work, so there may be more than these "
                f"{len(fit.findings)} co-clusters; fit fewer rows or columns at a time",
            )

        model, ranked = fit.model, {at: fit.findings[at] for at in fit.ranking}
        if self.overlap.startswith("partition"):
            ranked = _partition(ranked, int(self.overlap == "partition-columns"))
        findings = list(ranked.values())
        self._fit, self._design, self._findings = fit, design, findings
        self._scorer = Scorer.of(found, ranked, self.overlap == "partition-rows")
        if isinstance(model, Blocks):
            self._blank_values = [
                find_only_values(X, side, margin.blanks)
                for side, margin in enumerate((model.rows, model.columns))
            ]
        n_rows, n_columns = len(row_names), len(column_names)
        self.n_clusters_, self.divergence_ = len(findings), fit.scale.divergence
        self.overlap_ = model.overlap if self.overlap == "auto" else self.overlap
        self.activities_ = stack_columns([finding.activities for finding in findings], n_rows)
        self.components_ = stack_columns([finding.weights for finding in findings], n_columns).T
        self.patterns_ = [finding.layer.pattern for finding in findings]
        self.effects_ = model.unit * np.array([f.layer.row_effects().mean() for f in findings])
        self.bits_saved_ = BITS_PER_NAT * np.array([finding.saving for finding in findings])
        self.row_membership_, rows = _list_members(row_names, findings, 0)
        self.column_membership_, columns = _list_members(column_names, findings, 1)
        self.row_offsets_, self.column_offsets_ = model.offsets
        self.objective_history_ = BITS_PER_NAT * fit.history
        names = ["n_clusters", "divergence", "overlap", "patterns", "effects"]
        fitted = {name: getattr(self, f"{name}_") for name in names}
        origin = self._make_origin(
            matrix_hash=found.matrix_hash,
            fitted=fitted if covariates is None else fitted | {"covariates": design.describe()},
            seed=settings.seed,
            traces={"objective": self.objective_history_},
        )
        record = Record(
            rows,
            columns,
            self.bits_saved_.copy(),
            origin,
            describe_layers(self.patterns_, self.effects_, self.divergence_),
            activities=Profiles.of(self.activities_.T),
            weights=Profiles.of(self.components_),
            scoring=Scoring({"overlap": self._scorer.to_fields()}, np.arange(len(findings))),
        )
        self._keep_result(record)
        return self

    def fit_transform(  # type: ignore[override]
        self,
        X: MatrixLike,
        y: object = None,
        *,
        covariates: Annotations | None = None,
        cancel: Flag | None = None,
        client: Client | None = None,
    ) -> Floats:
        """Fit, and give the :meth:`transform` of the same rows with the same covariates."""
        self.fit(X, covariates=covariates, cancel=cancel, client=client)
        return self._find_memberships(X, covariates, Call(self.n_jobs, client=client))

    def transform(self, X: MatrixLike, *, covariates: Annotations | None = None) -> Floats:
        """The probability that each new row belongs to each co-cluster.

        Features are matched by name, and those that ``X`` lacks are missing.
        If the fit had ``covariates``, give the new rows' too. Without them, or at a level that the
        fit had not, a row counts as average.
        """
        return self._find_memberships(X, covariates, Call(self.n_jobs))

    def predict_activities(
        self, X: MatrixLike, *, covariates: Annotations | None = None, client: Client | None = None
    ) -> Floats:
        """How strongly each co-cluster acts in each new row, on the scale of ``activities_``.

        A missing cell counts as its column's mean. ``covariates`` are as for :meth:`transform`.
        A Dask array is scored block by block, on ``client`` or else on the current one.
        """
        call = Call(self.n_jobs, client=client)
        matrix = self._read_new_rows_anywhere(X, call)
        return self._scorer.score(matrix, covariates, self._scorer.find_activities, call)

    def get_effect(self, i: int) -> Floats:
        """What co-cluster ``i`` adds to the background, on its rows and columns."""
        check_is_fitted(self)
        finding = self._findings[check_index("co-cluster", i, self.n_clusters_)]
        return self._fit.model.unit * finding.layer.effect()

    def reconstruct(self, rows: ArrayLike | slice | None = None) -> Floats:
        """The model's value for each cell of the fitted matrix, the missing ones too.

        ``rows`` chooses some of the rows, by positions, a slice or a mask. The result is dense.
        """
        check_is_fitted(self)
        model, chosen = self._fit.model, choose_rows(rows, len(self.row_offsets_))
        values = model.reconstruct(chosen, self._fit.scale, self._design.of_fitted_rows())
        if isinstance(model, Blocks):
            values[:, model.columns.blanks] = self._blank_values[1]
            is_blank = np.isin(chosen, model.rows.blanks)
            places = np.searchsorted(model.rows.blanks, chosen[is_blank])
            values[is_blank] = self._blank_values[0][places, None]
        return values

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = self.divergence not in ("auto", "euclidean")
        return tags

    def _prepare_refit(self, refit: Self, rows: NDArray[np.intp], share: float) -> dict[str, Any]:
        return {"covariates": self._design.take(rows)} if hasattr(self, "_design") else {}

    def _find_memberships(
        self, X: MatrixLike, covariates: Annotations | None, call: Call
    ) -> Floats:
        matrix = self._read_new_rows_anywhere(X, call)
        evidence = self._scorer.score(matrix, covariates, self._scorer.find_evidence, call)
        return self._hand_on(expit(evidence))


def fit_of(estimator: OverlappingCoclustering) -> tuple[Fit, Floats]:
    """What the engine fitted, and the design matrix that it was given."""
    check_is_fitted(estimator)
    return estimator._fit, estimator._design.of_fitted_rows()


def _partition(ranked: dict[int, Finding], side: int) -> dict[int, Finding]:
    """Leave each row (0) or column (1) in its strongest co-cluster, and drop any left empty."""
    evidence = keep_strongest(np.array([f.evidence[side] for f in ranked.values()]).T).T
    return {
        at: finding.with_evidence(side, own)
        for (at, finding), own in zip(ranked.items(), evidence, strict=True)
        if (own > 0).any()
    }


def _list_members(names: Names, findings: list[Finding], side: int) -> tuple[Floats, Members]:
    """The probabilities of the rows (0) or columns (1), and their lists."""
    evidence = stack_columns([finding.evidence[side] for finding in findings], len(names)).T
    owners, positions = np.nonzero(evidence > 0)
    effects = (f.differences if side else f.layer.row_effects() for f in findings)
    strengths = (_without_ties(BITS_PER_NAT * own[own > 0]) for own in evidence)
    members = Members(
        names,
        np.searchsorted(owners, np.arange(len(findings) + 1)),
        positions,
        np.sign(np.concatenate([[], *effects])).astype(np.int8),
        np.concatenate([[], *strengths]),
    )
    return expit(evidence.T), members


def _without_ties(strengths: Floats) -> Floats:
    """Members whose cells are the same rank in their own order, by a few parts in a billion."""
    ranks = np.empty(len(strengths))
    ranks[np.argsort(-strengths, kind="stable")] = np.arange(len(strengths))
    return np.asarray(strengths * (1 - 1e-9 * ranks / len(strengths)))
