"""Document collections with known classes, and the scores of Bregman co-clustering on them."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import io, optimize, sparse
from sklearn.metrics import normalized_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix

import gingham as gh


class Score(NamedTuple):
    accuracy: float
    nmi: float


def read_documents(data: Path, name: str) -> tuple[sparse.csr_array, NDArray[Any]]:
    counts = sparse.csr_array(io.mmread(data / "documents" / f"{name}.mtx.gz", spmatrix=False))
    return counts, np.loadtxt(data / "documents" / f"{name}.labels.txt.gz", dtype=str)


def make_model(classes: NDArray[Any], seed: int, **options: Any) -> gh.BregmanCoclustering:
    k = len(set(classes))
    return gh.BregmanCoclustering(k, k, random_state=seed, **options)


def score_labels(classes: NDArray[Any], labels: NDArray[Any]) -> Score:
    table = contingency_matrix(classes, labels)
    accuracy = table[optimize.linear_sum_assignment(table, maximize=True)].sum() / len(classes)
    return Score(accuracy, normalized_mutual_info_score(classes, labels))


def score_documents(counts: sparse.csr_array, classes: NDArray[Any], **options: Any) -> Score:
    """The mean over five seeds."""
    fits = (make_model(classes, seed, **options).fit(counts) for seed in range(5))
    return Score(*np.mean([score_labels(classes, fit.row_labels_) for fit in fits], axis=0))
