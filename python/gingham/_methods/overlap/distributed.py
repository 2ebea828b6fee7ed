"""Carries products between a search, here, and the blocks of rows of a Dask array."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import pairwise
from math import prod

import numpy as np

from gingham import _core
from gingham._data.kinds import Magnitudes
from gingham._data.lazy import LazyMatrix
from gingham._data.values import Floats, stored
from gingham._methods.overlap.settings import DIVERGENCES
from gingham._runtime.blocks import RowBlock, Survey, read_array
from gingham._runtime.call import Call
from gingham._runtime.rounds import Executor, Round, Waves, add_up, executing, finish
from gingham._runtime.task import defer, make_runner

Score = Callable[[_core.Cells, Floats, _core.Runner], Floats]

# A product of every row with every trend may not fit on the workers, so a thread has this many.
_ROWS_AT_ONCE, _FEW_BYTES_A_ROW = 1 << 15, 64


class _Block(RowBlock):
    """While it stays in memory, so do its working values."""

    offered = DIVERGENCES

    @cached_property
    def cache(self) -> _core.ShardCache:
        return _core.ShardCache()

    def __sizeof__(self) -> int:
        n_stored, n_cells = stored(self.matrix.values).size, prod(self.matrix.shape)
        return super().__sizeof__() + (6 * n_stored if 4 * n_stored < n_cells else 4 * n_cells)


@contextmanager
def preparing(
    matrix: LazyMatrix, divergence: str | None, call: Call
) -> Iterator[tuple[_core.Prepared, Survey]]:
    with executing(call, None) as executor:
        cut = read_array(matrix, divergence or "euclidean", _Block)
        blocks = executor.persist(cut)
        pairs = zip(blocks, cut.starts, strict=False)
        summaries = [defer(_Block.summarise)(block, start) for block, start in pairs]
        found = Survey.of(finish(executor, summaries), matrix.shape)
        ask = partial(_ask, executor, blocks, cut.starts)
        yield _core.Prepared.of_shards(cut.starts, ask, divergence, executor.runner), found


def score_blocks(
    matrix: LazyMatrix,
    divergence: str,
    design: Floats,
    score: Score,
    call: Call,
) -> tuple[Floats, Magnitudes]:
    """What ``score`` makes of each block and its rows of the ``design``, in one table."""
    with executing(call, None) as executor:
        cut = read_array(matrix, divergence, _Block)
        shared = defer((score,), traverse=False)
        tasks = [
            defer(partial(_score, design[start:end]))(shared, block)
            for block, (start, end) in zip(cut.blocks, pairwise(cut.starts), strict=True)
        ]
        tables, magnitudes = zip(*finish(executor, tasks), strict=True)
    return np.vstack(tables), Magnitudes.join(magnitudes)


def _ask(
    executor: Executor,
    blocks: list[object],
    starts: list[int],
    _: Round | None,
    common: bytes,
    own: list[bytes],
) -> Round:
    shared = defer(common, traverse=False)
    replies = [
        defer(partial(_answer, message))(shared, block)
        for message, block in zip(own or [b""] * len(blocks), blocks, strict=True)
    ]
    # A product that has a row for each row is either the reply to empty messages, or in them.
    is_tall = bool(own) and not 0 < len(own[0]) <= _FEW_BYTES_A_ROW * (starts[1] + 1)
    if is_tall and starts[-1] > _ROWS_AT_ONCE:
        n_at_once = max(1, _ROWS_AT_ONCE * len(blocks) // starts[-1])
        return Waves(executor, replies, n_at_once, _core.join_overlap_replies)
    return executor.start(add_up(replies, _core.join_overlap_replies))


def _answer(own: bytes, common: bytes, block: _Block) -> bytes:
    return _core.answer_overlap(block.cells, block.cache, common, own, make_runner())


def _score(design: Floats, shared: tuple[Score], block: _Block) -> tuple[Floats, Magnitudes]:
    magnitudes = Magnitudes.of(block.check().values)
    return shared[0](block.cells, design, make_runner()), magnitudes
