"""Runs a checked query, for the mining functions and the command line alike."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, closing, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from gingham import _core
from gingham._methods.itemsets.flat import Flat, cut_batches, join_runs
from gingham._methods.itemsets.parquet import writing_parts
from gingham._methods.itemsets.sets import Itemsets
from gingham._methods.itemsets.transactions import Transactions
from gingham._runtime.call import Call
from gingham._util.parameters import check_integer

if TYPE_CHECKING:
    from gingham._methods.itemsets.distributed import Found

_Output = TypeVar("_Output")
_INCOMPLETE = "only what was found so far"


def mine_all(source: Transactions, miner: _core.Miner, kind: str, call: Call) -> Itemsets:
    if call.client is None:
        with call.searching("mining") as runner:
            found = miner.mine(source.pattern, runner)
    else:
        found = gather_sets(source.pattern, miner, call)
    call.warn_if_late(_INCOMPLETE)
    return Itemsets(source, *found, kind)


def gather_sets(
    pattern: _core.BinaryMatrix, miner: _core.Miner, call: Call, share: float = 1.0
) -> Flat:
    """The sets, from the call's cluster."""
    runs, n_bytes = [], 0
    with closing(_explore(pattern, miner, _as_they_are, call, share)) as explored:
        for found in explored:
            miner.check_bytes(n_bytes := n_bytes + found.n_bytes)
            runs.append(found.output)
    return join_runs(runs)


def count_all(source: Transactions, miner: _core.Miner, call: Call) -> int:
    if call.client is None:
        with call.searching("counting") as runner:
            n_sets = miner.count(source.pattern, runner)
    else:
        counted: Iterator[Found[None]] = _explore(source.pattern, miner, None, call)
        n_sets = sum(found.n_sets for found in counted)
    call.warn_if_late(_INCOMPLETE)
    return n_sets


def stream(
    source: Transactions, miner: _core.Miner, batch_size: int, call: Call
) -> Iterator[Itemsets]:
    if call.client is None:
        batches = _search_in_batches(source, miner, batch_size, call)
    else:
        explored = _explore(source.pattern, miner, _as_they_are, call)
        batches = cut_batches((found.output for found in explored), batch_size)
    for batch in batches:
        yield Itemsets(source, *batch)
    call.warn_if_late(_INCOMPLETE)


def write_all(
    source: Transactions,
    miner: _core.Miner,
    folder: Path,
    call: Call,
    lock: AbstractContextManager[None] | None = None,
) -> int:
    with writing_parts(folder, source, lock or nullcontext()) as (write, parts):
        written: Iterable[tuple[str, int]]
        if call.client is None:
            batches = _search_in_batches(source, miner, 2**31, call)
            written = ((write(batch), len(batch[1])) for batch in batches)
        else:
            written = (found[:2] for found in _explore(source.pattern, miner, write, call))
        n_sets = 0
        for name, count in written:
            parts.append(name)
            n_sets += count
    call.warn_if_late(_INCOMPLETE)
    return n_sets


def mine_top(source: Transactions, miner: _core.Miner, k: int, call: Call) -> Itemsets:
    with call.searching("mining") as runner:
        found = miner.top(source.pattern, min(check_integer("k", k), 2**62), runner)
    call.warn_if_late()
    return Itemsets(source, *found)


def grow_all(source: Transactions, miner: _core.Miner, call: Call) -> Itemsets:
    with call.searching("mining") as runner:
        rows, columns = miner.grow(source.pattern, runner)
    call.warn_if_late()
    return Itemsets(source, columns, np.diff(rows[0]).astype(np.uint64), "tolerant", rows)


def _search_in_batches(
    source: Transactions, miner: _core.Miner, batch_size: int, call: Call
) -> Iterator[Flat]:
    with call.searching("mining") as runner:
        search = miner.start(source.pattern, runner)
        while len((batch := search.next_batch(min(batch_size, 2**31), runner))[1]):
            yield batch


def _explore(
    pattern: _core.BinaryMatrix,
    miner: _core.Miner,
    collect: Callable[[Flat], _Output] | None,
    call: Call,
    share: float = 1.0,
) -> Generator[Found[_Output]]:
    from gingham._methods.itemsets.distributed import explore
    from gingham._runtime.cluster import distributing

    with distributing(call, "mining", share) as cluster:
        yield from explore(cluster, pattern, miner, collect)


def _as_they_are(sets: Flat) -> Flat:
    return sets
