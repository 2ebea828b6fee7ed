import pickle
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mlxtend import frequent_patterns
from numpy.testing import assert_allclose
from scipy import stats

import gingham as gh
from gingham import _core
from gingham._runtime.cells import to_pattern
from tests.support.strategies import seeds

EVERY_RULE = {"max_q": None, "redundant": True}
MEASURES = ["support", "confidence", "lift", "leverage", "conviction"]
pytestmark = pytest.mark.filterwarnings("ignore:found no rule")


@st.composite
def baskets(draw):
    """Few items, some of which copy, nest in or fill the rows of others."""
    rng = np.random.default_rng(draw(seeds))
    shape = draw(st.sampled_from([1, 9, 65, 300])), draw(st.integers(1, 7))
    X = rng.random(shape) < draw(st.sampled_from([0.15, 0.5, 0.9]))
    for join in draw(st.lists(st.sampled_from([np.logical_and, np.logical_or]), max_size=3)):
        target, *sources = rng.integers(shape[1], size=3)
        X[:, target] = join(*X[:, sources].T)
    X[:, 0] |= draw(st.booleans()) and shape[1] > 3
    return X


def make_shop():
    """Tea brings milk, and flour with eggs brings sugar. The rest is chance."""
    rng, names = np.random.default_rng(0), ["tea", "milk", "flour", "eggs", "sugar", "soap", "jam"]
    shop = pd.DataFrame(rng.random((3000, 7)) < 0.2, columns=names)
    shop["milk"] |= shop["tea"] & (rng.random(3000) < 0.6)
    shop["sugar"] |= shop["flour"] & shop["eggs"]
    return shop


SHOP = make_shop()


@pytest.fixture
def groceries(data):
    return gh.read(data / "formats" / "groceries_basket.csv", format="basket")


def as_dict(rules):
    antecedents = [tuple(rules.indices[a:b].tolist()) for a, b in pairwise(rules.indptr)]
    sides = zip(antecedents, rules.consequents.tolist(), strict=True)
    found = dict(zip(sides, np.c_[rules.supports, rules.confidence, rules.q_value], strict=True))
    assert len(found) == len(rules), "a rule was found twice"
    return found


def name_rules(rules):
    return {(a, *c) for a, c in rules.to_frame()[["antecedents", "consequents"]].to_numpy()}


@pytest.mark.parametrize(
    "strategy",
    [{}, {"layout": "lists"}, {"layout": "bitmaps"}, {"layout": "crossed"}]
    + [{"layout": "masks", "table_width": width} for width in (0, 3, 15)],
    ids=str,
)
@given(baskets(), st.integers(1, 9), st.integers(1, 3), st.sampled_from([None, 3]))
def test_frequent_sets_match_the_twin(strategy, X, support, size, max_size):
    miner = _core.Miner(support, size, max_size=max_size, closed=False, turn_work=0, **strategy)
    (indptr, indices), supports = miner.mine(to_pattern(X), _core.Runner(2))
    sets = [tuple(indices[a:b].tolist()) for a, b in pairwise(indptr)]
    expected = gh.reference.frequent_itemsets(X, support, size, max_size=max_size)
    assert sorted(zip(sets, supports.tolist(), strict=True)) == sorted(expected.items())


@settings(max_examples=80)
@given(
    baskets(),
    st.integers(1, 9),
    st.sampled_from([0, 0.5, 0.7, 1]),
    st.sampled_from([None, 2, 4]),
    st.sampled_from([None, 0.05]),
    st.booleans(),
)
def test_rules_match_the_twin(X, support, confidence, max_size, max_q, redundant):
    options = {"max_size": max_size, "max_q": max_q, "redundant": redundant}
    found = as_dict(gh.association_rules(X, support, confidence, **options))
    expected = gh.reference.association_rules(X, support, confidence, **options)
    assert found.keys() == expected.keys()
    assert_allclose([found[rule] for rule in expected], [*expected.values()], rtol=1e-8)


def test_mlxtend_takes_the_frequent_sets_and_finds_the_same_rules():
    sets = gh.frequent_itemsets(SHOP, 0.004).to_frame()
    theirs = frequent_patterns.association_rules(sets, len(SHOP), min_threshold=0.21)
    theirs = theirs[theirs["consequents"].map(len) == 1]
    ours = gh.association_rules(SHOP, 0.004, 0.21, **EVERY_RULE).to_frame()
    both = ours.merge(theirs, on=["antecedents", "consequents"])
    assert len(both) == len(ours) == len(theirs) > 50
    assert_allclose(
        *(both[[name + side for name in MEASURES]] for side in ("_x", "_y")), atol=1e-12
    )


def test_p_values_are_fishers():
    rules = gh.association_rules(SHOP, 3, **EVERY_RULE)
    sizes = rules.antecedent_supports, SHOP.sum().to_numpy()[rules.consequents]
    assert_allclose(rules.p_value, stats.hypergeom.sf(rules.supports - 1, 3000, *sizes), rtol=1e-8)


def test_the_defaults_put_the_planted_rules_first_and_leave_out_chance():
    rules = gh.association_rules(SHOP)
    assert name_rules(rules[0]) == {(frozenset({"flour", "eggs"}), "sugar")}
    assert (frozenset({"tea"}), "milk") in name_rules(rules)
    assert not {"soap", "jam"} & {consequent for _, consequent in name_rules(rules)}


def test_groceries_have_ham_with_white_bread_and_their_shuffles_nothing(groceries):
    rules = gh.association_rules(groceries)
    pairs = rules[np.diff(rules.indptr) == 1]
    assert (frozenset({"ham"}), "white bread") in name_rules(pairs[np.argsort(-pairs.lift)[:10]])
    for seed in range(5):
        shuffled = np.random.default_rng(seed).permuted(groceries.values.toarray(), axis=0)
        assert len(gh.association_rules(shuffled)) == 0


