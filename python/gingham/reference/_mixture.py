"""EM one row at a time, and the best feature partition by listing them all."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import logsumexp

_Array = NDArray[np.float64]
_Partition: TypeAlias = list[tuple[int, ...]]


class MixtureFit(NamedTuple):
    """What :func:`gaussian_mixture` gives. Every covariance is a whole matrix."""

    weights: _Array
    means: _Array
    covariances: _Array
    probabilities: _Array
    log_likelihood: float


def gaussian_mixture(
    X: ArrayLike,
    weights: ArrayLike,
    means: ArrayLike,
    covariances: ArrayLike,
    n_iter: int,
    *,
    covariance_type: str = "full",
    sample_weight: ArrayLike = 1.0,
) -> MixtureFit:
    """Take ``n_iter`` steps of unguarded EM from the given mixture, marginalising NaN.

    >>> import gingham as gh
    >>> X = [[0], [2], [50], [54]]
    >>> fit = gh.reference.gaussian_mixture(X, [0.5, 0.5], [[0], [50]], [[[1]]] * 2, 1)
    >>> fit.means.ravel().tolist(), fit.covariances.ravel().tolist()
    ([1.0, 52.0], [1.0, 4.0])
    """
    rows = np.asarray(X, dtype=float)
    counts = np.broadcast_to(np.asarray(sample_weight, dtype=float), len(rows))
    shares, centres, spreads = (np.array(part, float) for part in (weights, means, covariances))
    while True:
        terms = [
            [_condition(x, *pair) for pair in zip(centres, spreads, strict=True)] for x in rows
        ]
        densities, filled, doubts = (
            np.array([[term[at] for term in row] for row in terms]) for at in range(3)
        )
        joint = densities + np.log(shares)
        totals = logsumexp(joint, axis=1)
        probabilities = np.exp(joint - totals[:, None])
        if (n_iter := n_iter - 1) < 0:
            return MixtureFit(shares, centres, spreads, probabilities, float(counts @ totals))
        masses = probabilities * counts[:, None]
        sizes = masses.sum(axis=0)
        shares, centres = sizes / sizes.sum(), np.einsum("ng,ngd->gd", masses / sizes, filled)
        gaps = filled - centres
        squares = gaps[..., None] * gaps[..., None, :] + doubts
        spreads = np.einsum("ng,ngde->gde", masses / sizes, squares)
        spreads = _constrain(spreads, shares, covariance_type)


def _condition(row: _Array, mean: _Array, spread: _Array) -> tuple[float, _Array, _Array]:
    """The log density of the known cells, and the whole row's mean and covariance given them."""
    known = ~np.isnan(row)
    if not known.any():
        return 0.0, mean, spread
    inner = spread[np.ix_(known, known)]
    slopes = np.linalg.solve(inner, spread[known]).T
    gap = (row - mean)[known]
    density = -(gap @ np.linalg.solve(inner, gap) + np.linalg.slogdet(2 * np.pi * inner)[1]) / 2
    return float(density), mean + slopes @ gap, spread - slopes @ spread[known]


def _constrain(spreads: _Array, shares: _Array, covariance_type: str) -> _Array:
    identity = np.eye(spreads.shape[1])
    forms = {
        "full": spreads,
        "tied": np.broadcast_to(np.tensordot(shares, spreads, 1), spreads.shape),
        "diag": spreads * identity,
        "spherical": np.einsum("gdd,ef->gef", spreads, identity / len(identity)),
    }
    return np.asarray(forms[covariance_type])


def best_feature_partition(
    n_features: int, criterion: Callable[[tuple[int, ...]], float]
) -> tuple[_Partition, float]:
    """The views whose criteria have the least sum, and that sum.

    >>> import gingham as gh
    >>> gh.reference.best_feature_partition(3, lambda view: 1 if view == (0, 2) else len(view))
    ([(0, 2), (1,)], 2)
    """
    score = cache(criterion)
    best = min(_list_partitions(n_features), key=lambda views: sum(map(score, views)))
    return sorted(best), sum(map(score, best))


def _list_partitions(n_features: int) -> Iterator[_Partition]:
    if n_features == 0:
        yield []
        return
    last = n_features - 1
    for views in _list_partitions(last):
        yield [*views, (last,)]
        for at, view in enumerate(views):
            yield [*views[:at], (*view, last), *views[at + 1 :]]
