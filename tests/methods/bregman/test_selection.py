import numpy as np
import pytest
from scipy import sparse

import gingham as gh
from tests.support.grids import MEANS


@pytest.mark.parametrize("seed", range(3))
def test_with_no_options_it_finds_the_planted_grid(seed):
    X = np.random.default_rng(seed).normal(MEANS)
    selection = gh.select_bregman(X, random_state=seed)
    expected = {"n_row_clusters": 4, "n_column_clusters": 3, "divergence": "euclidean", "basis": 2}
    assert selection.best_params == expected
    assert selection.table.query("chosen")["loss"].item() == pytest.approx(1, abs=0.15)
    assert selection.table["loss"].is_monotonic_increasing
    assert np.abs(selection.best_estimator.reconstruct() - MEANS).mean() < 0.1


def test_noise_gets_one_cluster():
    best = gh.select_bregman(np.random.default_rng(0).normal(size=(60, 50)), random_state=0)
    assert (best.best_params["n_row_clusters"], best.best_params["n_column_clusters"]) == (1, 1)


def test_counts_of_uneven_rows_and_columns_get_the_model_that_made_them():
    rng = np.random.default_rng(0)
    X = rng.poisson(MEANS * np.outer(rng.gamma(3, size=120), rng.gamma(3, size=90)))
    selection = gh.select_bregman(X, 4, 3, scoring="kl", random_state=0)
    assert (selection.best_params["divergence"], selection.best_params["basis"]) == ("kl", 5)


def test_given_candidates_are_all_tried_and_sparse_equals_dense():
    X = np.random.default_rng(0).poisson(MEANS / 8).astype(float)
    X[3, :9] = np.nan
    before = X.copy()
    dense, other = (
        gh.select_bregman(layout(X), [2, 4], [2, 3], divergence="kl", basis=[2, 5], random_state=0)
        for layout in (np.asarray, sparse.csr_array)
    )
    assert len(dense.table) == 8
    assert other.table["loss"].tolist() == pytest.approx(dense.table["loss"].tolist())
    assert np.array_equal(X, before, equal_nan=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_row_clusters": []}, "no candidate"),
        ({"n_row_clusters": [2, 500]}, "n_row_clusters has 500"),
        ({"divergence": "bernoulli"}, "from 0 to 1"),
        ({"divergence": "itakura-saito", "basis": 5}, "only with basis=2"),
        ({"holdout": 0}, "holdout=0"),
        ({"holdout": 1}, "holdout=1"),
        ({"scoring": "r2"}, "scoring"),
        ({"temprature": 0}, "temprature"),
    ],
)
def test_bad_input_names_its_cause(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        gh.select_bregman(MEANS, **options)


def test_sparse_counts_are_scored_as_counts():
    X = np.random.default_rng(0).poisson(0.1 + np.kron(np.eye(2), np.ones((20, 15))))
    tables = [
        gh.select_bregman(X, 2, 2, basis=2, scoring=scoring, random_state=0).table
        for scoring in ("auto", "kl", "euclidean")
    ]
    assert tables[0].equals(tables[1])
    assert not tables[0].equals(tables[2])
    with pytest.raises(ValueError, match='scoring="kl" needs'):
        gh.select_bregman(X - 1, scoring="kl")
    with pytest.raises(ValueError, match="every cell"):
        gh.select_bregman(X * np.nan)
    with pytest.raises(TypeError, match="init must be a name"):
        gh.select_bregman(X, init=([0] * 40, [0] * 30))
