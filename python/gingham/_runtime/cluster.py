"""The tasks that one call has on a cluster."""

from __future__ import annotations

import asyncio
import concurrent.futures
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from queue import Empty, SimpleQueue
from threading import Lock
from time import monotonic
from typing import Any, TypeVar
from weakref import WeakSet

import dask
from dask.delayed import Delayed
from distributed import Client, Future

from gingham import _core
from gingham._runtime.call import Call
from gingham._runtime.task import defer, make_runner

_Shared = TypeVar("_Shared")
_Result = TypeVar("_Result")

# Between waits this long, the caller looks for a reason to stop.
POLL_SECONDS = 0.05
# Workers come and go, so their list is fetched again after this many seconds.
_WORKER_LIST_SECONDS = 1.0
_config_lock = Lock()


@contextmanager
def distributing(call: Call, task: str | None, share: float = 1.0) -> Iterator[Cluster]:
    """As ``call.searching``, on its client. However the block ends, its tasks end too."""
    assert call.client is not None
    with call.searching(task, share) as runner:
        cluster = Cluster(call.client, runner, share * call.seconds_left)
        try:
            yield cluster
        finally:
            cluster.release()
    call.was_late |= cluster.was_late


class Cluster:
    def __init__(self, client: Client, runner: _core.Runner, seconds: float) -> None:
        self.client, self.runner, self.was_late = client, runner, False
        self._deadline, self._listed_at = monotonic() + seconds, -_WORKER_LIST_SECONDS
        self._threads: dict[str, int] = {}
        self._futures: WeakSet[Future[Any]] = WeakSet()
        self._fetches: WeakSet[concurrent.futures.Future[Any]] = WeakSet()
        self._placed: dict[Future[Any], str | None] = {}
        self._finished: SimpleQueue[Future[Any]] = SimpleQueue()

    @property
    def seconds_left(self) -> float:
        return max(0.0, self._deadline - monotonic())

    @property
    def threads(self) -> dict[str, int]:
        """Each worker's address, and how many tasks it runs at once."""
        if monotonic() > self._listed_at + _WORKER_LIST_SECONDS:
            self._threads, self._listed_at = self.client.nthreads(), monotonic()
        return self._threads

    @property
    def n_slots(self) -> int:
        return max(1, sum(self.threads.values()))

    def start(self, tasks: Sequence[Delayed], worker: str | None = None) -> list[Future[Any]]:
        """Submit a graph, for one ``worker`` as long as it lives."""
        # Data travel in the graph on purpose: what is scattered is lost with its worker.
        with (
            _config_lock,
            dask.config.set({"distributed.admin.large-graph-warning-threshold": 2**62}),
        ):
            futures = self.client.compute(list(tasks), optimize_graph=False, **_prefer(worker))
        self._futures.update(futures)
        return list(futures)

    def keep(self, value: object) -> Future[Any]:
        """Send ``value`` once, for any number of tasks to use."""
        return self.start([defer(value, traverse=False)])[0]

    def submit(self, function: Callable[[Any], object], kept: Future[Any]) -> Future[Any]:
        """Run ``function(kept)`` on the idlest worker. Dask would choose one that has ``kept``."""
        threads, busy = self.threads, Counter(self._placed.values())
        worker = min(threads, key=lambda address: busy[address] / threads[address], default=None)
        future = self.client.submit(function, kept, pure=False, **_prefer(worker))
        future.add_done_callback(self._finished.put)
        self._futures.add(future)
        self._placed[future] = worker
        return future

    def fetch(self, futures: list[Future[Any]]) -> concurrent.futures.Future[list[Any]]:
        """Gather results in the background.

        A task that has ended may lose its worker, and then gathering waits until it has run again.
        """

        async def gather() -> list[Any]:
            return list(await self.client.gather(futures, asynchronous=True))

        loop = self.client.loop.asyncio_loop  # type: ignore[union-attr]
        self._fetches.add(results := asyncio.run_coroutine_threadsafe(gather(), loop))
        return results

    def wait_for_any(self) -> tuple[Future[Any], Any]:
        """The next of the submitted tasks to end, and its result."""
        future = None
        while future is None:
            self.runner.check()
            with suppress(Empty):
                future = self._finished.get(timeout=POLL_SECONDS)
        del self._placed[future]
        results = self.fetch([future])
        while not concurrent.futures.wait([results], POLL_SECONDS).done:
            self.runner.check()
        return future, results.result()[0]

    def repeat(
        self, search: Callable[[_Shared, int, _core.Runner], _Result], shared: _Shared, count: int
    ) -> Iterator[tuple[int, _Result]]:
        """Each number below ``count`` with its result, as searches end and while time lasts."""
        kept, n_started, n_ended = self.keep(shared), 0, 0
        while n_ended < n_started or n_started < count:
            # A task starts only when it has a thread, so that it knows how much time is left.
            while n_started < count and n_started - n_ended < self.n_slots:
                self.submit(partial(_search, search, n_started, self.seconds_left), kept)
                n_started += 1
            _, (number, result, was_late) = self.wait_for_any()
            n_ended += 1
            self.runner.report(n_ended / count)
            if was_late or (n_started < count and not self.seconds_left):
                self.was_late, count = True, n_started
            yield number, result

    def release(self) -> None:
        self._placed.clear()
        for results in list(self._fetches):
            results.cancel()
        if self.client.status == "running":
            self.client.cancel(list(self._futures))


def _prefer(worker: str | None) -> dict[str, Any]:
    return {} if worker is None else {"workers": [worker], "allow_other_workers": True}


def _search(
    search: Callable[[_Shared, int, _core.Runner], _Result],
    number: int,
    seconds: float,
    shared: _Shared,
) -> tuple[int, _Result, bool]:
    runner = make_runner(seconds)
    return number, search(shared, number, runner), runner.was_late
