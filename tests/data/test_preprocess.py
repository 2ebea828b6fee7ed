import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import gingham as gh


@pytest.fixture
def counts():
    rng = np.random.default_rng(0)
    cells = rng.poisson(rng.gamma(1, 2, 12), (20, 12)).astype(float)
    cells[rng.random(cells.shape) < 0.1] = np.nan
    return pd.DataFrame(cells).add_prefix("cell", axis=0).add_prefix("gene", axis=1)


@pytest.mark.parametrize("layout", [np.array, sparse.csr_array])
@pytest.mark.parametrize("size", [1e4, "median"])
def test_the_steps_agree_with_pandas(counts, layout, size):
    totals = counts.sum(axis=1)
    logs = np.log2(1 + counts.div(totals, axis=0) * (totals.median() if size == "median" else size))
    expected = logs.loc[:, logs.var(ddof=0).rank(ascending=False) <= 5]

    given = gh.Matrix(layout(counts), counts.index, counts.columns)
    matrix = gh.preprocess(given, library_size=size, log=True, most_variable=5)
    assert sparse.issparse(matrix.values) == (layout is not np.array)
    assert matrix.row_names.equals(counts.index)
    assert matrix.column_names.equals(expected.columns)
    np.testing.assert_allclose(sparse.csr_array(matrix.values).toarray(), expected)
    np.testing.assert_array_equal(sparse.csr_array(given.values).toarray(), counts)


def test_standardising(counts):
    counts = counts.loc[:, counts.std() > 0]
    expected = ((counts - counts.mean()) / counts.std(ddof=0)).assign(flat=0.0, unknown=np.nan)
    counts = counts.assign(flat=0.1, unknown=np.nan)
    pd.testing.assert_frame_equal(gh.preprocess(counts, standardize=True).to_frame(), expected)
    with pytest.warns(UserWarning, match="made the sparse matrix dense"):
        values = gh.preprocess(sparse.csr_array(counts), standardize=True).values
    np.testing.assert_allclose(values, expected, atol=1e-12)
    with pytest.raises(gh.LimitError, match="most_variable"):
        gh.preprocess(sparse.eye_array(20_000), standardize=True)


@pytest.mark.parametrize("layout", [np.array, sparse.csr_array])
def test_ties_go_to_the_earlier_feature_and_unknown_ones_come_last(layout):
    X = layout(np.column_stack([np.full(7, np.nan), np.ones(7), 0.3 * np.eye(7)]))
    kept = [gh.preprocess(X, most_variable=n).column_names.tolist() for n in (2, 8, 99)]
    assert kept == [[2, 3], [*range(1, 9)], [*range(9)]]


def test_a_sample_without_counts_stays_zero():
    with pytest.warns(UserWarning, match="left 1 sample without counts unscaled: 1"):
        matrix = gh.preprocess([[1, 1], [0, 0], [6, 0]], library_size="median")
    assert matrix.values.tolist() == [[2, 2], [0, 0], [4, 0]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"log": True}, "row 0, column 1 is -0.5, but log=True is for counts"),
        ({"library_size": 10}, "row 0, column 1 is -0.5, but library_size"),
        ({"library_size": 0}, "library_size must be"),
        ({"library_size": True}, "library_size must be a number"),
        ({"library_size": "mean"}, "library_size must be one of 'median'"),
        ({"most_variable": 0}, "most_variable must be at least 1"),
        ({"log": 2}, "log must be True or False"),
    ],
)
def test_bad_input_names_the_cause(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        gh.preprocess([[1, -0.5]], **options)
