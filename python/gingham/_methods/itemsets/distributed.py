"""The miner's tree, shared among workers.

A task explores some parts of the tree for a short while, and hands back what it did not reach. So
no large subtree stays with one worker, and its sets can be put back in the local order.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from threading import Lock
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

from distributed import Future

from gingham import _core
from gingham._methods.itemsets.flat import Flat, count_bytes
from gingham._runtime.cluster import Cluster
from gingham._runtime.task import make_runner

_Output = TypeVar("_Output")
# A route from the root, the first branch, the end of the branches, and the share of each.
_Part: TypeAlias = tuple[list[int], int, int, float]

# A turn's seconds, while there are too few tasks to go round and while there are enough.
_SHORT_TURN, _LONG_TURN = 0.02, 0.4
# The second task of a thread hides the wait for the scheduler.
_TASKS_PER_SLOT = 2
# With this many bytes of sets waiting for each thread, all wait for the earliest task.
_MAX_BACKLOG = 1 << 26
# Stands for the task that has the whole tree, before any worker knows its branches.
_WHOLE: list[_Part] = [([], 0, 1, 1.0)]


class Found(NamedTuple, Generic[_Output]):
    output: _Output
    n_sets: int
    n_bytes: int


class _Search(Generic[_Output]):
    """What each worker gets once. It builds its own root from it."""

    def __init__(
        self,
        pattern: _core.BinaryMatrix,
        query: bytes,
        collect: Callable[[Flat], _Output] | None,
    ) -> None:
        self._given, self._lock = (pattern, query, collect), Lock()
        self._root: _core.Root | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _Search, self._given

    def explore(
        self, parts: list[_Part] | None, seconds: float
    ) -> tuple[Found[_Output | None], list[_Part]]:
        pattern, query, collect = self._given
        with self._lock:
            self._root = self._root or _core.Root(pattern, query, bool(collect), make_runner())
        sets, n_sets, rest = self._root.explore(parts, make_runner(seconds))
        kept = collect(sets) if collect and n_sets else None
        # Only sets that are sent as they are take room.
        return Found(kept, n_sets, count_bytes(sets) if kept is sets else 0), rest


@dataclass(eq=False)
class _Segment:
    """A stretch of the tree: free, taken by a task, or done."""

    parts: list[_Part]
    task: Future[Any] | None = None
    found: Found[Any] | None = None

    @property
    def share(self) -> float:
        return sum((end - start) * share for _, start, end, share in self.parts)

    @property
    def is_divisible(self) -> bool:
        return sum(end - start for _, start, end, _ in self.parts) > 1

    def halve(self) -> _Segment:
        """Give up the end. The last part lies nearest the root, and so has the most below it."""
        *deeper, (route, start, end, share) = self.parts
        middle = (start + end) // 2
        self.parts = [*deeper, (route, start, middle, share)] if middle > start else deeper
        return _Segment([(route, middle, end, share)])


def explore(
    cluster: Cluster,
    pattern: _core.BinaryMatrix,
    miner: _core.Miner,
    collect: Callable[[Flat], _Output] | None,
) -> Iterator[Found[_Output]]:
    """What ``collect`` makes of each run of sets, in order. Without it, workers only count."""
    search, segments = cluster.keep(_Search(pattern, miner.query, collect)), [_Segment(_WHOLE)]
    while segments:
        _start_tasks(cluster, search, segments)
        task, (found, rest) = cluster.wait_for_any()
        at = next(at for at, segment in enumerate(segments) if segment.task is task)
        segments[at : at + 1] = [_Segment(rest)] if rest else []
        if found.n_sets:
            segments.insert(at, _Segment([], found=found))
        while segments and (done := segments[0].found):
            del segments[0]
            yield done
        cluster.runner.report(max(0.0, 1 - sum(segment.share for segment in segments)))
        if segments and not cluster.seconds_left:
            cluster.was_late = True
            yield from (segment.found for segment in segments if segment.found)
            return


def _start_tasks(cluster: Cluster, search: Future[Any], segments: list[_Segment]) -> None:
    n_wanted = _TASKS_PER_SLOT * cluster.n_slots
    n_running = sum(segment.task is not None for segment in segments)
    is_full = sum(s.found.n_bytes for s in segments if s.found) > _MAX_BACKLOG * cluster.n_slots
    free = [
        segment
        for segment in (segments[:1] if is_full else segments)
        if segment.parts and segment.task is None
    ]
    while not is_full and n_running + len(free) < n_wanted:
        if not (divisible := [segment for segment in free if segment.is_divisible]):
            break
        largest = max(divisible, key=lambda segment: segment.share)
        end = largest.halve()
        for listed in (segments, free):
            listed.insert(listed.index(largest) + 1, end)
    is_scarce = n_running + len(free) < n_wanted and not is_full
    seconds = min(_SHORT_TURN if is_scarce else _LONG_TURN, cluster.seconds_left)
    for segment in free[: max(n_wanted - n_running, is_full)]:
        parts = None if segment.parts is _WHOLE else segment.parts
        segment.task = cluster.submit(
            partial(_Search.explore, parts=parts, seconds=seconds), search
        )
