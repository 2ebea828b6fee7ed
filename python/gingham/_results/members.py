"""One side of a list of biclusters: which rows, or which columns, each of them has."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gingham._data.names import Names, check_names
from gingham._data.values import Ones, as_table, ones_at, stored, take_spans


@dataclass(frozen=True, eq=False)
class Members:
    """Bicluster ``i`` has ``indices[indptr[i]:indptr[i + 1]]``, which ascend and index ``names``.

    ``signs`` and ``strengths`` run beside ``indices``.
    """

    names: Names
    indptr: NDArray[np.intp]
    indices: NDArray[np.intp]
    signs: NDArray[np.int8]
    strengths: NDArray[np.float64]

    @classmethod
    def from_mask(cls, side: str, mask: Any, names: Iterable[Hashable] | None) -> Members:
        """From a boolean matrix with a row for each bicluster. ``side`` is row or column."""
        table = as_table(mask, copy_indices=True)
        if not np.isin(stored(table), (0, 1)).all():
            raise ValueError(f"{side}s must be boolean, with a row for each bicluster, not indices")
        ones = sparse.csr_array(table.astype(bool))
        ones.eliminate_zeros()
        return cls(
            check_names(f"{side}_names", names, table.shape[1]),
            ones.indptr.astype(np.intp),
            ones.indices.astype(np.intp),
            np.zeros(ones.nnz, dtype=np.int8),
            np.ones(ones.nnz),
        )

    @property
    def sizes(self) -> NDArray[np.intp]:
        return np.diff(self.indptr)

    @property
    def owners(self) -> NDArray[np.intp]:
        """The bicluster of each of ``indices``."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def span(self, bicluster: int) -> slice:
        return slice(self.indptr[bicluster], self.indptr[bicluster + 1])

    def count_signs(self, sign: int) -> NDArray[np.intp]:
        return np.bincount(self.owners[self.signs == sign], minlength=len(self.sizes))

    def to_sparse(self) -> Ones:
        return ones_at(self.indptr, self.indices, len(self.names))

    def take(self, biclusters: NDArray[np.intp]) -> Members:
        indptr, at = take_spans(self.indptr, biclusters)
        return Members(self.names, indptr, self.indices[at], self.signs[at], self.strengths[at])

    def moved(self, places: NDArray[np.intp], names: Names) -> Members:
        """Among other ``names``, where ours lie at these ``places``. A member at -1 is dropped."""
        indices, owners = places[self.indices], self.owners
        at = np.lexsort((indices, owners))
        at = at[indices[at] >= 0]
        indptr = np.searchsorted(owners[at], np.arange(len(self.indptr)))
        return Members(names, indptr, indices[at], self.signs[at], self.strengths[at])

    def equals(self, other: Members) -> bool:
        return self.names.equals(other.names) and all(
            np.array_equal(getattr(self, part), getattr(other, part))
            for part in ("indptr", "indices", "signs", "strengths")
        )
