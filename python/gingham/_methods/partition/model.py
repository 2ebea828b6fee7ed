"""A view's mixture, on the parts of its columns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp

from gingham import _core
from gingham._data.values import Floats
from gingham._methods.mixture.components import Components
from gingham._methods.partition.encodings import Encoder


@dataclass(frozen=True)
class Model:
    """Its components give the density. Several may make up one cluster of an odd shape."""

    normal_parts: NDArray[np.intp]
    components: Components
    # For each part with levels, each component's probability of each.
    levels: dict[int, Floats]
    # Each component's cluster.
    clusters: NDArray[np.intp]

    @classmethod
    def from_fit(cls, fit: dict[str, Any], parts: NDArray[np.intp], encoder: Encoder) -> Self:
        laws = {int(part): encoder.laws[part] for part in parts}
        normal = np.array([part for part, law in laws.items() if law is None], np.intp)
        sizes = {
            part: law if isinstance(law, int) else len(law)
            for part, law in laws.items()
            if law is not None
        }
        components = Components.from_fit(fit, np.zeros(len(normal)), np.ones(len(normal)))
        tables = np.split(components.levels, np.cumsum([*sizes.values()], dtype=np.intp), axis=1)
        levels = dict(zip(sizes, tables, strict=False))
        return cls(normal, components, levels, np.arange(len(components.weights)))

    @classmethod
    def of_standard(cls, parts: NDArray[np.intp]) -> Self:
        """Independent Gaussians of mean 0 and variance 1."""
        zeros, ones = np.zeros((1, len(parts))), np.ones((1, len(parts)))
        components = Components(
            "diag", zeros[0], ones[0], np.ones(1), zeros, ones, ones, ones[:, :0]
        )
        return cls(parts, components, {}, np.zeros(1, np.intp))

    @property
    def n_clusters(self) -> int:
        return int(self.clusters.max()) + 1

    def evaluate(self, working: Floats, runner: _core.Runner) -> tuple[Floats, Floats]:
        """Each row's probability of each component, and the log density of its known parts."""
        if len(self.normal_parts):
            shares, densities = self.components.evaluate(working[:, self.normal_parts], runner)
        else:
            shares, densities = (
                np.tile(self.components.weights, (len(working), 1)),
                np.zeros(len(working)),
            )
        if not self.levels:
            return shares, densities
        joint = np.log(shares)
        for part, table in self.levels.items():
            logs = np.vstack([np.log(table).T, np.zeros(len(table))])
            joint += logs[np.nan_to_num(working[:, part], nan=-1).astype(np.intp)]
        totals = logsumexp(joint, axis=1)
        return np.exp(joint - totals[:, None]), densities + totals

    def to_clusters(self, shares: Floats) -> Floats:
        """Probabilities of the clusters, from those of the components."""
        return np.asarray(shares @ np.eye(self.n_clusters)[self.clusters])


class Found(NamedTuple):
    """A view as the engine fitted it."""

    columns: NDArray[np.intp]
    model: Model
    fit: dict[str, Any]
    # The criterion of its columns, each by itself.
    alone: float

    @property
    def criterion(self) -> float:
        return float(self.fit["chosen"][4])
