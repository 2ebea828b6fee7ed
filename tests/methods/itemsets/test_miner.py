import pickle
import subprocess
import sys
from collections import Counter
from itertools import pairwise, product
from math import comb

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import gingham as gh
from gingham import _core
from gingham._runtime.cells import to_pattern
from tests.support.strategies import binary_matrices
from tests.support.tables import read_cases

BASKETS = np.array([[1, 1, 0], [1, 1, 1], [0, 1, 1]])
BASKET_SETS = {(0, 1): 2, (1,): 3, (1, 2): 2}


def as_dict(sets):
    found = {tuple(sets.columns(i).tolist()): sets.supports[i] for i in range(len(sets))}
    assert len(found) == len(sets), "a set was found twice"
    return found


@pytest.mark.slow
@settings(max_examples=300)
@given(binary_matrices(), st.integers(1, 4), st.integers(1, 4), st.sampled_from([1, 2, 5]))
def test_the_miner_agrees_with_its_twin(X, min_support, min_size, n_jobs):
    expected = gh.reference.closed_itemsets(X, min_support, min_size)
    sets = gh.closed_itemsets(X, min_support, min_size, n_jobs=n_jobs)
    assert as_dict(sets) == expected
    assert gh.count_closed_itemsets(X, min_support, min_size, n_jobs=n_jobs) == len(expected)
    for i in range(min(len(sets), 10)):
        assert sets.rows(i).tolist() == np.flatnonzero(X[:, sets.columns(i)].all(axis=1)).tolist()


@pytest.mark.slow
@pytest.mark.parametrize(
    "strategy",
    [
        {"transpose": transpose, "layout": layout}
        for transpose in (False, True)
        for layout in ("lists", "bitmaps", "crossed")
    ]
    + [{"layout": "bitmaps", "table_width": width} for width in (0, 3)]
    + [{"transpose": False, "layout": "masks", "table_width": width} for width in (0, 3, 15)],
    ids=lambda strategy: "-".join(map(str, strategy.values())),
)
@given(
    binary_matrices(),
    st.integers(1, 3),
    st.integers(1, 3),
    st.sampled_from([None, 3, 40]),
    st.sampled_from(_core.instruction_sets()),
    st.sampled_from([0, None]),
)
def test_every_strategy_agrees_with_the_twins(strategy, X, support, size, max_size, simd, turn):
    pattern, runner = to_pattern(X), _core.Runner(3, simd)

    def pairs(found):
        (indptr, indices), supports = found
        sets = [tuple(indices[a:b].tolist()) for a, b in pairwise(indptr)]
        return list(zip(sets, supports.tolist(), strict=True))

    options = {"max_size": max_size, "turn_work": turn, **strategy}
    for maximal, twin in enumerate([gh.reference.closed_itemsets, gh.reference.maximal_itemsets]):
        miner = _core.Miner(support, size, maximal=bool(maximal), **options)
        expected = sorted(twin(X, support, size, max_size=max_size).items())
        assert sorted(pairs(miner.mine(pattern, runner))) == expected
        assert miner.count(pattern, runner) == len(expected)
    best = gh.reference.top_k_itemsets(X, support**2, size, max_size=max_size)
    assert pairs(_core.Miner(1, size, **options).top(pattern, support**2, runner)) == [
        *best.items()
    ]


@given(binary_matrices(), st.integers(1, 30), st.integers(1, 3), st.sampled_from([None, 3]))
def test_maximal_and_top_sets_agree_with_their_twins(X, n, size, max_size):
    for name in ("closed_itemsets", "maximal_itemsets", "top_k_itemsets"):
        found, expected = (
            getattr(m, name)(X, n, size, max_size=max_size) for m in (gh, gh.reference)
        )
        assert as_dict(found) == expected
    assert list(as_dict(found)) == list(expected)


@pytest.mark.parametrize(("shape", "density"), [((400, 14), 0.7), ((14, 400), 0.5)])
@pytest.mark.parametrize(("k", "size"), [(1, 9), (700, 5), (3000, 1), (10**30, 6)])
def test_the_top_sets_survive_a_rising_threshold(shape, density, k, size):
    X = np.random.default_rng(0).random(shape) < density
    ranked = sorted(as_dict(gh.closed_itemsets(X, 1, size)).items(), key=lambda p: (-p[1], p[0]))
    assert list(as_dict(gh.top_k_itemsets(X, k, size)).items()) == ranked[:k]


@pytest.mark.parametrize("batch_size", [7, 5000, 10**30])
@pytest.mark.parametrize("n_jobs", [1, 5])
def test_batches_join_up_to_the_whole(batch_size, n_jobs):
    X = np.random.default_rng(0).random((30, 200)) < 0.3
    whole = gh.closed_itemsets(X, 3)
    batches = list(gh.iter_closed_itemsets(X, 3, batch_size=batch_size, n_jobs=n_jobs))
    assert len(whole) > 10_000
    assert all(len(batch) == batch_size for batch in batches[:-1])
    for name in ("indices", "supports"):
        assert np.array_equal(
            np.concatenate([getattr(b, name) for b in batches]), getattr(whole, name)
        )
    assert batches[-1].rows(-1).tolist() == whole.rows(-1).tolist()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it reads Linux's measure of memory")
