"""Compares a result with another, or with a matrix."""

import numpy as np
import pandas as pd

from gingham._data.features import locate_features
from gingham._data.matrix import Matrix
from gingham._data.names import are_positions
from gingham._data.values import Floats
from gingham._results.biclusters import ResultLike, record_of
from gingham._results.members import Members
from gingham._results.record import Record
from gingham._runtime.call import Call
from gingham._runtime.cells import hash_values


def compare(result: ResultLike, other: ResultLike) -> pd.DataFrame:
    """For each co-cluster of ``result``, the most similar one of ``other``.

    The two may be of different matrices. Rows and columns are matched by name, and only those that
    both have are counted. The best match shares the largest part of the two co-clusters' cells. If
    the matrices have no row in common, as with two studies, it goes by the columns alone.

    Returns
    -------
    pandas.DataFrame
        ``bicluster``, its ``match``, and the Jaccard indices of their rows and of their columns,
        ``row_jaccard`` and ``column_jaccard``. The match is missing if nothing overlaps it, and an
        index is NaN for a side that the matrices do not share.

    Examples
    --------
    >>> import gingham as gh
    >>> found = gh.Biclusters([[1, 1, 0]], [[1, 1]])
    >>> gh.compare(found, gh.Biclusters([[0, 0, 1], [1, 0, 0]], [[1, 1], [1, 1]]))
       bicluster  match  row_jaccard  column_jaccard
    0          0      1          0.5             1.0
    """
    ours, theirs = record_of(result), record_of(other)
    sides = {
        "row": _on_shared_names(ours.rows, theirs.rows),
        "column": _on_shared_names(ours.columns, theirs.columns),
    }
    if not (shared := [pair for pair in sides.values() if pair]):
        raise ValueError("the two results have no row and no column in common, by their names")
    count = len(ours.scores)
    # The first column stands for no match.
    similarity = np.hstack([np.zeros((count, 1)), _jaccard(shared, if_empty=0)])
    best = similarity.argmax(axis=1) - 1
    table = pd.DataFrame({"bicluster": np.arange(count), "match": pd.array(best, "Int64")})
    table.loc[best < 0, "match"] = pd.NA
    for side, pair in sides.items():
        indices = np.full(count, 0.0 if pair else np.nan)
        if pair:
            indices[best >= 0] = _jaccard([pair], if_empty=0)[best >= 0, best[best >= 0]]
        table[f"{side}_jaccard"] = indices
    return table


def _on_shared_names(ours: Members, theirs: Members) -> tuple[Members, Members] | None:
    if (are_positions(ours.names) or are_positions(theirs.names)) and len(ours.names) != len(
        theirs.names
    ):
        return None
    places = locate_features(theirs.names, ours.names)
    if (places < 0).all():
        return None
    is_shared = np.isin(np.arange(len(theirs.names)), places)
    kept = np.where(is_shared, np.arange(len(is_shared)), -1)
    return ours.moved(places, theirs.names), theirs.moved(kept, theirs.names)


def _count_shared(ours: Members, theirs: Members) -> Floats:
    return np.asarray((ours.to_sparse().astype(np.float64) @ theirs.to_sparse().T).toarray())


def count_shared_cells(ours: Record, theirs: Record) -> Floats:
    return _count_shared(ours.rows, theirs.rows) * _count_shared(ours.columns, theirs.columns)


def jaccard(ours: Record, theirs: Record) -> Floats:
    return _jaccard([(ours.rows, theirs.rows), (ours.columns, theirs.columns)], if_empty=1)


def _jaccard(sides: list[tuple[Members, Members]], if_empty: float) -> Floats:
    """Of the members of one side, or of the cells of both."""
    shared = np.prod([_count_shared(*pair) for pair in sides], axis=0)
    sizes = (np.prod([pair[at].sizes for pair in sides], axis=0) for at in (0, 1))
    union = np.add.outer(*sizes) - shared
    return np.where(union > 0, shared / np.maximum(union, 1), if_empty)


def is_fitted_matrix(record: Record, matrix: Matrix) -> bool:
    return record.origin.matrix_hash in (None, hash_values(matrix.values, Call().runner))
