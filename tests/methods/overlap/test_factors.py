"""OverlappingCoclustering on data with dense factors: kinds of values, activities, covariates."""

import anndata
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import gingham as gh
from gingham._cli import main
from gingham._methods.overlap import fitting
from tests.support.known_groups import correlations
from tests.support.simulated import make_cells, make_documents

X, TRUTH = make_cells("kl")
NAMES = [f"cell{at}" for at in range(len(X))]
FRAME = pd.DataFrame(X, index=NAMES).add_prefix("gene")
RESPONSE = pd.Series(np.where(TRUTH.rows[4], "treated", "control"), NAMES, name="condition")


def fit(X, *limit, covariates=None, **options):
    model = gh.OverlappingCoclustering(*limit, random_state=0, **options)
    return model.fit(X, covariates=covariates)


def best_match(model, rows):
    return correlations(rows[None], model.rows_).max()


@pytest.fixture(scope="module")
def model():
    return fit(X)


@pytest.mark.parametrize("divergence", ["euclidean", "log-normal", "kl", "bernoulli"])
def test_each_kind_is_recognised_and_its_groups_come_first_with_only_their_markers(divergence):
    X, truth = make_cells(divergence)
    model = fit(X)
    assert model.divergence_ == divergence
    assert gh.metrics.ce_score(model.result_[:5], truth) > 0.9


def test_counts_that_were_normalised_and_scaled_give_the_same_groups():
    logged = np.log1p(X / X.sum(axis=1, keepdims=True) * 1000)
    for prepared in (logged, (logged - logged.mean(axis=0)) / logged.std(axis=0)):
        assert gh.metrics.ce_score(fit(prepared).result_[:5], TRUTH) > 0.9


@pytest.mark.parametrize("level", [-1.5, 0, 1.5])
@pytest.mark.parametrize("shape", [(12, 800), (300, 60)])
def test_noisy_counts_have_none_however_they_were_prepared(level, shape):
    rng = np.random.default_rng(0)
    rates = rng.lognormal(0, 0.4, (shape[0], 1)) * rng.lognormal(level, 1, shape[1])
    counts = rng.poisson(rates * rng.gamma(2, 0.5, shape))
    counts = counts[:, counts.any(axis=0)]
    totals = counts.sum(axis=1, keepdims=True)
    logged = np.log1p(counts / totals * np.median(totals))
    for prepared in (counts, logged, (logged - logged.mean(axis=0)) / logged.std(axis=0)):
        assert fit(prepared).n_clusters_ == 0


def test_one_real_trend_in_few_samples_brings_no_others():
    rng, is_treated = np.random.default_rng(0), np.arange(12) < 4
    for _ in range(3):
        rates = np.exp(4 + rng.normal(size=1500) + np.outer(is_treated, rng.normal(0, 0.4, 1500)))
        model = fit(rng.poisson(rates * rng.gamma(10, 0.1, rates.shape)))
        assert {tuple(rows == rows[0]) for rows in model.rows_} == {tuple(is_treated)}


def test_a_treatment_comes_first_once_its_donors_are_allowed_for():
    rng, donors, is_treated = np.random.default_rng(0), np.arange(8) // 2, np.arange(8) % 2 == 1
    response = rng.normal(0, 1, 1500) * (np.arange(1500) < 200)
    logs = 4 + rng.normal(size=1500) + rng.normal(0, 0.7, (4, 1500))[donors]
    counts = rng.poisson(
        np.exp(logs + np.outer(is_treated, response)) * rng.gamma(30, 1 / 30, logs.shape)
    )
    first = fit(counts, covariates=donors.astype(str)).rows_[0]
    assert_array_equal(first != first[0], is_treated)


def test_documents_fall_into_their_topics():
    counts, topics = make_documents(0)
    model = fit(counts)
    assert min(best_match(model, topics == topic) for topic in range(3)) > 0.9


def test_shuffled_baskets_have_none():
    baskets = np.random.default_rng(0).permuted(make_documents(0)[0].toarray() > 0, axis=0)
    assert fit(sparse.csr_array(baskets)).n_clusters_ == 0


def test_two_seeds_agree_on_the_first_groups(model):
    other = gh.OverlappingCoclustering(random_state=1).fit(X)
    assert gh.metrics.ce_score(other.result_[:5], model.result_[:5]) > 0.95


def test_the_strongest_features_of_a_group_are_its_markers(model):
    for rows, markers in zip(TRUTH.rows, TRUTH.columns, strict=True):
        found = model.result_[int(correlations(rows[None], model.rows_).argmax())]
        assert markers[found.columns[np.argsort(-found.column_strengths)[:10]]].all()


def test_up_means_higher_than_in_the_other_rows_and_strengths_do_not_tie():
    X = make_cells("euclidean")[0] * np.resize([1, 1, -1], 600)
    model = fit(X)
    for rows, columns, found in zip(model.rows_, model.columns_, model.result_, strict=True):
        differences = X[rows][:, columns].mean(axis=0) - X[~rows][:, columns].mean(axis=0)
        assert_array_equal(found.column_signs, np.sign(differences))
        assert len(set(found.column_strengths)) == columns.sum()
        assert len(set(found.row_strengths)) == rows.sum()
    assert set(model.result_[0].column_signs) == {-1, 1}


def test_a_limit_keeps_the_first_of_the_whole_list(model):
    assert_array_equal(fit(X, 3).columns_, model.columns_[:3])


@pytest.mark.parametrize("side", ["rows", "columns"])
def test_a_partition_lists_each_member_once_and_loses_none(model, side):
    members = getattr(fit(X, overlap=f"partition-{side}"), f"{side}_")
    assert_array_equal(members.sum(axis=0), getattr(model, f"{side}_").any(axis=0))


