import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import StandardScaler

import gingham as gh
from tests.support.commands import run
from tests.support.estimators import ESTIMATORS, X

FRAME = pd.DataFrame(X).add_prefix("g").rename(index="s{}".format)
each_estimator = pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda e: type(e).__name__)


def make_counts(seed, n_rows=200):
    rng = np.random.default_rng(seed)
    rates = np.outer(rng.uniform(0.5, 2, n_rows), np.geomspace(0.2, 60, 300))
    rates[::3, 100:130] *= 6
    return pd.DataFrame(rng.poisson(rates)).add_prefix("g").rename(index="s{}".format)


@each_estimator
def test_features_are_matched_by_name_and_absent_ones_are_missing(estimator):
    model = clone(estimator).fit(FRAME)
    shuffled = FRAME.iloc[:, ::-1].assign(extra=1.0)
    assert np.array_equal(model.transform(shuffled), model.transform(FRAME))
    with pytest.warns(gh.DataWarning, match="lacks 2 of the 60"):
        found = model.transform(shuffled.drop(columns=["g3", "g9"]))
    assert np.allclose(found, model.transform(FRAME.assign(g3=np.nan, g9=np.nan)))
    with pytest.raises(ValueError, match="has 0 of the 60 fitted features"):
        model.transform(FRAME.add_prefix("other"))


def test_sparse_rows_lack_genes_but_baskets_only_lack_items():
    counts = make_counts(0)
    model = gh.OverlappingCoclustering(random_state=0).fit(counts)
    fewer = gh.Matrix(sparse.csr_array(counts.iloc[:, 1:]), None, counts.columns[1:])
    with pytest.warns(gh.DataWarning, match="lacks 1 of"):
        assert np.allclose(
            model.predict_activities(fewer), model.predict_activities(counts.assign(g0=np.nan))
        )
    baskets = gh.Matrix.from_transactions([["tea", "milk"], ["tea", "milk", "jam"], ["jam"]])
    model = gh.ItemsetBiclustering(max_q=None).fit(baskets)
    assert model.transform(gh.Matrix.from_transactions([["tea", "ham"]])).tolist() == [[0.5]]


@pytest.mark.parametrize(
    "estimator", [*ESTIMATORS[:1], gh.BregmanCoclustering(2, 2, random_state=0)]
)
def test_another_scale_is_an_error_but_another_depth_is_not(estimator):
    counts, new = make_counts(0), make_counts(1, 30)
    for fitted, right, wrong in (
        (counts, 10 * new, np.log1p(new)),
        (np.log1p(counts), np.log1p(new), new),
    ):
        model = clone(estimator).fit(fitted)
        assert len(model.transform(right)) == 30
        assert len(model.transform(right[:1])) == 1
        with pytest.raises(ValueError, match="another scale"):
            model.transform(wrong)


def test_a_pipeline_is_told_that_nothing_was_found():
    noise, y = np.random.default_rng(0).normal(size=(40, 30)), [0, 1] * 20
    model = gh.OverlappingCoclustering(random_state=0)
    with pytest.raises(ValueError, match="found no co-cluster"):
        make_pipeline(model, LogisticRegression()).fit(noise, y)
    assert model.fit_transform(noise).shape == (40, 0)
    union = make_pipeline(make_union(model, StandardScaler()), LogisticRegression())
    assert union.fit(noise, y)[-1].n_features_in_ == 30


@pytest.mark.parametrize(
    "data", [FRAME, make_counts(0) + make_counts(1).iloc[::-1].to_numpy() // 2]
)
def test_a_saved_result_scores_as_its_estimator(data, tmp_path):
    batch = pd.Series(np.arange(len(data)) % 2, data.index, name="batch").astype("category")
    model = gh.OverlappingCoclustering(random_state=0).fit(data, covariates=batch)
    model.result_[::-1].save(tmp_path / "r.json")
    new = data.iloc[:50, ::-1]
    applied = gh.apply(gh.load(tmp_path / "r.json"), new, covariates=batch)[::-1]
    assert applied.rows.any()
    assert np.array_equal(applied.rows.T, model.transform(new, covariates=batch) > 0.5)
    assert np.allclose(
        applied.activities, model.predict_activities(new, covariates=batch), atol=1e-6
    )
    pd.testing.assert_frame_equal(applied.top_features(), model.result_.top_features())


@pytest.mark.slow
@pytest.mark.parametrize(
    "steps", [[], ["--library-size", "median", "--log", "--most-variable", 200, "--standardize"]]
)
def test_the_command_prepares_a_new_file_as_the_fitted_one(steps, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    counts = make_counts(0)
    counts.to_csv("old.csv")
    counts[::3].T.to_csv("new.csv")  # Only members, so their own means would hide them.
    run("overlap", "old.csv", *steps, "--stability", "--out", "fit")
    assert "Transposed the file" in run("apply", "fit", "new.csv", "--out", "new").stderr
    old, new = (
        pd.read_csv(f"{name}/activities.tsv", sep="\t", index_col=0) for name in ("fit", "new")
    )
    assert np.allclose(new, old[::3], atol=1e-3)
    assert pd.read_csv("fit/biclusters.tsv", sep="\t")["stability"][0] > 0.9
    assert ">stability<" in (tmp_path / "fit" / "report.html").read_text("utf-8")
    assert "is an input" in run("apply", "fit", "new.csv", "--out", "fit").stderr
    assert "cannot score new samples" in run("apply", "new", "new.csv").stderr
