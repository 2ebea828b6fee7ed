"""What OverlappingCoclustering finds, and what it does not."""

import pickle
from collections import defaultdict

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit
from sklearn.datasets import make_blobs
from sklearn.utils.estimator_checks import parametrize_with_checks

import gingham as gh
from gingham._cli import main
from tests.support.planted import read_planted
from tests.support.simulated import make_cells, make_digits

SHAPE = (150, 100)
ROWS, COLUMNS = np.arange(SHAPE[0]), np.arange(SHAPE[1])
ONE = gh.Biclusters([ROWS < 30], [COLUMNS < 20])
TWO = gh.Biclusters(
    [ROWS < 30, (ROWS >= 20) & (ROWS < 60)], [COLUMNS < 20, (COLUMNS >= 12) & (COLUMNS < 36)]
)


def fit(X, *limit, **options):
    return gh.OverlappingCoclustering(*limit, random_state=0, **options).fit(X)


def noise(seed=0):
    return np.random.default_rng(seed).normal(size=SHAPE)


def two_effects(first, second):
    return (TWO.rows.T * [first, second]) @ TWO.columns


@parametrize_with_checks(
    [gh.OverlappingCoclustering(), gh.OverlappingCoclustering(3, divergence="kl")]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("pattern", "make"),
    [
        ("constant", lambda a, b, u, v: -2 + 0 * a),
        ("constant-rows", lambda a, b, u, v: a),
        ("constant-columns", lambda a, b, u, v: b),
        ("additive", lambda a, b, u, v: a + b),
        ("multiplicative", lambda a, b, u, v: u * v),
        ("affine-rows", lambda a, b, u, v: a + u * v),
        ("affine-columns", lambda a, b, u, v: b + u * v),
    ],
)
def test_it_tells_each_pattern_even_when_no_larger_than_the_noise(pattern, make):
    X, rng = noise(), np.random.default_rng(1)
    effect = np.broadcast_to(make(*(rng.normal(size=s) for s in [(30, 1), 20] * 2)), (30, 20))
    X[:30, :20] = effect + 0.05 * X[:30, :20]
    model = fit(X)
    assert model.patterns_ == [pattern]
    assert gh.metrics.ce_score(model, ONE) == 1
    assert_allclose(model.get_effect(0), effect, atol=0.2)
    assert_allclose(model.reconstruct()[:30, :20], effect, atol=0.2)


def test_effects_that_add_up():
    model = fit(noise() + two_effects(3, -4))
    assert (model.overlap_, gh.metrics.ce_score(model, TWO)) == ("add", 1)
    assert_allclose(model.effects_, [-4, 3], atol=0.15)
    assert_allclose(model.reconstruct(), two_effects(3, -4), atol=0.2)
    assert_array_equal(model.reconstruct([25, 3, 25]), model.reconstruct()[[25, 3, 25]])
    assert [set(found.column_signs) for found in model.result_] == [{-1}, {1}]


def test_a_layer_that_replaces_part_of_another():
    effects = two_effects(3, -4)
    effects[effects == -1] = 3
    model = fit(noise() + effects)
    assert (model.overlap_, gh.metrics.ce_score(model, TWO)) == ("replace", 1)
    assert_allclose(model.reconstruct(), effects, atol=0.2)


def test_options_narrow_the_search():
    X = noise() + two_effects(3, -4)
    assert fit(X, 1).n_clusters_ == 1
    assert set(fit(X, pattern="additive").patterns_) == {"additive"}
    assert set(fit(X, pattern=["multiplicative", "constant"]).patterns_) == {"constant"}
    assert fit(X, overlap="replace").overlap_ == "replace"
    assert fit(noise(), overlap="add").overlap_ == "add"


def test_high_rows_and_columns_are_offsets_and_blocks_show_through_them():
    offsets = 5.0 * (ROWS % 15 == 0)
    X = noise() + two_effects(3, 3) + offsets[:, None] + np.linspace(-9, 9, SHAPE[1])
    model = fit(X)
    assert gh.metrics.ce_score(model, TWO) == 1
    assert_allclose(model.row_offsets_, offsets, atol=0.5)
    assert_array_equal(model.transform(X).T > 0.5, model.rows_)


@pytest.mark.parametrize(
    "make",
    [
        lambda rng, shape: rng.normal(size=shape),
        lambda rng, shape: rng.standard_cauchy(shape),
        lambda rng, shape: rng.lognormal(size=shape),
        lambda rng, shape: rng.normal(size=shape).round(1),
        lambda rng, shape: rng.normal(size=shape) * (rng.random(shape) < 0.3),
        lambda rng, shape: rng.standard_t(3, shape) + np.add.outer(*map(rng.random, shape)),
        lambda rng, shape: rng.normal(size=shape) * rng.lognormal(size=shape[1]),
    ],
    ids=["normal", "wild", "skewed", "rounded", "mostly zeros", "offsets", "scales"],
)
@pytest.mark.parametrize("shape", [(40, 30), (17, 600), (300, 80)])
def test_noise_has_none(make, shape):
    X = make(np.random.default_rng(0), shape)
    model = fit(X)
    assert (model.n_clusters_, len(model.result_), model.patterns_) == (0, 0, [])
    assert model.transform(X).shape == model.row_membership_.shape == (shape[0], 0)


