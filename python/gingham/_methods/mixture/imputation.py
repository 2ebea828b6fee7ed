"""What a mixture expects of missing cells."""

from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gingham._data.names import Names
from gingham._data.values import Floats
from gingham._methods.mixture.components import Components
from gingham._methods.mixture.settings import CORRELATED

Filled: TypeAlias = Floats | pd.DataFrame


class Gaps(NamedTuple):
    """Missing cells, and their means and variances in each component, given the rest of the row."""

    rows: NDArray[np.intp]
    columns: NDArray[np.intp]
    means: Floats
    variances: Floats


def condition(components: Components, standard: Floats) -> Gaps:
    is_missing, width = np.isnan(standard), standard.shape[1]
    rows, columns = np.nonzero(is_missing)
    means = components.means.T[columns]
    if components.shape not in CORRELATED:
        return Gaps(rows, columns, means, components.covariances.T[columns])
    factors = components.factors.reshape(-1, width, width)
    precisions, variances = factors.transpose(0, 2, 1) @ factors, np.empty_like(means)
    holed, starts = np.unique(rows, return_index=True)
    kinds = np.unique(np.packbits(is_missing[holed], axis=1), axis=0, return_inverse=True)[1]
    for alike in pd.Series(holed).groupby(kinds.ravel()).indices.values():
        lacking = np.flatnonzero(is_missing[holed[alike[0]]])
        covariances = np.linalg.inv(precisions[:, lacking][:, :, lacking])
        away = np.nan_to_num(standard[holed[alike]] - components.means[:, None])
        shifts = away @ precisions[:, :, lacking] @ covariances
        cells = starts[alike][:, None] + np.arange(len(lacking))
        means[cells] -= shifts.transpose(1, 2, 0)
        variances[cells] = np.diagonal(covariances, axis1=1, axis2=2).T
    return Gaps(rows, columns, means, variances)


def mix(shares: Floats, means: Floats, variances: Floats) -> tuple[Floats, Floats]:
    """The mean and the standard deviation of each row's mixture."""
    mean = (shares * means).sum(axis=1)
    return mean, np.sqrt((shares * (variances + (means - mean[:, None]) ** 2)).sum(axis=1))


def like_given(X: object, values: Floats, rows: Names, columns: Names) -> Filled:
    """A frame if ``X`` has names, and otherwise the array."""
    has_names = any(hasattr(X, name) for name in ("columns", "column_names", "var_names"))
    return pd.DataFrame(values, rows, columns) if has_names else values
