import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import mixture
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import gingham as gh
from gingham import _core
from tests.support.strategies import seeds

SHAPES = {"VVV": "full", "VVI": "diag", "EEE": "tied", "VII": "spherical"}
every_shape = pytest.mark.parametrize("shape", SHAPES.values())
X, TRUTH = gh.datasets.make_views(300, [3], [3], separation=6, random_state=0)


def fit(X, *count, sample_weight=None, **options):
    model = gh.GaussianMixture(*count, **{"random_state": 0} | options)
    return model.fit(X, sample_weight=sample_weight)


def whole_covariances(model):
    given, identity = model.covariances_, np.eye(model.n_features_in_)
    if model.covariance_type_ in ("diag", "spherical"):
        return given.reshape(len(given), -1, 1) * identity
    return np.broadcast_to(given, (model.n_components_, *identity.shape))


# Its tiny random tables draw the warning about components of too few rows.
@pytest.mark.filterwarnings("ignore:a component has too few rows")
@parametrize_with_checks([gh.GaussianMixture(), gh.GaussianMixture(2, covariance_type="diag")])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@every_shape
@settings(max_examples=20)
@given(seeds, st.integers(1, 9), st.integers(1, 3), st.sampled_from([0, 0.15]), st.booleans())
def test_iterations_match_the_twin(shape, seed, width, count, missing, is_weighted):
    rng = np.random.default_rng(seed)
    n_rows, means = count * 12 * width + seed % 9, rng.normal(0, 2, (count, width))
    X = means[np.arange(n_rows) % count] + rng.normal(size=(n_rows, width))
    X[:, 1:][rng.random((n_rows, width - 1)) < missing] = np.nan
    weights = rng.uniform(0.5, 3, n_rows) if is_weighted else np.ones(n_rows)
    options = {"covariance_type": shape, "sample_weight": weights}
    first, third = (
        fit(X, count, guards=False, means_init=means, tol=0, max_iter=n, **options) for n in (1, 3)
    )
    assume(third.weights_.min() > 0.05)
    start = first.weights_, first.means_, whole_covariances(first)
    twin = gh.reference.gaussian_mixture(X, *start, 2, **options)
    order = np.argsort(-twin.weights)
    assert_allclose(third.weights_, twin.weights[order], atol=1e-9)
    assert_allclose(third.means_, twin.means[order], atol=1e-8)
    assert_allclose(whole_covariances(third), twin.covariances[order], atol=1e-8)
    assert_allclose(third.predict_proba(X), twin.probabilities[:, order], atol=1e-8)
    assert third.lower_bound_ * weights.sum() == pytest.approx(twin.log_likelihood)
    assert np.diff(third.lower_bounds_).min() > -1e-10


def test_a_wide_tied_covariance_matches_the_twin():
    rng = np.random.default_rng(0)
    means, weights = rng.normal(0, 0.3, (3, 35)), rng.uniform(0.5, 3, 150)
    X = means[np.arange(150) % 3] + rng.normal(size=(150, 35))
    options = {"covariance_type": "tied", "sample_weight": weights}
    with pytest.warns(ConvergenceWarning):
        first, third = (
            fit(X, 3, guards=False, means_init=means, tol=0, max_iter=n, **options) for n in (1, 3)
        )
    start = first.weights_, first.means_, whole_covariances(first)
    twin = gh.reference.gaussian_mixture(X, *start, 2, **options)
    assert_allclose(whole_covariances(third), twin.covariances, atol=1e-9)
    assert third.lower_bound_ * weights.sum() == pytest.approx(twin.log_likelihood)


def test_gaps_are_filled_by_regression():
    model = fit(X, 1, covariance_type="full")
    filled, doubts = model.impute(np.c_[np.full(9, np.nan), X[:9, 1:]], return_uncertainty=True)
    design = np.c_[np.ones(300), X[:, 1:]]
    expected = design @ np.linalg.lstsq(design, X[:, 0])[0]
    assert_allclose(filled, np.c_[expected, X[:, 1:]][:9])
    assert_allclose(doubts, [[np.std(X[:, 0] - expected), 0, 0]] * 9)


