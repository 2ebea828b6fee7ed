"""Compares a result with another, or with a matrix."""

import numpy as np

from gingham._data.matrix import Matrix
from gingham._data.values import Floats
from gingham._results.members import Members
from gingham._results.record import Record
from gingham._runtime.call import Call
from gingham._runtime.cells import hash_values


def count_shared_cells(ours: Record, theirs: Record) -> Floats:
    def shared(a: Members, b: Members) -> Floats:
        return np.asarray((a.to_sparse().astype(np.float64) @ b.to_sparse().T).toarray())

    return shared(ours.rows, theirs.rows) * shared(ours.columns, theirs.columns)


def jaccard(ours: Record, theirs: Record) -> Floats:
    shared = count_shared_cells(ours, theirs)
    areas = [record.rows.sizes * record.columns.sizes for record in (ours, theirs)]
    union = np.add.outer(areas[0], areas[1]) - shared
    return np.where(union > 0, shared / np.maximum(union, 1), 1.0)


def is_fitted_matrix(record: Record, matrix: Matrix) -> bool:
    return record.origin.matrix_hash in (None, hash_values(matrix.values, Call().runner))
