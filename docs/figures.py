"""Draw the manual's pictures: ``python docs/figures.py FOLDER``, which has the tutorials' files."""

import doctest
import os
import sys
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray
from PIL import Image

import gingham as gh

IMAGES = Path(__file__).resolve().parent / "images"


def two_panels() -> tuple[Figure, Axes, Axes]:
    figure = Figure(figsize=(10, 3.6), layout="constrained")
    return figure, figure.add_subplot(121), figure.add_subplot(122)


def before_and_after(result: gh.Biclusters, X: NDArray[np.float64]) -> Figure:
    figure, left, right = two_panels()
    gh.plot.heatmap(result[:0], X, standardize=False, ax=left).set_title("As given", loc="left")
    gh.plot.heatmap(result, X, standardize=False, ax=right)
    return figure


def blocks() -> Figure:
    X, _ = gh.datasets.make_overlapping_blocks(
        (120, 240), 4, block_shape=(30, 60), signal=2, random_state=0
    )
    return before_and_after(gh.OverlappingCoclustering(random_state=0).fit(X).result_, X)


def overlap() -> Figure:
    rng = np.random.default_rng(0)
    rates = np.outer(rng.uniform(0.5, 2, 200), rng.uniform(1, 5, 300))
    rates[:60, :20] *= 8
    rates[::4, 20:50] *= 5
    counts = rng.poisson(rates)
    model = gh.OverlappingCoclustering(random_state=0).fit(counts)
    figure, left, right = two_panels()
    gh.plot.heatmap(model, counts, ax=left)
    right.scatter(model.activities_[:, 0], model.activities_[:, 1], s=10)
    right.set(xlabel="activity of co-cluster 0", ylabel="activity of co-cluster 1")
    right.set_title("A point for each sample", loc="left")
    return figure


def itemsets() -> Figure:
    X, _ = gh.datasets.make_overlapping_blocks((120, 300), 3, random_state=0)
    model = gh.ItemsetBiclustering(normalize=None, threshold=5, min_support=10).fit(X)
    return before_and_after(model.result_, X)


def bregman() -> Figure:
    rng = np.random.default_rng(0)
    X = np.repeat([[4.0, 0], [0, 4], [2, 2]], [10, 10, 1], axis=0).repeat(20, axis=1)
    X += rng.normal(scale=0.5, size=X.shape)
    X[20, 0] = np.nan
    model = gh.BregmanCoclustering(2, 2, random_state=0).fit(X)
    figure, left, right = two_panels()
    figure.colorbar(left.imshow(X, aspect="auto"), label="value")
    left.set(xlabel="column", ylabel="row", yticks=range(0, 21, 5))
    left.set_title("The matrix", loc="left")
    first, second = model.row_membership_.T
    right.barh(range(len(X)), first, label="row cluster 0")
    right.barh(range(len(X)), second, left=first, label="row cluster 1")
    right.set(xlabel="membership", xlim=(0, 1), ylim=left.get_ylim(), yticks=left.get_yticks())
    right.set_title("Each row's memberships", loc="left")
    right.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return figure


def partitions() -> Figure:
    values, _ = gh.datasets.make_views(400, [3, 2], [2, 3], shuffle=False, random_state=0)
    X = gh.Matrix(values, column_names=[f"column {number}" for number in range(5)])
    model = gh.FeaturePartitionMixture(random_state=0).fit(X)
    figure, left, right = two_panels()
    gh.plot.view(model, X, 0, ax=left)
    gh.plot.view(model, X, 1, ax=right)
    return figure


@cache
def follow(tutorial: str) -> dict[str, Any]:
    """The names that a tutorial's examples leave behind."""
    names: dict[str, Any] = {}
    text = (IMAGES.parent / "tutorials" / f"{tutorial}.md").read_text("utf-8")
    for example in doctest.DocTestParser().get_examples(text):
        exec(example.source, names)
    return names


def cells() -> Any:
    model, adata = follow("programs")["model"], follow("programs")["adata"]
    return gh.plot.heatmap(model, adata, annotations=adata.obs, top=6).figure


def programs() -> Any:
    return follow("programs")["ax"].figure


def umap() -> Any:
    import scanpy as sc

    adata, interferon = follow("programs")["adata"].copy(), follow("programs")["interferon"]
    adata.obs["program"] = adata.obsm["gingham_activities"][:, interferon]
    sc.pp.normalize_total(adata)
    sc.pp.log1p(adata)
    sc.pp.highly_variable_genes(adata, n_top_genes=2000)
    sc.pp.pca(adata)
    sc.pp.neighbors(adata)
    sc.tl.umap(adata)
    figure, (left, right) = pyplot.subplots(1, 2, figsize=(10, 3.6), layout="constrained")
    for ax, colour in ((left, "condition"), (right, "program")):
        sc.pl.umap(adata, color=colour, ax=ax, show=False, size=12)
    return figure


def leukaemia() -> Any:
    return follow("leukaemia")["ax"].figure


def regulons() -> Any:
    result, fur, samples = (follow("regulons")[name] for name in ("result", "fur", "samples"))
    return gh.plot.activity(result, fur, samples["condition"], top=30).figure


def main() -> None:
    os.chdir(sys.argv[1])
    simulated = blocks, overlap, itemsets, bregman, partitions
    for draw in (*simulated, cells, programs, umap, leukaemia, regulons):
        drawn = BytesIO()
        draw().savefig(drawn, format="png", dpi=90)
        # A palette makes the file much smaller.
        picture = Image.open(drawn).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE)
        picture.save(IMAGES / f"{draw.__name__}.png", optimize=True)


if __name__ == "__main__":
    main()