@every_shape
def test_scikit_learn_reads_the_fitted_attributes_as_its_own(shape):
    model = fit(X, 3, covariance_type=shape)
    peer = mixture.GaussianMixture(3, covariance_type=shape, random_state=0).fit(X)
    for name in ("weights_", "means_", "covariances_", "precisions_", "precisions_cholesky_"):
        assert getattr(model, name).shape == getattr(peer, name).shape
        setattr(peer, name, getattr(model, name))
    for method in ("predict_proba", "score_samples", "bic", "aic"):
        assert_allclose(getattr(model, method)(X), getattr(peer, method)(X), atol=1e-9)
    assert model.bic(X) == pytest.approx(model.scores_["bic"][0])


@pytest.mark.parametrize("seed", range(3))
def test_unguarded_fits_are_at_least_as_good_as_mclusts(data, seed):
    cases = pd.read_csv(data / "tables" / "mclust_reference.tsv", sep="\t").query("G < 4")
    assert set(cases["G"]) == {1, 2, 3}
    for case in cases.itertuples():
        table = pd.read_csv(data / "tables" / f"{case.dataset}.csv").iloc[:, : case.d]
        shape = SHAPES[case.model]
        model = fit(table, case.G, covariance_type=shape, guards=False, random_state=seed)
        lead = model.lower_bound_ * case.n - case.loglik
        assert model.n_parameters_ == case.n_params
        assert abs(lead) < 1e-6 if case.G == 1 else lead > -0.01, case


@pytest.mark.parametrize("em", ["restarts", "daem"])
def test_the_count_and_the_clusters_are_found(em):
    model = fit(X, em=em)
    assert model.n_components_ == 3
    assert adjusted_rand_score(model.predict(X), TRUTH.row_labels[:, 0]) > 0.97
    assert model.scores_.query("admitted")["bic"].is_monotonic_increasing


@every_shape
@pytest.mark.parametrize("count", [1, 2, 3])
def test_unguarded_fits_are_at_least_as_good_as_scikit_learns(shape, count):
    table = np.exp(X / 5).round(2)  # Skewed and rounded, as measurements are.
    options = {"covariance_type": shape, "random_state": 0}
    peer = mixture.GaussianMixture(count, n_init=3, reg_covar=0, tol=1e-5, **options).fit(table)
    lead = len(table) * (
        fit(table, count, guards=False, **options).score(table) - peer.score(table)
    )
    assert abs(lead) < 1e-6 if count == 1 else lead > -0.01


def test_aic_ranks_the_table_by_aic():
    scores = fit(X, criterion="aic").scores_.query("admitted")
    assert scores["aic"].is_monotonic_increasing
    assert not scores["bic"].is_monotonic_increasing


def test_no_prior_inflates_tight_components_that_lie_far_apart():
    parts = np.random.default_rng(0).normal([[[0]], [[1e4]]], 0.01, (2, 40, 2))
    model = fit(np.concatenate(parts), 2, covariance_type="full")
    expected = [np.cov(part.T, bias=True) for part in parts]
    assert_allclose(model.covariances_[np.argsort(model.means_[:, 0])], expected, rtol=1e-6)


@pytest.mark.parametrize("shape", ["full", "tied", "diag"])
def test_units_change_no_label(shape):
    rounded = X.round(1)
    moved = rounded * [1e-9, 1, 1e7] + [0, 1e6, 0]
    labels = (fit(table, covariance_type=shape).predict(table) for table in (rounded, moved))
    assert_array_equal(*labels)


@pytest.mark.parametrize("seed", range(5))
def test_rounded_noise_has_one_component(seed):
    assert fit(np.random.default_rng(seed).normal(size=(400, 2)).round()).n_components_ == 1


def test_weights_are_repeats():
    weights = np.random.default_rng(0).integers(4, size=len(X))
    weighted, repeated = fit(X, sample_weight=weights), fit(X.repeat(weights, axis=0))
    assert_allclose(weighted.means_, repeated.means_)
    assert_allclose(weighted.scores_["bic"], repeated.scores_["bic"])


def test_threads_change_nothing():
    tall = gh.datasets.make_views(40_000, [4], [3], random_state=0)[0]
    one, many = (fit(tall, 3, covariance_type="full", n_init=2, n_jobs=n) for n in (1, 5))
    assert_array_equal(one.covariances_, many.covariances_)


