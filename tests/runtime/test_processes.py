"""Every engine beside threads, in children, and when told to stop."""

import json
import pickle
import subprocess
import sys
import sysconfig
import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_equal

import gingham as gh
from tests.support.endless import ALL_CLOSED, SEARCHES
from tests.support.engines import ENGINES
from tests.support.programs import run_module

pytestmark = pytest.mark.filterwarnings("ignore:(most features are skewed|found no)")
needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs fork, rlimits and affinity")


def run_trial(*words):
    ended = run_module("child", *words)
    assert ended.returncode == 0, ended.stderr
    return json.loads(ended.stdout)


def test_eight_threads_of_mixed_fits_get_the_serial_results():
    jobs = [(engine, engine.make_input()) for engine in ENGINES.values()]
    serial = [engine.run(X) for engine, X in jobs]
    with ThreadPoolExecutor(8) as pool:
        together = [pool.submit(engine.run, X) for engine, X in 2 * jobs]
    assert_equal([future.result() for future in together], 2 * serial)


class Watched(threading.Event):
    """Knows when its search has been under way for a while."""

    def __init__(self):
        super().__init__()
        self.looks = threading.Semaphore(0)

    def is_set(self):
        self.looks.release()
        return super().is_set()


@pytest.mark.slow
def test_another_thread_runs_beside_every_engine_and_cancels_it():
    flags = {name: Watched() for name in SEARCHES}
    with ThreadPoolExecutor(len(flags)) as pool:
        running = [pool.submit(SEARCHES[name], cancel=flag) for name, flag in flags.items()]
        try:
            assert all(flag.looks.acquire(timeout=60) for flag in [*flags.values()] * 12)
            assert gh.count_closed_itemsets(ALL_CLOSED[:4, :4], 1) == 14
            assert not any(future.done() for future in running)
        finally:
            for flag in flags.values():
                flag.set()
    assert {type(future.exception()) for future in running} == {CancelledError}


def test_a_cancelled_fit_leaves_the_estimator_as_it_was():
    model, flag = gh.BregmanCoclustering(2, 2).fit(np.arange(20).reshape(4, 5)), threading.Event()
    earlier = model.result_
    flag.set()
    with pytest.raises(CancelledError):
        model.fit(ALL_CLOSED, cancel=flag)
    assert (model.result_, model.n_features_in_) == (earlier, 5)
    with pytest.raises(TypeError, match=r"threading\.Event"):
        model.fit(ALL_CLOSED, cancel=True)


@pytest.mark.parametrize("max_time", [0, 0.2])
@pytest.mark.parametrize("name", SEARCHES)
def test_max_time_gives_the_best_so_far(name, max_time):
    with pytest.warns(UserWarning, match=f"cut short by max_time={max_time}") as caught:
        found = SEARCHES[name](max_time=max_time)
    assert len([warning for warning in caught if "max_time" in str(warning.message)]) == 1
    if name == "count":
        assert 0 < found < 2**60 - 2
    elif isinstance(found, gh.Rules):
        assert (found.supports <= found.antecedent_supports).all()
    elif isinstance(found, gh.Itemsets):
        assert len(found) > 0
        assert all(len(found.rows(at)) == found.supports[at] for at in range(min(len(found), 9)))
    else:
        model = found.best_estimator if name == "selection" else found
        place = model.predict_proba if name == "mixture" else model.transform
        assert np.isfinite(place(np.ones((1, model.n_features_in_)))).all()


@pytest.mark.parametrize("name", ["itemsets", "bregman", "overlap", "mixture", "narrow", "pooled"])
def test_an_estimator_and_its_result_pickle(name):
    engine = ENGINES[name]
    fitted = engine.fit(X := engine.make_input())
    assert_equal(engine.use(pickle.loads(pickle.dumps(fitted)), X), engine.use(fitted, X))


def test_itemsets_pickle():
    engine = ENGINES["tolerant"]
    for sets in (engine.fit(engine.make_input()), gh.closed_itemsets(ALL_CLOSED[:4, :4], 1)):
        assert_equal(engine.use(pickle.loads(pickle.dumps(sets)), None), engine.use(sets, None))


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="Python has a GIL")
def test_importing_leaves_the_gil_off():
    script = "import sys; from gingham import *; print(sys._is_gil_enabled())"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


@pytest.mark.slow
@needs_linux
def test_ctrl_c_stops_every_engine_and_the_next_call_works():
    assert run_trial("interrupt") == dict.fromkeys(SEARCHES, 14)


@pytest.mark.slow
@needs_linux
def test_children_fit_after_their_parent_and_threads_follow_affinity():
    agrees = {"fork": True, "spawn": True, "joblib": True}
    assert run_trial("fit_in_children") == {"agrees": agrees, "threads on one CPU": 1}


@pytest.mark.slow
@needs_linux
def test_an_enormous_request_is_refused_under_a_cap():
    endings = run_trial("request_too_much")
    assert set(endings.values()) == {"refused"}, endings


@pytest.mark.slow
@needs_linux
def test_chess_at_support_1_is_refused_under_a_cap(data):
    assert run_trial("request_too_much", next(data.rglob("chess.dat.gz"))) == {"file": "refused"}


@pytest.mark.slow
@needs_linux
def test_a_thousand_fits_leak_nothing():
    n_bytes, n_objects, n_threads = run_trial("repeat")
    # One copy of the input from each fit would be 12.8 MB.
    assert n_bytes < 2_000_000
    assert n_objects < 200
    assert n_threads == 0
