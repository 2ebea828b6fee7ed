import pickle
import tracemalloc
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import gingham as gh
from tests.support.documents import read_documents, score_documents
from tests.support.grids import COLUMNS, MEANS, ROWS
from tests.support.simulated import make_documents
from tests.support.yeast import read_yeast, score_grid

BLOCKS = MEANS + np.random.default_rng(0).normal(size=MEANS.shape)


def fit(X, k=4, l=3, **options):  # noqa: E741
    return gh.BregmanCoclustering(k, l, **{"random_state": 0} | options).fit(X)


@parametrize_with_checks(
    [gh.BregmanCoclustering(), gh.BregmanCoclustering(2, 2, divergence="kl", basis=5)]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def share_placed_exactly(seed, **options):
    """Of the blended rows and of the others, the share that get exactly their own clusters."""
    rng = np.random.default_rng(seed)
    U = np.eye(4)[rng.integers(4, size=400)]
    U[:40] = [np.eye(4)[rng.choice(4, 2, replace=False)].mean(axis=0) for _ in range(40)]
    X = 2 * U[:, np.arange(200) % 4] + rng.normal(size=(400, 200))
    model = fit(X, 4, 4, random_state=seed, **options)
    matched = (U.T @ model.row_membership_).argmax(axis=1)
    is_exact = ((model.row_membership_[:, matched] >= model.threshold) == (U > 0)).all(axis=1)
    return is_exact[:40].mean(), is_exact[40:].mean()


@pytest.mark.parametrize("seed", range(5))
def test_blended_rows_join_exactly_their_two_clusters(seed):
    assert min(share_placed_exactly(seed)) >= 0.95
    assert share_placed_exactly(seed, temperature=0)[0] == 0


def test_the_temperature_falls_until_close_clusters_stay_apart():
    rng = np.random.default_rng(0)
    labels = np.repeat([0, 1, 2, 3], [100, 100, 20, 20])
    X = np.array([[40.0, 0], [0, 40], [20, 20], [21, 19]])[labels][:, np.arange(60) % 2]
    model = fit(X + rng.normal(size=X.shape), 4, 2)
    assert model.temperature_[0] > 0
    assert adjusted_rand_score(labels, model.row_labels_) == 1
    assert model.row_membership_.max(axis=1).mean() > 0.95


@pytest.mark.parametrize("init", ["kmeans", "spectral", "random"])
@pytest.mark.parametrize(
    ("divergence", "draw"),
    [
        ("euclidean", lambda rng: rng.normal(MEANS)),
        ("kl", lambda rng: rng.poisson(MEANS)),
        ("itakura-saito", lambda rng: rng.gamma(4, MEANS)),
        ("bernoulli", lambda rng: rng.random(MEANS.shape) < MEANS / 10),
    ],
)
def test_each_divergence_recovers_its_own_kind_of_blocks(divergence, draw, init):
    model = fit(draw(np.random.default_rng(0)), divergence=divergence, init=init, n_init=20)
    assert adjusted_rand_score(ROWS, model.row_labels_) > 0.9
    assert adjusted_rand_score(COLUMNS, model.column_labels_) == 1


def test_co_clusters_are_ranked_by_how_far_they_stand_out():
    model = fit(pd.DataFrame(BLOCKS).add_prefix("g"))
    result = model.result_
    assert (len(result), model.rows_.shape) == (12, (12, 120))
    assert result[0].column_names.tolist() == [f"g{at}" for at in range(0, 90, 3)]
    assert result[0].rows.tolist() == list(range(0, 120, 4))
    assert (np.diff(result.scores) <= 0).all()
    for block, (g, h) in zip(result, model.blocks_, strict=True):
        excess = model.block_means_[g, h] - BLOCKS.mean()
        size = model.row_membership_[:, g].sum() * model.column_membership_[:, h].sum()
        assert block.score == pytest.approx(size * excess**2)
        assert set(block.column_signs) == {np.sign(excess)}
        assert_array_equal(block.row_strengths, model.row_membership_[block.rows, g])


def test_high_rows_do_not_stand_out_when_the_basis_explains_them():
    X = np.outer(np.where(ROWS == 0, 50, 1), np.ones(90))
    X[np.ix_(ROWS == 1, COLUMNS == 0)] *= 9
    top = fit(
        X, 3, 2, divergence="kl", basis=5, init=(ROWS.clip(0, 2), COLUMNS.clip(0, 1))
    ).result_[0]
    assert top.rows.tolist() == np.flatnonzero(ROWS == 1).tolist()


def test_the_saved_result_repeats_the_fit(tmp_path):
    model = fit(BLOCKS, random_state=None, init="random", n_init=1)
    model.result_.save(tmp_path / "result.json")
    saved = gh.load(tmp_path / "result.json")
    assert saved.traces == {"objective": model.objective_history_.tolist()}
    again = gh.BregmanCoclustering(**saved.parameters | {"random_state": saved.seed}).fit(BLOCKS)
    assert again.result_ == saved


def test_restarts_differ_and_the_best_is_kept():
    X = np.random.default_rng(0).normal(size=(60, 40))
    inertias = [fit(X, temperature=0, n_init=n_init).inertia_ for n_init in (1, 5, 40)]
    assert inertias[0] >= inertias[1] >= inertias[2] < inertias[0]


def test_given_labels_keep_their_numbers():
    model = gh.BregmanCoclustering(init=(pd.Series(ROWS), np.eye(3)[COLUMNS])).fit(BLOCKS)
    assert_array_equal(model.row_labels_, ROWS)
    assert_array_equal(model.column_labels_, COLUMNS)


def test_empty_clusters_are_reseeded():
    model = fit(BLOCKS, init=(np.zeros(120, int), COLUMNS), temperature=0)
    assert np.bincount(model.row_labels_, minlength=4).min() > 0


def test_each_stopping_rule_obeys_its_tolerance():
    X = np.random.default_rng(0).normal(size=(200, 100))
    for stop in ("memberships", "objective"):
        loose, tight = (fit(X, stop=stop, tol=tol, n_init=1, temperature=0) for tol in (0.2, 0))
        assert loose.n_iter_ < tight.n_iter_ == len(tight.objective_history_)
    model = fit(X, stop="objective", tol=1e-3, temperature=0, init="random")
    gains = -np.diff(model.objective_history_) / model.objective_history_[1:]
    assert gains[-1] <= 1e-3 < gains[:-1].min()


def test_running_out_of_iterations_is_a_warning():
    with pytest.warns(ConvergenceWarning, match="max_iter=1;"):
        assert not fit(BLOCKS, init="random", max_iter=1).converged_


@pytest.mark.parametrize("divergence", ["euclidean", "kl"])
@pytest.mark.parametrize("basis", range(2, 7))
def test_missing_cells_are_predicted(divergence, basis):
    is_hidden = np.random.default_rng(1).random(MEANS.shape) < 0.3
    X = np.ma.masked_array(BLOCKS + 5, is_hidden)
    model = fit(X, divergence=divergence, basis=basis, init=(ROWS, COLUMNS), temperature=0)
    assert np.abs(model.reconstruct() - 5 - MEANS)[is_hidden].mean() < 0.4
    assert_allclose(model.reconstruct([7, 2]), model.reconstruct()[[7, 2]])
    assert_array_equal(model.predict(X), model.row_labels_)


def test_a_wholly_missing_row_has_even_memberships():
    X = BLOCKS.copy()
    X[5] = np.nan
    model = fit(X, basis=5)
    assert_allclose(model.row_membership_[5], 0.25)
    assert_allclose(model.predict_proba(X[5:6]), 0.25)


@pytest.mark.parametrize("basis", range(1, 7))
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_zero_rows_and_blocks_give_defined_answers(basis, layout):
    X = np.kron(np.eye(3), np.full((4, 5), 3.0))
    X[0] = X[:, 0] = 0
    model = fit(layout(X), 3, 3, divergence="kl", basis=basis)
    assert np.isfinite([model.inertia_, *model.result_.scores]).all()
    if basis == 5:
        assert_allclose(model.reconstruct(), X, atol=0.1)


@pytest.mark.parametrize("divergence", ["euclidean", "kl", "bernoulli"])
@pytest.mark.parametrize("value", [0, 1])
def test_a_constant_matrix_is_its_own_model(divergence, value):
    model = fit(np.full((6, 5), value), 2, 2, divergence=divergence)
    assert_allclose(model.reconstruct(), value, atol=1e-9)
    assert (model.inertia_, model.temperature_) == (pytest.approx(0, abs=1e-9), (0, 0))


def test_one_cluster_is_the_mean():
    model = fit(BLOCKS, 1, 1)
    assert_allclose(model.reconstruct(), BLOCKS.mean())
    assert model.inertia_ == pytest.approx(BLOCKS.var() * BLOCKS.size)


@pytest.mark.parametrize(
    ("offset", "scale", "layout"),
    [
        (1e6, 1, np.float32),
        (1e12, 1, np.asarray),
        (1e12, 1, sparse.csr_array),
        (0, 2.0**-200, np.asarray),
        (0, 2.0**200, np.asarray),
    ],
)
def test_offset_and_units_change_nothing(offset, scale, layout):
    X = BLOCKS.round()
    plain, moved = fit(X, basis=5), fit(layout(X * scale + offset), basis=5)
    assert_allclose(moved.row_membership_, plain.row_membership_, atol=1e-6)
    assert moved.inertia_ == pytest.approx(plain.inertia_ * scale**2)
    assert_array_equal(moved.predict(layout(X * scale + offset)), plain.row_labels_)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("order", "CF")
def test_dense_input_is_not_copied(dtype, order):
    X = np.tile(BLOCKS, (10, 10)).astype(dtype, order=order)
    fit(BLOCKS)
    tracemalloc.start()
    fit(X, n_init=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 2


def test_only_the_engine_keeps_a_copy_of_sparse_indices():
    X, held = sparse.csr_array(np.kron(np.eye(2), np.ones((500, 500)))), []
    watch = SimpleNamespace(is_set=lambda: held.append(tracemalloc.get_traced_memory()[0]))
    fit(BLOCKS)
    tracemalloc.start()
    gh.BregmanCoclustering(2, 2, random_state=0).fit(X, cancel=watch)
    tracemalloc.stop()
    assert held[-1] < X.indices.nbytes / 2 < max(held)


@pytest.mark.parametrize("basis", range(1, 7))
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_sparse_matrix_too_large_to_be_dense(basis):
    X = sparse.eye_array(200_000, format="csr")
    model = fit(X, 2, 2, divergence="kl", basis=basis, n_init=1, max_iter=2)
    assert model.reconstruct(rows=[0]).shape == (1, 200_000)


def test_it_works_in_a_pipeline_and_a_grid_search():
    model = gh.BregmanCoclustering(4, 3, random_state=0)
    pipeline = make_pipeline(model, LogisticRegression()).fit(BLOCKS[:80], ROWS[:80])
    assert pickle.loads(pickle.dumps(pipeline)).score(BLOCKS[80:], ROWS[80:]) == 1
    search = GridSearchCV(model, {"n_row_clusters": [1, 2, 4], "n_column_clusters": [2, 3]})
    assert search.fit(BLOCKS).best_params_ == {"n_row_clusters": 4, "n_column_clusters": 3}


@pytest.mark.parametrize(
    ("X", "divergence", "message"),
    [
        ([[1, 2], [3, -4]], "kl", 'row 1, column 1 is -4, .* use divergence="euclidean"$'),
        ([[1, 0], [3, 4]], "itakura-saito", 'row 0, column 1 is 0, .* or divergence="kl"$'),
        (np.float32([[1, 0]]), "itakura-saito", "row 0, column 1 is 0.0, "),
        (sparse.csr_array([[1, 1, 1], [1, 0, 0], [1, 0, 0]]), "itakura-saito", "1, column 1 is 0,"),
        ([[0, 1], [2, 0]], "bernoulli", "row 1, column 0 is 2, .* from 0 to 1"),
        ([[1, 1e200]], "euclidean", "column 1 is 1e.200, .* rescale"),
        ([[0, 1e-200]], "euclidean", "rescale"),
        ([[np.nan]], "euclidean", "every cell of the matrix is missing"),
    ],
)
def test_values_outside_the_domain_are_named(X, divergence, message):
    with pytest.raises(ValueError, match=message):
        fit(X, 1, 1, divergence=divergence)


def test_new_rows_must_lie_in_the_domain_too():
    with pytest.raises(ValueError, match="Negative values"):
        fit(MEANS, divergence="kl").predict(-MEANS)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("n_row_clusters", 121),
        ("n_column_clusters", 0),
        ("divergence", "cosine"),
        ("basis", 7),
        ("temperature", -1),
        ("temperature", (1, np.nan)),
        ("threshold", 2),
        ("init", "best"),
        ("init", (ROWS, ROWS)),
        ("init", (ROWS - 1, COLUMNS)),
        ("n_init", 0),
        ("max_iter", 0),
        ("stop", "never"),
        ("tol", -1),
        ("random_state", -1),
    ],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises((ValueError, TypeError), match=name):
        gh.BregmanCoclustering(**{name: value}).fit(BLOCKS)


def test_only_two_divergences_have_every_basis():
    with pytest.raises(ValueError, match="only with basis=2"):
        fit(MEANS, divergence="itakura-saito", basis=5)


def test_generated_documents_fall_into_their_topics():
    assert score_documents(*make_documents(0), temperature="auto").accuracy >= 0.985


def test_documents_fall_into_their_classes(data):
    classic3, cstr = (
        score_documents(*read_documents(data, name), temperature="auto")
        for name in ("classic3", "cstr")
    )
    assert classic3.accuracy >= 0.985
    assert cstr.nmi >= 0.75


@pytest.mark.slow
def test_the_gene_clusters_of_gasch_are_enriched(data):
    score = score_grid(read_yeast(data, "gasch"), data, n_row_clusters=10)
    assert score.share_enriched >= 0.83
    assert score.n_distinct_terms >= 23


@pytest.mark.parametrize("temperature", [0, "auto"])
@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
def test_uninformative_rows_and_columns_are_in_no_cocluster(temperature, convert):
    X = np.random.default_rng(0).poisson(1 + 5 * np.kron(np.eye(2), np.ones((10, 8)))).astype(float)
    X[3], X[:, 2], X[15], X[:, 9] = 0, 0, np.nan, np.nan
    for basis, rows, columns in [(5, [3, 15], [2, 9]), (3, [3, 15], [9]), (2, [15], [9])]:
        options = {"divergence": "kl", "basis": basis, "temperature": temperature}
        model = gh.BregmanCoclustering(2, 2, **options, random_state=0).fit(convert(X))
        assert np.flatnonzero(~model.rows_.any(axis=0)).tolist() == rows
        assert np.flatnonzero(~model.columns_.any(axis=0)).tolist() == columns


def test_spare_clusters_do_not_part_equal_rows():
    X = np.kron(np.eye(2), np.ones((10, 6)))
    model = gh.BregmanCoclustering(4, 3, random_state=0).fit(X)
    assert [block.shape for block in model.result_] == [(10, 6)] * 4
    assert np.array_equal(model.predict(X), model.row_labels_)
    (whole,) = gh.BregmanCoclustering(4, 3, random_state=0).fit(np.full((20, 12), 0.1)).result_
    assert whole.shape == (20, 12)


def test_a_temperature_that_merges_clusters_is_reported():
    X = np.random.default_rng(0).normal(size=(30, 20))
    with pytest.warns(UserWarning, match="clusters have merged at a temperature of 1000"):
        model = gh.BregmanCoclustering(2, 2, temperature=np.array([1e3, 1e3])).fit(X)
    assert not model.result_.to_frame()["sign"].any()
    with pytest.raises(ValueError, match="rows must be positions below 30"):
        model.reconstruct(X)
