"""A number for every row, or every column, of each bicluster: its activities or its weights."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

# Beyond these, a list of biclusters would take far less memory than its profiles.
_MAX_PROFILES, MAX_VALUES = 1000, 1 << 27


@dataclass(frozen=True, eq=False)
class Profiles:
    """Bicluster ``i`` has the row ``table[used[i]]``. The blocks of a grid share such rows."""

    table: NDArray[np.float32]
    used: NDArray[np.intp]

    @classmethod
    def of(cls, table: ArrayLike, used: NDArray[np.intp] | None = None) -> Self:
        rows = np.array(table, dtype=np.float32, order="C")
        return cls(rows, np.arange(len(rows)) if used is None else used)

    def take(self, chosen: NDArray[np.intp]) -> Profiles:
        return Profiles(self.table, self.used[chosen])

    def compact(self) -> Profiles:
        """Without the rows that no bicluster has."""
        kept, used = np.unique(self.used, return_inverse=True)
        return self if len(kept) == len(self.table) else Profiles(self.table[kept], used)

    def to_array(self) -> NDArray[np.float64]:
        return self.table[self.used].astype(np.float64)


def has_room(n_profiles: int, shape: tuple[int, int]) -> bool:
    """Whether a method should compute so many activities and weights for such a matrix."""
    return n_profiles <= _MAX_PROFILES and n_profiles * sum(shape) <= MAX_VALUES
