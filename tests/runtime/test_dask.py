"""Every engine on a cluster of separate processes, beside its local self."""

import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import CancelledError
from functools import partial

import dask.array as da
import numpy as np
import pytest
from click.testing import CliRunner
from distributed import Client

import gingham as gh
from gingham import _core
from gingham._cli import main
from gingham._runtime.call import Call
from gingham._runtime.cluster import distributing
from tests.support import endless
from tests.support.cluster import (
    BASKETS,
    BLOCKS,
    COUNTS,
    VIEWS,
    assert_same_grid,
    assert_same_result,
    assert_same_sets,
    grid,
    wait_until,
)

pytestmark = pytest.mark.slow


class MidRun:
    """A flag that acts on a busy worker, once it has seen the cluster at work a few times."""

    MOMENT = 4

    def __init__(self, client, act):
        self.client, self.act, self.n_sightings = client, act, 0

    def is_set(self):
        busy = [worker for worker, keys in self.client.processing().items() if keys]
        self.n_sightings += bool(busy)
        return bool(busy) and self.n_sightings == self.MOMENT and self.act(busy[0])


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
    "overlap in blocks": (
        fit(gh.OverlappingCoclustering, da.from_array(BLOCKS, 40), random_state=0),
        assert_same_result,
    ),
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
    with distributing(Call(cancel=flag, client=client), None) as cluster:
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
    assert here.stdout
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
