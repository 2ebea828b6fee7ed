"""Bregman co-clustering straight from its formula, on arrays indexed by [u, v, g, h]."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import rel_entr, softmax, xlogy

_Array = NDArray[np.float64]

_DIVERGENCES: dict[str, Callable[[_Array, _Array], _Array]] = {
    "euclidean": lambda z, y: (z - y) ** 2,
    "kl": lambda z, y: rel_entr(z, y) - z + y,
    "itakura-saito": lambda z, y: z / y - np.log(z / y) - 1,
    "bernoulli": lambda z, y: rel_entr(z, y) + rel_entr(1 - z, 1 - y),
}
# For each basis, the means that ẑ adds and those that it takes away. "gh" is μ_gh, and "" is μ.
_BASES = {
    1: (["g", "h"], [""]),
    2: (["gh"], []),
    3: (["gh", "u"], ["g"]),
    4: (["gh", "v"], ["h"]),
    5: (["gh", "u", "v"], ["g", "h"]),
    6: (["uh", "gv"], ["gh"]),
}


class BregmanFit(NamedTuple):
    """What :func:`bregman_coclustering` gives."""

    row_membership: _Array
    column_membership: _Array
    objective_history: list[float]
    reconstruction: _Array


def bregman_coclustering(
    X: ArrayLike,
    row_membership: ArrayLike,
    column_membership: ArrayLike,
    temperatures: Iterable[tuple[float, float]],
    *,
    divergence: str = "euclidean",
    basis: int = 2,
) -> BregmanFit:
    """Iterate from the given memberships, once for each pair of row and column temperatures.

    It neither reseeds nor floors, so no cluster may empty and no mean may reach the domain's edge.

    >>> import gingham as gh
    >>> halves = [[1, 0], [1, 0], [0, 1]]
    >>> X = [[1, 1, 5], [3, 3, 5], [9, 9, 0]]
    >>> fit = gh.reference.bregman_coclustering(X, halves, halves, [(0, 0)])
    >>> fit.objective_history
    [4.0]
    """
    data = np.asarray(X, dtype=float)[:, :, None, None]
    known = ~np.isnan(data)
    z = np.where(known, data, np.nanmean(data))
    U, V = np.array(row_membership, dtype=float), np.array(column_membership, dtype=float)
    join, remove = (np.multiply, np.divide) if divergence == "kl" else (np.add, np.subtract)
    added, removed = _BASES[basis]

    def weights() -> _Array:
        return np.asarray(known * U[:, None, :, None] * V[None, :, None, :])

    def mean(values: _Array, kept: str) -> _Array:
        others = tuple(axis for axis, index in enumerate("uvgh") if index not in kept)
        total = (weights() * values).sum(others, keepdims=True)
        return np.asarray(total / weights().sum(others, keepdims=True))

    def from_means(added: list[str], removed: list[str]) -> _Array:
        y = np.full(weights().shape, float(divergence == "kl"))
        for kept in added + removed:
            y = (join if kept in added else remove)(y, mean(z, kept))
        return y

    def backfit(y: _Array, terms: list[str]) -> _Array:
        """Make ẑ preserve each of these means in turn."""
        for kept in terms:
            y = join(y, remove(mean(z, kept), mean(y, kept)))
        return y

    def refit(y: _Array, side: str) -> _Array:
        if known.all():
            return from_means(added, removed)
        blocks = ["gh"] if basis > 1 else ["g", "h"] if side == "u" else ["h", "g"]
        return backfit(y, [kept for kept in added if side in kept] + blocks)

    def assign(costs: _Array, temperature: float) -> _Array:
        hard = np.eye(costs.shape[1])[costs.argmin(axis=1)]
        return np.asarray(softmax(-costs / temperature, axis=1)) if temperature else hard

    def losses(y: _Array) -> _Array:
        return np.asarray(known * _DIVERGENCES[divergence](z, y))

    sides = [side for side in "uv" if side in "".join(added)]
    y = refit(refit(backfit(from_means(list(sides), []), [""]), "u"), "v")
    history = []
    for of_rows, of_columns in temperatures:
        U = assign(np.einsum("uvgh,vh->ug", losses(y), V), of_rows)
        y = refit(y, "v")
        V = assign(np.einsum("uvgh,ug->vh", losses(y), U), of_columns)
        y = refit(y, "u")
        entropies = of_rows * xlogy(U, U).sum() + of_columns * xlogy(V, V).sum()
        history.append(float((weights() * losses(y)).sum() + entropies))
    return BregmanFit(U, V, history, np.einsum("ug,vh,uvgh->uv", U, V, y))
