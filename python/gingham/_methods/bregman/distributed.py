"""Carries the messages of a Bregman fit between its leader, here, and its blocks of rows."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gingham import _core
from gingham._data.kinds import Magnitudes
from gingham._data.lazy import LazyMatrix
from gingham._data.matrix import Matrix
from gingham._data.values import Floats
from gingham._methods.bregman.degenerate import find_blanks, merge_copies
from gingham._methods.bregman.model import Fitted, Model, refuse_all_missing
from gingham._methods.bregman.settings import Settings, choose_settings
from gingham._methods.weights import Moments, sum_moments
from gingham._results.profiles import has_room
from gingham._runtime.blocks import (
    BlockSummary,
    Description,
    RowBlock,
    Survey,
    cut_matrix,
    read_array,
)
from gingham._runtime.call import Call
from gingham._runtime.cells import stays_sparse
from gingham._runtime.rounds import Executor, Round, add_up, executing, finish
from gingham._runtime.task import defer, make_runner

# What a block holds, and its reply.
_Answer = tuple[_core.BlockState | None, bytes]


@dataclass(frozen=True)
class BlockLayout:
    """The engine reads these by name."""

    starts: list[int]
    n_columns: int
    descriptions: list[Description]
    is_sparse: bool


class _Inspection(NamedTuple):
    summary: BlockSummary
    is_sparse: bool
    # The blank rows and columns, under each of the possible settings.
    blanks: list[tuple[NDArray[np.intp], NDArray[np.intp]]]


def fit_distributed(X: LazyMatrix | Matrix, options: list[Settings], call: Call) -> Fitted:
    domain, shape = options[0].divergence, X.shape
    with executing(call, "co-clustering") as executor:
        cut = (
            cut_matrix(X, domain, executor.n_slots)
            if isinstance(X, Matrix)
            else read_array(X, domain)
        )
        blocks, starts = executor.persist(cut), cut.starts
        models = [(each.divergence, each.basis) for each in options]
        inspections = (
            defer(partial(_inspect, start, models))(block)
            for block, start in zip(blocks, starts, strict=False)
        )
        summaries, are_sparse, blanks = zip(*finish(executor, list(inspections)), strict=True)
        descriptions, matrix_hash, magnitudes = Survey.of(summaries, shape)
        refuse_all_missing(min(d[1] for d in descriptions), max(d[2] for d in descriptions))
        chosen = choose_settings(options, descriptions)
        settings, (divergence, basis) = options[chosen], models[chosen]
        layout = BlockLayout(starts, shape[1], descriptions, any(are_sparse))
        fields = _core.lead_bregman(
            layout, partial(_ask, executor, blocks, divergence), settings, executor.runner
        )
        model = merge_copies(Model(divergence, basis, **fields))
        is_small = has_room(settings.n_clusters[0], shape)
        weights = _correlate(executor, blocks, starts, model) if is_small else None
    rows, columns = zip(*(own[chosen] for own in blanks), strict=True)
    merged = np.concatenate(rows), reduce(np.intersect1d, columns)
    return Fitted(model, settings, matrix_hash, merged, weights, magnitudes)


def _correlate(executor: Executor, blocks: list[object], starts: list[int], model: Model) -> Floats:
    shares = np.split(model.row_memberships, starts[1:-1])
    sums = [
        defer(partial(_sum_moments, own, model.find_centres()))(block)
        for own, block in zip(shares, blocks, strict=True)
    ]
    parts = finish(executor, add_up(sums, partial(reduce, Moments.add)))
    return reduce(Moments.add, parts).correlate()  # type: ignore[no-any-return]


def predict_distributed(
    X: LazyMatrix, model: Model, call: Call
) -> tuple[Floats, float, Magnitudes]:
    nobody = np.empty((0, 0))
    predict = partial(_predict, replace(model, row_memberships=nobody, row_effects=nobody))
    with executing(call, None) as executor:
        blocks = read_array(X, model.divergence).blocks
        predicted = finish(executor, [defer(predict)(block) for block in blocks])
    shares, inertias, magnitudes = zip(*predicted, strict=True)
    return np.vstack(shares), sum(inertias), Magnitudes.join(magnitudes)


def _ask(
    executor: Executor,
    blocks: list[object],
    divergence: str,
    earlier: Round | None,
    common: bytes,
    own: list[bytes],
) -> Round:
    held = [(None, b"")] * len(blocks) if earlier is None else earlier.kept
    answers = [
        defer(partial(_answer, message, divergence))(block, before)
        for message, block, before in zip(own or [common] * len(blocks), blocks, held, strict=True)
    ]
    # A reply is taken out where it was made, so that what the block holds stays there.
    replies = [defer(itemgetter(1))(answer) for answer in answers]
    return executor.start(add_up(replies, _core.join_bregman_replies), answers)


def _inspect(first_row: int, models: list[tuple[str, int]], block: RowBlock) -> _Inspection:
    values, summary = block.matrix.values, block.summarise(first_row)
    blanks = [
        (first_row + find_blanks(values, *model, 0), find_blanks(values, *model, 1))
        for model in models
    ]
    return _Inspection(summary, stays_sparse(values), blanks)


def _answer(message: bytes, divergence: str, block: RowBlock, before: _Answer) -> _Answer:
    return _core.answer_bregman(block.cells, divergence, before[0], message, make_runner())


def _sum_moments(shares: Floats, centres: Floats | None, block: RowBlock) -> Moments:
    return sum_moments(block.cells, shares, centres, make_runner())


def _predict(model: Model, block: RowBlock) -> tuple[Floats, float, Magnitudes]:
    matrix = block.check()
    return *model.predict(matrix, make_runner()), Magnitudes.of(matrix.values)
