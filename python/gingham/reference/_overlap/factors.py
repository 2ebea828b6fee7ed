"""The nats for layers beside trends."""

import math

import numpy as np

from gingham._data.values import Floats
from gingham._methods.overlap.layers import Layer
from gingham._methods.overlap.model import Factors
from gingham.reference._overlap.prices import membership_cost


def length_with_factors(
    cells: Floats, design: Floats, model: Factors, layers: list[Layer]
) -> float:
    """``cells`` are on the working scale. ``layers`` are in the order of their adoption."""
    rows, columns = model.weights
    is_known = ~np.isnan(cells)
    means = np.nansum(cells, axis=0) / np.maximum(is_known.sum(axis=0), 1)
    background = rows[:, None] * design
    z = _residuals(np.where(is_known, cells - means, 0) * np.outer(rows, columns), background)
    z = _residuals(z.T, columns[:, None]).T
    weights = np.outer(rows, columns[columns > 0])
    nats = (z**2).sum() / 2 + (math.log(math.tau) / 2 - np.log(weights)).sum()

    n_rows, n_columns = z.shape
    members = np.zeros((n_rows, len(layers)))
    owners: list[list[int]] = [[] for _ in range(n_columns)]
    left = z.copy()
    for at, layer in enumerate(layers):
        members[layer.rows.members, at] = rows[layer.rows.members]
        gains = []
        for column in layer.columns.members:
            owners[column].append(at)
            before = left[:, column] @ left[:, column]
            regressors = np.hstack([background, members[:, owners[column]]])
            left[:, column] = _residuals(z[:, column], regressors)
            gains.append((before - left[:, column] @ left[:, column]) / 2)
        nats += membership_cost(n_rows, len(layer.rows.members)) + membership_cost(
            n_columns, len(gains)
        )
        # The rows could have been chosen to suit any one column, so the best earns nothing.
        nats += 1.5 * len(gains) - sum(gains) + max(gains)

    rank = model.terms[0].shape[1] - design.shape[1]
    trends = np.linalg.svd(z, full_matrices=False)[0][:, :rank]
    spreads = np.maximum(((trends.T @ left) ** 2).sum(axis=1) / (n_rows + n_columns), 1)
    return float(nats - (n_rows + n_columns) * (spreads - 1 - np.log(spreads)).sum() / 2)


def _residuals(values: Floats, regressors: Floats) -> Floats:
    return np.asarray(values - regressors @ np.linalg.lstsq(regressors, values)[0])
