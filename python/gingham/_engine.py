"""The one way in which Python runs an engine: threads, kernels and progress."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from gingham import _core
from gingham._parameters import is_integer
from gingham._text import shown

# Threads beyond both this and the CPUs cost memory and gain nothing.
_MAX_THREADS = 64


def count_threads(n_jobs: int | None) -> int:
    """Threads for ``n_jobs``, which reads as in scikit-learn except that None is parallel."""
    cpus = _core.available_cpus()
    if n_jobs is None:
        # joblib limits its workers through this variable. It may list a count for each level.
        limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
        return min(cpus, int(limit) or cpus) if limit.isdecimal() else cpus
    if not is_integer(n_jobs):
        raise TypeError(f"n_jobs must be an integer or None, not {shown(n_jobs)}")
    if n_jobs == 0:
        raise ValueError("n_jobs cannot be 0: give a number of threads, or -1 for all the CPUs")
    return int(max(1, cpus + 1 + n_jobs) if n_jobs < 0 else min(n_jobs, max(cpus, _MAX_THREADS)))


@contextmanager
def running(task: str, n_jobs: int | None, verbose: int) -> Iterator[_core.Runner]:
    """Yield a runner for engine calls. If ``verbose``, a bar on stderr follows them."""
    threads, simd = count_threads(n_jobs), os.environ.get("GINGHAM_SIMD") or None
    if not verbose:
        yield _core.Runner(threads, simd, None)
        return
    with tqdm(desc=task, total=100, bar_format="{l_bar}{bar}| {elapsed}", miniters=0) as bar:
        yield _core.Runner(threads, simd, lambda done: bar.update(int(100 * done) - bar.n))
        bar.update(100 - bar.n)
