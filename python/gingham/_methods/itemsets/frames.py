"""Flat sets of columns as the cells of a data frame."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gingham._data.names import Names
from gingham._util.extras import require


def to_frozensets(names: Names, indptr: NDArray[Any], indices: NDArray[Any]) -> NDArray[Any]:
    items = names.to_flat_index().to_numpy(dtype=object)[indices].tolist()
    spans = map(slice, indptr[:-1].tolist(), indptr[1:].tolist())
    return np.fromiter(map(frozenset, map(items.__getitem__, spans)), object, len(indptr) - 1)


def to_polars_lists(names: Names, indptr: NDArray[Any], indices: NDArray[Any]) -> Any:
    polars = require("polars", "polars", "to_polars")
    items = polars.Series(as_one_type(names)).gather(indices)
    owners = np.repeat(np.arange(len(indptr) - 1), np.diff(indptr))
    pairs = polars.DataFrame({"owner": owners, "item": items})
    return pairs.group_by("owner", maintain_order=True).agg("item")["item"]


def as_one_type(names: Names) -> list[Any]:
    """Whole numbers or else text, since a column of Arrow's has one type."""
    return names.tolist() if names.inferred_type == "integer" else [*map(str, names)]