@pytest.mark.parametrize("divergence", ["kl", "bernoulli"])
def test_sparse_counts_and_bits_on_uneven_margins(divergence):
    rng = np.random.default_rng(0)
    _, truth = gh.datasets.make_overlapping_blocks(
        (400, 300), 3, block_shape=(40, 30), random_state=0
    )
    base = np.add.outer(rng.normal(-0.5, 0.4, 400), rng.normal(-0.5, 0.4, 300))

    def draw(value):
        cells = rng.poisson(np.exp(value)) if divergence == "kl" else rng.binomial(1, expit(value))
        return sparse.csr_array(cells)

    assert fit(draw(base), divergence=divergence).n_clusters_ == 0
    model = fit(draw(base + (2 * truth.rows.T) @ truth.columns), divergence=divergence)
    assert gh.metrics.ce_score(model, truth) > 0.93
    assert_allclose(model.effects_, 2, atol=0.3)


def test_missing_cells_are_left_out_and_filled_in():
    X = noise() + two_effects(3, 4)
    X[np.random.default_rng(1).random(SHAPE) < 0.25] = np.nan
    X[100] = X[:, 70] = np.nan
    model = fit(X)
    assert gh.metrics.ce_score(model, TWO) == 1
    assert_allclose(model.reconstruct(), two_effects(3, 4), atol=0.3)


def test_new_rows_join_the_layers_that_they_follow_after_pickling():
    model = pickle.loads(pickle.dumps(fit(noise() + two_effects(3, 4))))
    assert_array_equal(model.transform(noise(1) + two_effects(3, 4)).T > 0.5, TWO.rows[::-1])


def test_constant_rows_and_columns_are_no_co_cluster_and_keep_their_values():
    X = noise() + two_effects(3, 4)
    X[100:110], X[:, 90:] = 7, 7
    model = fit(X)
    assert gh.metrics.ce_score(model, TWO) == 1
    assert_array_equal(model.reconstruct()[X == 7], 7)


@pytest.mark.parametrize("divergence", ["euclidean", "kl", "bernoulli"])
@pytest.mark.parametrize("overlap", ["auto", "partition-rows"])
@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (40, 1), (2, 2), (30, 30)])
@pytest.mark.parametrize("value", [0, 1])
def test_a_flat_matrix_has_none(divergence, overlap, shape, value):
    model = fit(np.full(shape, value), divergence=divergence, overlap=overlap)
    assert model.n_clusters_ == 0
    assert_allclose(model.reconstruct(), value, atol=1e-6)


def test_a_chain_of_faint_blocks_is_not_glued_together():
    X, truth = gh.datasets.make_overlapping_blocks(
        (500, 300), 8, block_shape=(40, 30), signal=2, random_state=0
    )
    assert gh.metrics.ce_score(fit(X), truth) > 0.98


def test_blocks_without_noise():
    assert gh.metrics.ce_score(fit(two_effects(1, 1)), TWO) == 1


def test_a_partition_keeps_only_as_many_clusters_as_shorten_the_description():
    X, labels = make_blobs(600, 30, centers=4, random_state=0)
    model = fit(X, overlap="partition-rows")
    assert sorted(map(tuple, model.rows_)) == sorted(tuple(labels == label) for label in range(4))
    assert_array_equal(model.transform(X).T > 0.5, model.rows_)


def test_a_block_of_one_digit_is_found_among_random_digits():
    rng = np.random.default_rng(0)
    cases = [make_digits(rng, (5, 5), draw % 10) for draw in range(30)]
    assert sum(gh.metrics.ce_score(fit(X), truth) == 1 for X, truth in cases) >= 27
    assert not any(fit(X).n_clusters_ for X in rng.integers(10, size=(30, 10, 10)))


@pytest.mark.parametrize(
    "tie",
    [lambda X: X.clip(-0.7), lambda X: X.round().clip(-2, 2), np.round],
    ids=["floor", "five points", "rounded"],
)
@pytest.mark.parametrize("shape", [(12, 600), (200, 60)])
def test_ties_that_differ_by_column_are_no_co_clusters(tie, shape):
    rng = np.random.default_rng(0)
    X = tie(rng.normal(rng.normal(size=shape[1]), 1, shape))
    model = fit(X)
    assert model.n_clusters_ == 0
    assert model.objective_history_[-1] == pytest.approx(
        gh.reference.description_length(X, model), rel=1e-4
    )


