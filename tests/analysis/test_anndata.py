import anndata
import dask.array as da
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone

import gingham as gh
from tests.support.commands import run
from tests.support.estimators import ESTIMATORS, X


def cells_and_genes(values):
    adata = anndata.AnnData(values)
    adata.var["wanted"] = np.arange(adata.n_vars) % 7 > 0
    return adata


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda each: type(each).__name__)
def test_annotations_of_every_method_survive_h5ad(estimator, tmp_path):
    adata = cells_and_genes(np.zeros_like(X))
    adata.layers["signal"], wanted = X, adata.var["wanted"].to_numpy()
    estimator = clone(estimator)
    assert gh.annotate(adata, estimator, layer="signal", mask_var="wanted", key_added="bc") is None
    adata.write_h5ad(tmp_path / "a.h5ad")
    saved = anndata.read_h5ad(tmp_path / "a.h5ad")
    expected = type(estimator)(**estimator.get_params()).fit(X[:, wanted])
    assert len(expected.rows_) > 0
    assert np.array_equal(saved.obsm["bc"].T, expected.rows_)
    assert np.array_equal(saved.varm["bc"][wanted].T, expected.columns_)
    assert not saved.varm["bc"][~wanted].any()
    assert saved.uns["bc"]["method"] == type(estimator).__name__
    assert saved.uns["bc"]["params"]["layer"] == "signal"

    back, own = gh.from_anndata(saved, "bc"), estimator.result_
    pd.testing.assert_frame_equal(back.to_frame(), own.to_frame())
    assert (back.scores.tolist(), back.fitted) == (own.scores.tolist(), own.fitted)
    assert np.array_equal(back.activities, own.activities)
    assert np.array_equal(back.weights[:, wanted], own.weights)
    assert np.array_equal(gh.from_anndata(saved[5:9], "bc").activities, own.activities[5:9])


def test_a_stored_result_scores_new_cells_whatever_genes_remain(tmp_path):
    adata, model = cells_and_genes(X), gh.OverlappingCoclustering(random_state=0)
    gh.annotate(adata, model, mask_var="wanted")
    adata[:, :2:-1].copy().write_h5ad(tmp_path / "a.h5ad")
    stored = gh.from_anndata(anndata.read_h5ad(tmp_path / "a.h5ad"))
    assert len(stored) > 0
    assert np.array_equal(gh.apply(stored, adata).activities, gh.apply(model, adata).activities)


def test_an_anndata_of_the_first_release_gives_its_result():
    adata = anndata.AnnData(np.eye(2))
    adata.obsm["gingham"], adata.varm["gingham"] = [np.array([[True], [False]])] * 2
    adata.varm["gingham_sign"] = np.array([[-1], [0]], np.int8)
    adata.uns["gingham"] = {"method": "M", "version": "0.1.0", "params": {}, "scores": [7.0]}
    result = gh.from_anndata(adata)
    assert (result.method, result[0].column_signs.tolist(), result[0].score) == ("M", [-1], 7)
    assert result.activities is None
    with pytest.raises(ValueError, match="results under 'gingham'"):
        gh.from_anndata(adata, "other")


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda each: type(each).__name__)
def test_an_estimator_takes_an_anndata(estimator):
    adata = anndata.AnnData(X, var=pd.DataFrame(index=[f"g{at}" for at in range(60)]))
    model, plain = clone(estimator).fit(adata), clone(estimator).fit(X)
    assert model.result_.column_names[3] == "g3"
    assert np.allclose(model.transform(adata[:, ::-1]), plain.transform(X))


def test_the_command_takes_columns_of_obs(tmp_path):
    adata = anndata.AnnData(X)
    is_in = gh.OverlappingCoclustering(random_state=0).fit(X).rows_[0]
    adata.obs = adata.obs.assign(age=np.where(is_in, 60, 30) + np.arange(80) / 9, lane=[*"ab"] * 40)
    adata.write_h5ad(file := tmp_path / "a.h5ad")
    said = run("overlap", file, "--annotations", "age", "--covariates", "lane", "--out", tmp_path)
    assert "high age" in said.stdout
    assert "covariates lane (2 levels)" in said.stderr
    assert "set aside" not in said.stderr
    assert set(pd.read_csv(tmp_path / "associations.tsv", sep="\t")["trait"]) == {"age"}
    assert "Activities by age" in (tmp_path / "report.html").read_text("utf-8")
    assert "nor a column of obs" in run("overlap", file, "--annotations", "sex").stderr


def test_a_copy_leaves_lazy_arrays_lazy_and_a_backed_file_open(tmp_path):
    X = np.random.default_rng(0).poisson(2, (30, 12)).astype(float)
    model = gh.BregmanCoclustering(2, 2, init="random", random_state=0)
    lazy = anndata.AnnData(da.from_array(X, (10, 12)), layers={"counts": da.from_array(X)})
    copied = gh.annotate(lazy, model, copy=True)
    assert (type(copied.X), type(copied.layers["counts"])) == (da.Array, da.Array)

    adata = anndata.AnnData(X, layers={"twice": 2 * X}, uns={"notes": {"by": "lab"}})
    adata.raw = adata.copy()
    adata.write_h5ad(tmp_path / "a.h5ad")
    backed = anndata.read_h5ad(tmp_path / "a.h5ad", backed="r")
    copied = gh.annotate(backed, model, copy=True)
    assert (backed.file.is_open, "gingham" in backed.obsm) == (True, False)
    backed.file.close()
    assert (copied.obsm["gingham"].shape, copied.uns["notes"]) == ((30, 4), {"by": "lab"})
    assert np.array_equal([copied.X, copied.raw.X, copied.layers["twice"] / 2], [X] * 3)


def test_a_copy_is_annotated_even_if_nothing_is_found(tmp_path):
    adata = cells_and_genes(sparse.csr_matrix(np.random.default_rng(0).poisson(1.0, (30, 20))))
    copy = gh.annotate(
        adata, gh.OverlappingCoclustering(divergence="kl", random_state=0), copy=True
    )
    copy.write_h5ad(tmp_path / "a.h5ad")
    assert (copy.obsm["gingham"].shape, list(adata.obsm), dict(adata.uns)) == ((30, 0), [], {})


@pytest.mark.parametrize(
    "options",
    [{"layer": "raw"}, {"mask_var": "absent"}, {"mask_var": [0, 1]}, {"key_added": "a/b"}],
)
def test_annotate_names_a_bad_argument(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        gh.annotate(cells_and_genes(X), **options)
