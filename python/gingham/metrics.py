"""Scores that compare found biclusters with known ones, cell by cell.

Each takes ``Biclusters``, a fitted estimator, or a ``(rows, columns)`` pair of boolean arrays.
Each runs from 0 to 1, which is perfect. Two empty results agree, and score 1.
"""

import numpy as np
from numpy.typing import NDArray

from gingham._analysis.comparison import count_shared_cells, jaccard
from gingham._data.names import may_be_same
from gingham._results.biclusters import ResultLike, record_of
from gingham._results.members import Members
from gingham._results.record import Record

__all__ = ["ce_score", "consensus_score", "recovery_score", "relevance_score"]

_CELLS_AT_ONCE = 1 << 22


def ce_score(found: ResultLike, truth: ResultLike) -> float:
    """One minus the clustering error, which punishes splits, repeats and extra cells alike.

    It is the number of cells shared under the best one-to-one matching, over the sum across cells
    of the greater of the times found and the times planted.

    >>> import gingham as gh
    >>> truth = ([[1, 1, 0]], [[1, 1]])
    >>> gh.metrics.ce_score(([[1, 0, 0]], [[1, 1]]), truth)
    0.5
    """
    ours, theirs = _comparable(found, truth)
    union = _count_union(ours, theirs)
    return _best_matching(count_shared_cells(ours, theirs)) / union if union else 1.0


def consensus_score(found: ResultLike, truth: ResultLike) -> float:
    """The summed Jaccard index of the best one-to-one matching, over the longer list's length."""
    matches = jaccard(*_comparable(found, truth))
    return _best_matching(matches) / max(matches.shape) if any(matches.shape) else 1.0


def recovery_score(found: ResultLike, truth: ResultLike) -> float:
    """The mean, over the true biclusters, of the best Jaccard index with a found one."""
    return _mean_best(jaccard(*_comparable(found, truth)).T)


def relevance_score(found: ResultLike, truth: ResultLike) -> float:
    """The mean, over the found biclusters, of the best Jaccard index with a true one."""
    return _mean_best(jaccard(*_comparable(found, truth)))


def _comparable(found: ResultLike, truth: ResultLike) -> tuple[Record, Record]:
    ours, theirs = record_of(found), record_of(truth)
    for side in ("rows", "columns"):
        a, b = getattr(ours, side).names, getattr(theirs, side).names
        if len(a) != len(b):
            raise ValueError(f"found is of a matrix with {len(a)} {side}, but truth has {len(b)}")
        if not may_be_same(a, b):
            raise ValueError(f"found and truth differ in the names or the order of their {side}")
    return ours, theirs


def _mean_best(matches: NDArray[np.float64]) -> float:
    return float(matches.max(axis=1).mean()) if matches.size else float(not any(matches.shape))


def _best_matching(gains: NDArray[np.float64]) -> float:
    from scipy.optimize import linear_sum_assignment  # Slow to import, and few programs need it.

    return float(gains[linear_sum_assignment(gains, maximize=True)].sum())


def _count_union(ours: Record, theirs: Record) -> float:
    """The sum over cells of max(a, b), which is (a + b + |a - b|) / 2."""
    total = sum(int(record.rows.sizes @ record.columns.sizes) for record in (ours, theirs))
    if not total:
        return 0.0
    rows, row_counts = _patterns(ours.rows, theirs.rows)
    columns, column_counts = _patterns(ours.columns, theirs.columns)
    signed = columns.T * np.repeat([1.0, -1.0], [len(ours.scores), len(theirs.scores)])[:, None]
    step = max(1, _CELLS_AT_ONCE // len(columns))
    difference = sum(
        row_counts[at : at + step] @ np.abs(rows[at : at + step] @ signed) @ column_counts
        for at in range(0, len(rows), step)
    )
    return float(total + difference) / 2


def _patterns(ours: Members, theirs: Members) -> tuple[NDArray[np.uint8], NDArray[np.intp]]:
    """Each distinct way in which a row or column belongs to the biclusters, and how many do."""
    used = np.union1d(ours.indices, theirs.indices)
    belongs = np.vstack([side.to_sparse()[:, used].toarray() for side in (ours, theirs)]).T
    packed, counts = np.unique(np.packbits(belongs, axis=1), axis=0, return_counts=True)
    return np.unpackbits(packed, axis=1, count=belongs.shape[1]), counts
