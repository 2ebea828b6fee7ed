"""How a task is made, and how an engine runs inside one."""

import sys
from functools import partial

from dask.delayed import delayed

from gingham import _core
from gingham._runtime.call import choose_simd

# Whatever Dask's ``delayed_pure`` says, so that no input is hashed and no two calls share a task.
defer = partial(delayed, pure=False)


def make_runner(seconds: float | None = None) -> _core.Runner:
    """One thread, since Dask gives each of a worker's threads a task of its own."""
    return _core.Runner(1, choose_simd(), on_progress=_leave_if_unwanted, seconds=seconds)


def _leave_if_unwanted(_: float) -> None:
    """Dask cannot stop a running task. It only marks one that nobody waits for any more."""
    if (distributed := sys.modules.get("distributed")) is None:
        return
    try:
        worker = distributed.get_worker()
    except ValueError:
        return
    task = worker.state.tasks.get(worker.get_current_task())
    if task is None or task.state == "cancelled" or worker.status.name == "closing":
        # Unlike an error, this does no harm if the task is wanted again a moment later.
        raise distributed.Reschedule
