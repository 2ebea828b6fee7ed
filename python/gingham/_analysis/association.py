"""Tests whether each co-cluster's activity goes with a trait of the samples."""

import math
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse, stats

from gingham._analysis.traits import MAX_Q, UNTESTABLE, Trait, check_testable, read_traits
from gingham._data.values import Floats
from gingham._results.biclusters import ResultLike, record_of
from gingham._results.record import Record
from gingham._util.errors import DataWarning, warn
from gingham._util.types import Annotations
from gingham._util.wording import LEAST_P, listed

# Up to this many samples, every order of them is tried.
_MAX_EXACT = 8
# Cochran's rule: the chi-square law needs so many expected samples in each part of a table.
_LEAST_EXPECTED = 5


def associate(result: ResultLike, traits: Annotations) -> pd.DataFrame:
    """Test each co-cluster's activity against each trait of the samples.

    Categories get the Kruskal-Wallis test, and measurements Spearman's rank correlation. Samples
    for which a trait is missing are left out of its tests.

    Parameters
    ----------
    result : Biclusters or fitted estimator
        If it has no activities, its members count as 1 and the other samples as 0.
    traits : frame, series, mapping, list, AnnData or path
        Matched to the samples by name, or given in their order. Text and pandas categories are
        categories, and so is a numbering such as 0, 1, 2. Other numbers are measurements.

    Returns
    -------
    pandas.DataFrame
        A row for each ``bicluster`` and ``trait``, the strongest significant trait first.

        - ``effect``: for a measurement, Spearman's correlation, from -1 to 1. For categories, the
          same on a scale from 0 to 1: the root of the share of the ranks' variance that they
          explain.
        - ``p_value``, and ``q_value`` by Benjamini-Hochberg over the whole table.
        - ``level``: the category in which the mean activity is highest, or None.
        - ``n_samples``: for how many the trait is known.

    Examples
    --------
    >>> import gingham as gh
    >>> X, truth = gh.datasets.make_overlapping_blocks(signal=3, random_state=0)
    >>> model = gh.OverlappingCoclustering(random_state=0).fit(X)
    >>> diagnosis = ["ill" if is_in else "well" for is_in in model.rows_[2]]
    >>> found = gh.associate(model, diagnosis)
    >>> found.loc[found["q_value"].idxmin(), ["bicluster", "level"]].tolist()
    [np.int64(2), 'ill']
    """
    record = record_of(result)
    return find_associations(record, read_traits(traits, record.rows.names))


def find_associations(record: Record, traits: list[Trait]) -> pd.DataFrame:
    check_testable(traits)
    if idle := [trait.title for trait in traits if not trait.is_testable]:
        warn(DataWarning, f"set aside the traits {listed(idle)}, which are {UNTESTABLE}")
    profiles = record.activities_or_members().compact()
    everyone = _rank(profiles.table)
    tables = []
    for trait in (trait for trait in traits if trait.is_testable):
        is_whole = len(trait.rows) == everyone.shape[1]
        activities = profiles.table[:, trait.rows]
        ranks = everyone[:, trait.rows] if is_whole else _rank(activities)
        effects, p_values = _test(ranks, trait)
        table = {
            "bicluster": np.arange(len(profiles.used)),
            "trait": pd.Series([trait.title] * len(profiles.used), dtype=object),
            "effect": effects[profiles.used],
            "p_value": p_values.clip(LEAST_P, 1)[profiles.used],
            "level": pd.Series(_find_highest(activities, trait)[profiles.used], dtype=object),
            "n_samples": len(trait.rows),
        }
        tables.append(pd.DataFrame(table))
    found = pd.concat(tables, ignore_index=True)
    q_values = stats.false_discovery_control(found["p_value"]) if len(found) else np.zeros(0)
    found.insert(4, "q_value", q_values)
    order = np.lexsort((-found["effect"].abs(), q_values > MAX_Q, found["bicluster"]))
    return found.iloc[order].reset_index(drop=True)


def _rank(table: NDArray[Any]) -> Floats:
    """Each row's ranks, centred and scaled to a length of 1, or zeros if it is constant."""
    ranks = stats.rankdata(table, axis=1).astype(np.float64) - (table.shape[1] + 1) / 2
    return np.asarray(ranks / np.maximum(np.linalg.norm(ranks, axis=1, keepdims=True), 1e-300))


def _indicate(codes: NDArray[Any]) -> Any:
    return sparse.csr_array((np.ones(len(codes)), (np.arange(len(codes)), codes.astype(np.intp))))


def _test(ranks: Floats, trait: Trait) -> tuple[Floats, Floats]:
    """The effect and the p-value for each row of ``ranks``."""
    n = len(trait.rows)
    if trait.levels is None:
        basis = _rank(trait.values[None]).T
        effects = (ranks @ basis)[:, 0].clip(-1, 1)
        explained = effects**2
        p_values = stats.beta.sf(explained, 0.5, (n - 2) / 2)  # Student's t, for a correlation
        p_values = p_values.clip(2 * math.exp(-math.lgamma(n + 1)))
    else:
        groups, n_groups = _indicate(trait.values), len(trait.levels)
        basis = groups / np.sqrt(groups.sum(axis=0))
        explained = np.square(ranks @ basis).sum(axis=1)
        p_values = stats.chi2.sf((n - 1) * explained, n_groups - 1)
        # Many small categories explain much by chance alone.
        effects = np.sqrt((1 - (1 - explained) * (n - 1) / (n - n_groups)).clip(0, 1))
    if n <= _MAX_EXACT:
        orders = np.array([*permutations(range(n))])
        by_chance = (np.square(own[orders] @ basis).sum(axis=1) for own in ranks)
        pairs = zip(by_chance, explained, strict=True)
        return effects, np.array([np.mean(shares >= share - 1e-9) for shares, share in pairs])
    return effects, np.maximum(p_values, _bound_for_ties(ranks, trait))


def _bound_for_ties(ranks: Floats, trait: Trait) -> Floats:
    """Fisher's exact p-value where too few samples stand apart for the tests above, or else 0.

    A co-cluster of three rows that fills a category of two is not the one in a million that the
    chi-square law makes it.
    """
    n, bounds = ranks.shape[1], np.zeros(len(ranks))
    # A measurement counts here only if it is itself mostly ties.
    codes = trait.values if trait.levels is not None else trait.values != np.median(trait.values)
    if trait.levels is None and 2 * codes.sum() > n:
        return bounds
    groups = _indicate(codes)
    sizes, is_apart = groups.sum(axis=0), ranks != np.median(ranks, axis=1, keepdims=True)
    n_apart = is_apart.sum(axis=1, keepdims=True)
    is_few = ((2 * n_apart <= n) & (n_apart * sizes.min() < _LEAST_EXPECTED * n))[:, 0]
    if is_few.any():
        inside, drawn = is_apart[is_few] @ groups, n_apart[is_few]
        tails = np.minimum(
            stats.hypergeom.sf(inside - 1, n, sizes, drawn),
            stats.hypergeom.cdf(inside, n, sizes, drawn),
        )
        bounds[is_few] = len(sizes) * tails.min(axis=1)
    return bounds


def _find_highest(activities: NDArray[Any], trait: Trait) -> NDArray[np.object_]:
    if trait.levels is None:
        return np.full(len(activities), None)
    groups = _indicate(trait.values)
    means = activities @ groups / groups.sum(axis=0)
    return np.asarray(np.array(trait.levels, dtype=object)[means.argmax(axis=1)])
