import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats

import gingham as gh
from tests.support.strategies import seeds

VALUES = np.array([[2.0, -3.0, 1.0], [0.5, np.nan, -1.5]])


def items(X, **options):
    return gh.binarize(X, **options).values.toarray().astype(int)


def fitted_threshold(X, **options):
    return gh.ItemsetBiclustering(min_support=1, min_size=1, **options).fit(X).threshold_


@pytest.mark.parametrize(
    ("scheme", "expected"),
    [
        ("absolute", [[1, 1, 0], [0, 0, 1]]),
        ("signed", [[1, 0, 0, 1, 0, 0], [0, 0, 0, 0, 0, 1]]),
        ("ternary", [[1, 0, 0, 0, 1, 0, 0, 0, 1], [0, 0, 1, 0, 0, 0, 0, 1, 0]]),
    ],
)
def test_items_exceed_the_threshold_and_are_never_missing_cells(scheme, expected):
    assert items(VALUES, normalize=None, binarize=scheme, threshold=1).tolist() == expected


def test_items_are_named_by_column_and_state():
    found = gh.binarize(pd.DataFrame(VALUES[:, :2], ["x", "y"], ["a", 7]), binarize="ternary")
    assert found.row_names.tolist() == ["x", "y"]
    states = ("up", "down", "unchanged")
    assert found.column_names.tolist() == [(name, s) for name in ("a", 7) for s in states]


@pytest.mark.parametrize(("sides", "axes"), [("rows", [1]), ("columns", [0]), ("both", [1, 0])])
@given(seeds)
def test_normalising_gives_z_scores_of_the_known_cells(sides, axes, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(5, 3, (12, 15))
    X[rng.random(X.shape) < 0.05] = np.nan
    scores = X
    for axis in axes:
        scores = stats.zscore(scores, axis=axis, nan_policy="omit")
    found = items(X, normalize=sides, threshold=0.8)
    assert np.array_equal(found[:, 0::2], scores > 0.8)
    assert np.array_equal(found[:, 1::2], scores < -0.8)


@pytest.mark.parametrize(
    "change",
    [lambda X: X * 1e300, lambda X: X * 1e-300, lambda X: (X + 1e6).astype(np.float32)],
)
def test_scale_and_offset_change_nothing(change):
    X = np.random.default_rng(0).integers(-50, 50, (30, 40)).astype(float)
    assert np.array_equal(items(change(X), threshold=1), items(X, threshold=1))


def test_constant_and_missing_rows_and_columns_have_no_items():
    X = np.random.default_rng(0).normal(size=(9, 1001))
    X[0], X[1] = 0.1, np.nan
    assert items(X, normalize="rows", threshold=0).sum(axis=1).tolist() == [0, 0] + [1001] * 7
    assert not items(X.T, normalize="columns", threshold=0)[:, :4].any()


def test_rows_that_differ_only_in_scale_leave_no_items():
    X = np.outer([1, 3, 7.7], [0.1, 0.2, 0.3, 0.9, -0.5]) + 0.3
    assert not items(X, threshold=0).any()


@given(seeds, st.floats(0, 99), st.sampled_from([np.asarray, sparse.csr_array]))
def test_a_percentile_is_numpys_over_the_known_magnitudes(seed, percentile, layout):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(8, 9)) * (rng.random((8, 9)) < 0.5)
    X[0, :2] = np.nan, 9
    expected = np.nanpercentile(np.abs(X), percentile)
    threshold = fitted_threshold(layout(X), normalize=None, percentile=percentile)
    assert threshold == pytest.approx(expected)
    found = items(layout(X), normalize=None, binarize="absolute", percentile=percentile)
    assert np.array_equal(found, np.abs(X) > threshold)


@pytest.mark.parametrize(("n_rows", "share"), [(200, 1 / 8), (32, 1 / 4), (10, 1 / 2)])
def test_the_default_threshold_leaves_more_items_when_rows_are_few(n_rows, share):
    X = np.random.default_rng(0).normal(size=(n_rows, 100))
    assert items(X).sum() / X.size == pytest.approx(share, abs=0.001)


def test_the_default_threshold_keeps_tied_extremes():
    X = np.tri(6)
    assert np.array_equal(items(X, normalize=None, binarize="absolute"), X)


def test_sparse_input_stays_sparse_unless_a_step_says_so():
    huge = 2 * sparse.eye_array(100_000, format="csr")
    assert gh.binarize(huge, normalize=None).values.nnz == 100_000
    with pytest.raises(gh.LimitError, match="normalize=None"):
        gh.binarize(huge)
    with pytest.warns(UserWarning, match="makes the sparse matrix dense"):
        assert np.array_equal(items(sparse.csr_array(VALUES)), items(VALUES))


def test_settings_that_do_not_suit_zeros_and_ones_get_a_warning():
    with pytest.warns(UserWarning, match="use binarize=None"):
        gh.binarize(np.tri(4), normalize="both")
    assert np.array_equal(gh.binarize(np.tri(4)).values.toarray(), np.tri(4))
    with pytest.warns(UserWarning, match="unused"):
        gh.binarize(np.tri(4), binarize=None, threshold=5)


def test_the_input_is_left_as_it_was():
    X = VALUES.copy()
    gh.binarize(X)
    assert np.array_equal(X, VALUES, equal_nan=True)
