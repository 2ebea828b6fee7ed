"""The types of what users pass in."""

import os
from collections.abc import Hashable, Iterable, Sequence
from typing import Protocol, TypeAlias, TypeVar

import numpy as np


class _Array(Protocol):
    def __array__(self) -> object: ...


class _SparseMatrix(Protocol):
    def tocsr(self) -> object: ...


class _AnnData(Protocol):
    def to_df(self) -> object: ...


class Flag(Protocol):
    """A ``threading.Event``, or anything else that can be set from elsewhere."""

    def is_set(self) -> bool: ...


PathLike: TypeAlias = str | os.PathLike[str]
# Arrays, frames and a Matrix all have ``__array__``.
MatrixLike: TypeAlias = (
    _Array | _SparseMatrix | _AnnData | Sequence[Sequence[float | None] | _Array]
)
Annotations: TypeAlias = os.PathLike[str] | Iterable[object] | _Array | _AnnData
# A mapping's keys are invariant, so Mapping[Hashable, ...] would refuse a dict[str, ...].
Key = TypeVar("Key", bound=Hashable)
Seed: TypeAlias = int | np.random.RandomState | np.random.Generator | None
