"""Scores new samples with the co-clusters of a saved result."""

from dataclasses import replace
from functools import partial

import numpy as np

from gingham import _core
from gingham._data.features import locate_features
from gingham._data.matrix import Matrix, as_matrix
from gingham._data.names import as_names
from gingham._data.preprocess import Preparation
from gingham._data.values import Floats
from gingham._methods.overlap.model import BITS_PER_NAT
from gingham._methods.overlap.scorer import Scorer
from gingham._results.biclusters import Biclusters, ResultLike, from_record, record_of
from gingham._results.members import Members
from gingham._results.profiles import Profiles
from gingham._results.record import Record
from gingham._runtime.call import Call
from gingham._runtime.cells import hash_values
from gingham._util.types import Annotations, MatrixLike


def apply(
    result: ResultLike,
    X: MatrixLike,
    *,
    covariates: Annotations | None = None,
    n_jobs: int | None = None,
) -> Biclusters:
    """Find overlapping co-clusters again in new samples, without fitting anything.

    Parameters
    ----------
    result : Biclusters or fitted estimator
        From :class:`OverlappingCoclustering` or ``gingham overlap``. It may have been saved.
    X : array, sparse matrix, frame, AnnData or Matrix
        Features are matched by name, and those that it lacks are missing. If the command prepared
        the fitted file, as with ``--log``, give ``X`` unprepared: it takes the same steps.
    covariates : optional
        The new samples' values of any covariates that the fit had.
    n_jobs : int, optional
        Threads. By default, all that the process may use.

    Returns
    -------
    Biclusters
        The same co-clusters in the same order, with the members and activities of the rows of
        ``X``. Their columns, weights and scores are still those of the fit.

    Examples
    --------
    >>> import gingham as gh
    >>> X, _ = gh.datasets.make_overlapping_blocks(signal=3, random_state=0)
    >>> gh.OverlappingCoclustering(random_state=0).fit(X[:150]).result_.save("result.json")
    >>> gh.apply(gh.load("result.json"), X[150:]).activities.shape
    (50, 5)
    """
    record, matrix, call = record_of(result), as_matrix(X), Call(n_jobs)
    if record.scoring is None:
        raise ValueError(
            "this result cannot score new samples: only a fit of overlapping co-clusters can, "
            "unless it was saved in format 1; fit it again"
        )
    fields, used = record.scoring.fields, record.scoring.used
    try:
        scorer = Scorer.from_fields(fields["overlap"])
        fitted = as_names(fields.get("columns", record.columns.names))
        prepared = Preparation(*fields.get("preparation", ())).apply(matrix, fitted)
        both = scorer.score(prepared, covariates, partial(_find_both, scorer), call)
        activities, evidence = both[:, :, used]
    except (LookupError, AttributeError) as error:
        raise ValueError(f"the saved result is damaged ({error!r}); fit it again") from None
    owners, members = np.nonzero(evidence.T > 0)
    indptr = np.searchsorted(owners, np.arange(len(used) + 1))
    strengths = BITS_PER_NAT * evidence[members, owners]
    origin = replace(
        record.origin, traces={}, source={}, matrix_hash=hash_values(matrix.values, call.runner)
    )
    applied = replace(
        _on_columns_of(matrix, record),
        rows=Members(matrix.row_names, indptr, members, np.zeros(len(members), np.int8), strengths),
        origin=origin,
        activities=Profiles.of(activities.T.clip(-1e30, 1e30)),
        scoring=None,
    )
    return from_record(applied)


def _find_both(scorer: Scorer, cells: _core.Cells, design: Floats, runner: _core.Runner) -> Floats:
    return np.array(
        [find(cells, design, runner) for find in (scorer.find_activities, scorer.find_evidence)]
    )


def _on_columns_of(matrix: Matrix, record: Record) -> Record:
    places = locate_features(matrix.column_names, record.columns.names)
    weights = record.weights
    if weights is not None:
        table = np.zeros((len(weights.table), matrix.shape[1]), np.float32)
        table[:, places[places >= 0]] = weights.table[:, places >= 0]
        weights = replace(weights, table=table)
    return replace(
        record, columns=record.columns.moved(places, matrix.column_names), weights=weights
    )
