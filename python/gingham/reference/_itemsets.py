"""Closed itemsets from their definition: they are the intersections of rows."""

import numpy as np
from numpy.typing import ArrayLike


def closed_itemsets(
    X: ArrayLike, min_support: int | float, min_size: int = 1, *, max_size: int | None = None
) -> dict[tuple[int, ...], int]:
    """The columns of each closed itemset of a dense 0/1 matrix, and its support.

    >>> import gingham as gh
    >>> gh.reference.closed_itemsets([[1, 1, 0], [1, 1, 1], [0, 1, 1]], min_support=2)
    {(0, 1): 2, (1,): 3, (1, 2): 2}
    """
    ones = np.asarray(X) == 1
    intersections: set[frozenset[int]] = set()
    for row in ones:
        items = frozenset(np.flatnonzero(row).tolist())
        intersections |= {items} | {items & earlier for earlier in intersections}

    found = {}
    sizes = range(min_size, (max_size or ones.shape[1]) + 1)
    for columns in sorted(sorted(items) for items in intersections if len(items) in sizes):
        support = int(ones[:, columns].all(axis=1).sum())
        if (support / len(ones) if isinstance(min_support, float) else support) >= min_support:
            found[tuple(columns)] = support
    return found


def count_closed_itemsets(
    X: ArrayLike, min_support: int | float, min_size: int = 1, *, max_size: int | None = None
) -> int:
    """How many sets :func:`closed_itemsets` finds."""
    return len(closed_itemsets(X, min_support, min_size, max_size=max_size))


def maximal_itemsets(
    X: ArrayLike, min_support: int | float, min_size: int = 1, *, max_size: int | None = None
) -> dict[tuple[int, ...], int]:
    """The closed sets that lie within no other of enough support."""
    frequent = [set(columns) for columns in closed_itemsets(X, min_support)]
    closed = closed_itemsets(X, min_support, min_size, max_size=max_size)
    return {
        columns: n
        for columns, n in closed.items()
        if not any(set(columns) < other for other in frequent)
    }


def top_k_itemsets(
    X: ArrayLike, k: int, min_size: int = 1, *, max_size: int | None = None
) -> dict[tuple[int, ...], int]:
    """The ``k`` closed sets of the highest support, best first."""
    closed = closed_itemsets(X, 1, min_size, max_size=max_size)
    return dict(sorted(closed.items(), key=lambda pair: (-pair[1], pair[0]))[:k])
