"""Tells a column's own shape from clusters: its spikes, its skew and its modes."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaln, ndtri

from gingham import _core
from gingham._data.values import Floats
from gingham._methods.mixture.components import Components
from gingham._methods.mixture.settings import Settings

# A shape is judged on so many evenly spaced values.
_MAX_JUDGED = 2000
# A value is a spike if so many rows have it, and the next many times as many as is usual.
_LEAST_SPIKE, _SPIKE_RATIO, _MAX_SPIKES = 4, 3, 3
# Modes are parted if the density between them falls to this share of the lower peak. For two equal
# Gaussians, that is from 3.3 standard deviations apart.
_VALLEY = 0.5
# A logarithm must earn so many parameters' price. Less would bend true mixtures of Gaussians.
_BEND_PRICE = 4
# With more components than the first, a mixture could follow any skew as well as a logarithm.
_FEW_COMPONENTS, _MOST_MODES = 5, 16


class Bend(NamedTuple):
    """The logarithm of 1 + (x - edge) / reach, and a straight line beyond the edge.

    A reach below 0 is for a tail to the left.
    """

    edge: float
    reach: float

    def apply(self, cells: Floats) -> Floats:
        steps = (cells - self.edge) / self.reach
        return np.asarray(np.sign(self.reach) * (np.log1p(steps.clip(0)) + steps.clip(max=0)))

    def invert(self, bent: Floats) -> Floats:
        logs = np.sign(self.reach) * bent
        return np.asarray(self.edge + self.reach * (np.expm1(logs.clip(0, 200)) + logs.clip(max=0)))

    def log_slope(self, cells: Floats) -> Floats:
        steps = (cells - self.edge) / self.reach
        return np.asarray(-np.log1p(steps.clip(0)) - math.log(abs(self.reach)))


def find_spikes(known: Floats) -> Floats:
    """The values that far more rows have than a smooth law would give, such as a floor or 0."""
    values, counts = np.unique(known, return_counts=True)
    is_spike, order = np.zeros(len(values), bool), np.argsort(-counts, kind="stable")
    for n_spikes in range(1, min(_MAX_SPIKES, len(values) - 3) + 1):
        if counts[order[n_spikes - 1]] >= _SPIKE_RATIO * counts[order[n_spikes]]:
            is_spike[order[:n_spikes]] = True
    if len(values) > 5:
        is_spike[0] |= counts[0] >= _SPIKE_RATIO * counts[1:3].mean()
        is_spike[-1] |= counts[-1] >= _SPIKE_RATIO * counts[-3:-1].mean()
    return np.asarray(values[is_spike & (counts >= _LEAST_SPIKE)])


def choose_bend(known: Floats, runner: _core.Runner) -> tuple[Bend | None, bool]:
    """A logarithm if the values are plainly better for one, and whether they have parted modes."""
    cells = _spread_ties(known)
    edges, cells = (cells[0], cells[-1]), cells[:: -(-len(known) // _MAX_JUDGED)]
    spread = np.ptp(np.quantile(cells, [0.1, 0.9])) or edges[1] - edges[0]
    bends = [
        Bend(edge, sign * spread * share)
        for edge, sign in zip(edges, (1, -1), strict=True)
        for share in np.geomspace(0.002, 2, 10)
    ]

    def deviance(bend: Bend) -> float:
        variance = max(bend.apply(cells).var(), 1e-300)
        return float(len(cells) * math.log(variance) - 2 * bend.log_slope(cells).sum())

    bend, price = min(bends, key=deviance), _BEND_PRICE * math.log(len(cells))
    (fitted, bic), chosen = _fit_values(cells, _FEW_COMPONENTS, runner), None
    if len(cells) * math.log(cells.var() or 1) - deviance(bend) > price:
        bent, bent_bic = _fit_values(bend.apply(cells), _FEW_COMPONENTS, runner)
        if bent_bic - 2 * bend.log_slope(cells).sum() + price < bic:
            fitted, chosen, cells = bent, bend, bend.apply(cells)
    if len(fitted.weights) > 1 and not find_modes(fitted, cells, runner).any():
        fitted = _fit_values(cells, _MOST_MODES, runner)[0]
    return chosen, bool(find_modes(fitted, cells, runner).any())


def _spread_ties(known: Floats) -> Floats:
    """Ascending, and as if unrounded. Otherwise each small count would be a mode of its own."""
    values, counts = np.unique(known, return_counts=True)
    step = np.median(np.diff(values)) if len(values) > 1 else 0
    ranks = np.arange(len(known)) - np.repeat(np.cumsum(counts) - counts / 2, counts) + 0.5
    return np.sort(np.repeat(values, counts) + step * ranks / np.repeat(counts, counts))


def _fit_values(cells: Floats, most: int, runner: _core.Runner) -> tuple[Components, float]:
    centre, scale = np.array([cells.mean()]), np.array([cells.std() or 1.0])
    settings = Settings(
        shapes=["full"],
        counts=list(range(1, most + 1)),
        patience=2,
        criterion="bic",
        em="restarts",
        guards=True,
        means=None,
        n_init=4,
        is_n_init_auto=False,
        max_iter=100,
        tol=1e-4,
        seed=0,
    )
    standard = (cells[:, None] - centre) / scale
    fit: Any = _core.fit_mixture(standard, np.ones(len(cells)), settings, runner)
    bic = fit["chosen"][4] + 2 * len(cells) * math.log(scale[0])
    return Components.from_fit(fit, centre, scale), bic


def find_modes(components: Components, cells: Floats, runner: _core.Runner) -> NDArray[np.intp]:
    """For each component of one column, the number of its mode among those that are well parted."""
    modes, price = _group_by_valleys(components), math.log(len(cells))
    if modes.any():
        # Gaussians can follow a flat spread only by rippling.
        deviance = -2 * components.evaluate(cells[:, None], runner)[1].sum()
        modes *= deviance + 2 * len(modes) * price < _fit_flat(cells) + 4 * price
    return modes


def _fit_flat(cells: Floats) -> float:
    """The deviance of a beta law with one mode or none, over the values' range."""
    margin = np.ptp(cells) / len(cells)
    width = np.ptp(cells) + 2 * margin
    places = (cells - cells.min() + margin) / width
    mean = places.mean()
    a, b = (np.array([mean, 1 - mean]) * (mean * (1 - mean) / places.var() - 1)).clip(1)
    logs = (a - 1) * np.log(places) + (b - 1) * np.log1p(-places) - betaln(a, b)
    return float(2 * len(cells) * math.log(width) - 2 * logs.sum())


