"""Scores OverlappingCoclustering on real data with known groups, beside its peers, and times it."""

import random
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import igraph
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.decomposition import NMF, PCA, FastICA, TruncatedSVD
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import normalize, scale

import gingham as gh
from common import best_times, make_parser, prepare_machine, print_header, print_row
from tests.support.known_groups import N_SCORED, Sets, Study, read_studies


def log_normalised(counts: sparse.csr_array) -> sparse.csr_array:
    depths = counts.sum(axis=1)
    return sparse.csr_array(counts * (np.median(depths) / depths)[:, None], dtype="f4").log1p()


def most_variable(X: Any) -> Any:
    """The 2,000 genes with the most dispersion for their mean, as Seurat chooses them."""
    means = X.mean(axis=0) + 1e-9
    dispersions = pd.Series(np.log(X.var(axis=0) / means + 1e-9))
    bins = dispersions.groupby(pd.cut(np.log1p(means), 20, labels=False))
    excess = (dispersions - bins.transform("mean")) / bins.transform("std")
    return excess.fillna(1).nlargest(2000).index


def prepared(study: Study) -> Any:
    """The matrix as the peers' users prepare it, with nothing below 0."""
    if study.kind == "documents":
        return TfidfTransformer().fit_transform(study.X)
    if study.kind == "cells":
        X = log_normalised(study.X).toarray()
        return X[:, most_variable(np.expm1(X))]
    centred = study.X - study.X.mean(axis=0)
    return np.hstack([centred.clip(0), (-centred).clip(0)])


def points(study: Study) -> Any:
    """What the peers cluster: genes for regulons, and otherwise the rows."""
    if study.kind == "documents":
        return normalize(TruncatedSVD(50, random_state=0).fit_transform(prepared(study)))
    if study.kind == "cells":
        X = scale(prepared(study).astype(float)).clip(max=10)
        return PCA(30, random_state=0).fit_transform(X)
    return scale(study.X).T if study.kind == "regulons" else study.X


def count(study: Study) -> int:
    return 100 if study.kind == "regulons" else max(len(study.groups), 2)


def as_sets(labels: Any) -> Sets:
    return np.asarray(labels) == np.argsort(-np.bincount(labels))[:, None]


def k_means(study: Study) -> Sets:
    return as_sets(KMeans(count(study), n_init=10, random_state=0).fit_predict(points(study)))


def ward(study: Study) -> Sets:
    return as_sets(AgglomerativeClustering(count(study)).fit_predict(points(study)))


def leiden(study: Study) -> Sets:
    return as_sets(find_communities(points(study)))


def find_communities(X: Any) -> list[int]:
    links = sparse.coo_array(kneighbors_graph(X, min(15, len(X) // 5)))
    random.seed(0)
    graph = igraph.Graph(len(X), np.transpose(links.coords).tolist())
    return graph.community_leiden("modularity").membership


def nmf(study: Study) -> Sets:
    model = NMF(count(study), random_state=0)
    activities = model.fit_transform(prepared(study)) * np.linalg.norm(model.components_, axis=1)
    return as_sets(activities.argmax(axis=1))


def ica(study: Study) -> Sets:
    """Each independent component's members are those beyond four standard deviations."""
    X = (study.X - study.X.mean(axis=0)).T
    return np.abs(scale(FastICA(100, random_state=0).fit_transform(X))).T > 4


def ours(seed: int, study: Study) -> Sets:
    return study.sets_of(gh.OverlappingCoclustering(random_state=seed).fit(study.X))


def run_scores(data: Path) -> None:
    studies = {kind: list(read_studies(data, kind)) for kind in N_SCORED}

    def mean_score(method: Callable[[Study], Sets], some: list[Study]) -> str:
        return f"{np.mean([study.score(method(study)) for study in some]):.3f}"

    print_header("Method", *studies)
    methods = {f"gingham, seed {seed}": partial(ours, seed) for seed in range(5)}
    for name, method in (methods | {"k-means, told": k_means, "Ward, told": ward}).items():
        print_row(name, *(mean_score(method, some) for some in studies.values()))
    for name, method in {"Leiden": leiden, "NMF, told": nmf}.items():
        print_row(name, "", *(mean_score(method, some) for some in [*studies.values()][1:]))
    print_row("FastICA, told", mean_score(ica, studies["regulons"]), "", "", "")
    itemsets = mean_score(
        lambda own: gh.ItemsetBiclustering().fit(own.X).columns_, studies["regulons"]
    )
    print_row("ItemsetBiclustering", itemsets, "", "", "")
    raw = list(read_studies(data, "tumours", is_raw=True))
    print_row("gingham, intensities not logged", "", mean_score(partial(ours, 0), raw), "", "")


def run_speed(data: Path) -> None:
    print_header("Cells", "gingham, s", "NMF(20), s", "Ratio")
    for path in sorted((data / "real" / "cells").glob("*.npz")):
        counts = sparse.csr_array(sparse.load_npz(path))
        model = gh.OverlappingCoclustering(n_jobs=1, random_state=0)
        peer = partial(NMF(20, random_state=0).fit, log_normalised(counts))
        own, theirs = best_times(3, partial(model.fit, counts), peer)
        print_row(path.stem, f"{own:.2f}", f"{theirs:.2f}", f"{own / theirs:.2f}")


def main() -> None:
    kinds = {"scores": run_scores, "speed": run_speed}
    parser = make_parser(__doc__)
    parser.add_argument("kind", choices=kinds)
    arguments = parser.parse_args()
    prepare_machine()
    warnings.simplefilter("ignore", ConvergenceWarning)
    kinds[arguments.kind](arguments.data)


if __name__ == "__main__":
    main()
