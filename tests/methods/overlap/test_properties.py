"""What must hold for every loss, way of overlapping and layout."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit

import gingham as gh
from gingham import _core
from gingham._methods.overlap.model import Blocks, Factors
from tests.support.simulated import make_cells
from tests.support.strategies import seeds

DIVERGENCES = ["euclidean", "log-normal", "kl", "bernoulli"]
OVERLAPS = ["auto", "add", "replace", "partition-rows", "partition-columns"]
every_loss = pytest.mark.parametrize("divergence", DIVERGENCES)
few = settings(max_examples=8)


def draw(seed, divergence, shape=(48, 40)):
    """Blocks of all kinds, on offsets and scales or none, with holes or none."""
    rng = np.random.default_rng(seed)
    rows, columns = (rng.choice([0, 1]) * rng.normal(size=side) for side in shape)
    value = 0.7 * np.add.outer(rows, columns)
    for _ in range(rng.integers(1, 4)):
        block = [rng.choice(side, rng.integers(1, side // 2 + 2), False) for side in shape]
        u, v = (1 + rng.choice([0, 0.5]) * rng.normal(size=len(side)) for side in block)
        value[np.ix_(*block)] += rng.choice([-3, 3]) * np.outer(u, v)
    if divergence == "euclidean":
        X = value + rng.standard_t(5, shape) * np.exp(0.5 * columns)
    elif divergence == "log-normal":
        X = np.exp(value + rng.normal(size=shape))
    elif divergence == "kl":
        X = rng.poisson(np.exp(value.clip(max=6))).astype(float)
    else:
        X = (rng.random(shape) < expit(2 * value - 1)).astype(float)
    X[rng.random(shape) < rng.choice([0, 0.1])] = np.nan
    return X


def fit(X, **options):
    return gh.OverlappingCoclustering(8, random_state=0, **options).fit(X)


def assert_same(ours, theirs):
    assert_array_equal(ours.rows_, theirs.rows_)
    assert_array_equal(ours.columns_, theirs.columns_)
    assert_array_equal(ours.objective_history_, theirs.objective_history_)


@every_loss
@pytest.mark.parametrize("overlap", OVERLAPS)
@few
@given(seeds, st.tuples(st.integers(2, 70), st.integers(2, 70)))
def test_the_running_length_never_rises_and_equals_the_twins(divergence, overlap, seed, shape):
    X = draw(seed, divergence, shape)
    model = fit(X, divergence=divergence, overlap=overlap)
    assert (np.diff(model.objective_history_) <= 0).all()
    twin = gh.reference.description_length(X, model)
    assert model.objective_history_[-1] == pytest.approx(twin, rel=1e-4, abs=0.05)


@pytest.mark.slow
@every_loss
@settings(max_examples=4)
@given(seeds, st.booleans())
def test_factors_have_the_twins_length_whatever_the_threads_and_layout(divergence, seed, has_batch):
    X = make_cells(divergence, seed, (120, 1500))[0]
    X[np.random.default_rng(seed).random(X.shape) < 0.01 * (seed % 2)] = np.nan
    batch = np.arange(len(X)) // 60 if has_batch else None

    def fit_on(values, n_jobs):
        model = gh.OverlappingCoclustering(divergence=divergence, n_jobs=n_jobs, random_state=0)
        return model.fit(values, covariates=batch)

    model = fit_on(X, 1)
    assume(isinstance(model._fit.model, Factors))
    assert (np.diff(model.objective_history_) <= 0).all()
    first, last = model.objective_history_[[0, -1]]
    assert gh.reference.description_length(X, model) == pytest.approx(
        last, abs=(first - last) / 1e3
    )
    assert_same(fit_on(sparse.csr_array(X), 3), model)


@every_loss
@pytest.mark.parametrize("overlap", OVERLAPS[1:3])
@few
@given(seeds)
def test_a_block_saves_what_the_twin_loses_without_it(divergence, overlap, seed):
    X = draw(seed, divergence)
    model = fit(X, divergence=divergence, overlap=overlap)
    assume(isinstance(model._fit.model, Blocks) and model.n_clusters_ > 0)
    whole, layers, losses = gh.reference.description_length(X, model), model._fit.model.layers, []
    for at in range(len(layers)):
        layer = layers.pop(at)
        losses.append(gh.reference.description_length(X, model) - whole)
        layers.insert(at, layer)
    assert_allclose(model.bits_saved_, sorted(losses, reverse=True), rtol=1e-3, atol=0.1)
    assert (model.bits_saved_ > 0).all()


@every_loss
@settings(max_examples=4)
@given(seeds)
def test_layouts_do_not_change_the_result(divergence, seed):
    X = draw(seed, divergence)
    X[np.random.default_rng(seed).random(X.shape) < 0.4] = 0
    expected = fit(X, divergence=divergence, n_jobs=1)
    assert_same(fit(np.asfortranarray(X), divergence=divergence, n_jobs=3), expected)
    assert_same(fit(sparse.csr_array(X), divergence=divergence), expected)


@pytest.mark.slow
@every_loss
def test_threads_do_not_change_the_blocks(divergence):
    # A sum over the cells is shared among threads only above 2**17 cells.
    X = draw(1, divergence, (420, 330))
    one, many = (fit(X, divergence=divergence, n_jobs=n_jobs) for n_jobs in (1, 3))
    assert isinstance(one._fit.model, Blocks)
    assert one.n_clusters_ > 0
    assert_same(one, many)


@every_loss
@pytest.mark.parametrize("name", _core.instruction_sets()[1:])
def test_every_instruction_set_gives_the_portable_result(divergence, name, monkeypatch):
    X = draw(1, divergence)
    monkeypatch.setenv("GINGHAM_SIMD", "portable")
    expected = fit(X, divergence=divergence)
    assert expected.n_clusters_ > 0
    monkeypatch.setenv("GINGHAM_SIMD", name)
    assert_same(fit(X, divergence=divergence), expected)


@settings(max_examples=5)
@given(seeds, st.sampled_from([1e-30, 0.003, 7, 1e30]), st.sampled_from([0, -5, 1e5]))
def test_units_do_not_matter(seed, scale, shift):
    X, _ = gh.datasets.make_overlapping_blocks((60, 50), 2, signal=4, random_state=seed)
    plain, other = fit(X), fit((X + shift) * scale)
    assert_array_equal(other.rows_, plain.rows_)
    assert_array_equal(other.columns_, plain.columns_)
    assert_allclose(other.effects_, plain.effects_ * scale, rtol=1e-3)
    assert_allclose(other.bits_saved_, plain.bits_saved_, rtol=1e-3)


@every_loss
@pytest.mark.parametrize("overlap", OVERLAPS[1:])
@few
@given(seeds)
def test_members_agree_and_a_new_rows_answer_is_its_own(divergence, overlap, seed):
    X = draw(seed, divergence)
    model = fit(X, divergence=divergence, overlap=overlap)
    assert_array_equal(model.row_membership_.T > 0.5, model.rows_)
    assert_array_equal(model.column_membership_.T > 0.5, model.columns_)
    assert model.rows_.any(axis=1).all()
    assert model.columns_.any(axis=1).all()
    assert np.isfinite(model.reconstruct()).all()
    placed = model.transform(X)
    assert np.isfinite(placed).all()
    assert_array_equal(model.transform(X[:2:-3]), placed[:2:-3])