def _group_by_valleys(components: Components) -> NDArray[np.intp]:
    means, deviations = components.means[:, 0], np.sqrt(components.covariances[:, 0])
    about = means[:, None] + deviations[:, None] * np.linspace(-4, 4, 65)
    grid = np.unique(np.r_[about.ravel(), np.linspace(means.min(), means.max(), 256)])
    bells = np.exp(-0.5 * ((grid[:, None] - means) / deviations) ** 2)
    cuts, peak, low, lowest = [], 0.0, math.inf, 0.0
    for place, height in zip(grid, bells @ (components.weights / deviations), strict=True):
        if low <= _VALLEY * min(peak, height) and height > 0:
            cuts.append(lowest)
            peak, low = height, math.inf
        elif height >= peak:
            peak, low = height, math.inf
        elif height < low:
            low, lowest = height, place
    return np.unique(np.searchsorted(cuts, means), return_inverse=True)[1]


def find_normal_scores(counts: NDArray[np.intp]) -> Floats:
    """For ascending values with these counts, a Gaussian's mean over each one's share of it."""
    ends = ndtri(np.append(0, np.cumsum(counts)) / counts.sum())
    heights = np.exp(-0.5 * ends**2) / math.sqrt(math.tau)
    return np.asarray(-np.diff(heights) * counts.sum() / counts)


def find_copula_gain(values: Floats, penalty: float, runner: _core.Runner) -> float:
    """How far some columns' criterion falls if their ranks are correlated as Gaussians' are."""
    scores = np.full(values.shape, np.nan)
    for cells, own in zip(values.T, scores.T, strict=True):
        _, places, counts = np.unique(
            cells[~np.isnan(cells)], return_inverse=True, return_counts=True
        )
        own[~np.isnan(cells)] = find_normal_scores(counts)[places]
    shapes, width = ["full", "diag"], values.shape[1]
    settings = Settings(shapes, [1], 1, "bic", "restarts", True, None, 1, False, 100, 1e-6, 0)
    fit: Any = _core.fit_mixture(scores, np.ones(len(scores)), settings, runner)
    likelihoods = {shape: likelihood for shape, _, likelihood, *_ in fit["candidates"]}
    gain = 2 * (likelihoods.get("full", -math.inf) - likelihoods["diag"])
    return float(gain - penalty * width * (width - 1) / 2)
