"""Overlapping co-clusters of a matrix that lies in blocks of rows, beside the local fit."""

import os
from functools import partial

import anndata
import dask.array as da
import h5py
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import gingham as gh
from gingham._cli import main
from tests.support.cluster import assert_same_result
from tests.support.simulated import make_cells

pytestmark = pytest.mark.slow
COUNTS = make_cells("kl")[0]
SPARSE = sparse.csr_array(np.where(COUNTS > 8, COUNTS, 0))
GENES = pd.DataFrame(index=[f"gene{at}" for at in range(COUNTS.shape[1])])
make = partial(gh.OverlappingCoclustering, random_state=0)


def assert_same_factors(ours, theirs):
    assert_same_result(ours, theirs, 2e-3)
    assert_allclose(ours.activities_, theirs.activities_, atol=0.01)


@pytest.mark.parametrize("chunks", [(77, 250), ((1, 0, 200, 39), -1)], ids=["grid", "uneven"])
@pytest.mark.parametrize("divergence", ["euclidean", "log-normal", "kl", "bernoulli"])
def test_chunks_change_no_co_cluster(divergence, chunks):
    X = make_cells(divergence)[0]
    X[np.random.default_rng(0).random(X.shape) < 0.02] = np.nan
    assert_same_factors(make().fit(da.from_array(X, chunks)), make().fit(X))


@pytest.mark.parametrize("wrap", [np.asarray, sparse.csr_array])
def test_a_tall_matrix_with_covariates_is_iterated_on_in_blocks(wrap):
    X, batch = make_cells("kl", shape=(900, 300))[0], np.arange(900) % 3
    X = X if wrap is np.asarray else np.where(X > 8, X, 0)
    chunked = make().fit(da.from_array(X, (200, -1)).map_blocks(wrap), covariates=batch)
    assert_same_factors(chunked, make().fit(X, covariates=batch))


def test_tall_products_may_travel_a_few_blocks_at_a_time(monkeypatch):
    monkeypatch.setattr("gingham._methods.overlap.distributed._ROWS_AT_ONCE", 50)
    assert_same_factors(make().fit(da.from_array(COUNTS, (22, -1))), make().fit(COUNTS))


def test_only_the_workers_read_the_cells(client, tmp_path):
    da.from_array(COUNTS, (100, 400)).to_zarr(tmp_path / "X")
    here = os.getpid()

    def refuse_here(block):
        assert os.getpid() != here
        return block

    X = da.from_zarr(tmp_path / "X").map_blocks(refuse_here, meta=np.empty((0, 0)))
    model = make()
    shares = model.fit_transform(X, client=client)
    assert_same_factors(model, make().fit(COUNTS))
    assert_array_equal(shares, model.transform(COUNTS))
    assert_array_equal(model.predict_activities(X, client=client), model.predict_activities(COUNTS))


def test_a_lazy_anndata_is_annotated_and_scored_by_name(client, tmp_path):
    local = anndata.AnnData(SPARSE, var=GENES)
    local.write_h5ad(tmp_path / "a.h5ad")
    with h5py.File(tmp_path / "a.h5ad") as file:
        X = anndata.experimental.read_elem_lazy(file["X"], (100, len(GENES)))
    lazy, model = anndata.AnnData(X, var=GENES), make()
    gh.annotate(local)
    gh.annotate(lazy, model, client=client)
    assert isinstance(lazy.X, da.Array)
    assert_array_equal(lazy.obsm["gingham"], local.obsm["gingham"])
    some = np.arange(len(GENES))[:10:-1]
    with pytest.warns(gh.DataWarning, match="lacks 11 of"):
        ours, theirs = (model.predict_activities(adata[:, some].copy()) for adata in (lazy, local))
    assert_array_equal(ours, theirs)


def test_bad_blocks_are_refused():
    X = COUNTS.copy()
    X[200, 7] = -1
    with pytest.raises(ValueError, match=r"row 200.*column 7"):
        make(divergence="kl").fit(da.from_array(X, 60))
    with pytest.raises(ValueError, match=r"never gathered; give X\.compute\(\)"):
        make(overlap="replace").fit(da.from_array(X, 60))
    with pytest.raises(ValueError, match="another scale"):
        make().fit(da.from_array(np.log1p(COUNTS), 60)).transform(da.from_array(COUNTS, 60))


@pytest.fixture
def run(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    words = ["--scheduler", client.scheduler.address]
    return lambda line: CliRunner().invoke(main, line.split() + words, catch_exceptions=False)


SAVERS = {
    "a.h5ad": lambda path: anndata.AnnData(SPARSE, var=GENES).write_h5ad(path),
    "dense.h5ad": lambda path: anndata.AnnData(COUNTS, var=GENES).write_h5ad(path),
    "a.zarr": lambda path: anndata.AnnData(SPARSE, var=GENES).write_zarr(path),
    "plain.zarr": lambda path: da.from_array(COUNTS).to_zarr(path),
}


@pytest.mark.filterwarnings("ignore:Writing zarr v2")
@pytest.mark.parametrize("name", SAVERS)
def test_the_command_leaves_the_reading_to_the_workers(run, name, tmp_path, monkeypatch):
    SAVERS[name](tmp_path / name)
    expected = make().fit(gh.read(name))
    monkeypatch.setattr("gingham._cli.job.read_file", None)
    monkeypatch.setattr("gingham._report.shown._N_ROWS", 50)
    pd.DataFrame({"kind": ["odd", "even"] * 120}).rename_axis("cell").to_csv("traits.csv")
    assert (
        "for the workers to read" in run(f"overlap {name} --annotations traits.csv --out o").stderr
    )
    found = gh.load("o/result.json")
    assert_array_equal(found.rows, expected.rows_)
    assert found.matrix_hash == expected.result_.matrix_hash
    assert "in the pictures" in (tmp_path / "o" / "report.html").read_text()


def test_the_command_says_why_it_reads_the_whole_file(run):
    anndata.AnnData(SPARSE.tocsc()).write_h5ad("columns.h5ad")
    assert "since its values are not stored row by row" in run("overlap columns.h5ad").stderr
    anndata.AnnData(SPARSE).write_h5ad("rows.h5ad")
    assert "since --log needs it here" in run("overlap rows.h5ad --log").stderr
    assert "for the workers to read" in run("bregman rows.h5ad --n-init 1 --max-iter 3").stderr
