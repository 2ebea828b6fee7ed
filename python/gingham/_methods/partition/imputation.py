"""Fills the gaps of a table from its views."""

from __future__ import annotations

import numpy as np

from gingham import _core
from gingham._data.values import Floats
from gingham._methods.mixture.imputation import condition, mix
from gingham._methods.partition.encodings import Encoder, Measured, Ranked
from gingham._methods.partition.model import Model
from gingham._methods.partition.profiles import Columns, Profile

# Gauss and Hermite's rule, for the mean of a function of a standard Gaussian.
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(15)
_WEIGHTS /= _WEIGHTS.sum()


def fill_view(
    filled: tuple[Floats, Floats],
    working: Floats,
    view: tuple[Model, Profile],
    encoder: Encoder,
    known: Columns,
    runner: _core.Runner,
) -> None:
    """Write the likeliest values of a view's missing cells, and their uncertainties."""
    (values, doubts), (model, profile) = filled, view
    shares = model.evaluate(working, runner)[0]
    gaps = condition(model.components, working[:, model.normal_parts])
    order = np.argsort(gaps.columns, kind="stable")
    runs = np.split(
        order, np.searchsorted(gaps.columns[order], np.arange(1, len(model.normal_parts)))
    )
    parts = dict(
        zip(
            encoder.owners[model.normal_parts].tolist(),
            zip(model.normal_parts, runs, strict=False),
            strict=True,
        )
    )
    for at, column in enumerate(profile.columns.tolist()):
        if not (rows := np.flatnonzero(np.isnan(values[:, column]))).size:
            continue
        encoding = encoder.encodings.get(column)
        if column in profile.shares:
            levels, table = profile.shares[column]
            odds = model.to_clusters(shares[rows]) @ table[:-1]
            found = _choose_level(odds, levels, is_ordered=known.types[column] == "ordinal")
        elif isinstance(encoding, Measured | Ranked) and column in parts:
            part, cells = parts[column]
            # A cell at a spike lacks its Gaussian part too.
            cells = cells[np.isin(gaps.rows[cells], rows)]
            spikes = model.levels.get(part + 1) if len(encoding.laws) > 1 else None
            found = mix(
                shares[rows], *_decode(encoding, gaps.means[cells], gaps.variances[cells], spikes)
            )
        else:
            moments = profile.means[:-1, at], profile.deviations[:-1, at] ** 2
            found = mix(model.to_clusters(shares[rows]), *moments)
        values[rows, column], doubts[rows, column] = found
        if known.types[column] == "count":
            values[rows, column] = values[rows, column].round().clip(0)


def _choose_level(odds: Floats, levels: Floats, *, is_ordered: bool) -> tuple[Floats, Floats]:
    """The median rank or the likeliest category, and the probability that it is wrong."""
    chosen = (odds.cumsum(axis=1) >= 0.5).argmax(axis=1) if is_ordered else odds.argmax(axis=1)
    return levels[chosen], (1 - odds[np.arange(len(odds)), chosen]).clip(0)


def _decode(
    encoding: Measured | Ranked, means: Floats, variances: Floats, spikes: Floats | None
) -> tuple[Floats, Floats]:
    """The means and variances of Gaussian parts in the column's units, with any spikes mixed in."""
    points = encoding.decode(means[..., None] + np.sqrt(variances)[..., None] * _NODES)
    weights = np.broadcast_to(_WEIGHTS, points.shape)
    if spikes is not None and isinstance(encoding, Measured):
        shape = (*means.shape, len(encoding.spikes))
        points = np.concatenate([points, np.broadcast_to(encoding.spikes, shape)], axis=-1)
        weights = np.concatenate(
            [weights * spikes[:, :1], np.broadcast_to(spikes[:, 1:], shape)], axis=-1
        )
    mean = (weights * points).sum(axis=-1)
    return mean, (weights * (points - mean[..., None]) ** 2).sum(axis=-1)
