"""How many threads a call may use."""

import os

from gingham import _core
from gingham._util.errors import ParameterError, ParameterTypeError
from gingham._util.parameters import is_integer
from gingham._util.wording import Parameter, shown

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
        raise ParameterTypeError(
            Parameter("n_jobs"), f" must be an integer or None, not {shown(n_jobs)}"
        )
    if n_jobs == 0:
        raise ParameterError(
            Parameter("n_jobs"), " cannot be 0: give a number of threads, or -1 for all the CPUs"
        )
    return int(max(1, cpus + 1 + n_jobs) if n_jobs < 0 else min(n_jobs, max(cpus, _MAX_THREADS)))
