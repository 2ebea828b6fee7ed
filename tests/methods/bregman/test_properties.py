"""What must hold for every basis, divergence and layout."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import gingham as gh
from gingham import _core
from tests.support.grids import MODELS
from tests.support.strategies import seeds

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning", "ignore:.*clusters have merged"
)
every_model = pytest.mark.parametrize(("divergence", "basis"), MODELS)
few = settings(max_examples=30)


@dataclass
class Case:
    X: np.ndarray
    k: int
    l: int  # noqa: E741
    seed: int

    def fit(self, divergence, basis, **options):
        options = {"n_init": 2, "max_iter": 25, "random_state": self.seed, "n_jobs": 1} | options
        model = gh.BregmanCoclustering(
            self.k, self.l, divergence=divergence, basis=basis, **options
        )
        return model.fit(self.X)


def draw_case(data, divergence, *, missing=(0, 0.1, 0.7), zeros=(0, 0.6), sides=(1, 30)):
    """Noisy blocks in the divergence's domain, at times with ties, zeros and holes."""
    rng = np.random.default_rng(seed := data.draw(seeds))
    shape = data.draw(st.tuples(st.integers(*sides), st.integers(*sides)))
    rows, columns = (rng.integers(3, size=side) for side in shape)
    X = rng.gamma(2, size=(3, 3))[rows][:, columns] * rng.gamma(4, size=shape)
    if divergence != "itakura-saito" and (share := data.draw(st.sampled_from(zeros))):
        X = (X.round() if data.draw(st.booleans()) else X) * (rng.random(shape) > share)
        X[np.ix_(rows == 0, columns == 0)] = 0
    X = {"bernoulli": X / max(1, X.max() * 1.01), "euclidean": X - 2 * (X > 0)}.get(divergence, X)
    X[rng.random(shape) < data.draw(st.sampled_from(missing))] = np.nan
    assume(not np.isnan(X).all())
    counts = (
        data.draw(st.integers(1, min(4, side)) if sides[0] == 1 else st.integers(2, 3))
        for side in shape
    )
    return Case(X, *counts, seed)


@every_model
@settings(max_examples=60)
@given(
    st.data(),
    st.sampled_from([0, "auto", 0.05, (3, 0), 100]),
    st.sampled_from(["kmeans", "spectral", "random"]),
    st.sampled_from([np.asarray, sparse.csr_array]),
)
def test_the_objective_never_rises(divergence, basis, data, temperature, init, layout):
    case = draw_case(data, divergence)
    rounding = 1e-9 * (1 + np.nansum(case.X**2))
    model = replace(case, X=layout(case.X)).fit(
        divergence, basis, temperature=temperature, init=init, tol=0
    )
    assert (np.diff(model.objective_history_) <= rounding).all()
    assert np.isfinite(model.reconstruct()).all()
    blocks = model._model.blocks
    for memberships, means in (model.row_membership_, blocks), (model.column_membership_, blocks.T):
        assert_allclose(memberships.sum(axis=1), 1)
        # Only the copy of another cluster may be left empty.
        is_used = memberships.any(axis=0)
        for unused in means[~is_used]:
            assert np.abs(means[is_used] - unused).max(axis=1).min() <= 1e-11 * np.abs(means).max()


@every_model
@few
@given(st.data(), st.sampled_from([0, 0.5, 5]), st.sampled_from([np.asarray, sparse.csr_array]))
def test_the_twin_agrees(divergence, basis, data, temperature, layout):
    case = draw_case(data, divergence, missing=(0, 0.05), zeros=(0,), sides=(12, 40))
    labels = [
        np.arange(side) % count for side, count in zip(case.X.shape, (case.k, case.l), strict=True)
    ]
    options = {"init": labels, "max_iter": 3, "tol": 0}
    hard = case.fit(divergence, basis, temperature=0, **options)
    model = replace(case, X=layout(case.X)).fit(
        divergence, basis, temperature=temperature, **options
    )

    schedule = [(0, 0)] * hard.n_iter_ + [(temperature,) * 2] * model.n_iter_ * (temperature > 0)
    start = np.eye(case.k)[labels[0]], np.eye(case.l)[labels[1]]
    with np.errstate(all="ignore"):
        twin = gh.reference.bregman_coclustering(
            case.X, *start, schedule, divergence=divergence, basis=basis
        )
    # The twin has no answer once a cluster empties, and the engine reseeds one that nearly does.
    assume(np.isfinite(twin.objective_history).all())
    assume(min(twin.row_membership.sum(0).min(), twin.column_membership.sum(0).min()) > 1e-3)
    assert_allclose(model.objective_history_, twin.objective_history[-model.n_iter_ :], atol=1e-6)
    assert_allclose(model.row_membership_, twin.row_membership, atol=1e-6)
    assert_allclose(model.column_membership_, twin.column_membership, atol=1e-6)
    assert_allclose(model.reconstruct(), twin.reconstruction, atol=1e-6)


