"""The itemsets that a miner found."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from itertools import islice, pairwise
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gingham._data.names import Names
from gingham._methods.itemsets.flat import Parts
from gingham._methods.itemsets.frames import to_frozensets, to_polars_lists
from gingham._methods.itemsets.transactions import Transactions
from gingham._results.display import MAX_HTML_ROWS, as_html
from gingham._util.extras import require
from gingham._util.parameters import check_index
from gingham._util.wording import counted, listed

if TYPE_CHECKING:
    import polars as pl


class Itemsets:
    """Sets of columns in flat arrays, as :func:`closed_itemsets` and the other miners return them.

    Attributes
    ----------
    supports : numpy.ndarray
        How many rows hold each set.
    indptr, indices : numpy.ndarray
        Set ``i`` has the columns ``indices[indptr[i]:indptr[i + 1]]``, ascending.
    row_names, column_names : pandas.Index
        Those of the mined matrix.
    """

    def __init__(
        self,
        source: Transactions,
        columns: Parts,
        supports: NDArray[np.uint64],
        kind: str = "closed",
        rows: Parts | None = None,
    ) -> None:
        self._source, self._kind, self._rows = source, kind, rows
        self.row_names: Names = source.row_names
        self.column_names: Names = source.column_names
        self.indptr: NDArray[np.intp] = columns[0].view(np.intp)
        self.indices: NDArray[np.int32] = columns[1].view(np.int32)
        self.supports: NDArray[np.int64] = supports.view(np.int64)

    def columns(self, i: int) -> NDArray[np.int32]:
        """The positions of the columns that make up set ``i``."""
        at = check_index("itemset", i, len(self))
        return self.indices[self.indptr[at] : self.indptr[at + 1]]

    def rows(self, i: int) -> NDArray[np.intp]:
        """The positions of the rows that hold set ``i``, or that form its tolerant block."""
        at = check_index("itemset", i, len(self))
        if self._rows is not None:
            return _span_of(self._rows, at).astype(np.intp)
        rows, *others = sorted(
            (_span_of(self._source.by_column, c) for c in self.columns(at)), key=len
        )
        for other in others:
            if len(rows) == self.supports[at]:
                break
            rows = rows[other.take(np.searchsorted(other, rows), mode="clip") == rows]
        return rows.astype(np.intp)

    def to_frame(self) -> pd.DataFrame:
        """A row for each set: ``support`` as a share of the rows, and ``itemsets`` by name."""
        sets = to_frozensets(self.column_names, self.indptr, self.indices)
        return pd.DataFrame({"support": self.supports / len(self.row_names), "itemsets": sets})

    def to_polars(self) -> pl.DataFrame:
        """The same as a polars frame, with lists of names."""
        sets = to_polars_lists(self.column_names, self.indptr, self.indices)
        table = {"support": self.supports / len(self.row_names), "itemsets": sets}
        frame: pl.DataFrame = require("polars", "polars", "to_polars").DataFrame(table)
        return frame

    def __len__(self) -> int:
        return len(self.supports)

    def __iter__(self) -> Iterator[tuple[frozenset[Hashable], int]]:
        """Each set's names, and how many rows hold it."""
        names = self.column_names.to_numpy(dtype=object)
        for (start, end), support in zip(pairwise(self.indptr), self.supports, strict=True):
            yield frozenset(names[self.indices[start:end]]), int(support)

    def __repr__(self) -> str:
        return f"<Itemsets: {self._title()}>"

    def _repr_html_(self) -> str:
        first = list(islice(self, MAX_HTML_ROWS))
        items = [listed(sorted(names, key=str), limit=8) for names, _ in first]
        table = pd.DataFrame({"support": self.supports[:MAX_HTML_ROWS], "items": items})
        return as_html(self._title(), table, len(self))

    def _title(self) -> str:
        shape = f"{len(self.row_names)} × {len(self.column_names)}"
        return f"{counted(len(self), f'{self._kind} set')} of a {shape} matrix"


def _span_of(parts: Parts, at: int) -> NDArray[np.uint32]:
    starts, members = parts
    return members[starts[at] : starts[at + 1]]
