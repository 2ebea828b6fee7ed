"""Overlapping co-clusters: groups of rows that behave alike on groups of columns."""

import importlib as _importlib
import typing as _typing

from gingham import datasets, metrics, reference
from gingham._core import __version__
from gingham._errors import LimitError
from gingham._itemsets.binarize import binarize
from gingham._itemsets.mining import Itemsets, closed_itemsets, count_closed_itemsets
from gingham._matrix import Matrix
from gingham._readers import read
from gingham._results.biclusters import Bicluster, Biclusters, load
from gingham._results.enrichment import Enrichment, enrich

__all__ = [
    "Bicluster",
    "Biclusters",
    "Enrichment",
    "ItemsetBiclustering",
    "Itemsets",
    "LimitError",
    "Matrix",
    "__version__",
    "binarize",
    "closed_itemsets",
    "count_closed_itemsets",
    "datasets",
    "enrich",
    "load",
    "metrics",
    "read",
    "reference",
]

# Estimators load on first use, because scikit-learn takes longer to import than all the rest.
_ESTIMATORS = {"ItemsetBiclustering": "gingham._itemsets.estimator"}

if _typing.TYPE_CHECKING:
    from gingham._itemsets.estimator import ItemsetBiclustering


def __getattr__(name: str) -> object:
    if name not in _ESTIMATORS:
        raise AttributeError(f"module 'gingham' has no attribute {name!r}")
    return getattr(_importlib.import_module(_ESTIMATORS[name]), name)


def __dir__() -> list[str]:
    return __all__
