import anndata
import dask.array as da
import numpy as np
import pytest
from scipy import sparse

import gingham as gh
from tests.support.estimators import ESTIMATORS, X


def cells_and_genes(values):
    adata = anndata.AnnData(values)
    adata.var["wanted"] = np.arange(adata.n_vars) % 7 > 0
    return adata


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda each: type(each).__name__)
def test_annotations_of_every_method_survive_h5ad(estimator, tmp_path):
    adata = cells_and_genes(np.zeros_like(X))
    adata.layers["signal"], wanted = X, adata.var["wanted"].to_numpy()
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
