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
from gingham._dask.cluster import Cluster
from gingham._dask.task import make_runner
from gingham._itemsets.flat import Flat, count_bytes

_Harvest = TypeVar("_Harvest")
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


class Found(NamedTuple, Generic[_Harvest]):
    harvest: _Harvest
    n_sets: int
    n_bytes: int


class _Search(Generic[_Harvest]):
    """What each worker gets once. It builds its own root from it."""

    def __init__(
        self,
        pattern: _core.BinaryMatrix,
        query: bytes,
        harvest: Callable[[Flat], _Harvest] | None,
    ) -> None:
        self._given, self._lock = (pattern, query, harvest), Lock()
        self._root: _core.Root | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _Search, self._given

    def explore(
        self, parts: list[_Part] | None, seconds: float
    ) -> tuple[Found[_Harvest | None], list[_Part]]:
        pattern, query, harvest = self._given
        with self._lock:
            self._root = self._root or _core.Root(pattern, query, bool(harvest), make_runner())
        sets, n_sets, rest = self._root.explore(parts, make_runner(seconds))
        kept = harvest(sets) if harvest and n_sets else None
        # Only sets that are sent as they are take room.
        return Found(kept, n_sets, count_bytes(sets) if kept is sets else 0), rest


@dataclass(eq=False)
class _Slot:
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

    def halve(self) -> _Slot:
        """Give up the end. The last part lies nearest the root, and so has the most below it."""
        *deeper, (route, start, end, share) = self.parts
        middle = (start + end) // 2
        self.parts = [*deeper, (route, start, middle, share)] if middle > start else deeper
        return _Slot([(route, middle, end, share)])


def explore(
    cluster: Cluster,
    pattern: _core.BinaryMatrix,
    miner: _core.Miner,
    harvest: Callable[[Flat], _Harvest] | None,
) -> Iterator[Found[_Harvest]]:
    """What workers ``harvest`` from each run of sets, in order. Without it they only count."""
    search, slots = cluster.keep(_Search(pattern, miner.query, harvest)), [_Slot(_WHOLE)]
    while slots:
        _start_tasks(cluster, search, slots)
        task, (found, rest) = cluster.wait_for_any()
        at = next(at for at, slot in enumerate(slots) if slot.task is task)
        slots[at : at + 1] = [_Slot(rest)] if rest else []
        if found.n_sets:
            slots.insert(at, _Slot([], found=found))
        while slots and (done := slots[0].found):
            del slots[0]
            yield done
        cluster.runner.report(max(0.0, 1 - sum(slot.share for slot in slots)))
        if slots and not cluster.seconds_left:
            cluster.was_late = True
            yield from (slot.found for slot in slots if slot.found)
            return


def _start_tasks(cluster: Cluster, search: Future[Any], slots: list[_Slot]) -> None:
    n_wanted = _TASKS_PER_SLOT * cluster.n_slots
    n_running = sum(slot.task is not None for slot in slots)
    is_full = sum(s.found.n_bytes for s in slots if s.found) > _MAX_BACKLOG * cluster.n_slots
    free = [slot for slot in (slots[:1] if is_full else slots) if slot.parts and slot.task is None]
    while not is_full and n_running + len(free) < n_wanted:
        if not (divisible := [slot for slot in free if slot.is_divisible]):
            break
        largest = max(divisible, key=lambda slot: slot.share)
        end = largest.halve()
        for listed in (slots, free):
            listed.insert(listed.index(largest) + 1, end)
    is_scarce = n_running + len(free) < n_wanted and not is_full
    seconds = min(_SHORT_TURN if is_scarce else _LONG_TURN, cluster.seconds_left)
    for slot in free[: max(n_wanted - n_running, is_full)]:
        parts = None if slot.parts is _WHOLE else slot.parts
        slot.task = cluster.submit(partial(_Search.explore, parts=parts, seconds=seconds), search)
