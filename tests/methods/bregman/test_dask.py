"""Bregman co-clustering of a matrix that lies in blocks, beside the local fit."""

import os
import pickle
import sys
from functools import partial

import anndata
import dask
import dask.array as da
import h5py
import numpy as np
import pandas as pd
import pytest
from distributed import Client
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import gingham as gh
from gingham import _core
from gingham._runtime import rounds
from tests.support.cluster import (
    COUNTS,
    assert_same_grid,
    grid,
    start_cluster,
)
from tests.support.grids import MODELS

pytestmark = pytest.mark.slow


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("divergence", "basis"), MODELS)
@settings(max_examples=4)
@given(
    chunks=st.tuples(st.integers(25, 120), st.integers(20, 50)),
    layout=st.sampled_from(["holes", "sparse", "dense"]),
    init=st.sampled_from(["random", "auto"]),
    temperature=st.sampled_from(["auto", 0]),
)
def test_chunks_change_no_grid(divergence, basis, chunks, layout, init, temperature):
    X = np.where(COUNTS > 3, COUNTS, 0) if layout == "sparse" else COUNTS.copy()
    X = {"itakura-saito": X + 1, "bernoulli": X / (X + 2)}.get(divergence, X)
    if layout == "holes":
        X[np.random.default_rng(0).random(X.shape) < 0.1] = np.nan
    wrap = sparse.csr_array if layout == "sparse" else np.asarray
    options = {"divergence": divergence, "basis": basis, "init": init, "temperature": temperature}
    model = partial(grid, max_iter=6, **options)
    chunked = da.from_array(X, chunks).map_blocks(wrap)
    assert_same_grid(model().fit(chunked), model().fit(wrap(X)))


@pytest.mark.parametrize("chunks", [(7, 50), ((1, 0, 100, 19), (10, 40))], ids=["many", "uneven"])
def test_a_cluster_fits_the_local_grid(client, chunks):
    model = partial(grid, n_init=1, init="random", basis=5, temperature=0)
    assert_same_grid(model().fit(da.from_array(COUNTS, chunks), client=client), model().fit(COUNTS))


def test_an_empty_cluster_is_reseeded_as_it_is_here():
    start = np.arange(120) % 2, np.arange(50) % 3
    model = partial(grid, init=start, basis=6, temperature=0)
    chunked = model().fit(da.from_array(COUNTS, 40))
    assert_same_grid(chunked, model().fit(COUNTS))
    assert set(chunked.row_labels_) == {0, 1, 2}


def test_what_a_block_holds_can_be_spilled_or_moved(monkeypatch):
    answer, sizes = _core.answer_bregman, []

    def answer_after_pickling(cells, divergence, held, *rest):
        sizes.append((sys.getsizeof(held), len(pickled := pickle.dumps(held))))
        return answer(cells, divergence, pickle.loads(pickled), *rest)

    monkeypatch.setattr(_core, "answer_bregman", answer_after_pickling)
    assert_same_grid(grid(basis=6).fit(da.from_array(COUNTS, 60)), grid(basis=6).fit(COUNTS))
    reported, pickled = max(sizes)
    assert reported == pytest.approx(pickled, rel=0.2)


def test_tasks_stay_apart_where_dask_takes_them_as_pure(client):
    with dask.config.set(delayed_pure=True):
        chunked = grid(n_init=1).fit(da.from_array(COUNTS, 60), client=client)
    assert_same_grid(chunked, grid(n_init=1).fit(COUNTS))


def test_a_frame_is_sent_in_blocks_and_keeps_its_names(client):
    X = pd.DataFrame(COUNTS).rename(index="r{}".format, columns="c{}".format)
    chunked = grid().fit(X, client=client)
    assert_same_grid(chunked, grid().fit(X))
    assert chunked.result_.row_names.equals(X.index)


def test_zarr_is_read_by_the_workers_of_the_default_client(client, tmp_path):
    da.from_array(COUNTS.astype(np.float32), (50, 20)).to_zarr(tmp_path / "X")
    here = os.getpid()

    def refuse_here(block):
        assert os.getpid() != here
        return block

    X = da.from_zarr(tmp_path / "X").map_blocks(refuse_here, meta=np.empty((0, 0), np.float32))
    with Client(client.scheduler.address):
        chunked = grid().fit(X)
        shares, score = chunked.transform(X), chunked.score(X)
    local = grid().fit(COUNTS.astype(np.float32))
    assert_same_grid(chunked, local)
    assert_allclose(shares, local.transform(COUNTS.astype(np.float32)), atol=1e-8)
    assert score == pytest.approx(local.score(COUNTS.astype(np.float32)))


def test_a_backed_anndata_is_annotated_without_loading_it(client, tmp_path):
    local = anndata.AnnData(sparse.csr_matrix(np.where(COUNTS > 3, COUNTS, 0)))
    local.write_h5ad(tmp_path / "a.h5ad")
    with h5py.File(tmp_path / "a.h5ad") as file:
        lazy = anndata.AnnData(anndata.experimental.read_elem_lazy(file["X"], (50, 50)))
    model, genes = grid(divergence="kl", init="random"), np.arange(50) > 4
    gh.annotate(local, model, mask_var=genes)
    gh.annotate(lazy, model, mask_var=genes, client=client)
    assert isinstance(lazy.X, da.Array)
    assert_array_equal(lazy.obsm["gingham"], local.obsm["gingham"])
    assert_array_equal(lazy.varm["gingham_sign"], local.varm["gingham_sign"])


@pytest.mark.parametrize(
    ("value", "message"), [(-1, r"row 100.*column 7"), (np.inf, "row 100, column 7 is inf")]
)
def test_a_bad_cell_is_named_by_its_place_in_the_whole(client, value, message):
    X = COUNTS.copy()
    X[100, 7] = value
    with pytest.raises(ValueError, match=message):
        grid(divergence="kl").fit(da.from_array(X, 40), client=client)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (da.ones(5), "two dimensions"),
        (da.ones((0, 5)), "empty"),
        (da.ones((9, 5))[da.arange(9) > 2], "compute_chunk_sizes"),
        (da.full((9, 5), np.nan, chunks=4), "missing"),
    ],
)
def test_an_unusable_dask_array_is_refused(X, message):
    with pytest.raises(ValueError, match=message):
        grid().fit(X)


def test_the_memory_of_every_worker_counts(monkeypatch):
    """By default the scheduler lists five."""
    rooms, count_resident = [], rounds._count_resident
    monkeypatch.setattr(
        rounds,
        "_count_resident",
        lambda host, block, room: rooms.append(room) or count_resident(host, block, room),
    )
    with (
        start_cluster(7, processes=False, memory_limit="1TB") as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        cluster.scheduler.workers.values()[-1].memory_limit = 10**11
        grid(init="random").fit(da.from_array(COUNTS, (20, 50)), client=client)
    assert 0 < max(rooms) < 10**11
