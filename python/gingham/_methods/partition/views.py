"""The views of a fitted partition."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gingham._data.names import Names
from gingham._data.values import Floats
from gingham._methods.mixture.components import Components
from gingham._methods.mixture.estimator import GaussianMixture, keep_fit
from gingham._methods.partition.encodings import Encoder, Measured
from gingham._methods.partition.model import Found
from gingham._methods.partition.profiles import Columns, Profile
from gingham._util.wording import counted, listed


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class View:
    """Some features, and their own clustering of the rows.

    Attributes
    ----------
    columns : integer array
        The features' positions, ascending.
    column_names : pandas.Index
    mixture : GaussianMixture or None
        The clusters on those columns that hold numbers, in their own units. If the columns are not
        all plain Gaussians, it only sums up the clusters by their means and variances.
    probabilities : array of shape (n_rows, n_components)
    criterion : float
        This view's part of the partition's criterion, on standardised columns.
    evidence : float
        How sure it is that the features go together: the log2 odds against their being unrelated.
        Above about 10 is strong. It is 0 for one feature, and NaN if ``max_time`` left no time.
    """

    columns: NDArray[np.intp]
    column_names: Names
    mixture: GaussianMixture | None
    probabilities: Floats
    criterion: float
    evidence: float

    @property
    def n_components(self) -> int:
        """How many clusters the rows fall in. 1 means that this view is not clustered."""
        return int(self.probabilities.shape[1])

    @property
    def labels(self) -> NDArray[np.intp]:
        """Each row's likeliest cluster."""
        return np.asarray(self.probabilities.argmax(axis=1))

    @property
    def certainty(self) -> float:
        """How sure the labels are: the share of the rows expected to have the right one."""
        return float(self.probabilities.max(axis=1).mean())

    def __repr__(self) -> str:
        clusters = counted(self.n_components, "cluster")
        return f"<View: {clusters} on {listed(list(self.column_names), limit=6)}>"


def make_view(
    found: Found,
    fitted: tuple[Floats, Floats, Profile],
    encoder: Encoder,
    known: Columns,
    options: dict[str, Any],
) -> View:
    """``fitted`` has the table's values, the rows' probabilities and the clusters' profile."""
    odds = (found.alone - found.criterion) / (2 * math.log(2))
    return View(
        columns=found.columns,
        column_names=known.names[found.columns],
        mixture=_make_mixture(found, fitted, encoder, known, options),
        probabilities=fitted[1],
        criterion=found.criterion,
        evidence=0.0 if len(found.columns) == 1 else odds if math.isfinite(odds) else math.nan,
    )


def _make_mixture(
    found: Found,
    fitted: tuple[Floats, Floats, Profile],
    encoder: Encoder,
    known: Columns,
    options: dict[str, Any],
) -> GaussianMixture | None:
    (values, _, profile), fit, model = fitted, found.fit, found.model
    encodings = [encoder.encodings[at] for at in found.columns.tolist()]
    plain = [own for own in encodings if isinstance(own, Measured) and own.is_plain]
    is_numeric = ~np.isin(found.columns, [*known.levels])
    if len(plain) == len(encodings) == len(model.normal_parts) and model.n_clusters == len(
        model.clusters
    ):
        centre, scale = np.array([(own.centre, own.scale) for own in plain]).T
        components = replace(model.components, centre=centre, scale=scale)
    elif is_numeric.any():
        centre, scale = profile.means[-1, is_numeric], profile.deviations[-1, is_numeric]
        means = (profile.means[:-1, is_numeric] - centre) / scale
        variances = ((profile.deviations[:-1, is_numeric] / scale) ** 2).clip(1e-4)
        weights = model.to_clusters(model.components.weights)
        components = Components(
            "diag", centre, scale, weights, means, variances, variances**-0.5, means[:, :0]
        )
        chosen = ("diag", model.n_clusters, *fit["chosen"][2:])
        fit = fit | {"chosen": chosen, "candidates": [chosen]}
    else:
        return None
    columns = found.columns[is_numeric]
    log_jacobian = float((~np.isnan(values[:, columns])).sum(axis=0) @ np.log(components.scale))
    mixture = GaussianMixture(
        model.n_clusters, covariance_type=fit["chosen"][0], random_state=0, **options
    )
    keep_fit(mixture, fit, components, known.names[columns], len(values), log_jacobian)
    return mixture
