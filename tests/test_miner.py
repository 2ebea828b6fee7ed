import csv
from itertools import pairwise

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import gingham as gh
from gingham import _core
from gingham._cells import to_pattern
from strategies import binary_matrices

BASKETS = np.array([[1, 1, 0], [1, 1, 1], [0, 1, 1]])
BASKET_SETS = {(0, 1): 2, (1,): 3, (1, 2): 2}


def as_dict(sets):
    found = {tuple(sets.columns(i).tolist()): sets.supports[i] for i in range(len(sets))}
    assert len(found) == len(sets), "a set was found twice"
    return found


@settings(max_examples=300)
@given(binary_matrices(), st.integers(1, 4), st.integers(1, 4), st.sampled_from([1, 2, 5]))
def test_the_miner_agrees_with_its_twin(X, min_support, min_size, n_jobs):
    expected = gh.reference.closed_itemsets(X, min_support, min_size)
    sets = gh.closed_itemsets(X, min_support, min_size, n_jobs=n_jobs)
    assert as_dict(sets) == expected
    assert gh.count_closed_itemsets(X, min_support, min_size, n_jobs=n_jobs) == len(expected)
    for i in range(min(len(sets), 10)):
        assert sets.rows(i).tolist() == np.flatnonzero(X[:, sets.columns(i)].all(axis=1)).tolist()


@pytest.mark.parametrize("simd", _core.instruction_sets())
@pytest.mark.parametrize("transpose", [False, True])
@given(binary_matrices(), st.integers(1, 3), st.integers(1, 3))
def test_every_orientation_and_kernel_agrees_with_the_twin(simd, transpose, X, support, size):
    miner = _core.Miner(support, size, transpose=transpose)
    (indptr, indices), supports = miner.mine(to_pattern(X), _core.Runner(2, simd, None))
    sets = [tuple(indices[a:b].tolist()) for a, b in pairwise(indptr)]
    expected = gh.reference.closed_itemsets(X, support, size)
    assert sorted(zip(sets, supports.tolist(), strict=True)) == sorted(expected.items())


@pytest.mark.parametrize("shape", [(63, 65), (64, 64), (65, 63)])
def test_distinct_rows_and_columns_at_a_word_boundary(shape):
    X = np.random.default_rng(0).random(shape) < 0.15
    assert as_dict(gh.closed_itemsets(X, 1)) == gh.reference.closed_itemsets(X, 1)


def test_the_order_does_not_depend_on_the_threads():
    X = np.random.default_rng(0).random((40, 300)) < 0.3
    one, many = (gh.closed_itemsets(X, 3, n_jobs=n_jobs) for n_jobs in (1, 7))
    assert len(one) > 50_000
    assert np.array_equal(one.indices, many.indices)
    assert np.array_equal(one.indptr, many.indptr)


def test_the_two_blocks_of_the_papers_figure_give_four_closed_sets():
    X = np.zeros((10, 12), dtype=int)
    X[:6, :7] = X[4:, 5:] = 1
    sets = gh.closed_itemsets(X, 1)
    blocks = {(tuple(sets.rows(i)), tuple(sets.columns(i))) for i in range(len(sets))}
    assert blocks == {
        (tuple(rows), tuple(columns))
        for rows, columns in [
            (range(6), range(7)),
            (range(4, 10), range(5, 12)),
            (range(10), range(5, 7)),
            (range(4, 6), range(12)),
        ]
    }


def test_every_published_case_is_exact(data):
    with (data / "itemsets" / "cases.tsv").open() as file:
        cases = list(csv.DictReader(file, delimiter="\t"))
    assert cases
    for case in cases:
        matrix = gh.read(data / "itemsets" / case["file"])
        sets = gh.closed_itemsets(matrix, int(case["min_support"]), int(case["min_size"]))
        expected = [int(case[name]) for name in ("n_closed", "sum_support", "sum_size")]
        assert [len(sets), sets.supports.sum(), len(sets.indices)] == expected, case


