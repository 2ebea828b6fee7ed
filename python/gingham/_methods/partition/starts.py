"""The partition from which each chain begins, as a label for each feature in use."""

import math
from collections.abc import Iterable
from itertools import cycle, islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from gingham._data.names import Names, encode
from gingham._data.values import Floats
from gingham._methods.partition.encodings import Encoder
from gingham._methods.partition.settings import Settings
from gingham._util.errors import LimitError, ParameterError, ParameterTypeError
from gingham._util.parameters import check_choice, is_integer
from gingham._util.wording import Parameter, shown

# A tree is quickest, but is blind to features that depend on each other without correlation.
_MIXED = ("tree", "singletons", "random", "single")
_MAX_TREE_FEATURES = 5_000
_MAX_RANDOM_VIEWS = 12


def make_starts(
    init: object,
    working: Floats,
    encoder: Encoder,
    names: Names,
    used: NDArray[np.intp],
    settings: Settings,
) -> list[list[int]]:
    """``used`` has, for each thing that the engine places, its column among the ``names``."""
    if not isinstance(init, str):
        return [_renumber(_read_partition(init, names)[used])] * settings.n_chains
    check_choice("init", init, ("auto", *_MIXED))
    # The pooled model grows its own views from correlated features.
    automatic = ("singletons",) if settings.search == "pooled" else _MIXED
    kinds = list(islice(cycle(automatic if init == "auto" else [init]), settings.n_chains))
    width, generator = len(used), np.random.default_rng(settings.seed)
    fixed = {"singletons": np.arange(width), "single": np.zeros(width, np.intp)}
    if "tree" in kinds:
        is_part = settings.search == "pooled"
        firsts = np.arange(width) if is_part else np.searchsorted(encoder.owners, used)
        fixed["tree"] = _cut_tree(working[:, firsts])
    n_views = min(_MAX_RANDOM_VIEWS, math.isqrt(width) + 1)
    return [
        _renumber(generator.integers(n_views, size=width) if kind == "random" else fixed[kind])
        for kind in kinds
    ]


def _renumber(labels: NDArray[Any]) -> list[int]:
    return pd.factorize(labels)[0].tolist()


def _cut_tree(parts: Floats) -> NDArray[Any]:
    """Average linkage on the correlations' sizes, cut where chance would give as much."""
    n_rows, width = parts.shape
    if width > _MAX_TREE_FEATURES:
        raise LimitError(
            Parameter("init", "tree"),
            f' takes up to {_MAX_TREE_FEATURES:,} features, not {width:,}; use "auto"',
        )
    if width < 2:
        return np.zeros(width, np.intp)
    filled = np.nan_to_num(parts - np.nanmean(parts, axis=0))
    filled /= np.nanstd(parts, axis=0).clip(1e-12)
    distances = (1 - np.abs(filled.T @ filled) / n_rows).clip(0).round(9)
    tree = hierarchy.linkage(squareform(distances, checks=False), "average")
    by_chance = math.sqrt(2 * math.log(width * math.e) / n_rows)
    return hierarchy.fcluster(tree, 1 - by_chance, "distance")


def _read_partition(init: Any, names: Names) -> NDArray[np.intp]:
    """From a label for each feature, or from lists of features. Those left out start alone."""
    if not isinstance(init, Iterable):
        raise ParameterTypeError(
            Parameter("init"), f" must be a name, labels or lists of features, not {shown(init)}"
        )
    parts, alone = list(init), len(names) + np.arange(len(names))
    if not any(isinstance(part, Iterable) and not isinstance(part, str) for part in parts):
        if len(parts) != len(names):
            raise ParameterError(
                Parameter("init"), f" has {len(parts)} labels, but X has {len(names)} features"
            )
        labels = encode(parts, sort=False)[0]
        return np.where([is_integer(part) and part < 0 for part in parts], alone, labels)
    labels = alone.copy()
    for label, part in enumerate(parts):
        is_list = isinstance(part, Iterable) and not isinstance(part, str)
        for feature in part if is_list else [part]:
            at = _locate(feature, names)
            if labels[at] != alone[at]:
                raise ParameterError(Parameter("init"), f" has the feature {shown(feature)} twice")
            labels[at] = -1 - label
    return labels


def _locate(feature: Any, names: Names) -> int:
    if is_integer(feature) and 0 <= feature < len(names):
        return feature
    if isinstance(feature, str) and feature in names and is_integer(at := names.get_loc(feature)):
        return at
    raise ParameterError(
        Parameter("init"), f" has {shown(feature)}, which is not one feature's name or position"
    )
