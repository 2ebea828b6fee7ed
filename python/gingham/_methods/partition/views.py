"""The views of a fitted partition, and the co-clusters that they hold."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gingham._data.names import Names
from gingham._data.values import Floats
from gingham._methods.mixture.estimator import GaussianMixture, components_of
from gingham._results.members import Members
from gingham._util.wording import counted, listed


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class View:
    """Some features, and their own clustering of the rows.

    Attributes
    ----------
    columns : integer array
        The features' positions, ascending.
    column_names : pandas.Index
    mixture : GaussianMixture
        Fitted on those columns, in their own units.
    probabilities : array of shape (n_rows, n_components)
    criterion : float
        This view's part of the partition's criterion, on standardised columns.
    """

    columns: NDArray[np.intp]
    column_names: Names
    mixture: GaussianMixture
    probabilities: Floats
    criterion: float

    @property
    def n_components(self) -> int:
        """How many clusters the rows fall in. 1 means that this view is not clustered."""
        return self.mixture.n_components_

    @property
    def labels(self) -> NDArray[np.intp]:
        """Each row's likeliest component."""
        return np.asarray(self.probabilities.argmax(axis=1))

    def __repr__(self) -> str:
        clusters = counted(self.n_components, "cluster")
        return f"<View: {clusters} on {listed(list(self.column_names), limit=6)}>"


def list_coclusters(
    views: Sequence[View], row_names: Names, column_names: Names
) -> tuple[Members, Members, Floats, NDArray[np.intp]]:
    """The rows, the columns, the score, and the view and component of each co-cluster, ranked.

    A score is the sum over a co-cluster's cells of the component's squared standardised mean.
    """
    rows, columns, scores, sources = [], [], [], []
    for at, view in enumerate(views):
        labels = view.labels
        for component in np.unique(labels) if view.n_components > 1 else ():
            members = np.flatnonzero(labels == component)
            mean = components_of(view.mixture).means[component]
            rows.append((members, np.zeros(len(members)), view.probabilities[members, component]))
            columns.append((view.columns, np.sign(mean), np.abs(mean)))
            scores.append(len(members) * mean @ mean)
            sources.append((at, component))
    order = np.argsort(-np.array(scores, np.float32), kind="stable")
    return (
        _stack(row_names, rows).take(order),
        _stack(column_names, columns).take(order),
        np.array(scores, np.float64)[order],
        np.array(sources, np.intp).reshape(-1, 2)[order],
    )


def _stack(names: Names, parts: Sequence[tuple[NDArray[np.intp], Floats, Floats]]) -> Members:
    indices, signs, strengths = (np.concatenate([[], *(p[at] for p in parts)]) for at in range(3))
    indptr = np.cumsum([0, *(len(part[0]) for part in parts)])
    return Members(
        names, indptr, indices.astype(np.intp), signs.astype(np.int8), strengths.astype(float)
    )
