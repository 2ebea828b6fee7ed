import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import gingham as gh

SHAPES = {
    "skewed": np.exp,
    "floored": lambda normal: normal.clip(-0.5),
    "zero-inflated": lambda normal: (5 + normal) * (np.sin(1e4 * normal) > -0.3),
    "flat": lambda normal: normal.argsort(axis=0).argsort(axis=0) + np.sin(1e4 * normal),
    "survey": lambda normal: (3.3 + normal).round().clip(1, 5),
    "counts": lambda normal: np.floor(np.exp(2 + normal)),
    "binary": lambda normal: normal > 0.5,
}


def fit(X, **options):
    return gh.FeaturePartitionMixture(random_state=0, **options).fit(X)


def count_clusters(model):
    return [view.n_components for view in model.views_ if view.n_components > 1]


@pytest.mark.parametrize("size", [(300, 5), (60, 300)], ids=["narrow", "wide"])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_shape_alone_makes_no_clusters(shape, size):
    assert count_clusters(fit(SHAPES[shape](np.random.default_rng(0).normal(size=size)))) == []


def test_plain_gaussians_take_a_skew_for_clusters():
    skewed = np.random.default_rng(0).gamma(1.5, size=(300, 1))
    assert count_clusters(fit(skewed, column_types="gaussian")) != []


def test_correlated_skewed_columns_have_no_clusters():
    rng = np.random.default_rng(0)
    model = fit(np.exp(rng.normal(size=(400, 1)) + 0.5 * rng.normal(size=(400, 3))))
    assert [(len(view.columns), view.n_components) for view in model.views_] == [(3, 1)]


@pytest.mark.parametrize("bend", [np.positive, np.exp, np.round])
def test_two_parted_modes_are_clusters(bend):
    rng = np.random.default_rng(0)
    labels = rng.random(300) < 0.35
    model = fit(np.c_[bend(rng.normal(7 * labels + 4)), rng.normal(size=(300, 3))])
    assert count_clusters(model) == [2]
    assert adjusted_rand_score(labels, model.views_[0].labels) > 0.95


@pytest.mark.parametrize("make", [gh.GaussianMixture, gh.FeaturePartitionMixture])
def test_an_automatic_count_goes_on_past_nine(make):
    rng, labels = np.random.default_rng(0), np.arange(720) % 12
    turns = labels * np.pi / 6
    X = 20 * np.c_[np.cos(turns), np.sin(turns)] + rng.normal(size=(720, 2))
    assert adjusted_rand_score(labels, make(random_state=0).fit_predict(X).ravel()) == 1


def test_the_covariance_type_is_chosen_by_the_criterion(data):
    wine = pd.read_csv(data / "tables" / "wine.csv").select_dtypes("float")
    options = {"init": "single", "n_steps": 0, "polish": False, "refit": False}
    kinds = ("auto", "full", "tied", "diag")
    auto, full, *plain = (fit(wine, covariance_type=kind, **options).criterion_ for kind in kinds)
    assert auto == pytest.approx(min(plain), abs=6)
    assert auto < full - 50


@pytest.mark.parametrize("floor", [-np.inf, -0.3])
def test_correlation_and_clipping_add_no_clusters_to_a_wide_view(floor):
    rng, labels = np.random.default_rng(0), np.arange(90) % 3
    means, loadings = 1.5 * rng.normal(size=(3, 200)), 0.6 * rng.normal(size=(2, 200))
    X = means[labels] + rng.normal(size=(90, 2)) @ loadings + rng.normal(size=(90, 200))
    model = fit(np.c_[X, rng.normal(size=(90, 200))].clip(floor))
    assert len(model.views_) <= 3
    assert adjusted_rand_score(labels, model.views_[0].labels) == 1
