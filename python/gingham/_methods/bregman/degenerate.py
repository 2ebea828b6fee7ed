"""Rows and columns that say nothing, and clusters that cannot be told apart."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gingham._data.values import Floats
from gingham._methods.bregman.model import Model
from gingham._util.errors import FitWarning, warn
from gingham._util.wording import Parameter

_BASES_WITH_EFFECTS = ((3, 5, 6), (4, 5, 6))
# The cosine at which the engine takes two clusters' memberships to have merged.
_MERGED = 0.9


def find_blanks(values: Any, divergence: str, basis: int, side: int) -> NDArray[np.intp]:
    """The rows (side 0) or columns that fit every cluster equally, whatever the clusters are."""
    oriented = values.T if side else values
    is_scaled = divergence == "kl" and basis in _BASES_WITH_EFFECTS[side]
    with np.errstate(over="ignore", invalid="ignore"):
        sums = oriented @ np.ones(oriented.shape[1], np.result_type(oriented.dtype, np.float32))
    candidates = np.flatnonzero(np.isnan(sums) | (is_scaled & (sums == 0)))
    if not len(candidates):
        return candidates
    cells = oriented[candidates]
    if is_scaled:
        return np.asarray(candidates[(cells > 0).sum(axis=1) == 0])
    return np.asarray(candidates[(cells != cells).sum(axis=1) == oriented.shape[1]])


def merge_copies(model: Model) -> Model:
    """Hard clusters of equal parameters hand their members to the first, at the same loss."""
    profiles = (model.blocks, model.column_effects.T), (model.blocks.T, model.row_effects.T)
    memberships = [model.row_memberships, model.column_memberships]
    for side, (blocks, effects) in enumerate(profiles):
        if model.temperatures[side] == 0:
            firsts = _find_firsts(np.hstack([blocks, effects]) if model.basis == 6 else blocks)
            if (firsts != np.arange(len(firsts))).any():
                labels = firsts[memberships[side].argmax(axis=1)]
                memberships[side] = (labels[:, None] == np.arange(len(firsts))).astype(float)
    return replace(model, row_memberships=memberships[0], column_memberships=memberships[1])


def warn_of_collapse(model: Model) -> None:
    sides = ("row", model.row_memberships), ("column", model.column_memberships)
    for temperature, (noun, shares) in zip(model.temperatures, sides, strict=True):
        if temperature > 0 and shares.shape[1] > 1:
            dots = shares.T @ shares
            if np.triu(
                dots > _MERGED * np.sqrt(np.outer(dots.diagonal(), dots.diagonal())), 1
            ).any():
                warn(
                    FitWarning,
                    f"{noun} clusters have merged at a temperature of {temperature:g}; lower it, "
                    "or use ",
                    Parameter("temperature", "auto"),
                )


def _find_firsts(profiles: Floats) -> NDArray[np.intp]:
    rounded = (profiles / (np.abs(profiles).max() or 1.0)).round(12) + 0.0
    _, firsts, kinds = np.unique(rounded, axis=0, return_index=True, return_inverse=True)
    return np.asarray(firsts[kinds.ravel()])
