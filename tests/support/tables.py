"""Checks of what a reader returns."""

import csv

import numpy as np
from scipy import sparse


def sparse_contents(matrix):
    assert matrix.values.indices.dtype == matrix.values.indptr.dtype == np.int32
    return matrix.column_names.tolist(), matrix.values.toarray().tolist()


def assert_matrix(matrix, values, rows, columns):
    assert (list(matrix.row_names), list(matrix.column_names)) == (list(rows), list(columns))
    cells = matrix.values
    if sparse.issparse(cells):
        assert cells.indices.dtype == cells.indptr.dtype == np.int32
        cells = cells.toarray()
    assert np.array_equal(cells, values, equal_nan=True)


def read_cases(path):
    """The rows of a table of expected facts, of which there must be some."""
    with path.open() as file:
        cases = list(csv.DictReader(file, delimiter="\t"))
    assert cases
    return cases
