import dask.array as da
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone

import gingham as gh
from tests.support.estimators import ESTIMATORS, X


def make_topics():
    """Two topics of 40 words, whose first words are the most used."""
    rates = 0.02 + np.kron(np.eye(2), np.outer(np.ones(60), np.geomspace(4, 0.1, 40)))
    rng = np.random.default_rng(0)
    return rng.poisson(rates * rng.uniform(0.3, 3, (120, 1))).astype(float)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda each: type(each).__name__)
def test_every_method_has_activities_weights_and_leading_features(estimator):
    result = clone(estimator).fit(X).result_
    assert (result.activities.shape, result.weights.shape) == ((80, len(result)), (len(result), 60))
    inside = result.activities[:, 0][result.rows[0]]
    assert inside.mean() > 0.9 > 0.3 > result.activities[:, 0][~result.rows[0]].mean()
    top = result[:1].top_features(5)
    assert set(top["name"]) <= set(result[0].columns)
    largest = sorted(result.weights[0, result[0].columns], key=abs, reverse=True)
    assert top["weight"].tolist() == largest[:5]
    assert np.array_equal(result[::-1].weights, result.weights[::-1])
    assert result[:0].top_features().shape == (0, 3)


@pytest.mark.parametrize(
    "layout", [np.asarray, np.asfortranarray, sparse.csr_array, lambda X: da.from_array(X, (9, 80))]
)
@pytest.mark.parametrize("divergence", ["euclidean", "kl"])
def test_weights_are_correlations_over_the_known_cells(layout, divergence):
    counts = make_topics()
    counts[::7, 3] = np.nan
    model = gh.BregmanCoclustering(2, 2, divergence=divergence, random_state=0).fit(layout(counts))
    values = pd.DataFrame(counts)
    if divergence == "kl":
        values = np.sqrt(values.div(values.sum(axis=1), axis=0))
    expected = values.corrwith(pd.Series(model.result_.activities[:, 0]))
    assert np.allclose(model.result_.weights[0], expected, atol=1e-5)


@pytest.mark.parametrize("layout", [sparse.csr_array, lambda X: da.from_array(X, (50, 80))])
def test_bregmans_defaults_find_topics_and_their_words(layout):
    model = gh.BregmanCoclustering(2, 2, random_state=0).fit(layout(make_topics()))
    assert (model.divergence_, model.basis_) == ("kl", 5)
    assert (model.result_.summary()["n_up"] > 0).tolist() == [True, True, False, False]
    assert (model.result_[:2].top_features(3)["name"] % 40 < 10).all()
    assert gh.BregmanCoclustering(2, 2).fit(X).divergence_ == "euclidean"


@pytest.mark.parametrize(
    "noise",
    [lambda M, rng: M, lambda M, rng: rng.normal(M), lambda M, rng: rng.poisson(M / 3 + 0.05)],
)
@pytest.mark.parametrize("count", [2, 3])
def test_clusters_that_differ_only_by_noise_count_once(noise, count):
    values = noise(np.kron(3 * np.eye(count), np.ones((50, 50))), np.random.default_rng(0))
    model = gh.BregmanCoclustering(5, 5, random_state=0).fit(values)
    assert model.n_distinct_clusters_ == (count, count)