@pytest.mark.parametrize("simd", _core.instruction_sets()[1:])
def test_every_instruction_set_gives_the_portable_fit(simd, monkeypatch):
    monkeypatch.setenv("GINGHAM_SIMD", "portable")
    portable = fit(X, 3, n_init=4)
    monkeypatch.setenv("GINGHAM_SIMD", simd)
    assert_allclose(fit(X, 3, n_init=4).scores_["bic"], portable.scores_["bic"])


@every_shape
def test_samples_follow_the_fit(shape):
    model = fit(X, 3, covariance_type=shape)
    rows, labels = model.sample(60_000)
    assert_allclose(np.bincount(labels) / len(labels), model.weights_, atol=0.01)
    assert_allclose(rows[labels == 1].mean(axis=0), model.means_[1], atol=0.05)
    assert_allclose(np.cov(rows[labels == 1].T), whole_covariances(model)[1], atol=0.1)


@pytest.mark.parametrize(
    "table",
    [np.c_[X, np.ones(300)], np.c_[X, X[:, 0]], np.r_[X, X], np.r_[X, [[np.nan] * 3]]],
    ids=["a constant column", "a duplicate column", "duplicate rows", "an empty row"],
)
def test_degenerate_tables_keep_their_clusters(table):
    labels = fit(table, 3).predict(table)[:300]
    assert adjusted_rand_score(labels, TRUTH.row_labels[:, 0]) > 0.97


@pytest.mark.parametrize("table", [X[:1], X[:4].T, np.ones((20, 2))])
def test_a_table_with_nothing_to_cluster_has_one_component(table):
    model = fit(table)
    assert_allclose(model.means_, [table.mean(axis=0)])
    assert np.isfinite(model.score(table))


@pytest.mark.parametrize(
    ("extra", "guards", "message"),
    [
        (1.0, False, "'odd' is constant"),
        (X[:, 0] - X[:, 1], False, "'odd' follows from"),
        (np.nan, True, "'odd' has no value"),
        (X[:, 0] * 1e-200, True, "'odd' varies by less"),
    ],
)
def test_the_column_at_fault_is_named(extra, guards, message):
    table = pd.DataFrame(X, columns=list("abc")).assign(odd=extra)
    with pytest.raises(ValueError, match=message):
        fit(table, 2, covariance_type="full", guards=guards)


@pytest.mark.parametrize(
    "options",
    [
        {"n_components": 0},
        {"n_components": 301},
        {"covariance_type": "round"},
        {"criterion": "icl"},
        {"em": "sem"},
        {"n_init": 0},
        {"tol": np.nan},
        {"means_init": [[0, 0]]},
        {"sample_weight": -np.ones(300)},
    ],
    ids=str,
)
def test_a_bad_parameter_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        fit(X, **options)


def test_sparse_input_is_refused_with_advice():
    with pytest.raises(TypeError, match="toarray"):
        fit(sparse.csr_array(X))


def test_running_out_of_iterations_warns():
    with pytest.warns(ConvergenceWarning, match="max_iter=1"):
        assert not fit(X, 5, max_iter=1, tol=0).converged_


def test_a_stray_row_is_named():
    table = np.random.default_rng(0).normal(size=(100, 2))
    table[7] = 999
    with pytest.warns(UserWarning, match=r"1 row lying far from all the others \(7\)"):
        gh.GaussianMixture(random_state=0).fit(table)


def test_vanishing_weights_are_refused_or_left_out():
    X, model = np.eye(6, 9), gh.GaussianMixture(2, guards=False, random_state=0)
    with pytest.raises(ValueError, match="scale them up"):
        model.fit(X, sample_weight=5e-324)
    means = model.fit(X, sample_weight=[1, 1, 1, 1, 1, 0]).means_
    assert (model.fit(X, sample_weight=[1, 1, 1, 1, 1, 5e-324]).means_ == means).all()


def test_a_weight_that_rounds_above_one_can_be_sampled():
    model = gh.GaussianMixture(1, guards=False).fit(np.eye(3, 6), sample_weight=[0.6, 1.1, 0.2])
    assert model.sample(4)[0].shape == (4, 6)
