"""The estimator, and the ranked co-clusters that its layers give."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from gingham._engine import Call
from gingham._errors import warn
from gingham._estimator import Coclustering, choose_rows
from gingham._matrix import Matrix, as_matrix
from gingham._names import Names
from gingham._overlap.model import BITS_PER_NAT, Finding
from gingham._overlap.restarts import find_best_fit
from gingham._overlap.settings import OverlapName, PatternName, Settings
from gingham._parameters import check_index
from gingham._results.members import Members
from gingham._types import Flag, MatrixLike, Seed
from gingham._values import Floats

if TYPE_CHECKING:
    from distributed import Client


class OverlappingCoclustering(Coclustering):
    """The overlapping co-clusters that are really in a matrix, and none if there are none.

    Each co-cluster is a layer with its own rows, columns and pattern, over a background of offsets
    and noise. A layer stays only if it shortens the description of the matrix by more than it
    takes to describe the layer. That decides how many there are, and the pattern of each.

    Parameters
    ----------
    n_clusters : int or "auto", default="auto"
        An upper limit. By default there is none.
    pattern : str or list of str, default="auto"
        What a layer may add to its cells: ``"constant"`` (μ), ``"constant-rows"`` (μ + a_row),
        ``"constant-columns"`` (μ + b_column), ``"additive"`` (μ + a_row + b_column),
        ``"multiplicative"`` (μ + u_row · v_column), ``"affine-rows"`` (that and a_row) or
        ``"affine-columns"`` (that and b_column). By default any, or the first four if the
        divergence is not Euclidean.
    divergence : {"euclidean", "kl", "bernoulli"}, default="euclidean"
        For any numbers, for counts (the Poisson loss), or for 0/1 data. Under the last two,
        effects and offsets are log ratios and log odds.
    overlap : {"auto", "add", "replace", "partition-rows", "partition-columns"}, default="auto"
        A cell in several layers may get the sum of their effects, or follow one of them. Or the
        layers may divide the rows, or the columns, among them. By default the longer side is
        divided if nearly all its lines share in every trend, and otherwise the first two compete.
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
        Ranked by the bits that they save. A member's strength is the bits that it saves, and its
        sign says whether its cells in the co-cluster lie above or below the background on average.
    rows_, columns_ : boolean arrays with a row for each co-cluster
    n_clusters_ : int
    patterns_ : list of str
    effects_ : array of shape (n_clusters_,)
        Each co-cluster's mean effect. :meth:`get_effect` gives it cell by cell.
    bits_saved_ : array of shape (n_clusters_,)
        How much longer the description would be without each.
    row_membership_, column_membership_ : arrays with a column for each co-cluster
        The probability of belonging, given the rest of the model. Members have more than 0.5.
    row_offsets_, column_offsets_ : arrays
        What each line adds to all its cells. It is 0 unless the data call for it.
    overlap_ : str
    objective_history_ : array
        The description length in bits: without co-clusters, and after each move. It never rises.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(60, 40))
    >>> X[:20, :10] += 4
    >>> X[15:30, 5:25] -= 4
    >>> model = OverlappingCoclustering(random_state=0).fit(X)
    >>> [found.shape for found in model.result_], model.patterns_, model.overlap_
    ([(15, 20), (20, 10)], ['constant', 'constant'], 'add')
    >>> print(model.effects_.round())
    [-4.  4.]
    """

    effects_: Floats
    bits_saved_: Floats
    row_offsets_: Floats
    column_offsets_: Floats

    def __init__(
        self,
        n_clusters: int | Literal["auto"] = "auto",
        *,
        pattern: Literal["auto"] | PatternName | Sequence[PatternName] = "auto",
        divergence: Literal["euclidean", "kl", "bernoulli"] = "euclidean",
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
        cancel: Flag | None = None,
        client: Client | None = None,
    ) -> Self:
        """Find the co-clusters of ``X``. Missing cells are left out.

        Setting ``cancel`` from another thread raises ``concurrent.futures.CancelledError`` here.
        Given a Dask ``client``, each of the ``n_init`` searches is a task.
        """
        call = Call(self.n_jobs, self.verbose, cancel, self.max_time, client)
        matrix = as_matrix(X)
        settings = Settings.check(vars(self))
        fit, matrix_hash = find_best_fit(matrix, settings, call)
        model, findings, history, is_cut_short = fit
        call.warn_if_late()
        if is_cut_short:
            warn(f"the search ran out of work at {len(findings)} co-clusters; there may be more")

        self._model = model
        self._ranking = np.argsort([-finding.saving for finding in findings], kind="stable")
        findings = [findings[at] for at in self._ranking]
        self._layers = [finding.layer for finding in findings]
        self._blank_values = [
            _only_values(matrix, side, margin.blanks)
            for side, margin in enumerate((model.rows, model.columns))
        ]
        self.n_clusters_ = len(findings)
        self.patterns_ = [layer.pattern for layer in self._layers]
        self.effects_ = model.unit * np.array([lay.mean_effects(0).mean() for lay in self._layers])
        self.bits_saved_ = BITS_PER_NAT * np.array([finding.saving for finding in findings])
        self.row_membership_, rows = _list_members(matrix.row_names, findings, 0)
        self.column_membership_, columns = _list_members(matrix.column_names, findings, 1)
        self.row_offsets_ = model.unit * model.rows.offsets.astype(float)
        self.column_offsets_ = model.unit * model.columns.offsets.astype(float)
        self.overlap_ = model.overlap
        self.objective_history_ = BITS_PER_NAT * history
        names = ["n_clusters", "overlap", "patterns", "effects"]
        self._keep_result(
            rows,
            columns,
            self.bits_saved_.copy(),
            matrix_hash=matrix_hash,
            fitted={name: getattr(self, f"{name}_") for name in names},
            seed=settings.seed,
            traces={"objective": self.objective_history_},
        )
        return self

    def transform(self, X: MatrixLike) -> Floats:
        """The probability that each new row belongs to each co-cluster."""
        matrix = self._read_new_rows(X)
        return np.asarray(
            expit(self._model.place(matrix, Call(self.n_jobs).runner)[:, self._ranking])
        )

    def get_effect(self, i: int) -> Floats:
        """What co-cluster ``i`` adds to the background, on its rows and columns."""
        check_is_fitted(self)
        layer = self._layers[check_index("co-cluster", i, self.n_clusters_)]
        return self._model.unit * layer.effect()

    def reconstruct(self, rows: ArrayLike | slice | None = None) -> Floats:
        """The model's value for each cell of the fitted matrix, the missing ones too.

        ``rows`` chooses some of the rows, by positions, a slice or a mask. The result is dense.
        """
        check_is_fitted(self)
        model, chosen = self._model, choose_rows(rows, len(self.row_offsets_))
        values = model.reconstruct(chosen)
        values[:, model.columns.blanks] = self._blank_values[1]
        is_blank = np.isin(chosen, model.rows.blanks)
        places = np.searchsorted(model.rows.blanks, chosen[is_blank])
        values[is_blank] = self._blank_values[0][places, None]
        return values

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = self.divergence != "euclidean"
        return tags


def _only_values(matrix: Matrix, side: int, lines: Any) -> Floats:
    """The one value of each of some blank rows (0) or columns (1)."""
    cells = matrix.values[:, lines].T if side else matrix.values[lines]
    dense = cells if isinstance(cells, np.ndarray) else cells.toarray()
    return np.asarray(np.fmax.reduce(dense, axis=1), float)


def _list_members(names: Names, findings: list[Finding], side: int) -> tuple[Floats, Members]:
    """The probabilities of the rows (0) or columns (1), and their lists."""
    evidence = np.array([finding.evidence[side] for finding in findings]).reshape(-1, len(names))
    owners, lines = np.nonzero(evidence > 0)
    effects = np.concatenate([[], *(finding.layer.mean_effects(side) for finding in findings)])
    members = Members(
        names,
        np.searchsorted(owners, np.arange(len(findings) + 1)),
        lines,
        np.sign(effects).astype(np.int8),
        BITS_PER_NAT * evidence[owners, lines],
    )
    return expit(evidence.T), members
