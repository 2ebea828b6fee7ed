import subprocess
import sys

import gingham as gh


def test_the_public_names_are_pinned():
    assert {
        module.__name__: module.__all__
        for module in (gh, gh.datasets, gh.metrics, gh.plot, gh.reference)
    } == {
        "gingham": [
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
        ],
        "gingham.datasets": ["PlantedViews", "make_overlapping_blocks", "make_views"],
        "gingham.metrics": ["ce_score", "consensus_score", "recovery_score", "relevance_score"],
        "gingham.plot": [
            "activities",
            "activity",
            "bicluster",
            "enrichment",
            "heatmap",
            "memberships",
            "order",
            "overlaps",
            "profiles",
            "traces",
            "view",
        ],
        "gingham.reference": [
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
        ],
    }
    assert all(hasattr(gh, name) for name in gh.__all__)
    assert {name for name in vars(gh) if not name.startswith("_")} <= set(gh.__all__)


def test_the_command_line_starts_without_the_slow_imports():
    slow = {"sklearn", "scipy.stats", "matplotlib", "PIL", "jinja2", "anndata", "h5py", "openpyxl"}
    script = f"import sys, gingham._cli; print({slow} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
