"""Scores a method's gene groups on yeast by their GO enrichment. It shares no code with enrich."""

import gzip
import statistics
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import stats

import gingham as gh


class Score(NamedTuple):
    n_kept: int
    share_enriched: float
    n_distinct_terms: int

    def __str__(self) -> str:
        return (
            f"{self.n_kept} kept, {self.share_enriched:.0%} enriched, {self.n_distinct_terms} terms"
        )


def read_yeast(data: Path, name: str) -> gh.Matrix:
    """Conditions by genes. The cell cycle loses its unusable genes, and the rest are z-scored."""
    matrix = gh.read(data / "expression" / f"yeast_{name}.tsv.gz", transpose=True)
    if name != "cellcycle":
        return matrix
    frame = matrix.to_frame().dropna(axis=1)
    frame = frame.loc[:, frame.std() > 0]
    return gh.Matrix((frame - frame.mean()) / frame.std(ddof=0))


def score_biclusters(result: gh.Biclusters, data: Path) -> Score:
    """Of the first 30, largest first, drop any with over a quarter of its cells in one kept."""
    top = result[:30]
    rows, columns = top.rows.astype(int), top.columns.astype(int)
    shared = (rows @ rows.T) * (columns @ columns.T)
    kept: list[int] = []
    for at in np.argsort(-shared.diagonal(), kind="stable"):
        if all(shared[at, other] <= 0.25 * shared[at, at] for other in kept):
            kept.append(at)
    return score_gene_groups(top.columns[kept], list(result.column_names), data)


def score_grid(matrix: gh.Matrix, data: Path, **options: Any) -> Score:
    """The medians over five seeds for Bregman's 30 gene clusters, each scored once."""
    scores = []
    for seed in range(5):
        model = gh.BregmanCoclustering(n_column_clusters=30, random_state=seed, **options)
        groups = model.threshold <= model.fit(matrix).column_membership_.T
        scores.append(score_gene_groups(groups, list(matrix.column_names), data))
    return median_score(scores)


def median_score(scores: list[Score]) -> Score:
    return Score(*(statistics.median(figures) for figures in zip(*scores, strict=True)))


def score_gene_groups(groups: NDArray[np.bool_], genes: list[str], data: Path) -> Score:
    """Hypergeometric tests against the annotated genes, with Benjamini-Hochberg at 0.05."""
    with gzip.open(data / "expression" / "yeast_go_bp.gmt.gz", "rt") as file:
        sets = [set(line.rstrip("\n").split("\t")[2:]) for line in file]
    terms = np.array([[gene in members for gene in genes] for members in sets])
    annotated = terms.any(axis=0)
    terms = terms[terms.any(axis=1)][:, annotated]
    best_terms = []
    for group in groups[:, annotated]:
        overlaps = terms[:, group].sum(axis=1)
        p = stats.hypergeom.sf(overlaps - 1, annotated.sum(), terms.sum(axis=1), group.sum())
        if stats.false_discovery_control(p.clip(0, 1)).min() <= 0.05:
            best_terms.append(p.argmin())
    return Score(len(groups), len(best_terms) / max(1, len(groups)), len(set(best_terms)))