@pytest.mark.parametrize(
    "convert",
    [
        np.ndarray.tolist,
        np.asfortranarray,
        pd.DataFrame,
        lambda X: pd.DataFrame(X).astype("Int8"),
        lambda X: pd.DataFrame(X).astype(pd.SparseDtype(int, 0)),
        lambda X: pl.DataFrame(X.astype(bool), orient="row"),
        lambda X: X.astype(">f4"),
        lambda X: np.where(X, 1, np.nan),
        lambda X: np.ma.masked_array(np.ones_like(X), mask=X == 0),
        sparse.csc_matrix,
        sparse.coo_array,
        sparse.lil_matrix,
        lambda X: sparse.csr_array((X.ravel(), np.tile([0, 1, 2], 3), [0, 3, 6, 9])),
        gh.Matrix,
    ],
)
def test_every_kind_of_input_gives_the_same_sets(convert):
    assert as_dict(gh.closed_itemsets(convert(BASKETS), 2)) == BASKET_SETS


@pytest.mark.parametrize(
    ("count", "n_rows", "share"),
    [(7, 100, 0.07), (5, 6, 5 / 6), (3, 10, 0.1 + 0.2), (1, 10, np.float32(0.1)), (4, 4, 1.0)],
)
def test_a_set_exactly_on_a_fraction_is_kept(count, n_rows, share):
    X = np.arange(n_rows)[:, None] < [count, count - 1]
    assert as_dict(gh.closed_itemsets(X, share)) == {(0,): count}


def test_the_frame_has_shares_and_names():
    matrix = gh.Matrix.from_transactions([["tea", "milk"], ["milk"], ["tea", "milk"], []])
    sets = gh.closed_itemsets(matrix, 2)
    assert dict(sets) == {frozenset({"milk"}): 3, frozenset({"milk", "tea"}): 2}
    frame = sets.to_frame()
    assert dict(zip(frame["itemsets"], frame["support"], strict=True)) == {
        frozenset({"milk"}): 0.75,
        frozenset({"milk", "tea"}): 0.5,
    }


def test_thresholds_beyond_the_matrix_give_no_sets():
    sets = gh.closed_itemsets(BASKETS, 10**30, 10**30)
    assert (len(sets), sets.indptr.tolist(), len(sets.to_frame())) == (0, [0], 0)
    with pytest.raises(IndexError, match="no itemset 0"):
        sets.rows(0)


def test_one_long_basket_is_one_set():
    assert as_dict(gh.closed_itemsets(np.ones((1, 100_000)), 1)) == {tuple(range(100_000)): 1}


def test_later_changes_to_the_input_do_not_reach_the_result():
    X = sparse.csr_array(BASKETS.astype(bool))
    sets = gh.closed_itemsets(X, 3)
    X.indices[:] = 0
    assert sets.rows(0).tolist() == [0, 1, 2]


def test_a_flood_of_sets_stops_at_the_limit():
    with pytest.raises(gh.LimitError, match=r"max_bytes=1000000 .* raise min_support"):
        gh.closed_itemsets(1 - np.eye(60), 1, max_bytes=10**6)


@pytest.mark.parametrize(
    ("X", "options", "error", "message"),
    [
        (np.zeros((0, 3)), {}, ValueError, "empty"),
        (np.zeros((3, 0)), {}, ValueError, "empty"),
        ([[1, np.inf]], {}, ValueError, "row 0, column 1 is inf"),
        ([[1, 0], [2, 0]], {}, ValueError, "row 1, column 0 is 2, but only 0 and 1"),
        (sparse.csr_array([[0, 0], [0, -1]]), {}, ValueError, "row 1, column 1 is -1"),
        (pd.DataFrame({"a": [1, "x"]}), {}, ValueError, "row 1, column 'a' holds 'x'"),
        ([[1, 2], [3]], {}, ValueError, "from_transactions"),
        ("baskets.dat", {}, TypeError, "gingham.read"),
        (BASKETS, {"min_support": 0}, ValueError, "min_support must be at least 1"),
        (BASKETS, {"min_support": 0.0}, ValueError, "min_support is 0.0"),
        (BASKETS, {"min_support": 2.0}, ValueError, "give an integer"),
        (BASKETS, {"min_support": np.nan}, ValueError, "min_support is nan"),
        (BASKETS, {"min_support": True}, TypeError, "min_support"),
        (BASKETS, {"min_size": 0}, ValueError, "min_size must be at least 1"),
        (BASKETS, {"n_jobs": 0}, ValueError, "n_jobs"),
    ],
)
@pytest.mark.parametrize("mine", [gh.closed_itemsets, gh.count_closed_itemsets])
def test_bad_input_names_its_cause(mine, X, options, error, message):
    with pytest.raises(error, match=message):
        mine(X, **{"min_support": 1} | options)
