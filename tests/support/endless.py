"""For every engine, a search that would outlast any test. Each takes max_time and cancel."""

from functools import partial

import numpy as np

import gingham as gh

# Every one of its 2**60 sets of columns is closed.
ALL_CLOSED = 1 - np.eye(60)
_HALF_FULL = np.random.default_rng(0).random((400, 400)) < 0.5
_BLOCKS = gh.datasets.make_overlapping_blocks((100, 200), 2, random_state=0)[0]
_WIDE = gh.datasets.make_views(100, 300, [2, 3, 4], n_noise=300, random_state=0)[0]


def _fitting(estimator, X, **parameters):
    def fit(max_time=None, **options):
        return estimator(max_time=max_time, **parameters).fit(X, **options)

    return fit


_partitioning = partial(_fitting, gh.FeaturePartitionMixture)
SEARCHES = {
    "count": partial(gh.count_closed_itemsets, ALL_CLOSED, 1),
    "closed": partial(gh.closed_itemsets, _HALF_FULL, 12, 8),
    "maximal": partial(gh.maximal_itemsets, _HALF_FULL, 12, 8),
    "rules": partial(gh.association_rules, _HALF_FULL, 30, max_bytes=None),
    "top_k": partial(gh.top_k_itemsets, ALL_CLOSED, 10, 30),
    "tolerant": partial(gh.tolerant_itemsets, _HALF_FULL, 12, 8),
    "itemsets": _fitting(
        gh.ItemsetBiclustering, _HALF_FULL, binarize=None, min_support=12, min_size=8
    ),
    "bregman": _fitting(gh.BregmanCoclustering, _BLOCKS, n_init=10**9),
    "selection": partial(gh.select_bregman, _BLOCKS, n_init=10**9),
    "overlap": _fitting(gh.OverlappingCoclustering, _BLOCKS, n_init=10**6),
    "mixture": _fitting(gh.GaussianMixture, _BLOCKS[:, :9], n_components=2, n_init=10**6),
    "narrow": _partitioning(_BLOCKS[:, :40], covariance_type="diag", n_steps=10**7),
    "pooled": _partitioning(_WIDE, covariance_type="pooled", n_chains=1000),
}
