"""Carries the messages of a Bregman fit between its leader, here, and its blocks of rows."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from dask.array import Array
from numpy.typing import NDArray

from gingham import _core
from gingham._data.matrix import Matrix, as_matrix
from gingham._data.values import Floats
from gingham._methods.bregman.blocks import RowBlock, cut_matrix, read_array
from gingham._methods.bregman.degenerate import find_blanks
from gingham._methods.bregman.model import Fitted, Model, refuse_all_missing
from gingham._methods.bregman.rounds import Executor, Round, executing, finish
from gingham._methods.bregman.settings import Settings
from gingham._runtime.call import Call
from gingham._runtime.cells import format_digest, stays_sparse
from gingham._runtime.task import defer, make_runner

# Workers add up runs of so many replies, until the leader gets only so many.
_FAN_IN, _MAX_REPLIES = 8, 4

# What a block holds, and its reply.
_Answer = tuple[_core.BlockState | None, bytes]


@dataclass(frozen=True)
class BlockLayout:
    """The engine reads these by name."""

    starts: list[int]
    n_columns: int
    descriptions: list[tuple[int, float, float, float, float, int]]
    is_sparse: bool


class _Inspection(NamedTuple):
    description: tuple[int, float, float, float, float, int]
    is_sparse: bool
    blank_rows: NDArray[np.intp]
    blank_columns: NDArray[np.intp]


def fit_distributed(X: Array | Matrix, settings: Settings, call: Call) -> Fitted:
    divergence = settings.divergence
    with executing(call, "co-clustering") as executor:
        cut = (
            cut_matrix(X, divergence, executor.n_slots)
            if isinstance(X, Matrix)
            else read_array(X, divergence)
        )
        blocks, starts = executor.persist(cut), cut.starts
        inspections = (
            defer(partial(_inspect, start, settings.basis))(block)
            for block, start in zip(blocks, starts, strict=False)
        )
        descriptions, are_sparse, rows, columns = zip(
            *finish(executor, list(inspections)), strict=True
        )
        refuse_all_missing(min(d[1] for d in descriptions), max(d[2] for d in descriptions))
        layout = BlockLayout(starts, int(X.shape[1]), list(descriptions), any(are_sparse))
        fields, digest = _core.lead_bregman(
            layout, partial(_ask, executor, blocks), settings, executor.runner
        )
    blanks = np.concatenate(rows), reduce(np.intersect1d, columns)
    return Fitted(Model(divergence, settings.basis, **fields), format_digest(digest), blanks)


def predict_distributed(X: Array, model: Model, call: Call) -> tuple[Floats, float]:
    """As ``model.predict``."""
    nobody = np.empty((0, 0))
    predict = partial(_predict, replace(model, row_memberships=nobody, row_effects=nobody))
    with executing(call, None) as executor:
        blocks = read_array(X, model.divergence).blocks
        predicted = finish(executor, [defer(predict)(block) for block in blocks])
    return np.vstack([shares for shares, _ in predicted]), sum(inertia for _, inertia in predicted)


def _ask(
    executor: Executor, blocks: list[object], earlier: Round | None, messages: list[bytes]
) -> Round:
    held = [(None, b"")] * len(blocks) if earlier is None else earlier.kept
    own = messages * len(blocks) if len(messages) == 1 else messages
    answers = [
        defer(partial(_answer, message))(block, before)
        for message, block, before in zip(own, blocks, held, strict=True)
    ]
    # A reply is taken out where it was made, so that what the block holds stays there.
    replies = [defer(itemgetter(1))(answer) for answer in answers]
    while (n_replies := len(replies)) > _MAX_REPLIES:
        n_runs = max(2, -(-n_replies // _FAN_IN))
        ends = (at * n_replies // n_runs for at in range(n_runs + 1))
        runs = [replies[start:end] for start, end in pairwise(ends)]
        replies = [defer(_core.join_replies)(run) for run in runs]
    return executor.start(replies, answers)


def _inspect(first_row: int, basis: int, block: RowBlock) -> _Inspection:
    values = as_matrix(block.matrix).values
    rows, columns = (find_blanks(values, block.divergence, basis, side) for side in (0, 1))
    description = block.cells.describe(first_row, make_runner())
    return _Inspection(description, stays_sparse(values), first_row + rows, columns)


def _answer(message: bytes, block: RowBlock, before: _Answer) -> _Answer:
    return _core.answer_bregman(block.cells, block.divergence, before[0], message, make_runner())


def _predict(model: Model, block: RowBlock) -> tuple[Floats, float]:
    return model.predict(as_matrix(block.matrix), make_runner())
