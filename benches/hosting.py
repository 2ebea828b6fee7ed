"""How each engine behaves in a host process: beside other threads, and when it is told to stop."""

import argparse
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

import gingham as gh
from common import best_times, prepare_machine, print_header, print_row

Job = Callable[..., object]
# Ctrl-C comes after each of these many seconds, to catch every stage of a search.
MOMENTS = (0.05, 0.15, 0.3, 0.5, 0.8, 1.2, 1.8, 2.6, 4.0)
MAX_TIME = 2.0


def fitting(estimator: Callable[..., Any], X: object, **given: object) -> Job:
    return lambda **options: estimator(**given, **options).fit(X)


def list_jobs(scale: int) -> dict[str, Job]:
    """At a ``scale`` of 1 each takes about a second. At 10, most take many."""
    rng = np.random.default_rng(0)
    baskets = rng.random((2000, 60 + 4 * scale)) < 0.4
    blocks = gh.datasets.make_overlapping_blocks((600 * scale, 2000), 12, random_state=0)[0]
    noise = rng.normal(size=(2000 * scale, 1000))
    counts = sparse.random_array((20_000 * scale, 5000), density=0.01, rng=rng, format="csr")
    views = gh.datasets.make_views(500 * scale**2, 4, [2, 3, 3, 4], random_state=0)[0]
    wide = gh.datasets.make_views(100, 400 * scale, [2, 3, 4], n_noise=3000, random_state=0)[0]
    return {
        "closed itemsets": partial(gh.count_closed_itemsets, baskets, 22 - 2 * scale),
        "top itemsets": partial(gh.top_k_itemsets, baskets, 600_000 * scale),
        "tolerant itemsets": partial(gh.tolerant_itemsets, noise[:, :200] > 1.1, 10, 3),
        "itemset biclustering": fitting(
            gh.ItemsetBiclustering, baskets, binarize=None, min_support=20 + 2 * scale, min_size=2
        ),
        "Bregman, dense": fitting(gh.BregmanCoclustering, noise, random_state=0, n_init=20),
        "Bregman, sparse": fitting(
            gh.BregmanCoclustering, counts, divergence="euclidean", random_state=0, n_init=2
        ),
        "overlap": fitting(gh.OverlappingCoclustering, blocks, random_state=0, n_init=scale),
        "mixture": fitting(gh.GaussianMixture, views, random_state=0),
        "partition": fitting(gh.FeaturePartitionMixture, views, random_state=0),
        "pooled partition": fitting(gh.FeaturePartitionMixture, wide, random_state=0),
    }


def measure_gain(job: Job) -> float:
    """How many times sooner two Python threads finish two fits than one thread does."""

    def run_twice(n_threads: int) -> None:
        with ThreadPoolExecutor(n_threads) as pool:
            list(pool.map(lambda _: job(n_jobs=1), range(2)))

    one, two = best_times(3, partial(run_twice, 1), partial(run_twice, 2))
    return one / two


def measure_longest_pause(jobs: list[Job]) -> float:
    """The longest that a ninth thread waits for its turn, while eight threads fit."""
    longest = 0.0
    with ThreadPoolExecutor(8) as pool:
        fits, last = [pool.submit(job, n_jobs=1) for job in jobs], time.perf_counter()
        while not all(fit.done() for fit in fits):
            time.sleep(0.001)
            longest, last = max(longest, time.perf_counter() - last), time.perf_counter()
    for fit in fits:
        fit.result()
    return longest


def measure_interruption(job: Job, moment: float) -> float:
    """The seconds from Ctrl-C to KeyboardInterrupt, or 0 if the job ended first."""
    timer = threading.Timer(moment, os.kill, (os.getpid(), signal.SIGINT))
    start = time.perf_counter()
    try:
        timer.start()
        job()
        timer.cancel()
    except KeyboardInterrupt:
        return time.perf_counter() - start - moment
    return 0.0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["threads", "stopping"])
    only = parser.parse_args().only
    signal.signal(signal.SIGINT, signal.default_int_handler)
    warnings.simplefilter("ignore")
    prepare_machine()
    has_gil = getattr(sys, "_is_gil_enabled", lambda: True)()
    print(f"Python {sys.version.split()[0]}, with the GIL {'on' if has_gil else 'off'}\n")
    if only != "stopping":
        print_header("Engine", "Gain from two Python threads")
        for name, job in (jobs := list_jobs(1)).items():
            print_row(name, f"{measure_gain(job):.2f}")
        pause = measure_longest_pause(list(jobs.values()))
        print(f"\nBeside eight fitting threads, a ninth waited at most {pause:.2f} s\n")
    if only != "threads":
        print_header("Engine", "Slowest Ctrl-C, s", f"Time with max_time={MAX_TIME:g}, s")
        for name, job in list_jobs(10).items():
            slowest = max(measure_interruption(job, moment) for moment in MOMENTS)
            (seconds,) = best_times(1, partial(job, max_time=MAX_TIME))
            print_row(name, f"{slowest:.2f}", f"{seconds:.1f}")


if __name__ == "__main__":
    main()
