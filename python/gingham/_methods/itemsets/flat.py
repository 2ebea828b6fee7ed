"""Runs of itemsets in the engine's flat arrays."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Parts: TypeAlias = tuple[NDArray[np.uintp], NDArray[np.uint32]]
# Where each set starts, all their columns, and their supports.
Flat: TypeAlias = tuple[Parts, NDArray[np.uint64]]

# As the engine counts them.
_BYTES_PER_SET, _BYTES_PER_ITEM, _MAX_BATCH_BYTES = 16, 4, 1 << 25


def count_bytes(sets: Flat) -> int:
    return _BYTES_PER_SET * len(sets[1]) + _BYTES_PER_ITEM * len(sets[0][1])


def join_runs(runs: Sequence[Flat]) -> Flat:
    sizes = np.concatenate([np.zeros(1, np.uintp), *(np.diff(indptr) for (indptr, _), _ in runs)])
    indices = np.concatenate([np.zeros(0, np.uint32), *(indices for (_, indices), _ in runs)])
    supports = np.concatenate([np.zeros(0, np.uint64), *(supports for _, supports in runs)])
    return (sizes.cumsum(out=sizes), indices), supports


def cut_batches(runs: Iterable[Flat], batch_size: int) -> Iterator[Flat]:
    """The batches that a local search would give."""
    waiting: list[Flat] = []
    for run in runs:
        waiting.append(run)
        n_sets, n_bytes = sum(len(w[1]) for w in waiting), sum(map(count_bytes, waiting))
        if n_sets < batch_size and n_bytes < _MAX_BATCH_BYTES:
            continue
        sets, start = join_runs(waiting), 0
        offsets = _BYTES_PER_ITEM * sets[0][0].view(np.intp) + _BYTES_PER_SET * np.arange(
            n_sets + 1
        )
        while True:
            full = int(np.searchsorted(offsets, offsets[start] + _MAX_BATCH_BYTES))
            if (end := min(start + batch_size, full)) > n_sets:
                break
            yield _copy(sets, start, end)
            start = end
        waiting = [_copy(sets, start, n_sets)]
    if len((last := join_runs(waiting))[1]):
        yield last


def _copy(sets: Flat, start: int, end: int) -> Flat:
    (indptr, indices), supports = sets
    own = indptr[start : end + 1]
    return (own - own[0], indices[own[0] : own[-1]].copy()), supports[start:end].copy()
