"""A fitted mixture as the engine holds it, and as scikit-learn has it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from gingham import _core
from gingham._data.values import Floats
from gingham._methods.mixture.settings import CORRELATED


@dataclass(frozen=True)
class Components:
    """A mixture of ``(x - centre) / scale``. Each matrix is flat, or just its diagonal."""

    shape: str
    centre: Floats
    scale: Floats
    weights: Floats
    means: Floats
    covariances: Floats
    factors: Floats
    # In a view, the probabilities of the levels of its other columns.
    levels: Floats

    @classmethod
    def from_fit(cls, fit: dict[str, Any], centre: Floats, scale: Floats) -> Components:
        """The heaviest component comes first."""
        weights = np.array(fit["weights"])
        order = np.argsort(-weights.round(9), kind="stable")
        tables = (fit[name][order] for name in ("means", "covariances", "factors", "levels"))
        return cls(fit["chosen"][0], centre, scale, weights[order], *tables)

    def evaluate(self, values: Floats, runner: _core.Runner) -> tuple[Floats, Floats]:
        """Each row's probabilities, and the log density of its known cells."""
        evaluated = _core.place_in_mixture((values - self.centre) / self.scale, self, runner)
        log_jacobian = np.where(np.isnan(values), 0, np.log(self.scale)).sum(axis=1)
        return evaluated[:, :-1], evaluated[:, -1] - log_jacobian

    def draw(self, counts: Any, generator: np.random.Generator) -> Floats:
        """So many rows from each component."""
        width, parts = len(self.centre), []
        for count, mean, factor in zip(counts, self.means, self.factors, strict=True):
            noise = generator.standard_normal((count, width))
            if self.shape in CORRELATED:
                parts.append(mean + np.linalg.solve(factor.reshape(width, width), noise.T).T)
            else:
                parts.append(mean + noise / factor)
        return np.asarray(self.centre + self.scale * np.concatenate(parts))

    def to_sklearn(self) -> tuple[str, Floats, Floats, Floats]:
        """The type, the covariances, the precisions and their factors, in the data's units."""
        shape, scale = self.shape, self.scale
        if shape in CORRELATED:
            square = (-1, len(scale), len(scale))
            factors = self.factors.reshape(square).transpose(0, 2, 1) / scale[:, None]
            covariances = self.covariances.reshape(square) * scale * scale[:, None]
            parts = covariances, factors @ factors.transpose(0, 2, 1), factors
        else:
            factors = self.factors / scale
            parts = self.covariances * scale**2, factors**2, factors
        if shape == "spherical" and np.ptp(scale) > 0:
            shape = "diag"
        kept: Any = {"tied": 0, "spherical": np.s_[:, 0]}.get(shape, ...)
        return shape, parts[0][kept], parts[1][kept], parts[2][kept]