def test_activities_and_weights_are_high_in_the_members(model):
    for at in range(5):
        rows, columns = model.rows_[at], model.columns_[at]
        activities, weights = model.activities_[:, at], model.components_[at]
        assert_allclose([activities[rows].mean(), activities[~rows].mean()], [1, 0], atol=1e-3)
        assert weights[columns].min() > weights[~columns].max()


def test_blocks_have_activities_too():
    X, truth = gh.datasets.make_overlapping_blocks((80, 60), 2, signal=5, random_state=0)
    model = fit(X)
    assert gh.metrics.ce_score(model, truth) == 1
    assert_array_equal(model.activities_.T > 0.5, model.rows_)
    assert_allclose(model.predict_activities(X), model.activities_, atol=1e-3)


def test_new_rows_are_scored_whatever_their_depth(model):
    assert_allclose(model.predict_activities(X), model.activities_, atol=1e-3)
    deeper = model.predict_activities(sparse.csr_array(3 * X[:9]))
    assert_allclose(deeper, model.activities_[:9], atol=1e-3)
    half = fit(X[:120])
    placed = gh.Biclusters(half.transform(X[120:]).T[:5] > 0.5, half.columns_[:5])
    assert gh.metrics.ce_score(placed, gh.Biclusters(TRUTH.rows[:, 120:], TRUTH.columns)) > 0.9


def test_reconstructed_counts_are_on_the_datas_scale(model):
    assert model.reconstruct().sum() == pytest.approx(X.sum(), rel=0.1)
    assert np.corrcoef(model.reconstruct().ravel(), X.ravel())[0, 1] > 0.85


@pytest.mark.parametrize(
    "covariates",
    [RESPONSE, RESPONSE[::-1].to_frame(), RESPONSE.tolist(), TRUTH.rows[4] * 0.5 + 0.25],
    ids=["series", "in another order", "list", "numeric"],
)
def test_a_covariate_is_not_found_and_the_rest_is(model, covariates):
    adjusted = fit(FRAME, covariates=covariates)
    assert best_match(model, TRUTH.rows[4]) > 0.95
    assert best_match(adjusted, TRUTH.rows[4]) < 0.4
    assert gh.metrics.ce_score(adjusted.result_[:4], TRUTH[:4]) > 0.9
    again = adjusted.predict_activities(FRAME, covariates=covariates)
    assert_allclose(again, adjusted.activities_, atol=1e-3)


def test_a_batch_does_not_hide_blocks():
    X, truth = gh.datasets.make_overlapping_blocks((120, 80), 2, signal=4, random_state=0)
    batch = np.arange(120) % 3
    X += np.random.default_rng(0).normal(0, 3, (3, 80))[batch]
    model = fit(X, covariates=batch)
    assert gh.metrics.ce_score(model, truth) > 0.98
    twin = gh.reference.description_length(X, model)
    assert model.objective_history_[-1] == pytest.approx(twin, rel=1e-4)
    assert_array_equal(model.transform(X, covariates=batch).T > 0.5, model.rows_)


@pytest.mark.parametrize(
    ("covariates", "message"),
    [
        (RESPONSE.mask(RESPONSE.index == "cell7"), "'condition' is missing for the rows 'cell7'"),
        (RESPONSE[1:], "missing for the rows 'cell0'"),
        (RESPONSE.tolist()[1:], "239 covariates without names, but 240 are needed"),
        (pd.Series(range(240), NAMES).map("donor {}".format), "as many levels as there are rows"),
        (np.random.default_rng(0).normal(size=(240, 240)), "as many as the 240 rows"),
        (RESPONSE.add_prefix("other "), "no name matches the covariates"),
    ],
)
def test_bad_covariates_are_named(covariates, message):
    with pytest.raises(ValueError, match=message):
        fit(FRAME, covariates=covariates)


@pytest.mark.slow
def test_refits_keep_the_covariates():
    batch = np.arange(240) % 5
    shifted = X * np.random.default_rng(0).lognormal(0, 1.5, (5, 600))[batch]
    model = fit(np.log1p(shifted), 5, covariates=batch)
    assert gh.stability(model, np.log1p(shifted), n_refits=2, random_state=0)["mean"].min() > 0.8


def test_annotate_takes_covariates_from_obs():
    adata = anndata.AnnData(FRAME, obs=RESPONSE.to_frame())
    gh.annotate(adata, covariates="condition")
    assert_array_equal(adata.obsm["gingham"].T, fit(FRAME, covariates=RESPONSE).rows_)
    with pytest.raises(ValueError, match=r"'donor', but adata\.obs has no such column"):
        gh.annotate(adata, covariates=["donor"])


def test_the_command_says_what_it_chose_and_reads_covariates(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    FRAME.to_csv("counts.csv")
    RESPONSE[::-1].rename_axis("cell").to_csv("sheet.csv", sep=";")
    run = CliRunner().invoke(main, "overlap counts.csv --covariates sheet.csv --out out")
    assert "Treated the values as counts" in run.stderr
    assert "Allowed for the covariates condition (2 levels)" in run.stderr
    assert_array_equal(gh.load("out/result.json").rows, fit(FRAME, covariates=RESPONSE).rows_)


def test_a_search_that_the_engine_cut_short_says_so(monkeypatch):
    whole = fitting.fit_model
    monkeypatch.setattr(
        fitting, "fit_model", lambda *given: whole(*given)._replace(is_cut_short=True)
    )
    with pytest.warns(UserWarning, match="cut short by its budget of work.* these 3 co-clusters"):
        fit(X, 3)