def test_items_can_be_fixed_required_and_forbidden():
    def find(**options):
        return name_rules(gh.association_rules(SHOP, 9, **EVERY_RULE, **options))

    every = find()
    assert find(consequent=" Milk") == {(a, c) for a, c in every if c == "milk"}
    assert find(require=["tea", "jam"]) == {(a, c) for a, c in every if {"tea", "jam"} <= a | {c}}
    assert find(forbid="tea") == {(a, c) for a, c in every if "tea" not in a | {c}}


@pytest.mark.parametrize(
    "options",
    [
        {"consequent": "mil"},
        {"require": ["tea", "ale"]},
        {"forbid": "tea", "consequent": "tea"},
        {"min_confidence": 50},
        {"min_support": 0},
        {"max_q": -1},
        {"max_size": 1},
        {"redundant": "no"},
    ],
    ids=str,
)
def test_a_bad_parameter_is_named(options):
    with pytest.raises((ValueError, TypeError), match=next(iter(options))):
        gh.association_rules(SHOP, **options)


def test_no_rule_comes_with_advice():
    with pytest.warns(gh.EmptyResultWarning, match="max_q=None"):
        rules = gh.association_rules(SHOP[["soap", "jam"]])
    assert rules.to_frame().empty
    assert rules.to_polars().is_empty()
    assert rules.recommend(["soap"]).empty


@pytest.mark.parametrize("mine", [gh.frequent_itemsets, gh.association_rules])
def test_a_request_that_would_explode_names_what_to_change(mine):
    with pytest.raises(gh.LimitError, match="raise min_support or lower max_size"):
        mine(np.ones((5, 60)), 1, max_bytes=1 << 22)
    assert len(gh.frequent_itemsets(np.ones((5, 60)), 1, max_size=2)) == 60 + 60 * 59 // 2


def test_too_many_rules_can_still_come_in_batches():
    X, options = np.ones((3, 16)), {"max_bytes": 1 << 22, **EVERY_RULE}
    with pytest.raises(gh.LimitError, match="min_confidence"):
        gh.association_rules(X, 1, **options)
    sizes = [len(batch) for batch in gh.iter_association_rules(X, 1, **options)]
    assert sizes == [100_000] * 5 + [16 * (2**15 - 1) - 500_000]


def test_threads_and_pickling_change_nothing():
    X = np.random.default_rng(0).random((200, 30)) < 0.4
    one, many = (gh.association_rules(X, 5, n_jobs=n, **EVERY_RULE) for n in (1, 5))
    assert len(one) > 50_000
    assert one.to_polars().equals(pickle.loads(pickle.dumps(many)).to_polars())


def test_polars_frames_have_lists_of_names():
    for found in (gh.association_rules(SHOP), gh.frequent_itemsets(SHOP, 50)):
        frame, converted = found.to_frame(), found.to_polars()
        assert converted.columns == frame.columns.tolist()
        for title in frame.select_dtypes(object):
            assert [*map(frozenset, converted[title])] == frame[title].tolist()


def test_a_basket_gets_the_likeliest_items_that_it_lacks():
    rules = gh.association_rules(SHOP)
    best = rules.recommend(["flour", "eggs", "tea", "new"])
    assert best["item"].tolist() == ["sugar", "milk"]
    assert best["confidence"][0] == 1
    assert rules.recommend("tea")["item"].tolist() == ["milk"]


def test_new_baskets_can_use_the_fitted_items():
    with pytest.warns(gh.DataWarning, match="'ale'"):
        new = gh.Matrix.from_transactions([["milk", "ale"], [], ["Tea", "tea"]], items=SHOP.columns)
    assert new.column_names.tolist() == SHOP.columns.tolist()
    assert new.values.toarray()[:, :3].tolist() == [[0, 1, 0], [0, 0, 0], [1, 0, 0]]


CORNER_SHOP = gh.Matrix.from_transactions(
    [["tea", "milk"]] * 20 + [["jam"]] * 40 + [["figs", "jam"]]
)


def test_a_basket_may_be_one_row_and_other_shapes_are_refused():
    rules = gh.association_rules(CORNER_SHOP, 5)
    row = gh.Matrix.from_transactions([["tea"]], items=rules.column_names)
    for basket in (row, row.to_frame(), row.values, pd.DataFrame({"tea": [2], "jam": [0]})):
        assert rules.recommend(basket)["item"].tolist() == ["milk"]
    for baskets in (CORNER_SHOP, [["tea"], ["jam"]]):
        with pytest.raises(ValueError, match="one basket at a time"):
            rules.recommend(baskets)
    with pytest.warns(gh.DataWarning, match="know none of the basket's items, such as 'Tee'"):
        assert rules.recommend(["Tee"]).empty


def test_an_empty_result_names_its_true_cause():
    for wanted in ("consequent", "require"):
        with pytest.warns(gh.EmptyResultWarning, match="'figs' is in only 1 row, .* min_support=5"):
            gh.association_rules(CORNER_SHOP, 5, **{wanted: "figs"})
    with pytest.warns(gh.EmptyResultWarning, match="no row has two items"):
        gh.association_rules(np.eye(3), 1)
    with pytest.raises(ValueError, match="require has more items than max_size=2"):
        gh.association_rules(CORNER_SHOP, require=["tea", "milk", "jam"], max_size=2)


def test_a_missing_quantity_is_pointed_out():
    with pytest.warns(gh.DataWarning, match="counted 1 missing amount as not taken"):
        assert len(gh.frequent_itemsets([[2, np.nan], [0, 1]], 1)) == 2
