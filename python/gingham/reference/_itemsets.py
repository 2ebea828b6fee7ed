"""Closed itemsets from their definition: they are the intersections of rows."""

import numpy as np
from numpy.typing import ArrayLike


def closed_itemsets(
    X: ArrayLike, min_support: int | float, min_size: int = 1
) -> dict[tuple[int, ...], int]:
    """The columns of each closed itemset of a dense 0/1 matrix, and its support.

    >>> closed_itemsets([[1, 1, 0], [1, 1, 1], [0, 1, 1]], min_support=2)
    {(0, 1): 2, (1,): 3, (1, 2): 2}
    """
    ones = np.asarray(X) == 1
    intersections: set[frozenset[int]] = set()
    for row in ones:
        items = frozenset(np.flatnonzero(row).tolist())
        intersections |= {items} | {items & earlier for earlier in intersections}

    found = {}
    for columns in sorted(sorted(items) for items in intersections if len(items) >= min_size):
        support = int(ones[:, columns].all(axis=1).sum())
        if (support / len(ones) if isinstance(min_support, float) else support) >= min_support:
            found[tuple(columns)] = support
    return found


def count_closed_itemsets(X: ArrayLike, min_support: int | float, min_size: int = 1) -> int:
    """How many sets :func:`closed_itemsets` finds."""
    return len(closed_itemsets(X, min_support, min_size))
