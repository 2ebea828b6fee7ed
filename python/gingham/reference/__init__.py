"""Plain NumPy versions of the methods: slow, and short enough to check by eye.

They never call the extension. The tests compare each engine with its version here.
"""

from gingham.reference._bregman import bregman_coclustering
from gingham.reference._itemsets import (
    association_rules,
    closed_itemsets,
    count_closed_itemsets,
    frequent_itemsets,
    maximal_itemsets,
    top_k_itemsets,
)
from gingham.reference._mixture import best_feature_partition, gaussian_mixture
from gingham.reference._overlap import description_length
from gingham.reference._partition import mixed_mixture, pooled_criterion

__all__ = [
    "association_rules",
    "best_feature_partition",
    "bregman_coclustering",
    "closed_itemsets",
    "count_closed_itemsets",
    "description_length",
    "frequent_itemsets",
    "gaussian_mixture",
    "maximal_itemsets",
    "mixed_mixture",
    "pooled_criterion",
    "top_k_itemsets",
]
