"""The association rules that a search found."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gingham import _core
from gingham._data.matrix import Matrix, as_matrix
from gingham._data.names import Names, are_positions, find_names
from gingham._data.values import Floats, take_spans
from gingham._methods.itemsets.flat import Parts
from gingham._methods.itemsets.frames import to_frozensets, to_polars_lists
from gingham._methods.itemsets.transactions import find_ones
from gingham._results.display import MAX_HTML_ROWS, as_html, as_text
from gingham._runtime.call import Call
from gingham._util.errors import DataWarning, warn
from gingham._util.extras import require
from gingham._util.parameters import check_index, check_integer, is_integer
from gingham._util.wording import LEAST_P, counted, shown

if TYPE_CHECKING:
    import polars as pl

_Counts: TypeAlias = NDArray[np.uint32]
# The antecedents, the consequents, the rules' supports and the antecedents'.
FlatRules: TypeAlias = tuple[Parts, _Counts, _Counts, _Counts]


@dataclass(frozen=True)
class Searched:
    """What all the rules of one search share."""

    names: Names
    n_rows: int
    min_support: int
    item_supports: _Counts
    # What multiplies a p-value, by the size of the antecedent.
    corrections: Floats


class Rules:
    """Association rules in flat arrays, as :func:`association_rules` returns them.

    A rule says that a row with all the items of its *antecedent* tends to have its *consequent*
    too. ``rules[:10]``, or a mask as in ``rules[rules.lift > 3]``, gives some of them.

    Attributes
    ----------
    indptr, indices : numpy.ndarray
        The antecedent of rule ``i`` has the columns ``indices[indptr[i]:indptr[i + 1]]``.
    consequents : numpy.ndarray
        The column of each rule's consequent.
    supports, antecedent_supports : numpy.ndarray
        How many rows hold all of a rule's items, and how many hold its antecedent.
    column_names : pandas.Index
    min_support : int
        The count that was used.
    """

    def __init__(self, searched: Searched, found: FlatRules) -> None:
        self._searched = searched
        self.column_names: Names = searched.names
        self.min_support: int = searched.min_support
        self.indptr: NDArray[np.intp] = found[0][0].view(np.intp)
        self.indices: NDArray[np.int32] = found[0][1].view(np.int32)
        self.consequents: NDArray[np.int32] = found[1].view(np.int32)
        self.supports: NDArray[np.int32] = found[2].view(np.int32)
        self.antecedent_supports: NDArray[np.int32] = found[3].view(np.int32)

    @property
    def confidence(self) -> Floats:
        """The share of the antecedent's rows that have the consequent."""
        return np.asarray(self.supports / self.antecedent_supports)

    @property
    def lift(self) -> Floats:
        """How many times likelier the consequent is in those rows than in all."""
        return self.confidence / self._usual

    @property
    def leverage(self) -> Floats:
        """The share of all rows that hold the rule, beyond what chance would give."""
        return (self.supports - self.antecedent_supports * self._usual) / self._searched.n_rows

    @property
    def conviction(self) -> Floats:
        """How many times more often the rule would fail by chance. If it never fails, infinity."""
        failures, endless = 1 - self.confidence, np.full(len(self), np.inf)
        return np.asarray(np.divide(1 - self._usual, failures, out=endless, where=failures > 0))

    @cached_property
    def p_value(self) -> Floats:
        """By Fisher's exact test, the chance of as many rows if the sides were unrelated."""
        shared, sizes = self.supports.view(np.uint32), self.antecedent_supports.view(np.uint32)
        others, runner = self._searched.item_supports[self.consequents], Call().runner
        found = _core.fisher_p_values(self._searched.n_rows, shared, sizes, others, runner)
        return found.clip(LEAST_P)

    @property
    def q_value(self) -> Floats:
        """The p-value, corrected for all the rules that were examined."""
        return np.minimum(self.p_value * self._searched.corrections[np.diff(self.indptr)], 1)

    def to_frame(self) -> pd.DataFrame:
        """A row for each rule, as mlxtend has it, with ``support`` as a share of the rows.

        ``antecedents`` and ``consequents`` are frozensets of names.
        """
        antecedents = to_frozensets(self.column_names, self.indptr, self.indices)
        width = len(self.column_names)
        alone = to_frozensets(self.column_names, np.arange(width + 1), np.arange(width))
        sides = {"antecedents": antecedents, "consequents": alone[self.consequents]}
        return pd.DataFrame(sides | self._measures())

    def to_polars(self) -> pl.DataFrame:
        """The same as a polars frame, with lists of names."""
        antecedents = to_polars_lists(self.column_names, self.indptr, self.indices)
        alone = to_polars_lists(self.column_names, np.arange(len(self) + 1), self.consequents)
        sides = {"antecedents": antecedents, "consequents": alone}
        frame: pl.DataFrame = require("polars", "polars", "to_polars").DataFrame(
            sides | self._measures()
        )
        return frame

    def recommend(self, basket: Hashable | Iterable[Hashable] | Matrix, n: int = 5) -> pd.DataFrame:
        """The ``n`` items that a ``basket`` is likeliest to take next, likeliest first.

        The basket is a list of items, or a matrix or frame of one row.
        Each ``item`` comes with the ``antecedents``, ``confidence`` and ``lift`` of the most
        confident rule that the basket meets. Items that the rules have never seen are ignored.
        """
        items = _list_basket(basket, self.column_names)
        is_held = find_names(items, self.column_names) >= 0
        if items and not is_held.any():
            warn(
                DataWarning, f"the rules know none of the basket's items, such as {shown(items[0])}"
            )
        n_lacking = np.diff(np.append(0, np.cumsum(~is_held[self.indices]))[self.indptr])
        met = self[(n_lacking == 0) & ~is_held[self.consequents]]
        order = np.argsort(-met.confidence, kind="stable")
        firsts = np.sort(np.unique(met.consequents[order], return_index=True)[1])
        best = met[order[firsts][: check_integer("n", n)]]
        table = best.to_frame()[["antecedents", "confidence", "lift"]]
        table.insert(
            0, "item", pd.Series(self.column_names[best.consequents].tolist(), dtype=object)
        )
        return table

    def __len__(self) -> int:
        return len(self.supports)

    def __getitem__(self, chosen: int | slice | Iterable[int] | Iterable[bool]) -> Rules:
        if is_integer(chosen):
            at = np.array([check_index("rule", chosen, len(self))])
        elif isinstance(chosen, slice):
            at = np.arange(*chosen.indices(len(self)))
        else:
            given = np.asarray(chosen)
            at = np.arange(len(self))[given if given.size else given.astype(np.intp)]
        indptr, places = take_spans(self.indptr, at)
        consequents, supports, of_antecedents = (
            own[at].view(np.uint32)
            for own in (self.consequents, self.supports, self.antecedent_supports)
        )
        antecedents = indptr.astype(np.uintp), self.indices[places].view(np.uint32)
        return Rules(self._searched, (antecedents, consequents, supports, of_antecedents))

    def __repr__(self) -> str:
        return as_text(self._title(), spell_rules(self[:10]).iloc[:, :5].round(2))

    def _repr_html_(self) -> str:
        return as_html(self._title(), spell_rules(self[:MAX_HTML_ROWS]), len(self))

    def _title(self) -> str:
        shape = f"{self._searched.n_rows} × {len(self.column_names)}"
        return f"{counted(len(self), 'rule')} of a {shape} matrix"

    @property
    def _usual(self) -> Floats:
        return np.asarray(self._searched.item_supports[self.consequents] / self._searched.n_rows)

    def _measures(self) -> dict[str, Floats]:
        names = "confidence", "lift", "leverage", "conviction", "p_value", "q_value"
        shares = np.asarray(self.supports / self._searched.n_rows)
        return {"support": shares} | {name: getattr(self, name) for name in names}


