"""Scores the methods on both yeast matrices, beside k-means on the genes."""

import numpy as np
from sklearn.cluster import KMeans

import gingham as gh
from common import make_parser, prepare_machine, print_header, print_row
from tests.support.yeast import (
    median_score,
    read_yeast,
    score_biclusters,
    score_gene_groups,
    score_grid,
)


def main() -> None:
    data = make_parser(__doc__).parse_args().data
    prepare_machine()
    print_header("Matrix", "Method", "GO enrichment")
    for name, n_conditions in (("gasch", 10), ("cellcycle", 5)):
        matrix = read_yeast(data, name)
        layers = (gh.OverlappingCoclustering(random_state=seed) for seed in range(5))
        scores = [score_biclusters(each.fit(matrix).result_, data) for each in layers]
        print_row(name, "`OverlappingCoclustering()`", median_score(scores))

        model = gh.ItemsetBiclustering()
        model.fit(matrix)
        print_row(name, "`ItemsetBiclustering()`", score_biclusters(model.result_, data))

        for share in (0.1, 0.25, 0.4):
            model.set_params(row_tolerance=share, column_tolerance=share).fit(matrix)
            print_row(name, f"The same, tolerances {share}", score_biclusters(model.result_, data))

        for basis in range(1, 7):
            score = score_grid(matrix, data, n_row_clusters=n_conditions, basis=basis)
            method = f"`BregmanCoclustering({n_conditions}, 30, basis={basis})`"
            print_row(name, method, score)

        views = gh.FeaturePartitionMixture(random_state=0).fit(matrix)
        print_row(name, "`FeaturePartitionMixture()`", score_biclusters(views.result_, data))

        labels = KMeans(30, n_init=10, random_state=0).fit_predict(matrix.values.T)
        groups = labels == np.arange(30)[:, None]
        score = score_gene_groups(groups, list(matrix.column_names), data)
        print_row(name, "k-means, 30 gene clusters", score)


if __name__ == "__main__":
    main()
