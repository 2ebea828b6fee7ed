"""The mechanism that runs every engine: progress, thread counts and kernels."""

import threading

import numpy as np
import pytest

import gingham as gh
from gingham import _core
from gingham._runtime.cells import to_pattern
from gingham._util.threads import count_threads
from tests.support.endless import ALL_CLOSED


class StopError(Exception):
    pass


def test_the_progress_hook_runs_on_the_calling_thread_and_can_stop_the_engine():
    calls = []

    def hook(done):
        calls.append((threading.current_thread(), done))
        if len(calls) == 3:
            raise StopError

    with pytest.raises(StopError):
        _core.Miner(1, 1).count(to_pattern(ALL_CLOSED), _core.Runner(2, on_progress=hook))
    threads, shares = zip(*calls, strict=True)
    assert set(threads) == {threading.current_thread()}
    assert 0 <= shares[0] <= shares[1] <= shares[2] <= 1


def test_verbose_draws_a_bar_on_stderr(capsys):
    gh.count_closed_itemsets([[1]], 1, verbose=1)
    shown = capsys.readouterr()
    assert (shown.out, "100%" in shown.err) == ("", True)


def test_only_the_default_thread_count_obeys_omp_num_threads(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    counts = [count_threads(n_jobs) for n_jobs in (None, 3, -1, -1000)]
    assert counts == [1, 3, _core.available_cpus(), 1]


def test_an_unknown_instruction_set_is_refused(monkeypatch):
    monkeypatch.setenv("GINGHAM_SIMD", "abacus")
    with pytest.raises(ValueError, match="abacus"):
        gh.count_closed_itemsets([[1]], 1)


@pytest.mark.parametrize(("indptr", "indices"), [([0, 1], [5]), ([0, 3], [0]), ([0, 2], [1, 0])])
def test_the_extension_checks_index_arrays_itself(indptr, indices):
    with pytest.raises(ValueError, match=r"\w+"):
        _core.BinaryMatrix(2, np.array(indptr, np.uintp), np.array(indices, np.uint32))
