"""The likelihoods of a view of mixed columns, and the criterion of a wide table's views."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax, logsumexp, softmax

_Array = NDArray[np.float64]


class MixedFit(NamedTuple):
    """What :func:`mixed_mixture` gives."""

    probabilities: _Array
    log_likelihood: float
    n_parameters: int


def mixed_mixture(X: ArrayLike, column_types: Sequence[str], probabilities: ArrayLike) -> MixedFit:
    """Take one step of EM from the rows' ``probabilities`` of each cluster, leaving out NaN.

    Within a cluster the columns are independent. A type is ``"gaussian"``, ``"categorical"``,
    ``"ordinal"`` or ``"count"``.

    >>> import gingham as gh
    >>> X, start = [[0, 0], [0, 0], [1, 1], [1, 1]], [[0.7, 0.3]] * 2 + [[0.3, 0.7]] * 2
    >>> gh.reference.mixed_mixture(X, ["categorical"] * 2, start).probabilities[0].round(2).tolist()
    [0.84, 0.16]
    """
    shares = np.asarray(probabilities, float)
    count = shares.shape[1]
    joint, n_parameters = np.tile(np.log(shares.mean(axis=0)), (len(shares), 1)), count - 1
    for column, kind in zip(np.asarray(X, float).T, column_types, strict=True):
        known = ~np.isnan(column)
        cells, own = column[known], shares[known]
        if kind == "gaussian":
            means = cells @ own / own.sum(axis=0)
            variances = ((cells[:, None] - means) ** 2 * own).sum(axis=0) / own.sum(axis=0)
            joint[known] += (
                -((cells[:, None] - means) ** 2 / variances + np.log(2 * np.pi * variances)) / 2
            )
            n_parameters += 2 * count
            continue
        values, levels, usual = np.unique(cells, return_inverse=True, return_counts=True)
        # Each cluster has a twentieth of a usual row, so that no level is impossible in it.
        counts = own.T @ np.eye(len(values))[levels] + 0.05 * usual / usual.sum()
        if kind == "categorical":
            table = counts / counts.sum(axis=1, keepdims=True)
            n_parameters += count * (len(values) - 1)
        else:
            table = _fit_ordered(counts, values if kind == "count" else np.arange(len(values)))
            n_parameters += len(values) + count - 2
        joint[known] += np.log(table.T[levels])
    return MixedFit(softmax(joint, axis=1), float(logsumexp(joint, axis=1).sum()), n_parameters)


def _fit_ordered(counts: _Array, scores: ArrayLike) -> _Array:
    """The likeliest laws that are one shared law times exp(θ · score), with a θ for each."""
    steps = np.asarray(scores) / np.ptp(scores)

    def logarithms(parameters: _Array) -> _Array:
        shared, slopes = np.split(parameters, [len(steps)])
        return np.asarray(log_softmax(shared + slopes[:, None] * steps, axis=1))

    def deviance(parameters: _Array) -> float:
        return float(-(counts * logarithms(parameters)).sum())

    best = minimize(deviance, np.zeros(sum(counts.shape)))
    return np.exp(logarithms(best.x))


def pooled_criterion(X: ArrayLike, column_labels: ArrayLike, row_labels: ArrayLike) -> float:
    """The BIC of the pooled model for distinct Gaussian columns, which may hold NaN.

    ``row_labels`` has a column for each view, and a feature in no view has the label -1.

    >>> import gingham as gh
    >>> X, truth = gh.datasets.make_views(40, 30, [2], correlated=False, random_state=0)
    >>> planted = gh.reference.pooled_criterion(X, truth.column_labels, truth.row_labels)
    >>> planted < gh.reference.pooled_criterion(X, [-1] * 30, truth.row_labels[:, :0])
    True
    """
    table, views = np.asarray(X, float), np.asarray(column_labels)
    table = (table - np.nanmean(table, axis=0)) / np.nanstd(table, axis=0)
    (n_rows, width), n_known = table.shape, (~np.isnan(table)).sum(axis=0)
    price = np.log(n_rows)
    total = (n_known * (np.log(2 * np.pi) + 1) + 2 * price).sum()
    for view, labels in enumerate(np.asarray(row_labels).T):
        clusters, sizes = np.unique(labels, return_counts=True)
        of_labels, of_means = -2 * sizes @ np.log(sizes / n_rows), price * (len(sizes) - 1)
        parts = [np.ma.masked_invalid(table[labels == cluster]) for cluster in clusters]
        within = sum((part.var(axis=0) * part.count(axis=0)).filled(0) for part in parts) / n_known
        gains = -(n_known - 1) * np.log(within + (1 - within) / (n_known + 1)) - of_means
        size = (views == view).sum()
        total += of_labels + of_means + np.clip(gains.max(), 0, of_labels) + 2 * np.log(1000)
        total -= gains[views == view].sum() + 2 * size * np.log(size / width)
    return float(total)
