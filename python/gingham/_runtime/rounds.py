"""Runs a graph of tasks without blocking, on a cluster or on Dask's own threads."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from sys import getsizeof
from threading import Event
from typing import Any, Protocol

import numpy as np
from dask.base import compute
from dask.delayed import Delayed
from distributed.system import MEMORY_LIMIT
from numpy.typing import NDArray
from scipy import sparse

from gingham import _core
from gingham._data.lazy import LazyMatrix
from gingham._data.matrix import Matrix
from gingham._data.values import Values
from gingham._runtime.blocks import RowBlock, RowBlocks, read_array
from gingham._runtime.call import Call
from gingham._runtime.cluster import POLL_SECONDS, Cluster, distributing
from gingham._runtime.task import defer

# Blocks stay in memory until a worker uses this share of its limit, short of where Dask spills, or
# without workers until they take this share of the machine. The rest are read in every round.
_WORKER_SHARE, _MACHINE_SHARE = 0.5, 0.25
# Workers add up runs of so many replies, until the leader gets only so many.
_FAN_IN, _MAX_REPLIES = 8, 4


class Round(Protocol):
    # What later rounds may take as arguments. It is there once `wait` has given the results.
    kept: Sequence[object]

    def wait(self) -> list[Any] | None:
        """The wanted results, or None if they have not come within a moment."""


class Executor(Protocol):
    runner: _core.Runner
    n_slots: int

    def start(self, wanted: Sequence[Delayed], kept: Sequence[Delayed] = ()) -> Round: ...

    def persist(self, rows: RowBlocks) -> list[object]:
        """The blocks, with as many as there is room for kept in memory."""


@contextmanager
def executing(call: Call, task: str | None) -> Iterator[Executor]:
    if call.client is not None:
        with distributing(call, task) as cluster:
            yield _ClusterExecutor(cluster)
        return
    with call.searching(task) as runner, ThreadPoolExecutor(1) as pool:
        executor = _ThreadExecutor(runner, pool, call.n_threads)
        try:
            yield executor
        finally:
            executor.has_ended.set()


def finish(executor: Executor, tasks: Sequence[Delayed]) -> list[Any]:
    started = executor.start(tasks)
    while (results := started.wait()) is None:
        executor.runner.check()
    return results


def add_up(replies: list[Delayed], join: Callable[[Any], object]) -> list[Delayed]:
    """A few tasks that ``join`` runs of neighbouring replies, in their order."""
    while (n_replies := len(replies)) > _MAX_REPLIES:
        n_runs = max(2, -(-n_replies // _FAN_IN))
        ends = (at * n_replies // n_runs for at in range(n_runs + 1))
        replies = [defer(join)(replies[start:end]) for start, end in pairwise(ends)]
    return replies


class Waves:
    """A round in which each thread makes only so many replies before they are fetched."""

    def __init__(
        self,
        executor: Executor,
        replies: list[Delayed],
        n_at_once: int,
        join: Callable[[Any], object],
    ) -> None:
        runs = [replies[at : at + n_at_once] for at in range(0, len(replies), n_at_once)]
        self._tasks = [run[0] if len(run) == 1 else defer(join)(run) for run in runs]
        # Neighbours share a worker, so a wave takes runs that lie far apart.
        self._n_waves = -(-len(runs) // max(1, executor.n_slots))
        self._executor, self._results, self._n_done = executor, [None] * len(runs), 0
        self._wave = executor.start(self._tasks[:: self._n_waves])
        self.kept: Sequence[object] = []

    def wait(self) -> list[Any] | None:
        if (results := self._wave.wait()) is None:
            return None
        self._results[self._n_done :: self._n_waves] = results
        self._n_done += 1
        if self._n_done == self._n_waves:
            return self._results
        self._wave = self._executor.start(self._tasks[self._n_done :: self._n_waves])
        return None


def gather_rows(matrix: LazyMatrix, rows: NDArray[np.intp], call: Call) -> Matrix:
    """A few ascending ``rows``."""
    with executing(call, None) as executor:
        cut = read_array(matrix, "euclidean")
        runs = np.split(rows, np.searchsorted(rows, cut.starts[1:-1]))
        tasks = [
            defer(partial(_take_rows, run - start))(block)
            for block, start, run in zip(cut.blocks, cut.starts, runs, strict=False)
            if len(run)
        ]
        parts = finish(executor, tasks)
    values = sparse.vstack(parts) if any(map(sparse.issparse, parts)) else np.vstack(parts)
    return Matrix(values, matrix.row_names[rows], matrix.column_names)


def _take_rows(rows: NDArray[np.intp], block: RowBlock) -> Values:
    return block.matrix.values[rows]


def _count_resident(executor: Executor, block: object, room: float) -> int:
    """How many blocks like this one fit in so many bytes."""
    (n_bytes,) = finish(executor, [defer(getsizeof)(block)])
    return max(0, int(room / n_bytes))


class _ClusterExecutor:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster, self.runner, self.n_slots = cluster, cluster.runner, cluster.n_slots

    def start(self, wanted: Sequence[Delayed], kept: Sequence[Delayed] = ()) -> Round:
        return _ClusterRound(self._cluster, wanted, kept)

    def persist(self, rows: RowBlocks) -> list[object]:
        cluster, blocks, threads = self._cluster, rows.blocks, self._cluster.threads
        # Neighbours share a worker, so that their replies can be added up there.
        slots = [worker for worker, n_threads in threads.items() for _ in range(n_threads)]
        shares: dict[str | None, list[int]] = {}
        for at in range(len(blocks)):
            is_free = slots and not rows.is_placed
            shares.setdefault(
                slots[at * len(slots) // len(blocks)] if is_free else None, []
            ).append(at)

        def start_each(count: Callable[[str | None], int]) -> dict[int, object]:
            futures: dict[int, object] = {}
            for worker, share in shares.items():
                if first := share[: count(worker)]:
                    started = cluster.start([blocks[at] for at in first], worker)
                    futures.update(zip(first, started, strict=True))
            return futures

        rooms = [
            _WORKER_SHARE * worker["memory_limit"] - worker["metrics"]["memory"]
            for worker in cluster.client.scheduler_info(n_workers=-1)["workers"].values()
            if worker["memory_limit"]
        ]
        n_kept = len(blocks)
        if rows.can_reread and not rows.is_placed and rooms:
            # One block tells the size, but no thread need idle while it is read.
            early = start_each(lambda worker: threads.get(worker or "", 1))
            n_kept = _count_resident(self, early[0], min(rooms))
        kept = start_each(lambda _: n_kept)
        return [kept.get(at, block) for at, block in enumerate(blocks)]


class _ClusterRound:
    def __init__(
        self, cluster: Cluster, wanted: Sequence[Delayed], kept: Sequence[Delayed]
    ) -> None:
        futures = cluster.start([*wanted, *kept])
        self._results = cluster.fetch(futures[: len(wanted)])
        self.kept: Sequence[object] = futures[len(wanted) :]

    def wait(self) -> list[Any] | None:
        return self._results.result() if wait([self._results], POLL_SECONDS).done else None


class _ThreadExecutor:
    def __init__(self, runner: _core.Runner, pool: ThreadPoolExecutor, n_threads: int) -> None:
        self.runner, self._pool, self.n_slots, self.has_ended = runner, pool, n_threads, Event()

    def start(self, wanted: Sequence[Delayed], kept: Sequence[Delayed] = ()) -> Round:
        callbacks = [(None, None, self._before_task, None, None)]
        options = {"scheduler": "threads", "num_workers": self.n_slots, "callbacks": callbacks}
        return _ThreadRound(self._pool.submit(compute, list(wanted), list(kept), **options))

    def persist(self, rows: RowBlocks) -> list[object]:
        (first,) = finish(self, rows.blocks[:1])
        n_kept = max(1, _count_resident(self, first, _MACHINE_SHARE * MEMORY_LIMIT))
        return [first, *finish(self, rows.blocks[1:n_kept]), *rows.blocks[n_kept:]]

    def _before_task(self, *_: object) -> None:
        if self.has_ended.is_set():
            raise CancelledError


class _ThreadRound:
    def __init__(self, future: Any) -> None:
        self._future = future
        self.kept: Sequence[object] = []

    def wait(self) -> list[Any] | None:
        if not wait([self._future], POLL_SECONDS).done:
            return None
        wanted, self.kept = self._future.result()
        return list(wanted)
