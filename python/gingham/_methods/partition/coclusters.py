"""The clusters of the views, as a ranked list of co-clusters."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from gingham import _core
from gingham._data.names import Names
from gingham._data.values import Floats
from gingham._methods.partition.profiles import Columns, Profile
from gingham._methods.partition.views import View
from gingham._methods.weights import correlate
from gingham._results.members import Members

_LEAST_KEPT, _TIE = 0.05, 0.99


def list_coclusters(
    views: Sequence[View], profiles: Sequence[Profile], row_names: Names, known: Columns
) -> tuple[Members, Members, Floats, NDArray[np.intp]]:
    """The rows, the columns, the score, and the view and cluster of each co-cluster, ranked.

    A score is the sum of squares that being in the cluster explains of its standardised columns.
    """
    rows, columns, scores, sources = [], [], [], []
    for at, (view, profile) in enumerate(zip(views, profiles, strict=True)):
        labels, signs = view.labels, profile.find_signs(known)
        for cluster in np.unique(labels) if view.n_components > 1 else ():
            members, effects = np.flatnonzero(labels == cluster), profile.effects[cluster]
            rows.append((members, np.zeros(len(members)), view.probabilities[members, cluster]))
            columns.append((view.columns, signs[cluster], np.abs(effects)))
            n_others = max(len(labels) - len(members), 1)
            scores.append(len(members) * len(labels) / n_others * effects @ effects)
            sources.append((at, cluster))
    stacked = _stack(row_names, rows)
    order, discounted = _rank(stacked, np.array(scores, np.float64))
    return (
        stacked.take(order),
        _stack(known.names, columns).take(order),
        discounted,
        np.array(sources, np.intp).reshape(-1, 2)[order],
    )


def _rank(rows: Members, scores: Floats) -> tuple[NDArray[np.intp], Floats]:
    """Each score loses the share that the most alike of the higher row sets accounts for.

    Otherwise the top is one split of the rows, as many views and both of its sides have it.
    """
    n_rows, sizes = len(rows.names), np.diff(rows.indptr).astype(np.float64)
    held = sp.csr_array(
        (np.ones(len(rows.indices)), rows.indices, rows.indptr), (len(sizes), n_rows)
    )
    shared, spreads = (held @ held.T).tocsr(), np.maximum(sizes * (n_rows - sizes), 1)
    kept, free = np.ones(len(sizes)), np.argsort(sizes, kind="stable")
    order, discounted = np.zeros(len(sizes), np.intp), np.zeros(len(sizes))
    for rank in range(len(sizes)):
        offers = scores[free] * kept[free]
        # Of two that tie, as the sides of one split do, the smaller says more.
        at = int(np.argmax(offers >= _TIE * offers.max()))
        best = order[rank] = free[at]
        discounted[rank], free = offers.max(), np.delete(free, at)
        covariances = n_rows * shared[[best]].toarray()[0] - sizes * sizes[best]
        kept = np.minimum(kept, (1 - covariances**2 / spreads / spreads[best]).clip(_LEAST_KEPT))
    return order, discounted


def find_weights(
    values: Floats, activities: Floats, known: Columns, runner: _core.Runner
) -> Floats:
    """Each column's correlation with each activity or, for categories, its correlation ratio."""
    weights = correlate(values, activities.T, np.nan_to_num(np.fmin.reduce(values)), runner)
    for at in np.flatnonzero(np.array(known.types) == "categorical") if len(activities) else ():
        is_known = ~np.isnan(values[:, at])
        _, codes, counts = np.unique(values[is_known, at], return_inverse=True, return_counts=True)
        if len(counts) > 2 or (len(counts) == 2 and at in known.levels):
            away = activities[:, is_known] - activities[:, is_known].mean(axis=1, keepdims=True)
            between = np.array([np.bincount(codes, own) for own in away]) ** 2 @ (1 / counts)
            weights[:, at] = np.sqrt(between / (away**2).sum(axis=1).clip(1e-300))
    weights[:, np.array(known.types) == "identifier"] = 0
    return weights


def _stack(names: Names, parts: Sequence[tuple[NDArray[np.intp], Floats, Floats]]) -> Members:
    indices, signs, strengths = (np.concatenate([[], *(p[at] for p in parts)]) for at in range(3))
    indptr = np.cumsum([0, *(len(part[0]) for part in parts)])
    return Members(
        names, indptr, indices.astype(np.intp), signs.astype(np.int8), strengths.astype(float)
    )
