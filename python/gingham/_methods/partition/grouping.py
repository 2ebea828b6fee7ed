"""Joins a view's components where their number tells of something other than clusters."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gingham import _core
from gingham._data.values import Floats
from gingham._methods.partition.encodings import Encoder, Levelled, Measured
from gingham._methods.partition.model import Found
from gingham._methods.partition.shapes import find_copula_gain, find_modes

# Two components are blurred if this share of one's rows would be taken for the other's.
_BLURRED = 0.1
# If one cluster beneath a category has more of the rows, the category is the better story.
_MOST_IN_ONE = 0.8


@dataclass(frozen=True)
class Grouper:
    values: Floats
    working: Floats
    encoder: Encoder
    types: list[str]
    # The price of a parameter.
    penalty: float
    # Fits one view to these columns of a table like ``working``. None if time is up.
    fit_view: Callable[[Floats, NDArray[np.intp]], Found | None]
    runner: _core.Runner

    def regroup(self, view: Found) -> Found:
        if view.model.n_clusters == 1 or all(self.types[at] == "gaussian" for at in view.columns):
            return view
        encodings = [self.encoder.encodings[at] for at in view.columns.tolist()]
        measured = [own for own in encodings if isinstance(own, Measured)]
        if len(measured) < len(encodings):
            groups = self._group_across_category(view) if measured else None
        elif len(measured) == 1 and measured[0].has_modes:
            cells = self.working[:, view.model.normal_parts[0]]
            groups = find_modes(view.model.components, cells[~np.isnan(cells)], self.runner)
        else:
            has_modes = any(own.has_modes for own in measured)
            is_one = not has_modes and (len(measured) == 1 or self._is_copula(view))
            groups = np.zeros_like(view.model.clusters) if is_one else None
        groups = _join_blurred(view, self.working, self.runner) if groups is None else groups
        groups = np.unique(groups, return_inverse=True)[1]
        if groups.max() + 1 == len(groups):
            return view
        order = np.argsort(-np.bincount(groups, view.model.components.weights), kind="stable")
        return view._replace(model=replace(view.model, clusters=np.argsort(order)[groups]))

    def _is_copula(self, view: Found) -> bool:
        """Columns with one mode each may be merely correlated, whatever their shapes."""
        if math.isinf(view.alone):
            return False
        gain = find_copula_gain(self.values[:, view.columns], self.penalty, self.runner)
        return view.criterion >= view.alone - gain

    def _group_across_category(self, view: Found) -> NDArray[np.intp] | None:
        """A category such as sex may shift the measurements alike in every cluster, and so split
        the components. If the criterion prefers that account, the clusters are those beneath it.
        """
        model, best, groups = view.model, view.criterion, None
        shares = model.evaluate(self.working, self.runner)[0]
        for part, table in model.levels.items():
            column = self.encoder.owners[part]
            is_category = isinstance(self.encoder.encodings[column], Levelled)
            if not is_category or table.shape[1] >= model.n_clusters:
                continue
            residuals, cost = self._remove_effect(part, model.normal_parts)
            beneath = self.fit_view(residuals, view.columns[view.columns != column])
            if beneath is None or not 1 < beneath.model.n_clusters < model.n_clusters:
                continue
            own = beneath.model.evaluate(residuals, self.runner)[0]
            joined = _join_blurred(beneath, residuals, self.runner)[(shares.T @ own).argmax(axis=1)]
            is_even = np.bincount(joined, model.components.weights).max() <= _MOST_IN_ONE
            if is_even and beneath.criterion + cost < best:
                best, groups = beneath.criterion + cost, joined
        return groups

    def _remove_effect(self, part: int, shifted: NDArray[np.intp]) -> tuple[Floats, float]:
        """The table less each level's means, and the criterion of those and of the levels."""
        residuals, codes = self.working.copy(), self.working[:, part]
        levels, counts = np.unique(codes[~np.isnan(codes)], return_counts=True)
        for level in levels:
            cells = np.ix_(np.flatnonzero(codes == level), shifted)
            residuals[cells] -= np.ma.masked_invalid(residuals[cells]).mean(axis=0).filled(0)
        n_parameters = (len(levels) - 1) * (len(shifted) + 1)
        return residuals, self.penalty * n_parameters - 2 * counts @ np.log(counts / counts.sum())


def _join_blurred(view: Found, working: Floats, runner: _core.Runner) -> NDArray[np.intp]:
    """A plainer covariance may need several components where a full one sees a single cluster."""
    full = [(own[4], own[1]) for own in view.fit["candidates"] if own[0] == "full" and own[5]]
    groups, shares = view.model.clusters.copy(), view.model.evaluate(working, runner)[0]
    for _ in range(len(groups) - max(min(full)[1], 2) if full else 0):
        joined = shares @ np.eye(len(groups))[groups]
        taken = joined.T @ np.eye(len(groups))[joined.argmax(axis=1)]
        errors = (taken - np.diag(np.diag(taken))) / joined.sum(axis=0).clip(1e-300)[:, None]
        own, other = np.unravel_index(errors.argmax(), errors.shape)
        if errors[own, other] < _BLURRED:
            break
        groups[groups == own] = other
    return groups
