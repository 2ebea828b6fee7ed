"""Itemsets and rules from their definitions. The closed sets are the intersections of rows."""

from collections import Counter
from itertools import combinations
from math import comb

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


def frequent_itemsets(
    X: ArrayLike, min_support: int | float, min_size: int = 1, *, max_size: int | None = None
) -> dict[tuple[int, ...], int]:
    """Every subset of a closed set, and its support."""
    ones = np.asarray(X) == 1
    return {
        part: int(ones[:, part].all(axis=1).sum())
        for columns in closed_itemsets(X, min_support)
        for size in range(min_size, min(len(columns), max_size or len(columns)) + 1)
        for part in combinations(columns, size)
    }


def association_rules(
    X: ArrayLike,
    min_support: int | float,
    min_confidence: float = 0.0,
    *,
    max_size: int | None = None,
    max_q: float | None = 0.05,
    redundant: bool = False,
) -> dict[tuple[tuple[int, ...], int], tuple[int, float, float]]:
    """By each rule's antecedent and consequent, its support, its confidence and its q-value.

    >>> import gingham as gh
    >>> gh.reference.association_rules([[1, 1], [1, 1], [0, 1], [0, 0]], 2, 0.9, max_q=None)
    {((0,), 1): (2, 1.0, 1.0)}
    """
    n_rows = len(np.asarray(X))
    supports = frequent_itemsets(X, min_support, max_size=max_size) | {(): n_rows}
    n_sets, rules = Counter(map(len, supports)), {}
    for items, support in supports.items():
        for consequent in items if len(items) > 1 else ():
            antecedent = tuple(item for item in items if item != consequent)
            tries, usual, size = supports[antecedent], supports[consequent,], len(antecedent)
            counts = range(support, min(tries, usual) + 1)
            ways = sum(comb(usual, n) * comb(n_rows - usual, tries - n) for n in counts)
            q = min(1.0, ways / comb(n_rows, tries) * n_sets[size] * n_sets[1] * 2**size)
            is_redundant = any(
                supports[tuple(sorted((*part, consequent)))] * tries >= support * supports[part]
                for fewer in range(size)
                for part in combinations(antecedent, fewer)
            )
            is_kept = (max_q is None or q <= max_q) and (redundant or not is_redundant)
            if is_kept and support / tries >= min_confidence:
                rules[antecedent, consequent] = support, support / tries, q
    return rules
