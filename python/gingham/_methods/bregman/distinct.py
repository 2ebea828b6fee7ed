"""Counts the clusters that differ by more than noise."""

from __future__ import annotations

import math

import numpy as np
from scipy.special import entr

from gingham._data.divergences import DIVERGENCES
from gingham._data.values import Floats
from gingham._methods.bregman.model import Model

# Comparing all pairs again after each merge is too slow for a larger grid.
_MAX_BLOCKS = 2500


def count_distinct(model: Model, are_whole: bool) -> tuple[int, int]:
    """Merge row or column clusters pair by pair, and count them where the description is shortest.

    A merge saves stating which of the two clusters each member is in, and one row of means. It
    costs the fit that is lost. Basis 6 has more than its blocks' means, so only its empty ones go.
    """
    sizes = [
        np.bincount(shares.argmax(axis=1), minlength=shares.shape[1]).astype(float)
        for shares in (model.row_memberships, model.column_memberships)
    ]
    means = model.block_means[np.ix_(sizes[0] > 0, sizes[1] > 0)]
    sizes = [own[own > 0] for own in sizes]
    n_cells = sizes[0].sum() * sizes[1].sum()
    loss_per_nat = max(2 * model.inertia / n_cells, 1e-20 * np.abs(model.contrasts).max(), 1e-300)
    if are_whole and model.divergence == "kl":
        # Counts vary at least as Poisson's do, though the loss of sparse ones is less.
        loss_per_nat = max(loss_per_nat, 1.0)
    saved, best = 0.0, (0.0, means.shape)
    while model.basis != 6 and 1 < means.size <= _MAX_BLOCKS:
        savings = []
        for side, table in enumerate((means, means.T)):
            own, across = sizes[side], sizes[1 - side]
            pair = own[:, None] + own
            labels = pair * (entr(own[:, None] / pair) + entr(own / pair))
            with np.errstate(all="ignore"):
                lost = _merging_losses(model, table, own, across, side) / loss_per_nat
            saving = labels + len(across) * math.log(n_cells) / 2 - lost
            is_pair = np.triu(np.isfinite(saving), 1)
            savings.append(np.where(is_pair, saving, -np.inf))
        side = int(savings[1].max() > savings[0].max())
        if (saved := saved + savings[side].max()) == -np.inf:
            break
        kept, gone = np.unravel_index(savings[side].argmax(), savings[side].shape)
        table, own = means.T if side else means, sizes[side]
        table[kept] = np.average(table[[kept, gone]], axis=0, weights=own[[kept, gone]])
        own[kept] += own[gone]
        means, sizes[side] = np.delete(means, gone, side), np.delete(own, gone)
        best = max(best, (saved, means.shape))
    return best[1][0], best[1][1]


def _merging_losses(
    model: Model, table: Floats, sizes: Floats, across: Floats, side: int
) -> Floats:
    """For each pair of the ``table``'s rows, how much the loss rises if they are one cluster."""
    shares = (sizes[:, None] / (sizes[:, None] + sizes))[..., None]
    ours = table[:, None]
    pooled = shares * ours + (1 - shares) * table
    if model.basis in (3 + side, 5):
        # Each member keeps a level of its own.
        own, shared = (np.average(t, -1, across, keepdims=True) for t in (ours, pooled))
        pooled = (
            pooled * np.nan_to_num(own / shared)
            if model.divergence == "kl"
            else pooled + own - shared
        )
    losses = sizes[:, None] * (DIVERGENCES[model.divergence].between(ours, pooled) @ across)
    return np.asarray(losses + losses.T)
