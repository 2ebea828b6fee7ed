"""A local Dask cluster, inputs for it, and comparisons of its results with local ones."""

import time
from contextlib import contextmanager
from functools import partial

import dask
import numpy as np
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal

import gingham as gh

BASKETS = np.random.default_rng(0).random((2000, 50)) < 0.4
BLOCKS = gh.datasets.make_overlapping_blocks((100, 200), 2, random_state=0)[0]
VIEWS = gh.datasets.make_views(150, 3, [2, 3], random_state=0)[0]


def make_counts(shape=(120, 50), seed=0):
    """Jittered, since rounding would decide between rows that tie."""
    rng = np.random.default_rng(seed)
    rows, columns = rng.integers(3, size=shape[0]), rng.integers(4, size=shape[1])
    return rng.poisson(rng.gamma(2, 1, (3, 4))[rows][:, columns]) * rng.uniform(1, 2, shape)


COUNTS = make_counts()
grid = partial(gh.BregmanCoclustering, 3, 4, n_init=2, random_state=0)


def wait_until(condition):
    for _ in range(600):
        if condition():
            return
        time.sleep(0.05)
    raise AssertionError("it never happened")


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


def start_cluster(n_workers, **options):
    # Even without a dashboard, the scheduler takes a port for HTTP.
    http = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    return LocalCluster(
        n_workers=n_workers, threads_per_worker=1, scheduler_kwargs=http, silence_logs=50, **options
    )


@contextmanager
def start_client():
    with (
        # Or the cluster would give up on a worker that is restarting after a later kill.
        dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"}),
        start_cluster(2, host="127.0.0.1") as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def wait_until_idle(client):
    count_tasks = partial(client.run, lambda dask_worker: len(dask_worker.state.tasks))
    wait_until(lambda: list(count_tasks(on_error="ignore").values()) == [0, 0])