def test_an_endless_stream_stays_in_bounded_memory():
    script = """
import re, numpy as np, gingham as gh
peak = lambda: int(re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1]) * 1024
before, n_bytes = peak(), 0
for batch in gh.iter_closed_itemsets(1 - np.eye(200), 1, n_jobs=4):
    if (n_bytes := n_bytes + batch.indices.nbytes) > 10**9:
        break
print(peak() - before)
"""
    assert int(subprocess.check_output([sys.executable, "-c", script])) < 3 * 10**8


@pytest.mark.slow
def test_five_thousand_nested_baskets_are_five_thousand_sets():
    X = np.tri(5000, dtype=bool)
    sets = gh.closed_itemsets(X, 1)
    assert np.array_equal(np.sort(sets.supports), np.arange(1, 5001))
    assert np.array_equal(np.diff(sets.indptr), 5001 - sets.supports)
    assert gh.maximal_itemsets(X, 1).supports.tolist() == [1]


def test_a_tree_as_deep_as_the_matrix_needs_no_stack():
    batches = gh.iter_closed_itemsets(~np.eye(700, dtype=bool), 1, batch_size=5000)
    assert np.diff(next(batches).indptr).max() == 699


def test_the_top_sets_of_dense_columns_need_no_deep_search():
    X = np.random.default_rng(0).random((300, 2000)) < 0.95
    assert gh.top_k_itemsets(X, 1).supports.tolist() == [X.sum(axis=0).max()]


def test_sets_pickle_with_their_rows():
    sets = pickle.loads(pickle.dumps(gh.closed_itemsets(BASKETS, 3)))
    assert (as_dict(pickle.loads(pickle.dumps(sets))), sets.rows(0).tolist()) == (
        {(1,): 3},
        [0, 1, 2],
    )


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


def test_a_file_of_all_combinations_has_the_sets_that_a_formula_gives(write):
    """Six attributes of three values each, so that every choice of k values is closed."""
    rows = product(*np.arange(18).reshape(6, 3).astype(str))
    matrix = gh.read(write("\n".join(map(" ".join, rows)), "a.dat"))
    sets = gh.closed_itemsets(matrix, 9, 2)
    assert Counter(zip(np.diff(sets.indptr), sets.supports, strict=True)) == {
        (k, 3 ** (6 - k)): comb(6, k) * 3**k for k in (2, 3, 4)
    }
    assert len(gh.maximal_itemsets(matrix, 9, 2)) == comb(6, 4) * 3**4


@pytest.mark.slow
def test_every_published_case_is_exact(data):
    for case in read_cases(data / "itemsets" / "cases.tsv"):
        matrix = gh.read(data / "itemsets" / case["file"])
        sets = gh.closed_itemsets(matrix, int(case["min_support"]), int(case["min_size"]))
        expected = [int(case[name]) for name in ("n_closed", "sum_support", "sum_size")]
        assert [len(sets), sets.supports.sum(), len(sets.indices)] == expected, case
        if case["n_maximal"] != "NA":
            sets = gh.maximal_itemsets(matrix, int(case["min_support"]), int(case["min_size"]))
            assert len(sets) == int(case["n_maximal"]), case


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


def test_too_many_sets_stop_at_the_limit():
    with pytest.raises(gh.LimitError, match=r"max_bytes=1000000 .* raise min_support"):
        gh.closed_itemsets(1 - np.eye(60), 1, max_bytes=10**6)
    with pytest.raises(gh.LimitError, match=r"max_bytes=1000000 .* lower k"):
        gh.top_k_itemsets(1 - np.eye(60), 10**9, max_bytes=10**6)


@pytest.mark.parametrize(
    ("X", "options", "error", "message"),
    [
        (np.zeros((0, 3)), {}, ValueError, "empty"),
        (np.zeros((3, 0)), {}, ValueError, "empty"),
        ([[1, np.inf]], {}, ValueError, "row 0, column 1 is inf"),
        ([[1, 0], [2.5, 0]], {}, ValueError, "row 1, column 0 is 2.5, but only 0 and 1"),
        ([[1, 1], [2, 1]], {}, ValueError, "row 1, column 0 is 2, but only 0 and 1"),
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
        (BASKETS, {"min_size": 3, "max_size": 2}, ValueError, "max_size is 2, but min_size is 3"),
        (BASKETS, {"n_jobs": 0}, ValueError, "n_jobs"),
    ],
)
@pytest.mark.parametrize(
    "mine",
    [gh.closed_itemsets, gh.count_closed_itemsets, gh.iter_closed_itemsets, gh.maximal_itemsets],
)
def test_bad_input_names_its_cause(mine, X, options, error, message):
    with pytest.raises(error, match=message):
        mine(X, **{"min_support": 1} | options)