@pytest.mark.parametrize("overlap", ["add", "replace"])
def test_blocks_show_on_a_floor(overlap):
    X = (noise() + two_effects(4, 4) + np.sin(COLUMNS)).clip(-0.7)
    model = fit(X, overlap=overlap)
    assert gh.metrics.ce_score(model, TWO) > (0.95 if overlap == "add" else 0.8)
    assert model.objective_history_[-1] == pytest.approx(
        gh.reference.description_length(X, model), rel=1e-4
    )
    assert_array_equal(model.transform(X[:40]), model.transform(X)[:40])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_clusters": 0}, "n_clusters must be at least 1"),
        ({"pattern": "plaid"}, "pattern must be one of 'auto', 'constant'"),
        ({"pattern": []}, "pattern has no candidate"),
        ({"overlap": None}, "overlap must be one of"),
        ({"divergence": "itakura-saito"}, "divergence must be one of"),
        ({"divergence": "kl"}, 'needs values of 0 or more; use divergence="euclidean"'),
    ],
)
def test_bad_parameters_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        gh.OverlappingCoclustering(**options).fit(noise())


def test_the_remedy_for_a_cell_out_of_range_is_a_loss_on_offer():
    with pytest.raises(ValueError, match=r'use divergence="euclidean" or .*divergence="kl"$'):
        fit(np.full((3, 3), 2), divergence="bernoulli")


def test_a_vast_sparse_matrix_is_refused_only_if_every_cell_must_be_read():
    X = sparse.eye_array(70_000, format="csr")
    assert fit(X).n_clusters_ == 0
    with pytest.raises(gh.LimitError, match='use overlap="auto"'):
        fit(X, overlap="replace")


def test_the_count_has_no_limit_by_default():
    members = np.arange(500) // 8 == np.arange(60)[:, None]
    X = np.random.default_rng(0).normal(size=(500, 500)) + 5.0 * members.T @ members
    assert gh.metrics.ce_score(fit(X), gh.Biclusters(members, members)) == 1


@pytest.mark.parametrize("signal", [2, 5])
def test_blocks_that_cover_most_of_the_matrix_are_not_taken_for_background(signal):
    X, truth = gh.datasets.make_overlapping_blocks(
        (100, 100), 3, block_shape=(40, 40), signal=signal, random_state=0
    )
    assert gh.metrics.ce_score(fit(X), truth) > 0.98


def test_the_command_saves_what_the_estimator_finds(tmp_path):
    X = (noise() + two_effects(3, -4)).round(3)
    np.savetxt(tmp_path / "X.tsv", X, "%g", "\t")
    arguments = [
        "overlap",
        str(tmp_path / "X.tsv"),
        "--out",
        str(tmp_path),
        "--pattern",
        "Constant",
    ]
    run = CliRunner().invoke(main, arguments)
    assert "Treated the values as plain numbers" in run.stderr
    assert "Found 2 co-clusters; where they overlap, their effects add up" in run.stderr
    saved = gh.load(tmp_path / "result.json")
    assert gh.metrics.ce_score(saved, TWO) == 1
    assert saved.fitted["patterns"] == ["constant", "constant"]
    assert_array_equal(saved.scores, fit(X, pattern="constant").bits_saved_)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("files", "least"),
    [
        ("unibic_overlap/*data1", 0.95),
        ("isa_overlap/*", 0.98),
        ("bibench_overlap/*[02]0", 0.95),
        ("fabia/exp_01", 0.67),
        ("unibic_square/*type[IV][IV]*", 0.85),
    ],
)
def test_planted_suites(data, files, least):
    scores = defaultdict(list)
    for suite, X, truth in read_planted(data, files):
        scores[suite].append(gh.metrics.ce_score(fit(X), truth))
    assert min(map(np.mean, scores.values())) >= least


@pytest.mark.parametrize("spread", [1, 2])
def test_columns_on_very_different_scales_are_no_co_clusters(spread):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(1000, 40)) * rng.lognormal(sigma=spread, size=40)
    assert fit(X).n_clusters_ == 0


def test_restarts_keep_the_shortest_description():
    gains = []
    for seed in range(3):
        X = make_cells("euclidean", seed, (300, 400))[0]
        one, two, four = (fit(X, n_init=n).objective_history_[-1] for n in (1, 2, 4))
        assert one >= two >= four
        gains.append(one - four)
    assert max(gains) > 0


@pytest.mark.slow
def test_blocks_that_hold_most_of_the_counts_are_seldom_taken_for_offsets():
    _, truth = gh.datasets.make_overlapping_blocks(
        (400, 300), 3, block_shape=(40, 30), random_state=0
    )
    scores = []
    for rng in map(np.random.default_rng, range(5)):
        base = np.add.outer(rng.normal(-3.5, 0.4, 400), rng.normal(-0.5, 0.4, 300))
        X = rng.poisson(np.exp(base + (3.5 * truth.rows.T) @ truth.columns))
        scores.append(gh.metrics.ce_score(fit(X), truth))
    assert np.median(scores) > 0.9
