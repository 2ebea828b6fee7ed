"""The clusters of the views, as a ranked list of co-clusters."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gingham import _core
from gingham._data.names import Names
from gingham._data.values import Floats
from gingham._methods.partition.profiles import Columns, Profile
from gingham._methods.partition.views import View
from gingham._methods.weights import correlate
from gingham._results.members import Members


def list_coclusters(
    views: Sequence[View], profiles: Sequence[Profile], row_names: Names, known: Columns
) -> tuple[Members, Members, Floats, NDArray[np.intp]]:
    """The rows, the columns, the score, and the view and cluster of each co-cluster, ranked.

    A score is the sum over a co-cluster's cells of the cluster's squared standardised mean.
    """
    rows, columns, scores, sources = [], [], [], []
    for at, (view, profile) in enumerate(zip(views, profiles, strict=True)):
        labels, signs = view.labels, profile.find_signs(known)
        for cluster in np.unique(labels) if view.n_components > 1 else ():
            members, effects = np.flatnonzero(labels == cluster), profile.effects[cluster]
            rows.append((members, np.zeros(len(members)), view.probabilities[members, cluster]))
            columns.append((view.columns, signs[cluster], np.abs(effects)))
            scores.append(len(members) * effects @ effects)
            sources.append((at, cluster))
    order = np.argsort(-np.array(scores, np.float32), kind="stable")
    return (
        _stack(row_names, rows).take(order),
        _stack(known.names, columns).take(order),
        np.array(scores, np.float64)[order],
        np.array(sources, np.intp).reshape(-1, 2)[order],
    )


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
