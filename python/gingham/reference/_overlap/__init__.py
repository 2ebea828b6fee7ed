"""The description length of overlapping co-clusters, from whole matrices.

It reads the fitted parameters, and shares no code with the engine or the estimator.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from gingham._methods.overlap.model import Blocks
from gingham.reference._overlap.blocks import length_with_blocks
from gingham.reference._overlap.factors import length_with_factors

if TYPE_CHECKING:
    from gingham._methods.overlap.estimator import OverlappingCoclustering


def description_length(X: ArrayLike, fitted: OverlappingCoclustering) -> float:
    """The bits that it takes to state a ``fitted`` model, and then the dense ``X`` given it.

    This is what the last of ``objective_history_`` should be.
    """
    from gingham._methods.overlap.estimator import fit_of  # It loads scikit-learn, which is slow.

    (fit, design), cells = fit_of(fitted), np.array(X, float)
    divergence, (first, second) = fit.scale.divergence, fit.scale.parameters
    if divergence == "log-normal":
        cells = np.log(np.maximum((cells + second) / first, 1))
    if isinstance(fit.model, Blocks):
        return length_with_blocks(cells, design, fit.model, divergence) / math.log(2)
    if divergence == "kl":
        totals = np.nansum(cells, axis=1, keepdims=True)
        cells = np.log1p(cells * first / np.where(totals > 0, totals, first))
    layers = [finding.layer for finding in fit.findings]
    return length_with_factors(cells, design, fit.model, layers) / math.log(2)
