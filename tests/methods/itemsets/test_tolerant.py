from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gingham as gh
from tests.support.simulated import make_noisy_blocks
from tests.support.strategies import binary_matrices, seeds

shares = st.sampled_from([0, 0.1, 0.25, 0.29, 0.5, 0.9])


@st.composite
def small_matrices(draw):
    shape = draw(st.tuples(st.integers(1, 14), st.integers(1, 14)))
    return np.random.default_rng(draw(seeds)).random(shape) < draw(
        st.sampled_from([0.3, 0.6, 0.85])
    )


def blocks_of(sets):
    return [(tuple(sets.rows(i)), tuple(sets.columns(i))) for i in range(len(sets))]


def is_within(X, rows, columns, in_rows, in_columns):
    zeros = ~X[np.ix_(rows, columns)]
    return all(
        int(zeros.sum(axis).max()) <= Fraction(str(share)) * zeros.shape[axis]
        for axis, share in ((1, in_rows), (0, in_columns))
    )


@pytest.mark.slow
@settings(max_examples=200)
@given(small_matrices(), st.integers(1, 5), st.integers(1, 5), shares, shares)
def test_blocks_meet_their_bounds_and_cannot_grow(X, support, size, in_rows, in_columns):
    sets = gh.tolerant_itemsets(
        X, support, size, row_tolerance=in_rows, column_tolerance=in_columns
    )
    blocks = blocks_of(sets)
    assert len(set(blocks)) == len(blocks)
    assert sets.supports.tolist() == [len(rows) for rows, _ in blocks]
    assert (np.diff(sets.supports * np.diff(sets.indptr)) <= 0).all()
    for rows, columns in blocks:
        assert len(rows) >= support
        assert len(columns) >= size
        assert is_within(X, rows, columns, in_rows, in_columns)
        larger = [([*rows, row], columns) for row in set(range(len(X))) - set(rows)]
        larger += [(rows, [*columns, at]) for at in set(range(X.shape[1])) - set(columns)]
        assert not any(is_within(X, *block, in_rows, in_columns) for block in larger)

    for items, n_rows in gh.reference.closed_itemsets(X, support, size).items():
        holders = set(np.flatnonzero(X[:, items].all(axis=1)))
        shared = max(len(holders & set(r)) * len(set(items) & set(c)) for r, c in blocks)
        assert shared >= (1 - in_rows) * (1 - in_columns) * n_rows * len(items) - 1e-9


@given(binary_matrices() | small_matrices(), st.integers(1, 4), st.integers(1, 4))
def test_no_tolerance_gives_the_closed_sets(X, support, size):
    sets = gh.tolerant_itemsets(X, support, size, row_tolerance=0, column_tolerance=0)
    assert sorted(blocks_of(sets)) == sorted(blocks_of(gh.closed_itemsets(X, support, size)))


def test_the_result_does_not_depend_on_the_threads():
    X = np.random.default_rng(0).random((40, 250)) < 0.3
    one, many = (blocks_of(gh.tolerant_itemsets(X, 4, 4, n_jobs=n_jobs)) for n_jobs in (1, 5))
    assert len(one) > 500
    assert one == many


def test_five_noisy_blocks_come_out_whole():
    scores = []
    for seed in range(5):
        X, truth = make_noisy_blocks(seed)
        model = gh.ItemsetBiclustering(
            binarize=None,
            min_support=30,
            min_size=4,
            n_clusters=5,
            row_tolerance=0.25,
            column_tolerance=0.25,
        ).fit(X)
        scores.append(gh.metrics.ce_score(model, truth))
        assert (model.transform(X).T[model.rows_] >= 0.75).all()
    assert np.mean(scores) >= 0.95


def test_a_block_is_found_where_no_closed_set_meets_the_thresholds():
    X = np.zeros((3000, 300), dtype=bool)
    X[:200, :100] = True
    X ^= np.random.default_rng(0).random(X.shape) < 0.08
    assert gh.count_closed_itemsets(X, 150, 80) == 0
    sets = gh.tolerant_itemsets(X, 150, 80)
    assert blocks_of(sets) == [(tuple(range(200)), tuple(range(100)))]


def test_a_block_far_above_the_thresholds_does_not_exhaust_the_search():
    X = np.random.default_rng(0).random((300, 200)) < 0.05
    X[:100, :50] ^= True
    assert blocks_of(gh.tolerant_itemsets(X, 30, 4))[0] == (tuple(range(100)), tuple(range(50)))


def test_one_long_basket_is_one_block_in_little_memory():
    sets = gh.tolerant_itemsets(np.ones((1, 10_000), dtype=bool), 1, max_bytes=10**7)
    assert (len(sets), len(sets.indices)) == (1, 10_000)


def test_a_zero_adds_nothing_to_a_strength():
    options = {"min_support": 2, "row_tolerance": 0.25, "column_tolerance": 0.25}
    model = gh.ItemsetBiclustering(normalize=None, threshold=1, **options).fit(8 - 8 * np.eye(4))
    assert model.result_.to_frame()["strength"].tolist() == [6] * 8


@pytest.mark.parametrize("name", ["row_tolerance", "column_tolerance"])
@pytest.mark.parametrize("value", [-0.1, 1, 25, np.nan, "0.1"])
def test_a_tolerance_is_a_share_below_one(name, value):
    with pytest.raises((TypeError, ValueError), match=name):
        gh.tolerant_itemsets(np.eye(3), 1, **{name: value})


def test_a_column_cannot_be_both_up_and_down():
    with pytest.raises(ValueError, match="both up and down"):
        gh.ItemsetBiclustering(column_tolerance=0.5).fit(np.arange(12).reshape(3, 4))
