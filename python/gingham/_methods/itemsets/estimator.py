"""The whole pipeline, from measurements to ranked biclusters."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from gingham import _core
from gingham._data.kinds import Magnitudes
from gingham._data.matrix import as_matrix
from gingham._data.values import ones_at
from gingham._data.zscores import Sides
from gingham._methods.estimator import Coclustering
from gingham._methods.itemsets.binarize import Binarizer, Items, Scheme
from gingham._methods.itemsets.choice import Blocks, choose_varied, drop_repeats, find_evidence
from gingham._methods.itemsets.query import (
    DEFAULT_MAX_BYTES,
    check_tolerance,
    count_support,
    make_miner,
)
from gingham._methods.itemsets.searches import gather_sets
from gingham._methods.itemsets.thresholds import (
    choose_thresholds,
    explain_nothing_found,
    find_floors,
)
from gingham._methods.weights import correlate
from gingham._results.details import Details
from gingham._results.members import Members
from gingham._results.profiles import Profiles, has_room
from gingham._results.record import Record
from gingham._runtime.call import Call
from gingham._runtime.cells import hash_values, to_pattern
from gingham._util.errors import EmptyResultWarning, ParameterError, warn
from gingham._util.parameters import check_integer, check_number, is_auto, is_integer
from gingham._util.types import Flag, MatrixLike
from gingham._util.wording import Message, Parameter

if TYPE_CHECKING:
    from distributed import Client

_MAX_AUTO_SETS, _USUAL_MAX_Q = 2_000_000, 0.05
_BY_CHANCE = "chance explains them all; to keep them anyway, pass ", Parameter("max_q", None)
_DETAILS = Details(
    score_title="cells",
    explanations={
        "cells": "Its number of rows times its number of columns.",
        "evidence": "The log2 odds against such a block arising by chance. 5 is significant.",
        "activity": "The share of its items that a row has.",
        "weight": "The correlation between having that item and the activity.",
    },
)


class ItemsetBiclustering(Coclustering):
    """Overlapping biclusters as closed itemsets, after Gupta and Chandola (2006).

    Rows are samples and columns are features, such as genes. Each extreme cell becomes an item,
    and a bicluster is a closed set of items with all the rows that hold it. By default the list is
    varied, and leaves out what chance explains. Given a threshold, a support or a size, it has the
    largest first, as in the paper. Either way, those that repeat a stronger one are dropped.

    Parameters
    ----------
    normalize : {"auto", "both", "rows", "columns"} or None, default="auto"
        What to turn into z-scores. ``"both"`` does the rows and then the columns. So does
        ``"auto"``, but it mines zeros and ones as they are, unless told how to binarise.
    binarize : {"signed", "absolute", "ternary"} or None, default="signed"
        ``"signed"`` has an item for a column above the threshold, and another for below its
        negative. ``"absolute"`` has one for either. ``"ternary"`` adds one for neither, which
        makes the data dense. None mines zeros and ones, or quantities, as they are.
    threshold : float or "auto", default="auto"
        The magnitude that a cell must exceed. By default an eighth of the cells do, or more if
        there are under 64 rows.
    percentile : float, optional
        Sets the threshold instead, to this percentile of the magnitudes, from 0 to 100.
    min_support : int, float or "auto", default="auto"
        The fewest rows in a bicluster: a count, or as a float a share of them all.
    min_size : int or "auto", default="auto"
        The fewest columns in a bicluster. Both automatic values start where chance stops
        explaining a set, and rise if the search would be long.
    row_tolerance, column_tolerance : float, default=0.0
        The largest share of cells without their item in each row of a bicluster, and in each
        column. Above 0, closed sets are grown as in :func:`tolerant_itemsets`.
    n_clusters : int or None, default=100
        The most biclusters to keep.
    max_overlap : float or None, default=0.25
        Drop a bicluster if more than this share of its cells lie in any stronger one.
    max_q : float, "auto" or None, default="auto"
        Leave out a bicluster if noise would have one as unlikely more often than this. By default
        it is 0.05, or None if a threshold, a support or a size is given.
    max_bytes : int or None, default=2**30
        The most memory for the mined sets, and again for the kept ones.
    max_time : float, optional
        Seconds after which the search returns its best so far, with a warning.
    n_jobs : int, optional
        Threads. By default, all that the process may use. The result does not depend on it.
    verbose : int, default=0
        Whether to show progress on stderr.

    Attributes
    ----------
    result_ : Biclusters
        A score is a number of cells, and a strength is the mean magnitude of a member's cells.
        Activities are as from :meth:`transform`, and weights are the items' correlations with them.
    rows_, columns_ : boolean arrays of shapes (n_clusters_, n_rows) and (n_clusters_, n_columns)
    n_clusters_ : int
        How many biclusters were kept.
    evidence_ : array of shape (n_clusters_,)
        The log2 odds against chance, given the sums of the rows and items and the number of blocks.
    n_itemsets_ : int
        How many closed sets were mined or, with a tolerance, how many blocks were grown.
    threshold_ : float or None
    min_support_, min_size_ : int
        The values that were used, the support as a count.

    Examples
    --------
    >>> import gingham as gh
    >>> X, truth = gh.datasets.make_overlapping_blocks(random_state=0)
    >>> model = gh.ItemsetBiclustering(normalize=None, n_clusters=5).fit(X)
    >>> gh.metrics.ce_score(model, truth)
    1.0
    """

    def __init__(
        self,
        *,
        normalize: Sides | Literal["auto"] | None = "auto",
        binarize: Scheme | None = "signed",
        threshold: float | Literal["auto"] = "auto",
        percentile: float | None = None,
        min_support: int | float | Literal["auto"] = "auto",
        min_size: int | Literal["auto"] = "auto",
        row_tolerance: float = 0.0,
        column_tolerance: float = 0.0,
        n_clusters: int | None = 100,
        max_overlap: float | None = 0.25,
        max_q: float | Literal["auto"] | None = "auto",
        max_bytes: int | None = DEFAULT_MAX_BYTES,
        max_time: float | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.normalize = normalize
        self.binarize = binarize
        self.threshold = threshold
        self.percentile = percentile
        self.min_support = min_support
        self.min_size = min_size
        self.row_tolerance = row_tolerance
        self.column_tolerance = column_tolerance
        self.n_clusters = n_clusters
        self.max_overlap = max_overlap
        self.max_q = max_q
        self.max_bytes = max_bytes
        self.max_time = max_time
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
        """Find the biclusters of ``X``. If there are none, a warning says what to lower.

        Setting ``cancel`` from another thread raises ``concurrent.futures.CancelledError`` here.
        Given a Dask ``client`` and no tolerance, the cluster does the mining.
        """
        call = Call(self.n_jobs, self.verbose, cancel, self.max_time, client)
        matrix = as_matrix(X)
        limit = 2**31 if self.n_clusters is None else check_integer("n_clusters", self.n_clusters)
        overlap = 1.0 if self.max_overlap is None else self.max_overlap
        overlap = check_number("max_overlap", overlap, 0, 1)
        n_rows = matrix.shape[0]
        support = None if is_auto(self.min_support) else count_support(self.min_support, n_rows)
        size = None if is_auto(self.min_size) else check_integer("min_size", self.min_size)
        tolerance = check_tolerance(self.row_tolerance, self.column_tolerance)
        if tolerance[1] >= 0.5 and self.binarize in ("signed", "ternary"):
            raise ParameterError(
                Parameter("column_tolerance"),
                f" is {self.column_tolerance}, so a column could be both up and down in one "
                "bicluster; give a share below 0.5",
            )
        binarizer, items = Binarizer.fit(
            matrix, self.normalize, self.binarize, self.threshold, self.percentile
        )

        ones = to_pattern(items.ones)
        matrix_hash = hash_values(matrix.values, call.runner)
        has_cut = self.percentile is not None or not (
            self.threshold is None or is_auto(self.threshold)
        )
        is_untuned = support is None and size is None and not has_cut
        max_q = (_USUAL_MAX_Q if is_untuned else None) if is_auto(self.max_q) else self.max_q
        max_q = None if max_q is None else check_number("max_q", max_q, 0, 1)
        support, size = choose_thresholds(items.ones, ones, support, size, _MAX_AUTO_SETS, call)
        miner = make_miner(support, size, max_bytes=self.max_bytes, tolerance=tolerance)
        mined, is_varied = None, is_untuned and not any(tolerance)
        if call.client is not None and not any(tolerance):
            sets, supports = gather_sets(ones, miner, call, share=0.5)
            mined = _core.BinaryMatrix(items.ones.shape[1], *sets), supports
        with call.searching(
            "mining" if mined is None else "selecting", 0.6 if is_varied else 1
        ) as runner:
            n_itemsets, largest = miner.bicluster(ones, min(limit, 2**31), overlap, mined, runner)
        blocks = Blocks.of(largest, items.ones.shape)
        if is_varied:
            support, size = find_floors(items.ones)
            with call.searching(None) as runner:
                seeded = make_miner(support, size).seed(ones, runner)
            blocks = blocks.join(Blocks.of(seeded, items.ones.shape))
            n_itemsets = max(n_itemsets, len(blocks.areas))
        evidence = find_evidence(items.ones, blocks, has_zeros=any(tolerance))
        kept = np.flatnonzero(np.exp2(-evidence.clip(0)) <= (1 if max_q is None else max_q))
        if is_varied:
            kept = kept[drop_repeats(blocks.take(kept), evidence[kept], overlap, limit, call)]
            kept = kept[
                choose_varied(blocks.take(kept), evidence[kept], binarizer.n_states, limit, call)
            ]
        call.warn_if_late()
        if not (len(kept) or call.was_late):
            reason = (
                _BY_CHANCE
                if len(evidence)
                else self._explain_nothing_found(items, binarizer.scheme, support, size)
            )
            warn(EmptyResultWarning, "found no bicluster: ", reason)

        blocks, evidence = blocks.take(kept), evidence[kept]
        of_rows, of_items = _core.member_strengths(
            ones, items.weights, *blocks.patterns, call.runner
        )
        indptr, positions = blocks.rows.indptr.astype(np.intp), blocks.rows.indices.astype(np.intp)
        rows = Members(
            matrix.row_names, indptr, positions, np.zeros(len(positions), np.int8), of_rows
        )
        indptr, indices = blocks.items.indptr.astype(np.intp), blocks.items.indices.astype(np.intp)
        columns = Members(matrix.column_names, indptr, *binarizer.describe(indices), of_items)

        self._binarizer = binarizer
        self._itemsets = ones_at(columns.indptr, indices, items.ones.shape[1])
        self.threshold_, self.min_support_, self.min_size_ = binarizer.threshold, support, size
        self.n_itemsets_, self.n_clusters_, self.evidence_ = n_itemsets, len(kept), evidence
        names = ("threshold", "min_support", "min_size", "n_itemsets")
        fitted = {name: getattr(self, f"{name}_") for name in names}
        origin = self._make_origin(fitted=fitted, matrix_hash=matrix_hash)
        self._magnitudes = None if binarizer.scheme is None else Magnitudes.of(matrix.values)
        details = replace(_DETAILS, table={"evidence": evidence.clip(0).astype(int).tolist()})
        record = Record(rows, columns, blocks.areas, origin, details)
        if has_room(self.n_clusters_, matrix.shape):
            activities = self._share_held(items)
            weights = correlate(
                binarizer.to_signs(items), activities, np.zeros(matrix.shape[1]), call.runner
            )
            record = replace(
                record, activities=Profiles.of(activities.T), weights=Profiles.of(weights)
            )
        self._keep_result(record)
        return self

    def transform(self, X: MatrixLike) -> NDArray[np.float64]:
        """The share of each bicluster's items that each row has, of shape (n_rows, n_clusters_).

        A member has at least ``1 - row_tolerance``. Rows are binarised with the fit's scales and
        threshold.
        """
        matrix = self._read_new_rows(X)
        if self._magnitudes is not None:
            self._magnitudes.check_new(Magnitudes.of(matrix.values), allows_for_depth=False)
        return self._hand_on(self._share_held(self._binarizer.apply(matrix)))

    def _share_held(self, items: Items) -> NDArray[np.float64]:
        held = items.ones.astype(np.float64) @ self._itemsets.T
        return np.asarray(held.toarray() / np.diff(self._itemsets.indptr))

    def _prepare_refit(self, refit: Self, rows: NDArray[np.intp], share: float) -> dict[str, Any]:
        if is_integer(self.min_support):
            refit.min_support = max(1, int(share * self.min_support))
        return {}

    def _explain_nothing_found(
        self, items: Items, scheme: Scheme | None, min_support: int, min_size: int
    ) -> Message:
        cut = Parameter("threshold" if self.percentile is None else "percentile")
        lowering_helps = scheme in ("signed", "absolute")
        return explain_nothing_found(
            items.ones, min_support, min_size, cut if lowering_helps else None
        )
