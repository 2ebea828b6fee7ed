"""The description length of overlapping layers, from whole matrices. All prices are in nats."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import betaln, gammaln

if TYPE_CHECKING:
    from gingham._overlap.estimator import OverlappingCoclustering
    from gingham._overlap.model import Layer, Model

_Array = NDArray[np.float64]

# Whether a pattern has shifts for its rows, shifts for its columns, and slopes.
_PATTERNS = {
    "constant": (False, False, False),
    "constant-rows": (True, False, False),
    "constant-columns": (False, True, False),
    "additive": (True, True, False),
    "multiplicative": (False, False, True),
    "affine-rows": (True, False, True),
    "affine-columns": (False, True, True),
}


def description_length(X: ArrayLike, fitted: OverlappingCoclustering) -> float:
    """The bits that it takes to state a ``fitted`` model, and then the dense ``X`` given it.

    This is what the last of ``objective_history_`` should be.
    """
    model = fitted._model
    weights = [np.exp(-2 * side.log_scales.astype(float)) for side in (model.rows, model.columns)]
    nats = _cells(np.array(X, float), model) + _background(model, weights)
    nats += sum(_layer(layer, weights) for layer in model.layers)
    return nats / math.log(2)


def _cells(X: _Array, model: Model) -> float:
    x = np.clip((X - model.centre) * (1 / model.unit), -1e7, 1e7)
    shares = _tie_shares(x.astype(np.float32), model)
    x[model.rows.blanks] = x[:, model.columns.blanks] = np.nan
    effects, prices, noises = np.zeros_like(x), np.zeros_like(x), np.full_like(x, np.nan)
    for layer in model.layers:
        block = np.ix_(layer.rows.members, layer.columns.members)
        effects[block] = layer.effect() + (effects[block] if model.overlap == "add" else 0)
        shares[block], prices[block] = 0, 0.1
        noises[block] = np.nan if model.overlap == "add" else layer.noise
    value = model.level + effects + np.add.outer(model.rows.offsets, model.columns.offsets)
    log_scales = np.add.outer(model.rows.log_scales, model.columns.log_scales).astype(float)
    residuals = (x - value) / np.exp(log_scales)
    bare = np.interp(residuals / model.scale, model.knots, model.costs)
    # A tied cell costs at most its rarity more than it would in the tightest layer.
    least = math.log(max(0.03 * model.scale, model.resolution) * math.sqrt(6)) + betaln(0.5, 3)
    bare = np.minimum(bare, least - np.log(np.maximum(shares * np.exp(log_scales.clip(0)), 1e-38)))
    # Student's law, with six degrees of freedom.
    covered = 3.5 * np.log1p((residuals / noises) ** 2 / 6) + np.log(noises * math.sqrt(6))
    covered += betaln(0.5, 3)
    return float(np.nansum(np.where(np.isnan(noises), bare, covered) + log_scales + prices))


def _tie_shares(x: NDArray[np.float32], model: Model) -> _Array:
    """The larger of the shares that each cell's value has in its two lines, if it is common."""
    found = np.zeros(x.shape)
    for cells, out, margin in ((x.T, found.T, model.rows), (x, found, model.columns)):
        for values, shares in margin.ties:
            np.maximum(out, (cells == values) * shares, out=out)
    return found


def _background(model: Model, weights: list[_Array]) -> float:
    peak = math.exp(float(model.costs.min()) - betaln(0.5, 3)) / math.sqrt(6)
    unit = min(model.scale, peak) ** -2
    nats = 0.0
    for side, own, other in zip((model.rows, model.columns), weights, weights[::-1], strict=True):
        on_offset = unit * math.exp(np.log(own).mean()) * other.sum()
        on_scale = 4 / 3 * len(other)
        for values, information in ((side.offsets, on_offset), (side.log_scales, on_scale)):
            if len(given := values[values != 0].astype(float)):
                nats += math.log(len(values)) + _naming(len(values), len(given))
                nats += _vector(given, information)
                nats += math.log1p(information * len(given) * given.mean() ** 2) / 2
    return nats


def _layer(layer: Layer, weights: list[_Array]) -> float:
    *has_shifts, has_slopes = _PATTERNS[layer.pattern]
    sides = layer.rows, layer.columns
    unit = layer.noise**-2
    totals = [weight[side.members].sum() for weight, side in zip(weights, sides, strict=True)]
    information = unit * totals[0] * totals[1]
    sizes = [len(side.members) for side in sides]
    squares = [
        np.average(side.slopes.astype(float) ** 2, weights=weight[side.members])
        for weight, side in zip(weights, sides, strict=True)
    ]
    level = layer.level + sum(side.shifts.mean(dtype=float) for side in sides)

    nats = 4 + math.log(len(weights[0]) * len(weights[1])) + math.log1p(math.prod(sizes)) / 2
    nats += math.log1p(information * (1 + level**2)) / 2
    nats += math.log1p(information * squares[0] * squares[1]) / 2
    for at, side in enumerate(sides):
        minority = min(sizes[at], (len(weights[at]) + 1) // 2)
        nats += _naming(len(weights[at]), minority) + 0.5 * (sizes[at] - minority) * sizes[1 - at]
        if has_shifts[at]:
            nats += _vector(side.shifts, information / sizes[at])
        if has_slopes:
            nats += _vector(side.slopes, information / sizes[at] * squares[1 - at])
    return nats


def _naming(n: int, n_chosen: int) -> float:
    return float(gammaln(n + 1) - gammaln(n_chosen + 1) - gammaln(n - n_chosen + 1))


def _vector(values: NDArray[Any], information: float) -> float:
    """Coefficients under the cheapest normal law, each stated as finely as its cells can tell."""
    signal = float(values.var(dtype=float)) * information
    width = (signal + math.sqrt(signal * (signal + 4))) / 2
    return len(values) * (math.log1p(width) + width / (1 + width)) / 2 + math.log1p(len(values))
