"""Matrices like real ones: groups with markers, among trends in which every feature shares."""

import numpy as np
from scipy.special import expit

import gingham as gh


def make_cells(divergence, seed=0, shape=(240, 600)):
    """Four types with 20 markers each, and a response that crosses them."""
    chance, (n_rows, n_columns) = np.random.default_rng(seed), shape
    rows = np.vstack([np.arange(n_rows) % 4 == np.arange(4)[:, None], np.arange(n_rows) % 3 == 0])
    columns = np.arange(n_columns) // 20 == np.arange(5)[:, None]
    activities = np.hstack([rows.T, chance.normal(0, 0.5, (n_rows, 16))])
    value = 3.0 * rows.T @ columns + activities @ chance.normal(0, 0.25, (21, n_columns))
    value += np.add.outer(chance.normal(0, 0.3, n_rows), chance.normal(0, 0.5, n_columns))
    if divergence == "kl":
        X = chance.poisson(np.exp(value + 1) * chance.gamma(8, 1 / 8, shape))
    elif divergence == "bernoulli":
        X = chance.random(shape) < expit(2 * value - 3)
    else:
        X = value + chance.normal(0, 0.4, shape)
    X = np.exp(X) if divergence == "log-normal" else X
    return X.astype(float), gh.Biclusters(rows, columns)
