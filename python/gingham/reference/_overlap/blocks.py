"""The nats for layers in data without trends."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaln, expit, xlogy

from gingham._data.values import Floats
from gingham._methods.overlap.layers import Layer
from gingham._methods.overlap.model import Blocks
from gingham.reference._overlap.prices import coefficient_cost, membership_cost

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
# Of Student's law with six degrees of freedom, at a scale of 1.
_PEAK_COST = math.log(6) / 2 + betaln(0.5, 3)


def length_with_blocks(cells: Floats, design: Floats, model: Blocks, divergence: str) -> float:
    """``cells`` are as observed, or their logarithms if they are intensities."""
    rows, columns = (np.exp(-2.0 * side.log_scales) for side in (model.rows, model.columns))
    usual = math.exp(np.log(columns).mean())

    def information(effect: Any, precision: Any) -> Any:
        value = model.level + np.asarray(effect, float)
        if divergence == "kl":
            return 1 / (np.exp(-value) + 1 / precision)
        return expit(value) * expit(-value) if divergence == "bernoulli" else precision

    weights = [
        information(model.rows.offsets, usual * rows) / information(0, usual),
        information(model.columns.offsets, columns),
    ]
    nats = _cells(cells, design, model, divergence) + _background(model, weights)
    for layer in model.layers:
        unit = information(layer.level, usual) / information(0, usual) / layer.noise**2
        nats += _layer(layer, weights, unit)
    return nats


def _cells(cells: Floats, design: Floats, model: Blocks, divergence: str) -> float:
    x = np.clip((cells - model.centre) * (1 / model.unit), -1e7, 1e7)
    shares = _tie_shares(x.astype(np.float32), model)
    x[model.rows.blanks] = x[:, model.columns.blanks] = np.nan
    value, prices, noises = np.zeros_like(x), np.zeros_like(x), np.full_like(x, np.nan)
    for layer in model.layers:
        rows, columns = layer.rows, layer.columns
        block = np.ix_(rows.members, columns.members)
        effect = np.add.outer(rows.shifts, columns.shifts) + np.outer(rows.slopes, columns.slopes)
        value[block] = layer.level + effect + (value[block] if model.overlap == "add" else 0)
        shares[block], prices[block] = 0, 0.03 if divergence == "bernoulli" else 0.1
        noises[block] = np.nan if model.overlap == "add" else layer.noise
    value += model.level + np.add.outer(model.rows.offsets, model.columns.offsets)
    if model.covariate_effects is not None:
        value += design @ model.covariate_effects.T
    log_scales = np.add.outer(model.rows.log_scales, model.columns.log_scales).astype(float)
    if divergence == "bernoulli":
        return float(np.nansum(np.log1p(np.exp(value)) - x * value + prices))
    if divergence == "kl":
        # Half the deviance of the negative binomial law.
        mean, size = np.exp(value), np.exp(-2 * log_scales)
        costs = xlogy(x, x / mean) - (x + size) * np.log((x + size) / (mean + size))
        return float(np.nansum(costs + prices))
    residuals = (x - value) / np.exp(log_scales)
    bare = np.interp(residuals / model.noise, _knots(), model.costs)
    # A tied cell costs at most its rarity more than it would in the tightest layer.
    least = math.log(max(0.03 * model.noise, model.resolution)) + _PEAK_COST
    bare = np.minimum(bare, least - np.log(np.maximum(shares * np.exp(log_scales.clip(0)), 1e-38)))
    covered = 3.5 * np.log1p((residuals / noises) ** 2 / 6) + np.log(noises) + _PEAK_COST
    return float(np.nansum(np.where(np.isnan(noises), bare, covered) + log_scales + prices))


def _knots() -> Floats:
    """Where the noise's costs are tabulated: at 32 places in each doubling of 1 + |z|."""
    places = np.arange(-512, 512)
    octaves, steps = np.divmod(np.abs(places), 32)
    return np.asarray(np.sign(places) * (2.0**octaves * (1 + steps / 32) - 1))


def _tie_shares(x: NDArray[np.float32], model: Blocks) -> Floats:
    """The larger of the shares that each cell's value has in its row and its column, if common."""
    found = np.zeros(x.shape)
    for cells, out, margin in ((x.T, found.T, model.rows), (x, found, model.columns)):
        for values, shares in margin.ties:
            np.maximum(out, (cells == values) * shares, out=out)
    return found


def _background(model: Blocks, weights: list[Floats]) -> float:
    unit = min(model.noise, math.exp(float(model.costs.min()) - _PEAK_COST)) ** -2
    nats = 0.0
    for side, own, other in zip((model.rows, model.columns), weights, weights[::-1], strict=True):
        on_offset = unit * math.exp(np.log(own).mean()) * other.sum()
        on_scale = 4 / 3 * len(other)
        for values, information in ((side.offsets, on_offset), (side.log_scales, on_scale)):
            if len(given := values[values != 0].astype(float)):
                nats += math.log(len(values)) + membership_cost(len(values), len(given))
                nats += coefficient_cost(given, information)
                nats += math.log1p(information * len(given) * given.mean() ** 2) / 2
    return nats


def _layer(layer: Layer, weights: list[Floats], unit: float) -> float:
    """``unit`` is the information in one of its cells whose row and column have weights of 1."""
    *has_shifts, has_slopes = _PATTERNS[layer.pattern]
    sides = layer.rows, layer.columns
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
        nats += (
            membership_cost(len(weights[at]), minority)
            + 0.5 * (sizes[at] - minority) * sizes[1 - at]
        )
        if has_shifts[at]:
            nats += coefficient_cost(side.shifts, information / sizes[at])
        if has_slopes:
            nats += coefficient_cost(side.slopes, information / sizes[at] * squares[1 - at])
    return nats
