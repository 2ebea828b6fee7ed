"""Every engine on a cluster of separate processes, beside its local self."""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import CancelledError
from functools import partial

import anndata
import dask
import dask.array as da
import h5py
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from distributed import Client, LocalCluster
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import gingham as gh
from gingham import _core
from gingham._cli import main
from gingham._dask import rounds
from gingham._engine import Call
from tests.support import endless
from tests.support.endless import ALL_CLOSED

BASKETS = np.random.default_rng(0).random((2000, 50)) < 0.4
BLOCKS = gh.datasets.make_overlapping_blocks((100, 200), 2, random_state=0)[0]
VIEWS = gh.datasets.make_views(150, 3, [2, 3], random_state=0)[0]


def make_counts(shape=(120, 50), seed=0):
    """Jittered, since rounding would decide between rows that tie."""
    chance = np.random.default_rng(seed)
    rows, columns = chance.integers(3, size=shape[0]), chance.integers(4, size=shape[1])
    return chance.poisson(chance.gamma(2, 1, (3, 4))[rows][:, columns]) * chance.uniform(
        1, 2, shape
    )


COUNTS = make_counts()
grid = partial(gh.BregmanCoclustering, 3, 4, n_init=2, random_state=0)


@pytest.fixture(scope="module")
def running_client():
    # Even without a dashboard, the scheduler takes a port for HTTP.
    http = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    options = {"threads_per_worker": 1, "scheduler_kwargs": http, "silence_logs": 50}
    with (
        # Or the cluster would give up on a worker that is restarting after a later kill.
        dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"}),
        LocalCluster(n_workers=2, host="127.0.0.1", **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def client(running_client):
    """However a call ends, it leaves no task running and nothing in the workers' memory."""
    yield running_client
    count_tasks = partial(running_client.run, lambda dask_worker: len(dask_worker.state.tasks))
    wait_until(lambda: list(count_tasks(on_error="ignore").values()) == [0, 0])


def wait_until(condition):
    for _ in range(600):
        if condition():
            return
        time.sleep(0.05)
    raise AssertionError("it never happened")


class MidRun:
    """A flag that acts on a busy worker, once it has seen the cluster at work a few times."""

    MOMENT = 4

    def __init__(self, client, act):
        self.client, self.act, self.n_sightings = client, act, 0

    def is_set(self):
        busy = [worker for worker, keys in self.client.processing().items() if keys]
        self.n_sightings += bool(busy)
        return bool(busy) and self.n_sightings == self.MOMENT and self.act(busy[0])


def assert_same_sets(ours, theirs):
    assert len(theirs)
    for part in ("indptr", "indices", "supports"):
        assert_array_equal(getattr(ours, part), getattr(theirs, part))


def assert_same_result(ours, theirs, tolerance=0.0):
    ours, theirs = ours.result_, theirs.result_
    assert (len(ours) > 0, ours.matrix_hash) == (True, theirs.matrix_hash)
    assert_array_equal(ours.rows, theirs.rows)
    assert_array_equal(ours.columns, theirs.columns)
    assert_allclose(ours.scores, theirs.scores, rtol=tolerance)
    assert ours.traces.keys() == theirs.traces.keys()
    for name, trace in ours.traces.items():
        assert_allclose(trace, theirs.traces[name], rtol=tolerance)


def assert_same_grid(ours, theirs):
    assert_same_result(ours, theirs, 1e-7)
    assert_allclose(ours.row_membership_, theirs.row_membership_, atol=1e-8)
    assert_allclose(ours.column_membership_, theirs.column_membership_, atol=1e-8)
    assert_allclose(ours.reconstruct(), theirs.reconstruct(), atol=1e-7)


MODELS = [(name, basis) for name in ("euclidean", "kl") for basis in range(1, 7)]
MODELS += [("itakura-saito", 2), ("bernoulli", 2)]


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
    spread = da.from_array(X, chunks).map_blocks(wrap)
    assert_same_grid(model().fit(spread), model().fit(wrap(X)))


@pytest.mark.parametrize("chunks", [(7, 50), ((1, 0, 100, 19), (10, 40))], ids=["many", "uneven"])
def test_a_cluster_fits_the_local_grid(client, chunks):
    model = partial(grid, n_init=1, init="random", basis=5, temperature=0)
    assert_same_grid(model().fit(da.from_array(COUNTS, chunks), client=client), model().fit(COUNTS))


def test_an_empty_cluster_is_reseeded_as_it_is_here():
    start = np.arange(120) % 2, np.arange(50) % 3
    model = partial(grid, init=start, basis=6, temperature=0)
    spread = model().fit(da.from_array(COUNTS, 40))
    assert_same_grid(spread, model().fit(COUNTS))
    assert set(spread.row_labels_) == {0, 1, 2}


def test_what_a_block_holds_can_be_spilled_or_moved(monkeypatch):
    answer, sizes = _core.answer_bregman, []

    def answer_from_afar(cells, divergence, held, *rest):
        sizes.append((sys.getsizeof(held), len(pickled := pickle.dumps(held))))
        return answer(cells, divergence, pickle.loads(pickled), *rest)

    monkeypatch.setattr(_core, "answer_bregman", answer_from_afar)
    assert_same_grid(grid(basis=6).fit(da.from_array(COUNTS, 60)), grid(basis=6).fit(COUNTS))
    reported, pickled = max(sizes)
    assert reported == pytest.approx(pickled, rel=0.2)


def test_tasks_stay_apart_where_dask_takes_them_as_pure(client):
    with dask.config.set(delayed_pure=True):
        spread = grid(n_init=1).fit(da.from_array(COUNTS, 60), client=client)
    assert_same_grid(spread, grid(n_init=1).fit(COUNTS))


def test_a_frame_is_sent_in_blocks_and_keeps_its_names(client):
    X = pd.DataFrame(COUNTS).rename(index="r{}".format, columns="c{}".format)
    spread = grid().fit(X, client=client)
    assert_same_grid(spread, grid().fit(X))
    assert spread.result_.row_names.equals(X.index)


def test_zarr_is_read_by_the_workers_of_the_default_client(client, tmp_path):
    da.from_array(COUNTS.astype(np.float32), (50, 20)).to_zarr(tmp_path / "X")
    here = os.getpid()

    def refuse_here(block):
        assert os.getpid() != here
        return block

    X = da.from_zarr(tmp_path / "X").map_blocks(refuse_here, meta=np.empty((0, 0), np.float32))
    with Client(client.scheduler.address):
        spread = grid().fit(X)
        shares, score = spread.transform(X), spread.score(X)
    local = grid().fit(COUNTS.astype(np.float32))
    assert_same_grid(spread, local)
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


def test_other_methods_gather_a_dask_array():
    X = da.from_array(BASKETS[:200, :12], 50).map_blocks(sparse.csr_array)
    assert_same_sets(gh.closed_itemsets(X, 5), gh.closed_itemsets(BASKETS[:200, :12], 5))


@pytest.mark.parametrize("mine", [gh.closed_itemsets, gh.maximal_itemsets])
@pytest.mark.parametrize(
    ("X", "support"),
    [(BASKETS, 30), (BASKETS[:30].T[:, :22], 2), (BASKETS.T[:18], 1), (np.ones((3, 3)), 1)],
    ids=["long", "short", "wide", "only the root"],
)
def test_sets_come_in_the_local_order(client, mine, X, support):
    assert_same_sets(mine(X, support, 2, client=client), mine(X, support, 2))


def test_counts_batches_and_limits_are_the_local_ones(client):
    count = gh.count_closed_itemsets
    assert count(BASKETS, 30, max_size=4, client=client) == count(BASKETS, 30, max_size=4)
    batches = partial(gh.iter_closed_itemsets, BASKETS, 40, batch_size=70_000)
    for ours, theirs in zip(batches(client=client), batches(), strict=True):
        assert_same_sets(ours, theirs)
    assert len(gh.closed_itemsets(BASKETS, 2000, client=client)) == 0
    assert len(next(gh.iter_closed_itemsets(ALL_CLOSED, 1, batch_size=5, client=client))) == 5
    with pytest.raises(gh.LimitError, match="max_bytes"):
        gh.closed_itemsets(ALL_CLOSED, 1, max_bytes=10**6, client=client)


def test_workers_write_the_local_parquet(client, tmp_path):
    n_sets = gh.write_closed_itemsets(BASKETS, tmp_path / "there", 40, client=client)
    assert n_sets == gh.write_closed_itemsets(BASKETS, tmp_path / "here", 40)
    there, here = (pd.read_parquet(tmp_path / name) for name in ("there", "here"))
    assert_array_equal(there["count"], here["count"])
    assert_array_equal(np.concatenate(there["itemsets"]), np.concatenate(here["itemsets"]))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["here", "there"]


partition = partial(gh.FeaturePartitionMixture, n_chains=3, random_state=0)
SEARCHES = {
    "itemsets": (gh.ItemsetBiclustering, BLOCKS),
    "overlap": (partial(gh.OverlappingCoclustering, n_init=3, random_state=0), BLOCKS),
    "partition": (partition, VIEWS),
    "pooled": (partial(partition, covariance_type="pooled"), VIEWS),
}


@pytest.mark.parametrize("name", SEARCHES)
def test_a_search_gives_exactly_the_local_result(client, name, capsys):
    make, X = SEARCHES[name]
    assert_same_result(make(verbose=1).fit(X, client=client), make().fit(X))
    assert "100%" in capsys.readouterr().err


def fit(make, X, **options):
    return lambda **more: make(**options).fit(X, **more)


KILLED = {
    "itemsets": (partial(gh.closed_itemsets, BASKETS, 22), assert_same_sets),
    "bregman": (fit(grid, da.from_array(COUNTS, 40)), assert_same_grid),
    "partition": (fit(*SEARCHES["partition"], n_chains=16), assert_same_result),
    "overlap": (fit(*SEARCHES["overlap"], n_init=4), assert_same_result),
}


@pytest.mark.parametrize("name", KILLED)
def test_a_killed_worker_changes_nothing(client, name):
    run, assert_same = KILLED[name]
    pids = client.run(os.getpid)
    kill = getattr(signal, "SIGKILL", signal.SIGTERM)
    flag, expected = MidRun(client, lambda worker: os.kill(pids[worker], kill)), run()

    def is_killed_in_a_run():
        assert_same(run(client=client, cancel=flag), expected)
        return flag.n_sightings >= flag.MOMENT

    wait_until(is_killed_in_a_run)  # On a fast machine, one run can end too soon.
    wait_until(lambda: len(client.nthreads().keys() - pids.keys()) == 1)


def test_cancelling_does_not_wait_for_a_lost_result(client, tmp_path):
    def end_only_the_first_time(_):
        while (tmp_path / "ran").exists() and not (tmp_path / "released").exists():
            time.sleep(0.05)
        (tmp_path / "ran").touch()

    flag, pids = threading.Event(), client.run(os.getpid)
    # Without this, a failure would be a hang.
    (release := threading.Timer(30, (tmp_path / "released").touch)).start()
    with Call(cancel=flag, client=client).spreading(None) as cluster:
        task = cluster.submit(end_only_the_first_time, cluster.keep(0))
        wait_until(lambda: not cluster._finished.empty())
        (worker,) = client.who_has([task])[task.key]
        os.kill(pids[worker], getattr(signal, "SIGKILL", signal.SIGTERM))
        threading.Timer(0.5, flag.set).start()
        with pytest.raises(CancelledError):
            cluster.wait_for_any()
    assert not (tmp_path / "released").exists()
    release.cancel()
    (tmp_path / "released").touch()
    wait_until(lambda: len(client.nthreads().keys() - pids.keys()) == 1)


def test_the_memory_of_every_worker_counts(monkeypatch):
    """By default the scheduler lists five."""
    rooms, count_resident = [], rounds._count_resident
    monkeypatch.setattr(
        rounds,
        "_count_resident",
        lambda host, block, room: rooms.append(room) or count_resident(host, block, room),
    )
    http = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    options = {"threads_per_worker": 1, "scheduler_kwargs": http, "silence_logs": 50}
    with (
        LocalCluster(n_workers=7, processes=False, memory_limit="1TB", **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        cluster.scheduler.workers.values()[-1].memory_limit = 10**11
        grid(init="random").fit(da.from_array(COUNTS, (20, 50)), client=client)
    assert 0 < max(rooms) < 10**11


UNENDING = ["count", "itemsets", "bregman", "narrow", "pooled", "overlap"]


@pytest.mark.parametrize("name", UNENDING)
def test_cancelling_frees_the_workers(client, name):
    with pytest.raises(CancelledError):
        endless.SEARCHES[name](client=client, cancel=MidRun(client, bool))


@pytest.mark.filterwarnings("ignore:(most features|found no)")
@pytest.mark.parametrize("name", UNENDING)
def test_max_time_ends_a_search_on_a_cluster(client, name):
    with pytest.warns(UserWarning, match="cut short by max_time=0.3"):
        assert endless.SEARCHES[name](max_time=0.3, client=client) is not None


def test_a_task_takes_one_thread_whatever_n_jobs_says(client):
    def record_threads():
        from gingham import _core

        make, _core.asked = _core.Runner, set()
        _core.Runner = lambda n, *given, **more: _core.asked.add(n) or make(n, *given, **more)

    client.run(record_threads)
    gh.count_closed_itemsets(BASKETS, 30, n_jobs=8, client=client)
    grid(n_jobs=8, n_init=1, init="random", temperature=0).fit(COUNTS, client=client)
    for make, X in SEARCHES.values():
        make(n_jobs=8).fit(X, client=client)
    assert list(client.run(lambda: sys.modules["gingham._core"].asked).values()) == [{1}, {1}]


@pytest.mark.parametrize("command", ["mine", "itemsets", "bregman", "overlap", "partition"])
def test_the_command_line_prints_the_same_with_a_scheduler(client, command, tmp_path):
    X = {"mine": BASKETS[:200, :12], "bregman": COUNTS, "partition": VIEWS}.get(command, BLOCKS)
    np.save(tmp_path / "X.npy", X)
    words = [
        command,
        str(tmp_path / "X.npy"),
        *["-k", "3", "--n-init", "1", "--temperature", "0"] * (command == "bregman"),
    ]
    here, there = (
        CliRunner().invoke(main, [*words, *more], catch_exceptions=False)
        for more in ([], ["--scheduler", client.scheduler.address])
    )
    assert (there.exit_code, there.stdout) == (0, here.stdout)
    assert "Connected to 2 workers with 2 threads" in there.stderr


@pytest.mark.parametrize("address", ["127.0.0.1:port", "127.0.0.1", "tpc://127.0.0.1:8786", ""])
def test_a_malformed_address_is_explained(address, write):
    ended = CliRunner().invoke(main, ["mine", str(write("1 2\n", "a.dat")), "--scheduler", address])
    assert (ended.exit_code, "tcp://HOST:PORT" in ended.stderr) == (1, True)


def test_only_a_running_client_is_taken(client):
    with pytest.raises(TypeError, match="client must be"):
        gh.closed_itemsets(BASKETS, 30, client=client.scheduler.address)
    closed = Client(client.scheduler.address, set_as_default=False)
    closed.close()
    with pytest.raises(ValueError, match="must be running"):
        gh.closed_itemsets(BASKETS, 30, client=closed)


def test_without_dask_nothing_changes():
    script = """
import sys
sys.modules["dask"] = sys.modules["distributed"] = None
import gingham as gh
from gingham._cli import main
print(gh.BregmanCoclustering(2, 2).fit([[1, 2], [5, 9]]).n_row_clusters_)
gh.closed_itemsets([[1]], 1, client=object())
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (ended.stdout, "gingham[dask]" in ended.stderr) == ("2\n", True)
