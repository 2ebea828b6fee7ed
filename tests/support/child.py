"""Trials that need a process of their own: ``python -m tests.support.child TRIAL``.

Each prints JSON.
"""

import gc
import json
import multiprocessing
import os
import resource
import signal
import sys
import threading
import warnings
from functools import partial
from itertools import cycle, islice

import numpy as np
import psutil
from scipy import sparse

import gingham as gh
from gingham._util.threads import count_threads
from tests.support.endless import ALL_CLOSED, SEARCHES
from tests.support.engines import ENGINES


def run_engines(names):
    warnings.simplefilter("ignore")
    return [[np.asarray(part).tolist() for part in run(ENGINES[name])] for name in names]


def run(engine):
    return engine.run(engine.make_input())


def interrupt():
    """The next call's answer, for each search that Ctrl-C has stopped."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    answers = {}
    for name, search in SEARCHES.items():
        try:
            threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
            search()
        except KeyboardInterrupt:
            answers[name] = gh.count_closed_itemsets(ALL_CLOSED[:4, :4], 1)
    return answers


def fit_in_children():
    """Whether each kind of child gets what its parent got before."""
    import joblib

    expected, agrees = run_engines(ENGINES), {}
    for method in ("fork", "spawn"):
        with multiprocessing.get_context(method).Pool(1) as pool:
            agrees[method] = pool.apply(run_engines, ([*ENGINES],)) == expected
    # Each half waits for an import, so one process takes all.
    (theirs,) = joblib.Parallel(2)([joblib.delayed(run_engines)([*ENGINES])])
    agrees["joblib"] = theirs == expected
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    return {"agrees": agrees, "threads on one CPU": count_threads(None)}


def request_too_much():
    """How each request ends under a cap of 4 GB."""
    resource.setrlimit(resource.RLIMIT_AS, (4 * 10**9, 4 * 10**9))
    million, spots = 10**6, np.arange(10**6)
    huge = sparse.csr_array((spots % 7 + 1.0, (spots, spots)))
    tall = np.random.default_rng(0).normal(size=(million, 2))
    # Its sets are so long that they fill the memory at once.
    full = 1 - np.eye(1000)
    requests = {
        "closed": partial(gh.closed_itemsets, full, 1),
        "closed, no limit": partial(gh.closed_itemsets, full, 1, max_bytes=None),
        "itemsets": partial(
            gh.ItemsetBiclustering(binarize=None, min_support=1, min_size=1).fit, full
        ),
        "itemsets, sparse": partial(gh.ItemsetBiclustering(normalize="both").fit, huge),
        "bregman": partial(gh.BregmanCoclustering(million, 2).fit, tall),
        "bregman, sparse": partial(gh.BregmanCoclustering(1000, 1000).fit, huge),
        "overlap, sparse": partial(gh.OverlappingCoclustering(overlap="replace").fit, huge),
        "mixture": partial(gh.GaussianMixture(million).fit, tall),
        "mixture, wide": partial(gh.GaussianMixture(1, covariance_type="full").fit, tall.T),
        "partition": partial(gh.FeaturePartitionMixture(search="exact").fit, ALL_CLOSED),
        "preprocess": partial(gh.preprocess, huge, standardize=True),
    }
    for path in sys.argv[2:]:
        requests = {"file": partial(gh.closed_itemsets, gh.read(path), 1)}
    endings = {}
    for name, request in requests.items():
        try:
            request()
            endings[name] = "a result"
        except (gh.LimitError, MemoryError):
            endings[name] = "refused"
    return endings


def repeat():
    """What a thousand fits add, once every cache is full."""
    process, X = psutil.Process(), np.random.default_rng(0).poisson(2.0, (200, 8)) * 1.0
    options = {"random_state": 0, "n_jobs": 2}
    models = [
        gh.ItemsetBiclustering(threshold=1, min_support=3, min_size=2, n_jobs=2),
        gh.BregmanCoclustering(2, 2, n_init=2, **options),
        gh.OverlappingCoclustering(1, pattern="constant", **options),
        gh.GaussianMixture(2, covariance_type="diag", n_init=2, **options),
        gh.FeaturePartitionMixture(
            covariance_type="pooled", max_components=2, n_steps=2, **options
        ),
    ]

    def measure_after(n_fits):
        for model in islice(cycle(models), n_fits):
            model.fit(X)
        sys._clear_type_cache()  # It keeps thousands of attributes' names.
        gc.collect()
        return np.array(
            [process.memory_info().rss, sys.getallocatedblocks(), process.num_threads()]
        )

    before = measure_after(200)
    return (measure_after(1000) - before).tolist()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(json.dumps(globals()[sys.argv[1]]()))