def searched_of(rules: Rules) -> Searched:
    return rules._searched


def list_items(given: object, names: Names) -> list[Hashable]:
    """One item, or several. A tuple is one if it is a column's name."""
    is_name = isinstance(given, tuple) and given in names
    is_one = isinstance(given, str | bytes) or is_name or not isinstance(given, Iterable)
    return [given] if is_one else [*given]  # type: ignore[misc]


def _list_basket(basket: object, names: Names) -> list[Hashable]:
    if len(getattr(basket, "shape", ())) == 2:
        matrix = as_matrix(basket)
        if matrix.shape[0] == 1:
            own = (
                names
                if are_positions(matrix.column_names) and matrix.shape[1] == len(names)
                else matrix.column_names
            )
            return [*own[find_ones(matrix).indices]]
    else:
        items = list_items(basket, names)
        if all(map(pd.api.types.is_hashable, items)):
            return items
    raise ValueError("recommend takes one basket at a time, as a list of items or as one row")


def spell_rules(rules: Rules) -> pd.DataFrame:
    """A table of plain text and numbers, with the support as a count."""
    names = np.array([str(name) for name in rules.column_names], object)
    spans = zip(rules.indptr[:-1].tolist(), rules.indptr[1:].tolist(), strict=True)
    words = names[rules.indices].tolist()
    sides = {
        "antecedent": pd.Series(
            [" + ".join(words[start:end]) for start, end in spans], dtype=object
        ),
        "consequent": names[rules.consequents],
        "count": rules.supports,
    }
    measures = rules._measures()
    shares = measures.pop("support")
    return pd.DataFrame(sides | measures).assign(support=shares)