@every_model
@few
@given(st.data(), st.sampled_from([0, "auto"]), st.sampled_from(["kmeans", "spectral", "random"]))
def test_sparse_equals_dense(divergence, basis, data, temperature, init):
    case = draw_case(data, divergence, missing=(0, 0.05), zeros=(0.6,), sides=(8, 60))
    dense, *others = (
        replace(case, X=layout(case.X)).fit(divergence, basis, temperature=temperature, init=init)
        for layout in (np.asarray, sparse.csr_array, np.asfortranarray)
    )
    for other in others:
        assert_allclose(other.row_membership_, dense.row_membership_, atol=1e-5)
        assert_allclose(other.column_membership_, dense.column_membership_, atol=1e-5)
        assert other.inertia_ == pytest.approx(dense.inertia_, abs=1e-6)
        assert other.result_.matrix_hash == dense.result_.matrix_hash


@every_model
@few
@given(st.data())
def test_each_basis_preserves_its_own_statistics(divergence, basis, data):
    case = draw_case(data, divergence, missing=(0,))
    model = case.fit(divergence, basis, temperature=0)
    residual = case.X - model.reconstruct()
    (m, n), U, V = residual.shape, model.row_membership_, model.column_membership_
    of_rows = {"": np.ones((m, 1)), "g": U, "u": np.eye(m)}
    of_columns = {"": np.ones((n, 1)), "h": V, "v": np.eye(n)}
    preserved = {
        1: [("g", ""), ("", "h")],
        2: [("g", "h")],
        3: [("g", "h"), ("u", "")],
        4: [("g", "h"), ("", "v")],
        5: [("g", "h"), ("u", ""), ("", "v")],
        6: [("u", "h"), ("g", "v")],
    }
    for rows, columns in preserved[basis]:
        assert_allclose(of_rows[rows].T @ residual @ of_columns[columns], 0, atol=1e-7)


@every_model
@few
@given(st.data(), st.sampled_from([0, "auto"]))
def test_a_converged_fit_places_its_own_rows_where_they_are(divergence, basis, data, temperature):
    case = draw_case(data, divergence, missing=(0,), zeros=(0,), sides=(12, 40))
    model = case.fit(divergence, basis, temperature=temperature, tol=1e-10, max_iter=2000)
    assume(model.converged_)
    assert_allclose(model.predict_proba(case.X), model.row_membership_, atol=1e-5)
    assert model.score(case.X) == pytest.approx(-model.inertia_, rel=1e-5)


@every_model
@settings(max_examples=3)
@given(st.data(), st.sampled_from([np.asarray, sparse.csr_array]))
def test_the_number_of_threads_changes_nothing(divergence, basis, data, layout):
    case = draw_case(data, divergence, missing=(0, 0.01), zeros=(0.6,), sides=(40, 60))
    # Large enough that every loop is cut into several parts.
    X = np.tile(case.X, (60, 3)) * np.random.default_rng(0).uniform(
        0.5, 1, np.multiply(case.X.shape, (60, 3))
    )
    case = replace(case, X=layout(X), k=9, l=7)
    one, many = (case.fit(divergence, basis, max_iter=3, n_jobs=n_jobs) for n_jobs in (1, 5))
    assert_array_equal(one.objective_history_, many.objective_history_)
    assert_array_equal(one.row_membership_, many.row_membership_)
    assert one.result_ == many.result_


@pytest.mark.parametrize("simd", _core.instruction_sets())
def test_every_instruction_set_gives_the_same_fit(simd, monkeypatch):
    case = Case(np.random.default_rng(0).gamma(2, size=(90, 70)).astype(np.float32), 4, 6, 0)
    best = replace(case, X=case.X.astype(float)).fit("kl", 6)
    monkeypatch.setenv("GINGHAM_SIMD", simd)
    assert_allclose(case.fit("kl", 6).row_membership_, best.row_membership_, atol=1e-7)
