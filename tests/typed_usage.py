"""A user's script, which must pass ``mypy --strict``. It is checked, and never run.

Strict mode reports an ignore that is not needed, so each one asserts that its line is an error.
"""

import threading
from collections.abc import Hashable
from pathlib import Path
from typing import TypeAlias, assert_type

import numpy as np
import pandas as pd
import polars as pl
from matplotlib.axes import Axes
from numpy.typing import NDArray
from scipy import sparse

import gingham as gh

Floats: TypeAlias = NDArray[np.float64]
Positions: TypeAlias = NDArray[np.intp]


def prepare(frame: pd.DataFrame, other: pl.DataFrame) -> gh.Matrix:
    dense = np.eye(3)
    for X in (gh.Matrix(frame), gh.Matrix(other), gh.Matrix([[1, None]], ["a"]), gh.Matrix(dense)):
        assert_type(X.shape, tuple[int, int])
    assert_type(gh.preprocess(sparse.csr_array(dense), library_size="median"), gh.Matrix)
    assert_type(gh.binarize(sparse.coo_matrix(dense), normalize=None).to_frame(), pd.DataFrame)
    matrix = gh.preprocess(gh.read(Path("genes.tsv"), transpose=True), log=True, most_variable=500)
    assert_type(matrix.row_names, pd.Index)
    print(matrix.values if isinstance(matrix.values, np.ndarray) else matrix.values.toarray())
    return matrix


def mine(baskets: dict[str, list[str]], sales: pd.DataFrame) -> None:
    X = gh.Matrix.from_transactions(baskets)
    assert_type(gh.Matrix.from_transactions([["tea"], ["tea", "jam"]]), gh.Matrix)
    assert_type(gh.Matrix.from_transactions(sales["basket"]), gh.Matrix)
    assert_type(gh.Matrix.from_pairs(sales["order"], sales["item"]), gh.Matrix)
    found = gh.closed_itemsets(X, 0.1, max_size=4, cancel=threading.Event())
    assert_type(next(iter(found)), tuple[frozenset[Hashable], int])
    assert_type(found.rows(0), Positions)
    assert_type(gh.count_closed_itemsets(X, 2), int)
    for batch in gh.iter_closed_itemsets(X, 2, batch_size=100):
        assert_type(batch.supports, NDArray[np.int64])


def fit(X: gh.Matrix) -> None:
    bregman = gh.BregmanCoclustering(3, "auto", divergence="kl", random_state=0).fit(X)
    assert_type(bregman, gh.BregmanCoclustering)
    assert_type(bregman.n_features_in_, int)
    assert_type(bregman.column_labels_, Positions)
    assert_type(bregman.objective_history_, Floats)
    assert_type(bregman.transform(X), Floats)
    assert_type(gh.select_bregman(X, range(2, 5), n_init=2).best_params["basis"], int)

    overlap = gh.OverlappingCoclustering(random_state=np.random.default_rng(0)).fit(X)
    for part in (overlap.effects_, overlap.bits_saved_, overlap.row_offsets_):
        assert_type(part, Floats)
    assert_type(gh.stability(overlap, X, n_refits=3), pd.DataFrame)

    table, planted = gh.datasets.make_views(200, [3, 2], [2, 3])
    assert_type(planted.means, list[Floats])
    partition = gh.FeaturePartitionMixture(max_components=3).fit(table)
    assert_type(partition.row_labels_, Positions)
    if (mixture := partition.views_[0].mixture) is not None:
        assert_type(mixture.lower_bounds_, Floats)
    assert_type(gh.GaussianMixture([1, 2]).fit(table).bic(table), float)
    assert_type(gh.plot.view(partition, table), Axes)


def judge(gene_sets: dict[str, set[str]], samples: pd.DataFrame, ax: Axes) -> None:
    X, truth = gh.datasets.make_overlapping_blocks((60, 90), 3, random_state=0)
    model = gh.ItemsetBiclustering(n_clusters=10).fit(X)
    result = model.result_
    assert_type(result[0], gh.Bicluster)
    assert_type(result[np.argmax(result.scores)].score, float)
    assert_type(result[:3], gh.Biclusters)
    assert_type(result[[0, 2]], gh.Biclusters)
    assert_type(result[result.scores > 100], gh.Biclusters)
    assert_type(result[np.argsort(result.scores)], gh.Biclusters)
    assert_type(result[result.summary()["n_rows"] > 5], gh.Biclusters)
    if isinstance(threshold := result.fitted["threshold"], float):
        assert_type(threshold, float)

    assert_type(gh.metrics.ce_score(model, truth), float)
    assert_type(gh.metrics.recovery_score(result, (truth.rows, [[1, 0], [0, 1]])), float)
    terms = gh.enrich(model, gene_sets, max_q=0.1)
    assert_type(gh.enrich(result, "go.gmt").best(), pd.DataFrame)
    assert_type(gh.enrich(result, annotations=samples["diagnosis"]), gh.Enrichment)
    assert_type(gh.plot.enrichment(terms, ax=ax), Axes)
    assert_type(gh.plot.heatmap(model, X, top=None), Axes)
    gh.write_report(result, X, "report.html", gene_sets=gene_sets, annotations=samples)
    result.save(Path("result.json"))
    assert_type(gh.load("result.json"), gh.Biclusters)
    assert_type(gh.reference.count_closed_itemsets(X > 1, 2), int)


def make_mistakes(X: gh.Matrix, result: gh.Biclusters) -> None:
    gh.closed_itemset(X, 2)  # type: ignore[attr-defined]
    gh.preprocess("genes.tsv")  # type: ignore[arg-type]
    gh.BregmanCoclustering(divergence="euclid")  # type: ignore[arg-type]
    gh.metrics.ce_score(result[0], result)  # type: ignore[arg-type]
    gh.plot.heatmap(X, result)  # type: ignore[arg-type]
    gh.enrich(result, annotations=7)  # type: ignore[arg-type]
    result["first"]  # type: ignore[index]
