"""How well each co-cluster survives leaving some of the samples out."""

from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.base import clone
from tqdm import trange

from gingham._analysis.comparison import is_fitted_matrix, jaccard
from gingham._data.matrix import Matrix, as_matrix
from gingham._data.mixed import as_mixed
from gingham._methods.estimator import Coclustering, clone_for_rows
from gingham._methods.partition.estimator import FeaturePartitionMixture
from gingham._results.biclusters import record_of
from gingham._results.members import Members
from gingham._util.errors import EmptyResultWarning, ParameterError, ParameterTypeError, muting
from gingham._util.parameters import check_integer, check_number, check_seed
from gingham._util.types import Flag, MatrixLike, Seed
from gingham._util.wording import Parameter


def stability(
    estimator: Coclustering,
    X: MatrixLike,
    *,
    n_refits: int = 10,
    subsample: float = 0.8,
    random_state: Seed = None,
    verbose: int = 0,
    cancel: Flag | None = None,
) -> pd.DataFrame:
    """Each co-cluster's best match in refits on random subsets of the rows.

    A match is the Jaccard index of the cells, within the rows that the refit saw. Above about 0.75
    a co-cluster is reliable, and below 0.5 it is doubtful.

    Parameters
    ----------
    estimator : one of the four co-clustering estimators
        If it is fitted, its own co-clusters are judged, with any covariates that it had. It is
        never changed.
    X : array, sparse matrix, frame or Matrix
    n_refits : int, default=10
    subsample : float, default=0.8
        The share of the rows in each refit. A ``min_support`` that is a count shrinks with it.
    random_state : int, Generator or RandomState, optional
        Draws the subsets, and a seed for each refit.
    verbose : int, default=0
        Whether to show progress on stderr.
    cancel : threading.Event, optional
        As for the estimator's ``fit``.

    Returns
    -------
    pandas.DataFrame
        A row for each co-cluster, with the ``mean``, ``min`` and ``max`` of its matches. A refit
        that saw none of its rows does not count.
    """
    if not isinstance(estimator, Coclustering):
        raise ParameterTypeError(
            Parameter("estimator"), f" must be one of gingham's, not {type(estimator).__name__}"
        )
    takes_text = isinstance(estimator, FeaturePartitionMixture)
    matrix = as_mixed(X).matrix if takes_text else as_matrix(X)
    n_refits = check_integer("n_refits", n_refits)
    n_rows, share = matrix.shape[0], check_number("subsample", subsample, 0, 1)
    if round(share * n_rows) < 2:
        raise ParameterError(
            Parameter("subsample"), f" is {subsample}, which leaves under two of {n_rows} rows"
        )
    rng = np.random.default_rng(check_seed(random_state))
    if not hasattr(estimator, "result_"):
        estimator = clone(estimator).fit(X if takes_text else matrix, cancel=cancel)
    found = record_of(estimator)
    if not is_fitted_matrix(found, matrix):
        raise ValueError("the estimator was fitted to another matrix than X; fit it to X first")

    matches = np.full((len(found.scores), n_refits), np.nan)
    for at in trange(n_refits if len(found.scores) else 0, desc="refitting", disable=not verbose):
        rows = np.sort(rng.choice(n_rows, round(share * n_rows), replace=False))
        refit, arguments = clone_for_rows(estimator, rows, share)
        if hasattr(refit, "random_state"):
            refit.random_state = int(rng.integers(2**31))
        # A refit that finds nothing is an answer here.
        with muting(EmptyResultWarning):
            again = record_of(refit.fit(Matrix(matrix.values[rows]), cancel=cancel, **arguments))
        seen = Members.from_mask("row", found.rows.to_sparse()[:, rows], None)
        best = jaccard(replace(found, rows=seen), again).max(axis=1, initial=0)
        matches[:, at] = np.where(seen.sizes > 0, best, np.nan)
    table = pd.DataFrame(matches).rename_axis("bicluster")
    return pd.DataFrame(
        {"mean": table.mean(axis=1), "min": table.min(axis=1), "max": table.max(axis=1)}
    )
