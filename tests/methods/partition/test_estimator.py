import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import gingham as gh
from gingham.datasets import make_views
from tests.support.simulated import make_wide
from tests.support.strategies import seeds
from tests.support.views import (
    CHAIN_ALONE,
    FIVE_STARTS,
    JOINED,
    PAPER,
    SYNTHETIC,
    read_views,
    score_views,
)

X, TRUTH = make_views(300, [3, 2, 2], [3, 2, 1], separation=5, shuffle=False, random_state=0)
WIDE, WIDE_TRUTH = make_views(60, 40, [2, 3], n_noise=30, correlated=False, random_state=0)
PLAIN = {"column_types": "gaussian", "covariance_type": "full"}
both_models = pytest.mark.parametrize("table", [X, WIDE], ids=["narrow", "wide"])


def fit(X, **options):
    return gh.FeaturePartitionMixture(**{"random_state": 0} | options).fit(X)


def list_views(model):
    return sorted(tuple(view.columns) for view in model.views_)


@parametrize_with_checks(
    [gh.FeaturePartitionMixture(), gh.FeaturePartitionMixture(covariance_type="pooled")]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.slow
@settings(max_examples=15)
@given(seeds, st.lists(st.integers(1, 2), min_size=1, max_size=3))
def test_the_exact_search_matches_the_twin(seed, sizes):
    X = make_views(80, sizes, [1] * len(sizes), random_state=seed)[0]
    standard = stats.zscore(X)

    def bic(view):
        part, width = standard[:, view], len(view)
        fit = gh.reference.gaussian_mixture(part, [1], [[0] * width], [np.eye(width)], 1)
        return np.log(80) * width * (width + 3) / 2 - 2 * fit.log_likelihood

    views, criterion = gh.reference.best_feature_partition(X.shape[1], bic)
    model = fit(X, search="exact", max_components=1, **PLAIN)
    assert (list_views(model), model.criterion_) == (views, pytest.approx(criterion))


def test_the_exact_search_matches_the_twin_on_mixtures():
    standard = stats.zscore(X[:, :5])

    def bic(view):
        mixture = gh.GaussianMixture([1, 2, 3], covariance_type="full", n_init=8, random_state=0)
        return mixture.fit(standard[:, view]).scores_["bic"][0]

    views, criterion = gh.reference.best_feature_partition(5, bic)
    model = fit(standard, search="exact", **PLAIN)
    assert (list_views(model), model.criterion_) == (views, pytest.approx(criterion, abs=0.05))


@pytest.mark.parametrize(("init", "seed"), FIVE_STARTS)
@pytest.mark.parametrize("name", SYNTHETIC)
def test_one_chain_finds_the_planted_views_from_each_start(data, name, init, seed):
    table, *truth = read_views(data, name)
    features, rows = score_views(fit(table, init=init, n_chains=1, random_state=seed), *truth)
    assert features == 1
    assert rows >= 0.94


@pytest.mark.slow
@pytest.mark.parametrize("name", ["s1", "s2", "s2x"])
def test_annealing_reaches_the_exact_criterion(data, name):
    table = read_views(data, name)[0]
    assert fit(table).criterion_ == fit(table, search="exact").criterion_


@pytest.mark.slow
@pytest.mark.parametrize("init", ["singletons", "single", "random"])
@pytest.mark.parametrize("name", ["s1", "s2"])
def test_the_chain_alone_mostly_reaches_the_optimum(data, name, init):
    table = read_views(data, name)[0]
    best = fit(table, search="exact").column_labels_
    ends = fit(table, init=init, n_chains=10, **CHAIN_ALONE).chain_labels_
    assert sum(adjusted_rand_score(best, labels) == 1 for labels in ends) >= 8


@pytest.mark.parametrize("name", JOINED)
def test_tables_set_side_by_side_come_apart(data, name):
    table, *truth = read_views(data, name)
    assert score_views(fit(table), *truth)[0] == 1


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_fresh_draws_are_recovered(seed):
    X, truth = make_views(random_state=seed)
    model = fit(X)
    features, rows = score_views(model, truth.column_labels, truth.row_labels)
    assert (features, model.criterion_) == (1, fit(X, search="exact").criterion_)
    assert rows >= 0.94


@pytest.mark.parametrize(("init", "seed"), FIVE_STARTS)
def test_one_chain_finds_generated_views_from_each_start(init, seed):
    model = fit(X, init=init, n_chains=1, random_state=seed)
    features, rows = score_views(model, TRUTH.column_labels, TRUTH.row_labels)
    assert features == 1
    assert rows >= 0.94


@pytest.mark.parametrize("init", ["singletons", "single", "random"])
def test_the_chain_alone_mostly_reaches_generated_views(init):
    ends = fit(X[:, :5], init=init, n_chains=10, **CHAIN_ALONE).chain_labels_
    assert sum(adjusted_rand_score(TRUTH.column_labels[:5], end) == 1 for end in ends) >= 8


def test_skewed_and_rounded_views_come_apart():
    labels = fit(np.exp(X / 5).round(1)).column_labels_
    assert adjusted_rand_score(TRUTH.column_labels, labels) == 1


def test_the_papers_setting_runs_its_schedule():
    model = fit(X[:, :5], n_chains=1, **PAPER)
    assert adjusted_rand_score(model.column_labels_, TRUTH.column_labels[:5]) == 1
    [trace] = model.traces_
    assert 400 * 0.997 ** len(trace) == pytest.approx(0.1, rel=0.01)
    assert np.ptp(trace[:500]) > 100 > np.ptp(trace[-100:])


@pytest.mark.slow
def test_the_parameters_approach_the_planted_ones():
    def errors(n_rows, seed):
        X, truth = make_views(n_rows, [3, 2], [3, 2], shuffle=False, random_state=seed)
        for at, view in enumerate(fit(X).views_):
            found, means = view.mixture, truth.means[at]
            order = np.linalg.norm(means[:, None] - found.means_, axis=2).argmin(axis=1)
            yield [
                np.abs(found.weights_[order] - truth.weights[at]).max(),
                np.abs(found.means_[order] - means).max(),
                np.abs(found.covariances_[order] - truth.covariances[at]).max(),
            ]

    small, large = (np.mean([*errors(n, 0), *errors(n, 1)], axis=0) for n in (300, 30_000))
    # A hundred times the rows should leave a tenth of the error.
    assert (large < small / 5).all()
    assert (large < 0.06).all()


@pytest.mark.parametrize("seed", range(2))
def test_wide_views_are_recovered(seed):
    X, truth = make_wide(seed)
    model = fit(X)
    assert (model.covariance_type_, len(model.views_)) == ("pooled", 8)
    assert min(score_views(model, truth.column_labels, truth.row_labels)) >= 0.95


@pytest.mark.parametrize("decimals", [9, 0])
@pytest.mark.parametrize("shape", [(20, 5), (400, 8), (30, 20), (17, 1000), (173, 3000)], ids=str)
def test_noise_has_no_clustered_view(shape, decimals):
    for seed in range(3):
        model = fit(np.random.default_rng(seed).normal(size=shape).round(decimals))
        assert [view for view in model.views_ if view.n_components > 1] == []
        assert model.rows_.shape == (0, shape[0])


@both_models
def test_units_change_no_view_and_no_label(table):
    scales = 10.0 ** np.random.default_rng(0).uniform(-8, 8, table.shape[1])
    given, scaled = fit(table), fit((table + 50) * scales)
    assert_array_equal(given.column_labels_, scaled.column_labels_)
    assert_array_equal(given.row_labels_, scaled.row_labels_)


# On small tables only the chains are shared among threads. On these, the sums are too.
@pytest.mark.parametrize(
    "table",
    [
        X,
        WIDE,
        pytest.param(make_views(20_000, [2, 1], [3, 2], random_state=0)[0], marks=pytest.mark.slow),
        make_views(100, 1000, [2, 3], n_noise=1000, correlated=False, random_state=0)[0],
    ],
    ids=["narrow", "wide", "very tall", "very wide"],
)
def test_threads_change_nothing(table):
    one, many = fit(table, n_jobs=1), fit(table, n_jobs=5)
    assert len(one.result_) > 0
    assert one.criterion_ == many.criterion_
    assert_array_equal(one.chain_labels_, many.chain_labels_)
    assert_array_equal(one.predict_proba(table), many.predict_proba(table))


@pytest.mark.parametrize(("table", "truth"), [(X, TRUTH), (WIDE, WIDE_TRUTH)])
def test_missing_cells_are_marginalised(table, truth):
    holed = np.where(np.random.default_rng(0).random(table.shape) < 0.05, np.nan, table)
    holed[0] = np.nan
    model = fit(holed)
    assert min(score_views(model, truth.column_labels, truth.row_labels)) > 0.8
    view = model.views_[0]
    assert_allclose(view.probabilities[0], view.mixture.weights_)


@both_models
def test_new_rows_are_placed_as_the_fitted_ones_were(table):
    model = fit(table)
    assert_array_equal(model.predict(table[:9]), model.row_labels_[:9])
    assert_allclose(model.transform(table)[model.rows_.T].min(), 0.75, atol=0.25)
    for at, view in enumerate(model.views_):
        assert_array_equal(view.mixture.predict(table[:, view.columns]), model.row_labels_[:, at])


def test_the_density_is_the_product_of_the_views():
    model = fit(X)
    parts = [view.mixture.score_samples(X[:, view.columns]) for view in model.views_]
    assert_allclose(model.score_samples(X), sum(parts))
    assert model.criterion_ == pytest.approx(sum(view.criterion for view in model.views_))


def test_the_result_has_a_cocluster_for_each_cluster_and_can_be_saved(tmp_path):
    model = fit(pd.DataFrame(X, columns=list("abcdefg")))
    assert len(model.result_) == 5
    for found, (view, component) in zip(model.result_, model.blocks_, strict=True):
        assert found.column_names.tolist() == list(["abc", "de"][view])
        assert_array_equal(found.rows, np.flatnonzero(model.row_labels_[:, view] == component))
    model.result_.save(tmp_path / "views.json")
    assert gh.load(tmp_path / "views.json") == model.result_


def test_co_occurrence_counts_the_chains():
    starts = [[0, 1], [2, 3, 4]]
    still = fit(X, init=starts, n_steps=0, **CHAIN_ALONE)
    assert list_views(still) == [(0, 1), (2, 3, 4), (5,), (6,)]
    hot = fit(X, temperature=1e6, cooling=1, n_steps=50, n_chains=8, **CHAIN_ALONE)
    together = hot.chain_labels_[:, :, None] == hot.chain_labels_[:, None]
    assert_allclose(hot.co_occurrence_, together.mean(axis=0))
    assert len(np.unique(hot.co_occurrence_)) > 2


@pytest.mark.parametrize("init", [[["a", "b"], "c"], [0, 0, -1], ["x", "x", "y"]], ids=str)
def test_a_start_is_labels_or_lists(init):
    model = fit(pd.DataFrame(X[:, :3], columns=list("abc")), init=init, n_steps=0, **CHAIN_ALONE)
    assert list_views(model) == [(0, 1), (2,)]


@both_models
def test_constant_and_empty_columns_are_in_no_view(table):
    extra = np.tile([7, np.nan], (len(table), 1))
    assert fit(np.c_[table, extra]).column_labels_.tolist() == [*fit(table).column_labels_, -1, -1]


@both_models
def test_a_duplicate_column_shares_its_view(table):
    at = fit(table).views_[0].columns[0]
    model = fit(np.c_[table, table[:, at]])
    assert model.column_labels_[at] == model.column_labels_[-1] >= 0
    assert np.isfinite(model.score(np.c_[table, table[:, at]]))


def test_duplicate_rows_share_their_labels():
    model = fit(np.r_[X, X])
    assert_array_equal(model.row_labels_[:300], model.row_labels_[300:])
    assert adjusted_rand_score(model.column_labels_, TRUTH.column_labels) == 1


def test_one_feature_is_one_view():
    column = np.random.default_rng(0).normal(np.repeat([0, 9], 50))[:, None]
    assert [view.n_components for view in fit(column).views_] == [2]


@pytest.mark.parametrize("covariance_type", ["auto", "full"])
@pytest.mark.parametrize("n_rows", [1, 2, 5])
def test_very_few_rows_have_no_clusters(n_rows, covariance_type):
    assert len(fit(X[:n_rows], covariance_type=covariance_type).result_) == 0


@pytest.mark.parametrize(
    "options",
    [
        {"search": "greedy"},
        {"init": "none"},
        {"init": [0, 1]},
        {"init": [[0], [0]]},
        {"init": [[99]]},
        {"cooling": 1.5},
        {"cooling": 1},
        {"temperature": -1},
        {"n_chains": 0},
        {"split_merge": 2},
        {"covariance_type": "pooled", "search": "exact"},
    ],
    ids=str,
)
def test_a_bad_parameter_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        fit(X, **options)


@pytest.mark.parametrize(
    ("options", "width"), [({"search": "exact"}, 17), ({"covariance_type": "full"}, 129)]
)
def test_too_many_features_are_refused(options, width):
    with pytest.raises(gh.LimitError, match=str(width - 1)):
        fit(np.random.default_rng(0).random((200, width)), **options)


@pytest.mark.parametrize(("n_rows", "widths", "value"), [(300, [3, 2], 50), (60, 100, 5)])
def test_a_stray_row_is_named_and_spoils_nothing(n_rows, widths, value):
    table = make_views(n_rows, widths, [2, 3], correlated=n_rows > 60, random_state=2)[0]
    clean = gh.FeaturePartitionMixture(random_state=0).fit(table[1:])
    table[0] = value
    with pytest.warns(UserWarning, match=r"without 1 row lying far from all the others \(0\)"):
        model = gh.FeaturePartitionMixture(random_state=0).fit(table)
    assert_array_equal(model.column_labels_, clean.column_labels_)
    assert_array_equal(model.row_labels_[1:], clean.row_labels_)


def test_copies_of_a_noise_feature_are_no_view():
    noise = np.random.default_rng(0).normal(size=(60, 200))
    table = np.hstack([noise, noise[:, :10], 3 - 2 * noise[:, 5:15]])
    assert gh.FeaturePartitionMixture(random_state=0).fit(table).views_ == []


@pytest.mark.parametrize("seed", range(10))
def test_small_noise_with_gaps_has_no_clustered_view(seed):
    rng = np.random.default_rng(seed)
    table = np.where(rng.random((30, 10)) < 0.3, np.nan, rng.normal(size=(30, 10)))
    assert len(gh.FeaturePartitionMixture(random_state=0).fit(table).result_) == 0
