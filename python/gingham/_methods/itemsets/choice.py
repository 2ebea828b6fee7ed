"""Judges biclusters against chance, and puts them in an order that does not repeat itself."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit, gammaln, xlogy

from gingham import _core
from gingham._data.values import Floats, Sparse, ones_at
from gingham._methods.itemsets.flat import Parts
from gingham._runtime.call import Call
from gingham._runtime.cells import to_pattern

_N_SWEEPS = 30
# The second judgement lifts a block to at most this, which is 20 bits.
_CLEAR = 20 * math.log(2)
# Rows' fullness counts this many ones at the usual rate. It is raised to the next power, since
# common items cannot be many times commoner in full rows, as rare ones are.
_FEW_ONES, _FULLNESS_POWER = 3, 1.5
# So many are kept to choose from, for each that is wanted.
_CANDIDATES_EACH = 20
# Evidence is divided by this power of the number of columns. Otherwise broad blocks of a few rows
# would come before tight modules of many.
_SIZE_POWER = 0.75
# A block whose columns are all listed still ranks as if this share were new.
_LEAST_NOVELTY = 0.02


class Blocks(NamedTuple):
    """Each has a row for each bicluster."""

    rows: Sparse
    items: Sparse

    @classmethod
    def of(cls, found: tuple[Parts, Parts], shape: tuple[int, int]) -> Self:
        rows, items = (
            ones_at(indptr.astype(np.intp), indices.astype(np.intp), width).astype(np.float64)
            for (indptr, indices), width in zip(found, shape, strict=True)
        )
        return cls(rows, items)

    @property
    def patterns(self) -> tuple[_core.BinaryMatrix, _core.BinaryMatrix]:
        return to_pattern(self.rows), to_pattern(self.items)

    @property
    def areas(self) -> Floats:
        return np.diff(self.rows.indptr).astype(np.float64) * np.diff(self.items.indptr)

    def join(self, others: Blocks) -> Blocks:
        """With those of the ``others`` that are new."""
        both = Blocks(
            *(sparse.csr_array(sparse.vstack(pair)) for pair in zip(self, others, strict=True))
        )
        sets = np.split(both.items.indices, both.items.indptr[1:])[:-1]
        places = {items.tobytes(): at for at, items in enumerate(sets)}
        return both.take(np.array([*places.values()], np.intp))

    def take(self, chosen: NDArray[np.intp]) -> Blocks:
        return Blocks(self.rows[chosen], self.items[chosen])


def find_evidence(ones: Sparse, blocks: Blocks, *, has_zeros: bool) -> Floats:
    """The log2 odds against each block, if ones fell at random with the same sums.

    It is the bits saved on which items have the block's rows, less the bits that name the block
    among all. So the chance that noise has any block of b bits or more is at most 2**-b.
    """
    sums = np.diff(ones.indptr), np.bincount(ones.indices, minlength=ones.shape[1])
    classes = [np.unique(own, return_inverse=True, return_counts=True) for own in sums]
    in_rows, in_items = (
        (side @ ones_at(np.arange(len(places) + 1), places, len(values))).toarray()
        for side, (values, places, _) in zip(blocks, classes, strict=True)
    )
    n_rows, (item_sums, _, n_items) = in_rows.sum(axis=1), classes[1]
    n_ones: Floats = blocks.areas
    if has_zeros:
        n_ones = np.asarray((blocks.rows @ ones * blocks.items).sum(axis=1))

    def save(logs: Floats) -> Floats:
        """From the mean log chance of a one in each block's rows, for each sum of an item."""
        if has_zeros:
            total = -np.log(blocks.areas)
            for counts, own in ((n_ones, logs), (blocks.areas - n_ones, np.log(-np.expm1(logs)))):
                usual = (in_items * own).sum(axis=1) / in_items.sum(axis=1)
                total += xlogy(counts, counts / blocks.areas) - counts * usual
            return np.asarray(total)
        # Now for having all of those rows.
        logs = n_rows[:, None] * logs + _draw_without_return(n_rows, item_sums, ones.shape[0])
        logs = logs.clip(-1e9, -1e-9)
        outside = -((n_items - in_items) * np.log(-np.expm1(logs))).sum(axis=1)
        is_large = in_items.sum(axis=1) > np.exp(logs) @ n_items
        return np.asarray(is_large * outside - (in_items * logs).sum(axis=1))

    chances = _fit_chances(*((values, counts) for values, _, counts in classes))
    saved = save(in_rows @ np.log(chances) / n_rows[:, None])
    # A block that holds most of its rows' ones would explain itself by their sums. So the rows are
    # also judged by how many ones they have among the other items.
    elsewhere = blocks.rows @ sums[0] - n_ones, ones.nnz - in_items @ item_sums
    fullness = (elsewhere[0] + _FEW_ONES) / (elsewhere[1] * n_rows / ones.shape[0] + _FEW_ONES)
    shares = np.outer(fullness.clip(1) ** _FULLNESS_POWER, item_sums / ones.shape[0])
    again = save(np.log(shares.clip(1e-300, 1 - 1e-12)))
    naming = np.full(len(saved), math.log(2))
    for side, n in zip(blocks, ones.shape, strict=True):
        size = np.diff(side.indptr).astype(np.float64)
        naming += gammaln(n + 1) - gammaln(size + 1) - gammaln(n - size + 1)
        naming += np.log(size * (size + 1))
    saved = np.maximum(saved, np.minimum(again, naming + _CLEAR))
    return np.asarray((saved - naming) / math.log(2))


