"""Overlapping co-clusters: groups of rows that behave alike on groups of columns."""

import importlib as _importlib
import typing as _typing

from gingham import datasets, metrics, reference
from gingham._analysis.anndata import from_anndata
from gingham._analysis.comparison import compare
from gingham._analysis.enrichment import Enrichment, enrich
from gingham._core import __version__
from gingham._data.matrix import Matrix
from gingham._data.preprocess import preprocess
from gingham._io.read import read
from gingham._methods.itemsets.association import association_rules, iter_association_rules
from gingham._methods.itemsets.binarize import binarize
from gingham._methods.itemsets.mining import (
    closed_itemsets,
    count_closed_itemsets,
    frequent_itemsets,
    iter_closed_itemsets,
    maximal_itemsets,
    tolerant_itemsets,
    top_k_itemsets,
    write_closed_itemsets,
)
from gingham._methods.itemsets.rules import Rules
from gingham._methods.itemsets.sets import Itemsets
from gingham._results.biclusters import Bicluster, Biclusters, load
from gingham._util.errors import (
    CutShortWarning,
    DataWarning,
    EmptyResultWarning,
    FitWarning,
    GinghamWarning,
    LimitError,
    ParameterError,
    ParameterTypeError,
    ReadWarning,
)

__all__ = [
    "Bicluster",
    "Biclusters",
    "BregmanCoclustering",
    "BregmanSelection",
    "ConvergenceWarning",
    "CutShortWarning",
    "DataWarning",
    "EmptyResultWarning",
    "Enrichment",
    "FeaturePartitionMixture",
    "FitWarning",
    "GaussianMixture",
    "GinghamWarning",
    "ItemsetBiclustering",
    "Itemsets",
    "LimitError",
    "Matrix",
    "OverlappingCoclustering",
    "ParameterError",
    "ParameterTypeError",
    "ReadWarning",
    "Rules",
    "View",
    "__version__",
    "annotate",
    "apply",
    "associate",
    "association_rules",
    "binarize",
    "closed_itemsets",
    "compare",
    "count_closed_itemsets",
    "datasets",
    "enrich",
    "frequent_itemsets",
    "from_anndata",
    "iter_association_rules",
    "iter_closed_itemsets",
    "load",
    "maximal_itemsets",
    "metrics",
    "plot",
    "preprocess",
    "read",
    "reference",
    "select_bregman",
    "stability",
    "tolerant_itemsets",
    "top_k_itemsets",
    "write_closed_itemsets",
    "write_report",
]

# These load on first use, because scikit-learn and matplotlib take longer to import than the rest.
_LAZY = {
    "BregmanCoclustering": "gingham._methods.bregman.estimator",
    "BregmanSelection": "gingham._methods.bregman.selection",
    "ConvergenceWarning": "gingham._methods.convergence",
    "FeaturePartitionMixture": "gingham._methods.partition.estimator",
    "GaussianMixture": "gingham._methods.mixture.estimator",
    "ItemsetBiclustering": "gingham._methods.itemsets.estimator",
    "OverlappingCoclustering": "gingham._methods.overlap.estimator",
    "View": "gingham._methods.partition.views",
    "annotate": "gingham._analysis.annotate",
    "apply": "gingham._analysis.apply",
    "associate": "gingham._analysis.association",
    "select_bregman": "gingham._methods.bregman.selection",
    "stability": "gingham._analysis.stability",
    "write_report": "gingham._report",
}

if _typing.TYPE_CHECKING:
    from gingham import plot
    from gingham._analysis.annotate import annotate
    from gingham._analysis.apply import apply
    from gingham._analysis.association import associate
    from gingham._analysis.stability import stability
    from gingham._methods.bregman.estimator import BregmanCoclustering
    from gingham._methods.bregman.selection import BregmanSelection, select_bregman
    from gingham._methods.convergence import ConvergenceWarning
    from gingham._methods.itemsets.estimator import ItemsetBiclustering
    from gingham._methods.mixture.estimator import GaussianMixture
    from gingham._methods.overlap.estimator import OverlappingCoclustering
    from gingham._methods.partition.estimator import FeaturePartitionMixture
    from gingham._methods.partition.views import View
    from gingham._report import write_report
else:
    # A type checker that saw this would accept any misspelt name.
    def __getattr__(name: str) -> object:
        if name == "plot":
            return _importlib.import_module("gingham.plot")
        if name not in _LAZY:
            raise AttributeError(f"module 'gingham' has no attribute {name!r}")
        return getattr(_importlib.import_module(_LAZY[name]), name)


def __dir__() -> list[str]:
    return __all__
