from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import gingham as gh
from gingham._runtime.call import Call
from gingham._runtime.cells import hash_values


def hash_of(matrix):
    return hash_values(matrix.values, Call().runner)


def test_names_come_back_as_they_went_in():
    matrix = gh.Matrix(np.eye(3), [1, "1", 1.5], [("a", 1), "b", "b"])
    assert [(type(name), name) for name in matrix.row_names] == [(int, 1), (str, "1"), (float, 1.5)]
    assert matrix.transpose().row_names.tolist() == [("a", 1), "b", "b"]


def test_a_frame_makes_the_round_trip():
    frame = pd.DataFrame([[1.0, np.nan]], pd.Index(["x"], name="gene"), ["a", "b"])
    pd.testing.assert_frame_equal(gh.Matrix(frame).to_frame(), frame)


def test_a_sparse_matrix_makes_the_round_trip_and_stays_sparse():
    matrix = gh.Matrix(gh.Matrix(sparse.csr_array([[0, 2], [3, 0]]), None, ["a", "b"]).to_frame())
    assert (matrix.values.nnz, matrix.column_names.tolist()) == (2, ["a", "b"])
    assert matrix.values.toarray().tolist() == [[0, 2], [3, 0]]


@pytest.mark.parametrize(
    "X",
    [
        np.ma.masked_array([[1, 2]], mask=[[0, 1]]),
        [[1, None]],
        pd.DataFrame({"a": [1], "b": pd.array([None], dtype="Int64")}),
        pl.DataFrame({"a": [1], "b": pl.Series([None], dtype=pl.Int64)}),
    ],
)
def test_masks_and_nulls_are_missing(X):
    assert np.array_equal(gh.Matrix(X).values, [[1, np.nan]], equal_nan=True)


def test_transactions_count_repeats_once():
    matrix = gh.Matrix.from_transactions({"ann": ["tea", "jam", "tea"], "bob": [None]})
    assert (list(matrix.row_names), list(matrix.column_names)) == (["ann", "bob"], ["jam", "tea"])
    assert matrix.values.toarray().tolist() == [[1, 1], [0, 0]]


def test_pairs_count_repeats_once():
    matrix = gh.Matrix.from_pairs(pd.Series([9, 7, 9, 9]), iter(["tea", "jam", "tea", "jam"]))
    assert matrix.row_names.tolist() == [9, 7]
    assert matrix.values.toarray().tolist() == [[1, 1], [1, 0]]


def test_the_hash_follows_values_and_not_layout():
    X = np.array([[0, 1], [2, 0]])
    same = [X, X.astype(np.float32), np.asfortranarray(X), sparse.csc_matrix(X)]
    assert len({hash_of(gh.Matrix(values)) for values in same}) == 1
    assert len({hash_of(gh.Matrix(values)) for values in (X, X.T, X.reshape(1, 4))}) == 3


def corrupt_matrix():
    X = sparse.csr_array(np.eye(2))
    X.indices[0] = 99
    return X


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: gh.Matrix([1, 2]), "two dimensions"),
        (lambda: gh.Matrix(pl.DataFrame({"x": [1.0], "day": [date(2020, 1, 1)]})), "'day' holds"),
        (lambda: gh.Matrix([[1j]]), "Complex"),
        (lambda: gh.Matrix([[1]], ["a", "b"]), "row_names has 2 names"),
        (lambda: gh.Matrix(corrupt_matrix()), "corrupt"),
        (lambda: gh.Matrix.from_transactions(["tea milk"]), "transaction 0 is 'tea milk'"),
        (lambda: gh.Matrix.from_pairs([1, 2], ["a"]), "2 ids but 1 items"),
        (lambda: gh.Matrix.from_pairs([1, None], ["a", "b"]), "id of pair 1"),
    ],
)
def test_bad_input_names_its_cause(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make()


@pytest.mark.parametrize("dtype", [bool, np.int8, np.float64])
def test_a_sparse_frame_keeps_its_type_its_zeros_and_repeated_names(dtype):
    cells = np.array([[1, 0, 0], [0, 1, 0]], dtype)
    frame = gh.Matrix(sparse.csr_array(cells), ["x", "x"], ["a", "a", "b"]).to_frame()
    assert set(frame.dtypes) == {pd.SparseDtype(dtype, dtype(0))}
    assert (frame.index.tolist(), frame.columns.tolist()) == (["x", "x"], ["a", "a", "b"])
    assert gh.Matrix(frame).values.toarray().tolist() == cells.tolist()