def _draw_without_return(n_drawn: NDArray[Any], sums: NDArray[Any], n_rows: int) -> Floats:
    """How much less likely, as a logarithm, an item with just so many ones is to have some rows."""
    drawn = n_drawn[:, None].astype(np.float64)

    def shrinkage(total: NDArray[Any]) -> Floats:
        return np.asarray(
            gammaln(total + 1)
            - gammaln((total - drawn + 1).clip(0))
            - drawn * np.log(total.clip(1))
        )

    return shrinkage(sums) - shrinkage(np.array(n_rows))


def _fit_chances(rows: Sequence[NDArray[Any]], items: Sequence[NDArray[Any]]) -> Floats:
    """Rasch's model: for each distinct sum of a row and of an item, the chance of a one."""
    (row_sums, n_rows), (item_sums, n_items) = rows, items
    log_odds = np.zeros((len(row_sums), len(item_sums)))
    for _ in range(_N_SWEEPS):
        for own, sums, counts in ((log_odds, row_sums, n_items), (log_odds.T, item_sums, n_rows)):
            shares = (
                np.array([sums, expit(own) @ counts]).clip(1e-9, counts.sum() - 1e-6) / counts.sum()
            )
            own += np.subtract(*np.log(shares / (1 - shares)))[:, None]
    return np.asarray(expit(log_odds).clip(1e-300, 1 - 1e-12))


def drop_repeats(
    blocks: Blocks, evidence: Floats, max_overlap: float, n_clusters: int, call: Call
) -> NDArray[np.intp]:
    """The strongest blocks, less any with over ``max_overlap`` of its cells in a stronger one."""
    turned, areas = [side.T.tocsr() for side in blocks], blocks.areas
    is_open, kept = np.ones(len(evidence), bool), list[int]()
    for at in np.argsort(-_as_merit(blocks, evidence), kind="stable").tolist():
        if is_open[at] and len(kept) < _CANDIDATES_EACH * n_clusters:
            call.runner.check()
            kept.append(at)
            in_rows, in_items = (
                np.bincount(by_member[_members(side, at)].indices, minlength=len(areas))
                for side, by_member in zip(blocks, turned, strict=True)
            )
            is_open &= in_rows * in_items <= max_overlap * areas
    return np.array(kept, np.intp)


def _as_merit(blocks: Blocks, evidence: Floats) -> Floats:
    """Those that chance explains come last, the largest first."""
    return np.where(evidence > 0, evidence, 1e-15 * blocks.areas)


def _members(side: Sparse, at: int) -> NDArray[np.intp]:
    return side.indices[side.indptr[at] : side.indptr[at + 1]].astype(np.intp)


def choose_varied(
    blocks: Blocks, evidence: Floats, n_states: int, n_clusters: int, call: Call
) -> NDArray[np.intp]:
    """In turn, the block whose evidence is densest in columns that no earlier one has."""
    items, sizes = blocks.items, np.diff(blocks.items.indptr)
    shape = len(evidence), items.shape[1] // n_states
    columns = sparse.csr_array((items.data, items.indices // n_states, items.indptr), shape)
    by_column, is_new, n_new = columns.T.tocsr(), np.ones(shape[1], bool), sizes.astype(np.float64)
    merits, chosen = _as_merit(blocks, evidence) / sizes**_SIZE_POWER, list[int]()
    for _ in range(min(n_clusters, len(evidence))):
        call.runner.check()
        chosen.append(best := int(np.argmax(merits * np.sqrt(n_new / sizes + _LEAST_NOVELTY))))
        own = _members(columns, best)
        n_new -= by_column[own[is_new[own]]].sum(axis=0)
        is_new[own], merits[best] = False, 0
    return np.array(chosen, np.intp)
